"""IDLN, the eye segmenter: MobileNetV2, CBAM on its low and high features, ASPP, and a decoder."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from cabwatch.training.networks.layers import conv, standardise

Stage = tuple[int, int, int, int, int]  # expansion, channels, blocks, stride, dilation


@dataclass(frozen=True)
class Size:
    input_wh: tuple[int, int]
    stem: int
    low: tuple[Stage, ...]  # down to stride 4
    high: tuple[Stage, ...]
    head: int
    skip: int
    rates: tuple[int, ...]
    separable: bool


SIZES = {
    "slim": Size(
        input_wh=(48, 32),
        stem=16,
        low=((1, 32, 1, 2, 1), (2, 32, 1, 1, 1)),
        high=((3, 48, 3, 2, 1),),
        head=32,
        skip=16,
        rates=(1, 2),
        separable=True,
    ),
    "paper": Size(
        input_wh=(96, 64),
        stem=32,
        low=((1, 16, 1, 1, 1), (6, 24, 2, 2, 1)),
        high=((6, 32, 3, 2, 1), (6, 64, 4, 2, 1), (6, 96, 3, 1, 1), (6, 160, 3, 1, 2), (6, 320, 1, 1, 2)),
        head=256,
        skip=48,
        rates=(1, 2, 3),
        separable=False,
    ),
}


class InvertedResidual(nn.Module):
    def __init__(self, inputs: int, outputs: int, expansion: int, stride: int, dilation: int) -> None:
        super().__init__()
        wide = inputs * expansion
        self.adds_input = stride == 1 and inputs == outputs
        self.layers = nn.Sequential(
            conv(inputs, wide, 1, activation=nn.ReLU6) if expansion > 1 else nn.Identity(),
            conv(wide, wide, 3, stride, dilation, groups=wide, activation=nn.ReLU6),
            conv(wide, outputs, 1, activation=nn.Identity),
        )

    def forward(self, x: Tensor) -> Tensor:
        return x + self.layers(x) if self.adds_input else self.layers(x)


def _stages(inputs: int, stages: tuple[Stage, ...]) -> nn.Sequential:
    blocks = nn.Sequential()
    for expansion, channels, count, stride, dilation in stages:
        for index in range(count):
            blocks.append(InvertedResidual(inputs, channels, expansion, 1 if index else stride, dilation))
            inputs = channels
    return blocks


class CBAM(nn.Module):
    """Attention over channels, then over places (Woo et al. 2018)."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        narrow = max(8, channels // 16)
        self.channels = nn.Sequential(
            nn.Conv2d(channels, narrow, 1), nn.ReLU(), nn.Conv2d(narrow, channels, 1)
        )
        self.places = nn.Conv2d(2, 1, 3 if channels < 64 else 7, padding="same")

    def forward(self, x: Tensor) -> Tensor:
        mean, peak = F.adaptive_avg_pool2d(x, 1), F.max_pool2d(x, [int(side) for side in x.shape[2:]])
        x = x * (self.channels(mean) + self.channels(peak)).sigmoid()
        return x * self.places(torch.cat([x.mean(1, keepdim=True), x.amax(1, keepdim=True)], 1)).sigmoid()


class IDLN(nn.Module):
    """Gives logits: the mask (n, 1, height, width), and (n, 2) for closed and hidden."""

    def __init__(self, size: Size, cbam: bool = True) -> None:
        super().__init__()
        low, high, head = size.low[-1][1], size.high[-1][1], size.head

        def wide_conv(inputs: int, rate: int = 1) -> nn.Module:
            if size.separable:
                return nn.Sequential(conv(inputs, inputs, 3, 1, rate, groups=inputs), conv(inputs, head, 1))
            return conv(inputs, head, 3, 1, rate)

        self.low = nn.Sequential(conv(1, size.stem, 3, 2, activation=nn.ReLU6), _stages(size.stem, size.low))
        self.high = _stages(low, size.high)
        self.high_stride = math.prod(stage[3] for stage in size.high)
        self.attend_low, self.attend_high = (CBAM(n) if cbam else nn.Identity() for n in (low, high))
        self.atrous = nn.ModuleList([conv(high, head, 1), *(wide_conv(high, rate) for rate in size.rates)])
        self.whole = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Conv2d(high, head, 1))
        self.merge = conv(head * len(self.atrous), head, 1, activation=nn.Identity)
        self.skip = conv(low, size.skip, 1)
        self.decode = nn.Sequential(wide_conv(head + size.skip), wide_conv(head))
        # Each stride-4 cell gives its own 16 pixels: a lid gap is often thinner than one cell.
        pixels = nn.Conv2d(head, 16, 1)
        pixels.bias = nn.Parameter(torch.full((16,), -4.0))  # most pixels are not eye
        self.mask = nn.Sequential(pixels, nn.PixelShuffle(4))
        self.state = nn.Sequential(
            conv(head, 64, 1), nn.AdaptiveAvgPool2d(1), nn.Conv2d(64, 2, 1), nn.Flatten()
        )

    def forward(self, grey: Tensor) -> tuple[Tensor, Tensor]:
        # A lamp's reflection in glasses would otherwise take all the contrast.
        low = self.low(standardise(torch.minimum(grey, 1.8 * grey.mean((2, 3), keepdim=True) + 8)))
        high = self.attend_high(self.high(low))
        pyramid = self.merge(torch.cat([branch(high) for branch in self.atrous], 1))
        context = F.relu(pyramid + self.whole(high))
        enlarged = F.interpolate(context, scale_factor=self.high_stride, mode="bilinear")
        decoded = self.decode(torch.cat([enlarged, self.skip(self.attend_low(low))], 1))
        return self.mask(decoded).float(), self.state(context).float()

    def load_imagenet(self) -> None:
        """Start the paper-size backbone from timm's MobileNetV2, whose layers come in the same order."""
        import timm

        source = timm.create_model("mobilenetv2_100.ra_in1k", pretrained=True, in_chans=1)
        ours = [*self.low.state_dict().values(), *self.high.state_dict().values()]
        for target, value in zip(ours, source.state_dict().values(), strict=False):
            target.copy_(value.view_as(target))
