"""Layers that the networks share."""

from collections.abc import Callable

from torch import Tensor, nn


def conv(
    inputs: int,
    outputs: int,
    kernel: int = 3,
    stride: int = 1,
    dilation: int = 1,
    groups: int = 1,
    activation: Callable[[], nn.Module] = nn.ReLU,
) -> nn.Sequential:
    padding = dilation * (kernel // 2)
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, groups, bias=False),
        nn.BatchNorm2d(outputs),
        activation(),
    )


def standardise(grey: Tensor) -> Tensor:
    """Set contrast on each crop, so that the light elsewhere in the cab does not matter."""
    centred = grey - grey.mean((2, 3), keepdim=True)
    return centred * ((centred * centred).mean((2, 3), keepdim=True) + 1).rsqrt()
