"""Finding the face in a thermal picture.

Both finders learned from visible light. Warm skin looks different to them under each tone curve, so they
are shown several, and the landmarks are the consensus.
"""

from collections.abc import Iterator, Sequence
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from cabwatch.observations import Grey
from cabwatch.thermal.image import Plane
from cabwatch.thermal.regions import Landmarks
from cabwatch.thermal.settings import Finder
from cabwatch.vision.settings import VisionSettings

Marks = NDArray[np.float64]  # (4, 2), in the order of Landmarks

_LONG_SIDE = 480
_GAMMAS = (1.0, 2.0, 3.5)
_AGREEMENT = 0.3  # in eye distances
# The landmarks within a Viola-Jones box, in shares of its size.
_IN_BOX = np.array([[0.31, 0.39], [0.69, 0.39], [0.5, 0.58], [0.5, 0.78]])


def find_landmarks(
    page: NDArray, finder: Finder = "network", vision: VisionSettings | None = None
) -> Landmarks | None:
    """The largest face in a picture (height, width) in which warmer is larger."""
    scale = _LONG_SIDE / max(page.shape)
    size_wh = np.maximum(1, np.round(np.array(page.shape[::-1]) * scale)).astype(int)
    blend = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    small = cv2.resize(stretched(page), size_wh.tolist(), interpolation=blend)
    found = []
    for grey, mirrored in _views(small):
        marks = (
            _by_cascade(grey) if finder == "viola-jones" else _by_network(grey, vision or VisionSettings())
        )
        if marks is not None:
            found.append(_mirror(marks, grey.shape[1]) if mirrored else marks)
    agreed = _consensus(found)
    return None if agreed is None else Landmarks(*((agreed + 0.5) * page.shape[::-1] / size_wh - 0.5))


def stretched(page: NDArray) -> Plane:
    """From 0 for the surroundings to 1 for the warmest skin."""
    step = max(1, max(page.shape) // 160)
    sample = page[::step, ::step].astype(np.float32)
    sample = sample[np.isfinite(sample)]
    low, high = np.percentile(sample, [8, 99.5]) if len(sample) else (0, 0)
    return np.nan_to_num((page.astype(np.float32) - low) / ((high - low) or 1)).clip(0, 1).astype(np.float32)


def _views(plane: NDArray) -> Iterator[tuple[Grey, bool]]:
    for gamma in _GAMMAS:
        grey = (plane**gamma * 255).astype(np.uint8)
        yield grey, False
        yield np.ascontiguousarray(grey[:, ::-1]), True


def _mirror(marks: Marks, width: int) -> Marks:
    return marks[[1, 0, 2, 3]] * [-1, 1] + [width - 1, 0]


def _by_network(grey: Grey, vision: VisionSettings) -> Marks | None:
    from cabwatch.vision import find_faces

    faces = find_faces(grey, vision)
    return np.array([getattr(faces[0], name) for name in Landmarks._fields], float) if faces else None


def _by_cascade(grey: Grey) -> Marks | None:
    boxes = _cascade().detectMultiScale(grey, 1.1, 3, minSize=(_LONG_SIDE // 8,) * 2)
    if not len(boxes):
        return None
    left, top, width, height = max(boxes, key=lambda box: box[2])
    return _IN_BOX * [width, height] + [left, top]


@cache
def _cascade() -> "cv2.CascadeClassifier":
    return cv2.CascadeClassifier(f"{cv2.data.haarcascades}haarcascade_frontalface_alt2.xml")


def _consensus(found: Sequence[Marks]) -> Marks | None:
    """The median of the largest group of findings that agree. One finding alone is no face."""
    if not found:
        return None
    marks = np.array(found)
    apart = np.linalg.norm(marks[:, None] - marks, axis=-1).mean(axis=-1)
    agree = apart < _AGREEMENT * np.linalg.norm(marks[:, :1] - marks[:, 1:2], axis=-1)
    group = agree[agree.sum(axis=1).argmax()]
    return np.median(marks[group], axis=0) if group.sum() > 1 else None
