"""Hard negatives. Random scenery soon teaches nothing, yet a network in use meets the piece that fools it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from cabwatch.observations import Grey


def most_deceptive(
    network: nn.Module, decoys: list[Grey], count: int, belief: Callable[[Any], Tensor]
) -> list[Grey]:
    """The decoys for which `belief` of the network's outputs is highest."""
    grey = torch.from_numpy(np.stack(decoys))[:, None].to(next(network.parameters()))
    with torch.no_grad():
        beliefs = belief(network.eval()(grey))
    network.train()
    return [decoys[index] for index in beliefs.topk(count).indices.tolist()]
