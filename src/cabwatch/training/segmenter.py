"""Training the eye segmenter."""

from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional as F

from cabwatch.datasets.masks import read_masks
from cabwatch.lids import Points, close_lid
from cabwatch.observations import Grey
from cabwatch.training.decoys import most_deceptive
from cabwatch.training.export import export
from cabwatch.training.loop import Outputs, Task
from cabwatch.training.networks.idln import IDLN, SIZES
from cabwatch.training.synthesis import drawing
from cabwatch.training.synthesis.camera import film
from cabwatch.training.synthesis.photos import (
    EYES,
    MIRRORED_EYE,
    Album,
    Photo,
    Random,
    into_crop,
    length,
    pick,
    warp,
)
from cabwatch.vision.crops import EYE_CROP_WIDTH

CANVAS = (96, 64)
MIDDLE = np.array([47.5, 31.5])
UNLABELLED = -1.0
DECOYS_TRIED, DECOYS_KEPT = 16, 4
# Lid gaps in eye widths. The labelling model never shuts an eye fully, and between these it cannot tell a
# shut eye from a narrow one or a glance down, so such eyes teach no state. Above the middle one, a low
# blink score makes it a narrow open eye.
SHUT_GAP, NARROW_GAP, OPEN_GAP = 0.06, 0.09, 0.135

Drawn = tuple[Grey, Grey, float, float]  # picture, mask, closed, hidden


def _jittered(rng: Random, centre: NDArray, width: float, roll_deg: float) -> NDArray:
    """A crop as the tracker would place it."""
    shift = rng.normal(0, 0.05 if rng.random() < 0.75 else 0.1, 2).clip(-0.18, 0.18) * width
    return into_crop(centre + shift, width * np.exp(rng.normal(0, 0.13)), roll_deg + rng.normal(0, 7), CANVAS)


def _mask(outline: Points, closed: float) -> Grey:
    """Drawn at four times the size and trimmed, since OpenCV fills a polygon's edge pixels whole."""
    fine = np.zeros((CANVAS[1] * 4, CANVAS[0] * 4), np.uint8)
    if closed != 1:
        cv2.fillPoly(fine, [((outline * 4 + 1) * 16).astype(np.int32)], 255, shift=4)
    fine = np.asarray(cv2.erode(fine, np.ones((2, 2), np.uint8)))
    return np.asarray(cv2.resize(fine, CANVAS, interpolation=cv2.INTER_AREA), np.uint8)


def _drawn_state(gap: float) -> float:
    return 1.0 if gap < 0.03 else 0.0 if gap > OPEN_GAP - 0.02 else UNLABELLED


class Segmenter(Task):
    name = "segmenter"
    batch_size = 60

    def __init__(self, folder: Path, size: str = "slim", cbam: bool = True, imagenet: bool = False) -> None:
        self.size_wh = SIZES[size].input_wh
        self.network = IDLN(SIZES[size], cbam)
        self.bfloat16 = size == "paper"
        if size == "paper":
            self.batch_size, self.learning_rate = 32, 2e-3
            if imagenet:
                self.network.load_imagenet()
        self.album = Album(folder)
        self.own = None if (folder / "faces.parquet").exists() else read_masks(folder)

    @cached_property
    def _lowered(self) -> list[Photo]:
        """Faces with low lids: the really shut, the hardest open ones, and the best start for drawn lids."""
        return [p for p in self.album.faces if not p.sunglasses and min(p.lid_gap(0), p.lid_gap(1)) < 0.22]

    def sample(self, rng: Random) -> tuple[NDArray, ...]:
        if self.own:
            grey, mask, closed, hidden = self._own_eye(rng, *pick(rng, self.own))
        else:
            kind = rng.random()
            draw = self._infrared_eye if kind < 0.28 else self._no_eye if kind < 0.32 else self._visible_eye
            grey, mask, closed, hidden = draw(rng)
        target = cv2.resize(mask, self.size_wh, interpolation=cv2.INTER_AREA) / np.float32(255)
        # A picture that is already flat, as most infrared ones are, would drown in more camera noise.
        if grey.std() < 12 or rng.random() < 0.15:
            return (
                cv2.resize(grey, self.size_wh, interpolation=cv2.INTER_AREA),
                target,
                np.array([closed, hidden]),
            )
        return film(rng, grey, self.size_wh, 0.4), target, np.array([closed, hidden])

    def batch(self, rng: Random) -> list[tuple[NDArray, ...]]:
        if self.own:
            return super().batch(rng)
        decoys = [film(rng, self._no_eye(rng)[0], self.size_wh, 0.4) for _ in range(DECOYS_TRIED)]
        hardest = most_deceptive(self.network, decoys, DECOYS_KEPT, lambda outputs: -outputs[1][:, 1])
        return super().batch(rng) + [
            (grey, np.zeros_like(grey), np.array([UNLABELLED, 1])) for grey in hardest
        ]

    def _visible_eye(self, rng: Random) -> Drawn:
        photo, eye = self.album.face(rng, portraits=0.04), int(rng.integers(2))
        if rng.random() < 0.75:
            photo = pick(rng, self._lowered if rng.random() < 0.35 else self.album.faces)
            photo = photo.mirrored() if rng.random() < 0.5 else photo
        middle = photo.eye_middle(eye)
        photo = photo.moved(_jittered(rng, middle, EYE_CROP_WIDTH * photo.height, photo.roll_deg), CANVAS)
        thing, gap = self.album.backdrop(rng, CANVAS), photo.lid_gap(eye)
        shut = gap < SHUT_GAP and photo.blink[eye] > 0.45
        narrow = gap > NARROW_GAP and photo.blink[eye] < 0.45
        closed = 1.0 if shut else 0.0 if gap > OPEN_GAP or narrow else UNLABELLED
        foreshortened = photo.eye_width(eye) / photo.height

        if not shut and not photo.sunglasses and rng.random() < (0.15 if closed else 0.36):
            # Half-drawn lids show the same stretching as shut ones, so that stretching does not mean shut.
            drawing.lids(rng, photo, (eye,), 1 if closed or rng.random() < 0.55 else rng.uniform(0.1, 0.8))
            closed = _drawn_state(photo.lid_gap(eye))
        if not photo.sunglasses and rng.random() < 0.05:
            drawing.glasses(rng, photo, thing, dark=True)
        drawing.dress(rng, photo, thing)
        covered = rng.random() < 0.05
        if rng.random() < (0.35 if covered else 0.1):
            drawing.strands(rng, photo, eye, over=covered)
        elif covered:
            drawing.obstruct(rng, photo.grey, photo.points[EYES[eye]].mean(0), 0.11 * photo.height, thing)
        elif rng.random() < 0.12:  # the picture's edge, a hand or hair beside the eye
            aside = photo.points[EYES[eye]].mean(0) + np.array([rng.choice([-1, 1]) * 0.27 * photo.height, 0])
            drawing.obstruct(rng, photo.grey, aside, 0.08 * photo.height, thing)
        if covered or photo.sunglasses or foreshortened < 0.06:
            return photo.grey, np.zeros_like(thing), UNLABELLED, 1
        return (
            photo.grey,
            _mask(photo.points[EYES[eye]], closed),
            closed,
            0 if foreshortened > 0.09 else UNLABELLED,
        )

    def _infrared_eye(self, rng: Random) -> Drawn:
        grey, outline, closed = pick(rng, self.album.infrared_eyes)
        if rng.random() < 0.5:
            grey, outline = grey[:, ::-1].copy(), outline[MIRRORED_EYE] * [-1, 1] + [grey.shape[1] - 1, 0]
        matrix = _jittered(rng, outline[[0, 8]].mean(0), 1.95 * length(outline[8] - outline[0]), 0)
        outline = (outline @ matrix[:, :2].T + matrix[:, 2]).astype(np.float32)
        if rng.random() < 0.5:
            low, high = np.percentile(grey[::4, ::4], [1, 90])
            gain = 110 / (high - low + 8)
            grey = np.asarray(cv2.convertScaleAbs(grey, alpha=gain, beta=50 - low * gain), np.uint8)
        grey = warp(grey, matrix, CANVAS)
        # The set calls an eye closed from halfway through a blink. Its mask still shows what is left open.
        ajar = length(outline[12] - outline[4]) > 0.23 * length(outline[8] - outline[0])
        if not closed and rng.random() < 0.1:
            outline = close_lid(grey, outline, rng.uniform(0.1, 0.5), lashes=0.1)
        if rng.random() < 0.25:
            drawing.lamps(rng, grey, outline.mean(0), 46)
        return grey, _mask(outline, closed and not ajar), float(closed), 0

    def _no_eye(self, rng: Random) -> Drawn:
        """A crop that missed. A brow or a mouth looks much like a shut eye."""
        grey = self.album.backdrop(rng, CANVAS)
        if rng.random() < 0.7:
            photo = self.album.face(rng)
            for _ in range(20):
                spot = photo.points[rng.integers(32, len(photo.points))] + rng.normal(
                    0, 0.05 * photo.height, 2
                )
                if np.abs(photo.points[:32] - spot).max(1).min() > 0.13 * photo.height:
                    width = EYE_CROP_WIDTH * photo.height
                    grey = warp(photo.grey, into_crop(spot, width, rng.normal(0, 15), CANVAS), CANVAS)
                    break
        return grey, np.zeros_like(grey), UNLABELLED, 1

    def _own_eye(self, rng: Random, grey: Grey, mask: Grey) -> Drawn:
        """A user's crop of one eye. An empty mask is a shut eye; hidden eyes are drawn."""
        closed, (height, width) = float(not mask.any()), grey.shape
        matrix = _jittered(rng, np.array([width - 1, height - 1]) / 2, width, 0)
        grey, mask = warp(grey, matrix, CANVAS), warp(mask, matrix, CANVAS, cv2.BORDER_CONSTANT)
        if rng.random() < 0.5:
            grey, mask = grey[:, ::-1].copy(), mask[:, ::-1].copy()
        if rng.random() < 0.08:
            drawing.obstruct(rng, grey, MIDDLE, 40, np.full_like(grey, rng.integers(256)))
            return grey, np.zeros_like(mask), UNLABELLED, 1
        return grey, mask, closed, 0

    def losses(self, outputs: Outputs, *targets: Tensor) -> dict[str, Tensor]:
        (logits, state), (mask, labels) = outputs, targets
        logits, known = logits[:, 0], labels != UNLABELLED
        found = logits.sigmoid()
        smoothing = 0.004 * mask[0].numel()
        dice = ((found - mask) ** 2).sum((1, 2)) / ((found**2 + mask**2).sum((1, 2)) + smoothing)
        states = F.binary_cross_entropy_with_logits(state, labels.clamp(0.01, 0.99), reduction="none") * known
        return {
            "mask": 10 * F.binary_cross_entropy_with_logits(logits, mask) + dice.mean(),
            "closed": 1.5 * states[:, 0].mean(),
            "hidden": states[:, 1].mean(),
        }

    def finish(self, outputs: Outputs) -> tuple[Tensor, ...]:
        return outputs[0][:, 0].sigmoid(), outputs[1].sigmoid()

    def export(self, network: nn.Module, path: Path) -> None:
        export(network, self.finish, path, self.size_wh, ["mask", "state"], {0: "n"}, {"role": self.name})
