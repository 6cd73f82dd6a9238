"""Training the face tracker."""

from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional as F

from cabwatch.observations import Grey
from cabwatch.training.decoys import most_deceptive
from cabwatch.training.export import export
from cabwatch.training.loop import Outputs, Task
from cabwatch.training.networks.face import POINTS, SIDE, FaceNet
from cabwatch.training.synthesis import photos as at
from cabwatch.training.synthesis.camera import film
from cabwatch.training.synthesis.photos import Album, Random
from cabwatch.training.synthesis.scenes import add_head, hide_face
from cabwatch.vision.crops import FACE_CROP_WIDTH

CANVAS = 96
POINT_WEIGHTS = (1.5, 1.5, 1.5, 1.5, 0.7, 0.4, 0.7, 0.7, 0.7)
DECOYS_TRIED, DECOYS_KEPT = 32, 8


def _filmed(rng: Random, scene: Grey) -> Grey:
    sides = rng.choice([0, 1, 4], p=[0.82, 0.11, 0.07])  # where the picture ends within the crop
    for side in rng.permutation(4)[:sides]:
        edge, view = int(len(scene) * rng.uniform(0.04, 0.27)), np.rot90(scene, side)
        view[:edge] = view[edge]
    return film(rng, scene, (SIDE, SIDE), 0.45)


class Tracker(Task):
    name = "tracker"
    batch_size = 56

    def __init__(self, folder: Path) -> None:
        self.network = FaceNet()
        self.album = Album(folder)

    def sample(self, rng: Random) -> tuple[NDArray, ...]:
        scene = self.album.backdrop(rng, (CANVAS, CANVAS))
        points, values = np.zeros((POINTS, 2)), np.zeros(5)
        # Mostly its own last crop; sometimes the detector's box, or a head that has jumped.
        slack = 1 if rng.random() < 0.65 else 2.3
        height = CANVAS / FACE_CROP_WIDTH * np.exp(rng.normal(0, 0.08 * slack))
        shift = rng.normal(0, 0.04 * slack, 2).clip(-0.22, 0.22)
        kind = rng.random()
        if kind < 0.05:  # beside a head
            angle = rng.uniform(0, 2 * np.pi)
            shift = rng.uniform(0.55, 1.1) * np.array([np.cos(angle), np.sin(angle)])
        if kind < 0.98:
            photo = add_head(rng, self.album, scene, (shift + 0.5) * CANVAS, height, rng.normal(0, 8 * slack))
            if 0.05 <= kind < 0.17:
                hide_face(rng, self.album, photo)
            elif kind >= 0.17:
                marks = photo.points
                corners_and_nose = marks[[0, 8, 16, 24, at.NOSE]]
                points = np.vstack(
                    [corners_and_nose, marks[at.UPPER_LIP], photo.centre, marks[[at.TOP, at.CHIN]]]
                )
                points = (points + 0.5) / CANVAS - 0.5
                pose = np.radians([photo.yaw_deg, photo.pitch_deg])
                values = np.array([1, photo.sunglasses, *pose, 10 * photo.lip_gap])
        return _filmed(rng, scene), points, values

    def batch(self, rng: Random) -> list[tuple[NDArray, ...]]:
        scenes = [_filmed(rng, self.album.backdrop(rng, (SIDE, SIDE))) for _ in range(DECOYS_TRIED)]
        hardest = most_deceptive(self.network, scenes, DECOYS_KEPT, lambda outputs: outputs[1][:, 0])
        return super().batch(rng) + [(grey, np.zeros((POINTS, 2)), np.zeros(5)) for grey in hardest]

    def losses(self, outputs: Outputs, *targets: Tensor) -> dict[str, Tensor]:
        (points, values), (true_points, true_values) = outputs, targets
        present = true_values[:, 0]
        misses = ((points - true_points).square().sum(-1) + 1e-5).sqrt() * points.new_tensor(POINT_WEIGHTS)
        errors = F.smooth_l1_loss(values[:, 2:], true_values[:, 2:], beta=0.05, reduction="none")
        odds = F.binary_cross_entropy_with_logits(values[:, :2], true_values[:, :2], reduction="none")
        # Squared, since most mouths are shut and an absolute error would settle for that.
        lips = F.smooth_l1_loss(values[:, 4], true_values[:, 4], beta=0.7, reduction="none")
        return {
            "points": 40 * (misses.mean(1) * present).mean(),
            "pose": 2 * (errors[:, :2].sum(1) * present).mean(),
            "lips": 1.5 * (lips * present).mean(),
            "presence": 3 * odds[:, 0].mean(),
            "sunglasses": (odds[:, 1] * present).mean(),
        }

    def finish(self, outputs: Outputs) -> tuple[Tensor, ...]:
        points, values = outputs
        units = values.new_tensor([180 / np.pi, 180 / np.pi, 0.1])
        return points, torch.cat([values[:, :2].sigmoid(), values[:, 2:] * units], 1)

    def export(self, network: nn.Module, path: Path) -> None:
        export(network, self.finish, path, (SIDE, SIDE), ["points", "values"], {0: "n"}, {"role": self.name})
