"""Writing a network as an ONNX file that says what it is."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from cabwatch.files import atomic
from cabwatch.vision.networks import MODEL_FORMAT


class _Finished(nn.Module):
    def __init__(self, network: nn.Module, finish: Callable[[Any], tuple[Tensor, ...]]) -> None:
        super().__init__()
        self.network, self.finish = network, finish

    def forward(self, grey: Tensor) -> tuple[Tensor, ...]:
        return self.finish(self.network(grey[:, None].float()))


def export(
    network: nn.Module,
    finish: Callable[[Any], tuple[Tensor, ...]],
    path: Path,
    size_wh: tuple[int, int],
    outputs: list[str],
    free_axes: dict[int, str],
    facts: dict[str, str],
) -> None:
    """The file takes bytes (n, height, width) and gives `finish` of the network's outputs."""
    example = torch.zeros(1, size_wh[1], size_wh[0], dtype=torch.uint8)
    with atomic(path) as partial, warnings.catch_warnings(action="ignore"):
        # The tracing exporter is quick, and stores no source paths in the file.
        torch.onnx.export(
            _Finished(network, finish).eval(),
            (example,),
            partial,
            input_names=["grey"],
            output_names=outputs,
            dynamic_axes={"grey": free_axes} | {name: {0: "n"} for name in outputs},
            opset_version=17,
            dynamo=False,
        )
        model = onnx.load(partial)
        onnx.helper.set_model_props(model, facts | {"format": MODEL_FORMAT})
        onnx.save(model, partial)
