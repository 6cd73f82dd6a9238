"""Ways to make a test picture harder. None shares code with the training pictures."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

from cabwatch.observations import Grey

# From between the eyes, in eye distances: across, and down.
_MASK = np.array(
    [
        [0, 0.5, 1.05, 1.05, 0.6, 0, -0.6, -1.05, -1.05, -0.5],
        [0.25, 0.42, 0.45, 1.2, 1.85, 2.05, 1.85, 1.2, 0.45, 0.42],
    ]
).T


def with_mask(grey: Grey, right_eye: NDArray, left_eye: NDArray, eye_distance: float | None = None) -> Grey:
    """A copy with a plain surgical mask over nose and mouth. Give `eye_distance` for a turned head."""
    across = left_eye - right_eye
    across = across * (eye_distance or np.linalg.norm(across)) / np.linalg.norm(across)
    polygon = (right_eye + left_eye) / 2 + _MASK @ np.array([across, [-across[1], across[0]]])
    masked = grey.copy()
    cv2.fillPoly(masked, [polygon.round().astype(np.int32)], 200, cv2.LINE_AA)
    return masked


def _compressed(grey: Grey) -> NDArray:
    return np.asarray(cv2.imdecode(cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, 20])[1], 0))


SPOILERS: dict[str, Callable[[Grey], NDArray]] = {
    "mirrored": lambda grey: cv2.flip(grey, 1),
    "darkened": lambda grey: cv2.convertScaleAbs(grey, alpha=0.2),
    "blurred": lambda grey: cv2.GaussianBlur(grey, (0, 0), min(grey.shape) / 320),
    "compressed": _compressed,
}
