"""The face tracker's network: points, pose and presence from a roughly placed crop."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from cabwatch.training.networks.layers import conv, standardise

SIDE = 64
# Right eye's outer and inner corner, left eye's inner and outer corner, nose tip, mouth, centre, top, chin.
POINTS = 9


class FaceNet(nn.Module):
    """Gives points (n, 9, 2) in crop widths from the crop's centre, and (n, 5) values.

    The values are logits of presence and of dark glasses, yaw and pitch in radians, and the lip gap in
    tenths of a face height.
    """

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(conv(1, 16, 3, 2), conv(16, 32, 3, 2), conv(32, 32), conv(32, 48, 3, 2))
        self.fine_more = conv(48, 48)
        self.coarse = conv(48, 96, 3, 2)
        self.coarse_more = conv(96, 96)
        self.whole = nn.Sequential(conv(96, 48, 1), nn.Flatten(), nn.Linear(48 * 16, 128), nn.ReLU())
        self.values = nn.Linear(128, 5)
        self.lateral = conv(96, 48, 1)
        self.votes = nn.Sequential(conv(48, 48, groups=48), conv(48, 48, 1), nn.Conv2d(48, 3 * POINTS, 1))
        middles = (torch.arange(8) + 0.5) / 8 - 0.5
        self.cells = nn.Buffer(torch.stack(torch.meshgrid(middles, middles, indexing="xy")).flatten(1))

    def forward(self, grey: Tensor) -> tuple[Tensor, Tensor]:
        fine = self.fine(standardise(grey))
        fine = fine + self.fine_more(fine)
        coarse = self.coarse(fine)
        coarse = coarse + self.coarse_more(coarse)
        # Every cell votes for each point with an offset and a weight.
        votes = self.votes(fine + F.interpolate(self.lateral(coarse), scale_factor=2))
        votes = votes.float().reshape(-1, POINTS, 3, 64)
        points = (votes[:, :, :1].softmax(-1) * (self.cells + votes[:, :, 1:] / 8)).sum(-1)
        return points, self.values(self.whole(coarse)).float()
