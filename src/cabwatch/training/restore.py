"""Reading an exported network back into PyTorch, so that training can go on from it."""

from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from cabwatch.errors import CabwatchError
from cabwatch.vision.networks import load

_USUAL_WEIGHT = 0.25  # root mean square, in a trained layer


def _layers(path: Path) -> list[list[Tensor]]:
    """The weight and bias of each convolution and linear layer, in the order in which they run."""
    graph = onnx.load(path).graph
    values = {value.name: torch.tensor(onnx.numpy_helper.to_array(value)) for value in graph.initializer}
    for node in graph.node:
        if node.op_type == "Identity" and node.input[0] in values:  # equal values are stored once
            values[node.output[0]] = values[node.input[0]]
    return [[values[name] for name in n.input[1:]] for n in graph.node if n.op_type in ("Conv", "Gemm")]


@torch.no_grad()
def restore(network: nn.Module, role: str, path: Path, grey: Tensor) -> None:
    """Make `network` compute what the file does.

    The export folded each batch normalisation into the convolution before it. They are taken apart again
    with the statistics of the pictures `grey`.
    """
    load(role, path)  # refuses a file that is not this kind of network
    layers, folded = _layers(path), []
    mismatch = CabwatchError(f"{path}: a {role} of another size or shape than the one to train")

    def fill(layer: nn.Conv2d | nn.Linear, inputs: tuple[Tensor]) -> None:
        if not layers or layers[0][0].shape != layer.weight.shape:
            raise mismatch
        weight, bias = layers.pop(0)
        if layer.bias is None:
            # Normalisation makes a filter's size free, but that size sets how fast the filter learns.
            scale = weight.flatten(1).square().mean(1).sqrt().clamp(min=1e-8) / _USUAL_WEIGHT
            weight = weight / scale[:, None, None, None]
            folded.append((scale, bias))
        else:
            layer.bias.copy_(bias)
        layer.weight.copy_(weight)

    def unfold(norm: nn.BatchNorm2d, inputs: tuple[Tensor]) -> None:
        (scale, bias), (variance, mean) = folded.pop(), torch.var_mean(inputs[0], (0, 2, 3))
        state = {"weight": scale * (variance + norm.eps).sqrt(), "bias": scale * mean + bias}
        norm.load_state_dict(state | {"running_mean": mean, "running_var": variance}, strict=False)

    hooks = [
        layer.register_forward_pre_hook(unfold if isinstance(layer, nn.BatchNorm2d) else fill)
        for layer in network.modules()
        if isinstance(layer, nn.Conv2d | nn.Linear | nn.BatchNorm2d)
    ]
    network.eval()(grey)
    network.train()
    for hook in hooks:
        hook.remove()
    if layers:
        raise mismatch
