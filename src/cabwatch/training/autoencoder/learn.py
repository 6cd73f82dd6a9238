"""Training the autoencoder on normal clips, and turning it into a model that runs without PyTorch."""

import io
import warnings

import numpy as np
import torch
from torch import Tensor, nn

from cabwatch.anomaly.clips import Clips, ClipShape, Floats
from cabwatch.anomaly.model import Model
from cabwatch.anomaly.recipes import Recipe
from cabwatch.anomaly.signal import damage
from cabwatch.progress import with_progress
from cabwatch.training.autoencoder.network import LstmAutoencoder


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def falling_rate(optimiser: torch.optim.Optimizer, steps: int) -> torch.optim.lr_scheduler.LRScheduler:
    """The full learning rate, falling to nothing over the last quarter."""
    return torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min(1, 4 * (1 - step / max(steps, 1))))


def train_autoencoder(features: Floats, clips: Clips, shape: ClipShape, recipe: Recipe) -> Model:
    """An autoencoder for these normal clips, with no threshold yet."""
    torch.manual_seed(recipe.seed)
    random = np.random.default_rng(recipe.seed)
    device = best_device()
    network = LstmAutoencoder(features.shape[1], recipe.hidden, recipe.group)
    network.start_from(torch.from_numpy(features[random.choice(clips.rows.ravel(), 4096)]).float())
    network.to(device)
    optimiser_type = {"adam": torch.optim.Adam, "sgd": torch.optim.SGD}[recipe.optimiser]
    optimiser = optimiser_type(network.parameters(), lr=recipe.learning_rate)
    schedule = falling_rate(optimiser, recipe.steps)
    for _ in with_progress(range(recipe.steps), "Training the autoencoder"):
        normal = features[clips.rows[random.integers(len(clips.rows), size=recipe.batch)]].astype(np.float32)
        inputs = damage(normal, shape, random) if recipe.denoise else normal
        rebuilt = network(torch.from_numpy(inputs).to(device))
        loss = (rebuilt - torch.from_numpy(normal).to(device)).square().sum(dim=2).mean()
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()
    return to_model(network, shape)


def to_model(network: LstmAutoencoder, shape: ClipShape) -> Model:
    example = torch.zeros(1, shape.steps, len(network.mean))
    graph = export(_States(network.cpu()), example, "clips")
    return Model(graph, network.readout.weight.detach().numpy().T.copy(), shape)


def export(network: nn.Module, example: Tensor, input_name: str) -> bytes:
    """The network as an ONNX graph with any batch size."""
    graph = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network.eval(),
            (example,),
            graph,  # type: ignore[arg-type]
            dynamo=False,
            input_names=[input_name],
            dynamic_axes={input_name: {0: "batch"}},
        )
    return graph.getvalue()


class _States(nn.Module):
    def __init__(self, network: LstmAutoencoder) -> None:
        super().__init__()
        self.network = network

    def forward(self, clips: Tensor) -> Tensor:
        return self.network.states(clips)
