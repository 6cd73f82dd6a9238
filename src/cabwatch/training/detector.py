"""Training the face and eye detector."""

from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional as F

from cabwatch.datasets.boxes import read_yolo
from cabwatch.observations import Grey
from cabwatch.training.decoys import most_deceptive
from cabwatch.training.export import export
from cabwatch.training.loop import Outputs, Task
from cabwatch.training.networks.yolo import ANCHORS, SIZES, YoloV4Tiny
from cabwatch.training.synthesis.camera import film
from cabwatch.training.synthesis.photos import Album, Photo, Random, into_crop, pick, warp
from cabwatch.training.synthesis.scenes import add_head, clutter, hide_face
from cabwatch.vision.crops import EYE_BOX_WIDTH
from cabwatch.vision.detector import FACE, LEFT_EYE, RIGHT_EYE

Box = tuple[float, ...]  # class, centre x, centre y, width, height
DECOYS_TRIED, DECOYS_KEPT = 10, 5


def _boxes_of(photo: Photo, offset: NDArray) -> list[Box]:
    boxes: list[Box] = [(FACE, *(photo.centre + offset + 0.5), 0.8 * photo.height, photo.height)]
    for eye, label in enumerate((RIGHT_EYE, LEFT_EYE)):
        side = EYE_BOX_WIDTH * photo.eye_width(eye)
        boxes.append((label, *(photo.eye_middle(eye) + offset + 0.5), side, side))
    return boxes


class Detector(Task):
    name = "detector"
    batch_size = 24

    def __init__(self, folder: Path, size: str = "slim") -> None:
        self.size = SIZES[size]
        self.network = YoloV4Tiny(self.size)
        if size == "paper":
            self.batch_size, self.learning_rate = 16, 2e-3
        self.album = Album(folder)
        self.own = None if (folder / "faces.parquet").exists() else read_yolo(folder, self.size.long_sides[0])

    def sample(self, rng: Random) -> tuple[NDArray, ...]:
        scene, boxes = self._own_scene(rng, *pick(rng, self.own)) if self.own else self._scene(rng)
        return film(rng, scene, (self.size.train_side,) * 2, 0.6), self._targets(boxes)

    def batch(self, rng: Random) -> list[tuple[NDArray, ...]]:
        if self.own:
            return super().batch(rng)
        size_wh = (self.size.train_side,) * 2
        scenes = [film(rng, clutter(rng, self.album, size_wh[0]), size_wh, 0.6) for _ in range(DECOYS_TRIED)]
        hardest = most_deceptive(
            self.network, scenes, DECOYS_KEPT, lambda boxes: boxes[:, FACE, :, 4].amax(1)
        )
        return super().batch(rng) + [(grey, self._targets([])) for grey in hardest]

    def _scene(self, rng: Random) -> tuple[Grey, list[Box]]:
        side = self.size.train_side
        scene = (
            clutter(rng, self.album, side) if rng.random() < 0.3 else self.album.backdrop(rng, (side, side))
        )
        boxes = []
        # One large head, or a small one in some of the quarters. Each is drawn within its own tile.
        tile = side if rng.random() < 0.5 else side // 2
        for corner in np.ndindex(side // tile, side // tile):
            if rng.random() < (0.1 if tile == side else 0.35):
                continue
            x, y = offset = np.array(corner) * tile
            part = scene[y : y + tile, x : x + tile].copy()
            height = tile * np.exp(rng.uniform(np.log(0.3), np.log(0.95 if tile == side else 1.2)))
            margin = height * np.array([0.3, 0.35] if tile == side else [0.45, 0.55])
            margin = margin.clip(max=0.45 * tile)  # the largest are cut off, as by the picture's edge
            photo = add_head(
                rng, self.album, part, rng.uniform(margin, tile - margin), height, rng.normal(0, 14)
            )
            if rng.random() < 0.12:
                hide_face(rng, self.album, photo)
            else:
                boxes += _boxes_of(photo, offset)
            scene[y : y + tile, x : x + tile] = part
        return scene, boxes

    def _own_scene(self, rng: Random, grey: Grey, boxes: NDArray) -> tuple[Grey, list[Box]]:
        side, scale = self.size.train_side, np.exp(rng.uniform(-0.9, 0.4))
        centre = rng.random(2) * grey.shape[::-1]
        if len(boxes) and rng.random() < 0.8:
            centre = boxes[rng.integers(len(boxes)), 1:3] + rng.uniform(-0.3, 0.3, 2) * side / scale
        matrix = into_crop(centre, side / scale, 0, (side, side))
        moved = [(label, *(matrix @ [x, y, 1]), w * scale, h * scale) for label, x, y, w, h in boxes]
        return warp(grey, matrix, (side, side), cv2.BORDER_CONSTANT), moved

    def _targets(self, boxes: list[Box]) -> NDArray:
        """Laid out as the output. A box goes to the four nearest cells of the heads that suit it."""
        side, strides = self.size.train_side, self.size.strides
        heads = [np.zeros((len(ANCHORS), side // s, side // s, 5), np.float32) for s in strides]
        for label, x, y, width, height in boxes:
            if not (0 <= x < side and 0 <= y < side):
                continue
            misfit = np.abs(np.log2(max(height, 1) / (ANCHORS[int(label)] * np.array(strides))))
            for level in np.flatnonzero(misfit < misfit.min() + 0.3):
                column, row = (round(v / strides[level]) for v in (x, y))
                cells = heads[level][int(label), max(row - 1, 0) : row + 1, max(column - 1, 0) : column + 1]
                cells[:] = x, y, width, height, 1
        return np.concatenate([head.reshape(len(ANCHORS), -1, 5) for head in heads], 1)

    def losses(self, outputs: Outputs, *targets: Tensor) -> dict[str, Tensor]:
        assert isinstance(outputs, Tensor)
        positive = targets[0][..., 4] > 0
        found, true, count = outputs[positive], targets[0][positive], positive.sum().clamp(min=1)
        sides = true[:, 2:4].clamp(min=4)
        errors = ((found[:, :2] - true[:, :2]) / sides).abs() + 0.5 * (found[:, 2:4] / sides).log().abs()
        # A cell's score is taught to be how well its box fits, so that the best box wins suppression.
        quality = torch.zeros_like(outputs[..., 4])
        quality[positive] = (1.1 - 0.7 * errors.detach().sum(1)).clamp(0.3, 1)
        logits = outputs[..., 4]
        focal = F.binary_cross_entropy_with_logits(logits, quality, reduction="none")
        focal = focal * (logits.sigmoid() - quality).square()
        weights = logits.new_tensor([2, 1, 1])[:, None]
        return {"boxes": errors.sum() / count, "scores": 2 * (focal * weights).sum() / count}

    def finish(self, outputs: Outputs) -> tuple[Tensor, ...]:
        assert isinstance(outputs, Tensor)
        return (torch.cat([outputs[..., :4], outputs[..., 4:].sigmoid()], -1),)

    def export(self, network: nn.Module, path: Path) -> None:
        facts = {"role": self.name, "long_sides": " ".join(map(str, self.size.long_sides))}
        export(network, self.finish, path, (128, 96), ["boxes"], {1: "height", 2: "width"}, facts)
