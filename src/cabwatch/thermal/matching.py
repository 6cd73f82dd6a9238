"""Putting the landmarks of a series on the same skin.

The networks place a cold nose a little differently from a warm one, which would pass for a change. So each
face is aligned with the baseline by its fine detail, and all of them take the series' median landmarks.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from cabwatch.thermal.faces import stretched
from cabwatch.thermal.image import Plane
from cabwatch.thermal.regions import Landmarks, Points

_SIDE, _EYES_APART, _RIGHT_EYE = 96, 32, np.array([32.0, 36.0])  # of a levelled face, in pixels
_LEAST_CORRELATION = 0.5
_LARGEST_MOVE = 0.35  # in eye distances


class Sighting(NamedTuple):
    landmarks: Landmarks
    detail: Plane  # the levelled face, without its broad warmth
    to_picture: NDArray  # (3, 3), from the pixels of `detail`


def sighting(page: NDArray, landmarks: Landmarks) -> Sighting:
    across, down = (landmarks.left_eye - landmarks.right_eye) / _EYES_APART
    to_picture = np.array([[across, -down, 0], [down, across, 0], [0, 0, 1]])
    to_picture[:2, 2] = landmarks.right_eye - to_picture[:2, :2] @ _RIGHT_EYE
    plane = stretched(page).clip(0, 1) ** 3
    if (shrink := np.hypot(across, down)) > 1.5:
        plane = cv2.blur(plane, (int(shrink) | 1,) * 2)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    face = cv2.warpAffine(plane, to_picture[:2], (_SIDE, _SIDE), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    detail = cv2.GaussianBlur(face, (0, 0), 1) - cv2.GaussianBlur(face, (0, 0), 4)
    return Sighting(landmarks, detail.astype(np.float32), to_picture)


def match(sightings: Sequence[Sighting]) -> list[Landmarks]:
    """Landmarks for each face. One that cannot be aligned with the first keeps its own."""
    if not sightings:
        return []
    moves = [np.eye(3), *(_alignment(sightings[0], other) for other in sightings[1:])]
    in_baseline = [
        _moved(np.array(seen.landmarks), np.linalg.inv(move))
        for seen, move in zip(sightings, moves, strict=True)
        if move is not None
    ]
    agreed = np.median(in_baseline, axis=0)
    return [
        seen.landmarks if move is None else Landmarks(*_moved(agreed, move))
        for seen, move in zip(sightings, moves, strict=True)
    ]


def _alignment(baseline: Sighting, other: Sighting) -> NDArray | None:
    """The affine map (3, 3) from the baseline's picture to the other."""
    stop = (cv2.TERM_CRITERIA_MAX_ITER | cv2.TERM_CRITERIA_EPS, 40, 1e-3)
    start = np.eye(2, 3, dtype=np.float32)
    try:
        correlation, warp = cv2.findTransformECC(
            baseline.detail, other.detail, start, cv2.MOTION_AFFINE, stop
        )
    except cv2.error:  # it did not converge
        return None
    move = other.to_picture @ np.vstack([warp, [0, 0, 1]]) @ np.linalg.inv(baseline.to_picture)
    off = np.linalg.norm(_moved(np.array(baseline.landmarks), move) - other.landmarks, axis=1).mean()
    eyes_apart = np.linalg.norm(other.landmarks.left_eye - other.landmarks.right_eye)
    return move if correlation >= _LEAST_CORRELATION and off <= _LARGEST_MOVE * eyes_apart else None


def _moved(points: Points, move: NDArray) -> Points:
    return points @ move[:2, :2].T + move[:2, 2]
