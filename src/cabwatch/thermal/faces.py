"""Finding the face in a thermal picture.

Both finders learned from visible light, where eyes are dark and the nose is bright. In heat it is often the
other way round, so they are shown the picture in several tones, and the landmarks are the consensus.
"""

from collections.abc import Iterator
from functools import cache

import cv2
import numpy as np
from cv2.data import haarcascades
from numpy.typing import NDArray

from cabwatch.observations import Grey
from cabwatch.thermal.image import Plane
from cabwatch.thermal.regions import Landmarks
from cabwatch.thermal.settings import Finder
from cabwatch.vision.faces import PRESENT, Face, find_faces, measure
from cabwatch.vision.networks import load
from cabwatch.vision.settings import VisionSettings

Marks = NDArray[np.float64]  # (4, 2), in the order of Landmarks

_LONG_SIDE = 320
# How many of eight findings must agree, and within how many eye distances: for a warm thing, and any other.
_LOOSE, _STRICT = (5, 0.25), (7, 0.15)
_CLOSE_UP, _CLOSE_UP_FACE = 160, 85  # the side of a close-up and the height of its face, in pixels
_SKIN = np.s_[45:115, 52:108]  # within a close-up
# The landmarks within a Viola-Jones box, in shares of its size.
_IN_BOX = np.array([[0.3, 0.45], [0.7, 0.45], [0.5, 0.66], [0.5, 0.88]])


def find_landmarks(
    page: NDArray, finder: Finder = "network", vision: VisionSettings | None = None
) -> Landmarks | None:
    """The largest face in a picture (height, width) in which warmer is larger."""
    plane = stretched(page)
    marks = _by_cascade(plane) if finder == "viola-jones" else _by_network(plane, vision or VisionSettings())
    return None if marks is None else Landmarks(*marks)


def stretched(page: NDArray) -> Plane:
    """About 0 for the surroundings and 1 for the warmest things. Missing pixels are 0."""
    step = max(1, max(page.shape) // 160)
    sample = page[::step, ::step].astype(np.float32)
    sample = sample[np.isfinite(sample)]
    low, high = np.percentile(sample, [8, 99.5]) if len(sample) else (0, 0)
    return np.nan_to_num((page.astype(np.float32) - low) / ((high - low) or 1)).clip(-1, 4).astype(np.float32)


def _by_network(plane: Plane, vision: VisionSettings) -> Marks | None:
    """Faces are proposed in the whole picture, then confirmed and measured in close-up."""
    small, scale = _resized(plane, _LONG_SIDE / max(plane.shape))
    faces = [
        face for grey in _whole_tones(small) for face in find_faces(grey, vision, least_presence=PRESENT)
    ]
    votes = [sum(other.distance(face.centre) < 0.3 for other in faces) for face in faces]
    for _, face in sorted(zip(votes, faces, strict=True), key=lambda pair: (pair[0] < 2, -pair[1].height)):
        zoomed, zoom = _resized(
            plane, min(_CLOSE_UP_FACE / face.height * scale.max(), 4096 / max(plane.shape))
        )
        centre = (face.centre + 0.5) / scale * zoom - 0.5
        close_up = cv2.getRectSubPix(zoomed, (_CLOSE_UP, _CLOSE_UP), centre.tolist())
        found = _measure_close_up(np.asarray(close_up, np.float32), face.roll_deg, vision)
        if (marks := _consensus(found, *(_LOOSE if _is_warm(close_up) else _STRICT))) is not None:
            return (marks - (_CLOSE_UP - 1) / 2 + centre + 0.5) / zoom - 0.5
    return None


def _is_warm(close_up: NDArray) -> bool:
    """Most of a face stands well above the room, unless the camera's range was narrowed to the skin."""
    cool, warm = np.percentile(close_up[_SKIN], [25, 95])
    return bool(warm > 0.2 and cool > 0.5 * warm)


def _measure_close_up(close_up: Plane, roll_deg: float, vision: VisionSettings) -> list[Marks]:
    """The tracker's findings in four tones, each also mirrored."""
    tracker, middle, found = load("tracker", vision.tracker), np.full(2, (_CLOSE_UP - 1) / 2), []
    for grey in _face_tones(close_up):
        for side in (1, -1):
            view = np.ascontiguousarray(grey[:, ::side])
            face = measure(tracker, view, middle, _CLOSE_UP_FACE, side * roll_deg)
            face = measure(tracker, view, face.centre, face.height, face.roll_deg)
            if face.presence > PRESENT:
                marks = _marks(face)
                found.append(marks if side == 1 else (marks[[1, 0, 2, 3]] - middle) * [-1, 1] + middle)
    return found


def _marks(face: Face) -> Marks:
    return np.array([getattr(face, name) for name in Landmarks._fields], float)


def _by_cascade(plane: Plane) -> Marks | None:
    small, scale = _resized(plane, _LONG_SIDE / max(plane.shape))
    found = []
    for grey in (*_whole_tones(small), _grey(small), _grey(small.clip(0, 1) ** 2)):
        if len(boxes := _cascade().detectMultiScale(grey, 1.1, 3, minSize=(_LONG_SIDE // 8,) * 2)):
            left, top, width, height = max(boxes, key=lambda box: box[2])
            found.append((_IN_BOX * [width, height] + [left, top]) / scale - 0.5)
    return _consensus(found, 1, _LOOSE[1])


@cache
def _cascade() -> "cv2.CascadeClassifier":
    return cv2.CascadeClassifier(f"{haarcascades}haarcascade_frontalface_alt2.xml")


def _whole_tones(plane: Plane) -> Iterator[Grey]:
    """The warm end spread out; detail turned over; and ranks, which a hot object cannot squeeze."""
    plain = plane.clip(0, 1)
    yield _grey(plain**3.5)
    blurred = cv2.GaussianBlur(plain, (0, 0), 8)
    yield _grey(0.7 * blurred - 3 * (plain - blurred))
    yield _grey((cv2.equalizeHist(_grey(plain)) / 255) ** 3)


def _face_tones(close_up: Plane) -> Iterator[Grey]:
    """The skin's own range, and its fine detail, each both ways up."""
    low, high = np.percentile(close_up[_SKIN], [5, 99])
    skin = (close_up - low) / ((high - low) or 1)
    yield _grey(0.4 + 0.6 * skin)
    yield _grey(0.6 - 0.6 * skin)
    wide = (0.75 + skin / 4).clip(0, 1)
    blurred = cv2.GaussianBlur(wide, (0, 0), 4)
    detail = 0.12 * (wide - blurred) / ((wide - blurred)[_SKIN].std() or 1)
    yield _grey(0.6 * blurred + detail)
    yield _grey(0.6 * blurred - detail)


def _grey(plane: NDArray) -> Grey:
    return (plane.clip(0, 1) * 255).astype(np.uint8)


def _resized(plane: Plane, scale: float) -> tuple[Plane, NDArray]:
    """The picture, and its exact scale across and down."""
    size_wh = np.maximum(1, np.round(np.array(plane.shape[::-1]) * scale)).astype(int)
    resized = cv2.resize(
        plane, size_wh.tolist(), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    )
    return np.asarray(resized, np.float32), size_wh / plane.shape[::-1]


def _consensus(found: list[Marks], least: int, agreement: float) -> Marks | None:
    """The mean of the largest group of findings that agree, if it has enough members."""
    if len(found) < least:
        return None
    marks = np.array(found)
    apart = np.linalg.norm(marks[:, None] - marks, axis=-1).mean(axis=-1)
    agree = apart < agreement * np.linalg.norm(marks[:, :1] - marks[:, 1:2], axis=-1)
    group = agree[agree.sum(axis=1).argmax()]
    return marks[group].mean(axis=0) if group.sum() >= least else None
