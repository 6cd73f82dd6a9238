"""YOLOv4-tiny: a CSPDarknet53-tiny backbone, a feature pyramid, and YOLO heads."""

from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from cabwatch.training.networks.layers import conv
from cabwatch.vision.detector import CLASSES

leaky = partial(conv, activation=partial(nn.LeakyReLU, 0.1))

# A head has one anchor for each class, so that two eyes in one cell never compete. Their sides, in strides:
ANCHORS = (4.0, 1.0, 1.0)


@dataclass(frozen=True)
class Size:
    stem: int  # channels of the first layer; all others are multiples
    strides: tuple[int, ...]  # of the heads, coarsest first
    long_sides: tuple[int, ...]  # a picture is searched at each of these sizes
    train_side: int


SIZES = {
    "slim": Size(stem=8, strides=(32, 16, 8), long_sides=(320, 128, 64), train_side=128),
    "paper": Size(stem=32, strides=(32, 16), long_sides=(416, 160, 96), train_side=192),
}


class CSPBlock(nn.Module):
    """Doubles the channels and halves the picture. Also gives its inner features, for the pyramid."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.half_channels = channels // 2
        self.enter = leaky(channels, channels)
        self.first = leaky(self.half_channels, self.half_channels)
        self.second = leaky(self.half_channels, self.half_channels)
        self.join = leaky(channels, channels, 1)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        x = self.enter(x)
        first = self.first(x[:, self.half_channels :])
        inner = self.join(torch.cat([self.second(first), first], 1))
        return F.max_pool2d(torch.cat([x, inner], 1), 2), inner


class YoloV4Tiny(nn.Module):
    """Gives (n, class, cell, 5): centre x, centre y, width and height in pixels, and a logit.

    Cells run row by row through each head, coarsest head first. Picture sides are multiples of 32.
    """

    def __init__(self, size: Size) -> None:
        super().__init__()
        c = size.stem
        self.strides = size.strides
        self.stem = nn.Sequential(leaky(1, c, 3, 2), leaky(c, 2 * c, 3, 2))
        self.blocks = nn.ModuleList(CSPBlock(c * n) for n in (2, 4, 8))
        self.top = nn.Sequential(leaky(16 * c, 16 * c), leaky(16 * c, 8 * c, 1))
        self.necks, self.laterals = nn.ModuleList([leaky(8 * c, 16 * c)]), nn.ModuleList()
        for stride in size.strides[1:]:
            channels = c * stride // 2
            self.laterals.append(leaky(8 * c, channels // 2, 1))
            self.necks.append(leaky(channels + channels // 2, channels))
        heads = [nn.Conv2d(c * stride // 2, 5 * len(CLASSES), 1) for stride in size.strides]
        for head in heads:
            assert head.bias is not None
            head.bias.data[4::5] = -4.5  # most cells are empty
        self.heads = nn.ModuleList(heads)

    def forward(self, grey: Tensor) -> Tensor:
        # Contrast is set locally, so that a bright window does not hide a dark face.
        def around(x: Tensor) -> Tensor:
            coarse = F.avg_pool2d(F.avg_pool2d(x, 8), 5, 1, 2, count_include_pad=False)
            return F.interpolate(coarse, scale_factor=8, mode="bilinear")

        centred = grey - around(grey)
        x = self.stem(centred / (around(centred.abs()) + 2))
        inner = []
        for block in self.blocks:
            x, features = block(x)
            inner.append(features)
        x = self.top(x)
        levels = [self.necks[0](x)]
        for lateral, neck in zip(self.laterals, self.necks[1:], strict=True):
            x = neck(torch.cat([F.interpolate(lateral(x), scale_factor=2), inner.pop()], 1))
            levels.append(x)
        return torch.cat(
            [
                _boxes(head(x).float(), stride)
                for head, x, stride in zip(self.heads, levels, self.strides, strict=True)
            ],
            2,
        )


def _boxes(raw: Tensor, stride: int) -> Tensor:
    ones = torch.ones_like(raw[:1, :1])
    middles = torch.stack([ones.cumsum(3).flatten(2), ones.cumsum(2).flatten(2)], -1) - 0.5
    raw = raw.flatten(2).unflatten(1, (len(CLASSES), 5)).transpose(2, 3)
    centre = (middles + raw[..., :2]) * stride
    sides = raw[..., 2:4].clamp(-3, 3).exp() * raw.new_tensor(ANCHORS)[:, None, None] * stride
    return torch.cat([centre, sides, raw[..., 4:]], -1)
