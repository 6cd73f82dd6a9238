"""A generated drive: NASA's public-domain portrait of Eileen Collins, from scikit-image, with drawn lids."""

from collections.abc import Iterator, Sequence
from functools import cache

import cv2
import numpy as np

from cabwatch.lids import Points, close_lid
from cabwatch.observations import Frame, Grey

SIZE_WH = (640, 360)
SECONDS = 24.0
SHUT = ((2.0, 2.15), (5.0, 5.15), (7.6, 7.8), (10.5, 11.15), (14.0, 15.6), (18.5, 22.7))
_ZOOM, _ORIGIN = 1.6, (28, 20)
_LID_TRAVEL_S = 0.07
# Each eye in the portrait: its corners, then how far the upper and the lower lid arch.
_EYES = (((193.2, 100.4), (212.6, 102.8), 3.9, 2.9), ((236.4, 104.8), (257.8, 104.2), 5.0, 2.7))


def _outline(left: tuple[float, float], right: tuple[float, float], up: float, down: float) -> Points:
    along = np.r_[0:9, 7:0:-1] / 8
    points = np.array(left) + along[:, None] * np.subtract(right, left)
    points[:, 1] += 4 * along * (1 - along) * np.where(np.arange(16) < 9, -up, down)
    return ((points - _ORIGIN) * _ZOOM).astype(np.float32)


@cache
def _portrait(closure_tenths: int) -> Grey:
    from skimage.data import astronaut

    matrix = _ZOOM * np.array([[1, 0, -_ORIGIN[0]], [0, 1, -_ORIGIN[1]]])
    grey = cv2.cvtColor(astronaut(), cv2.COLOR_RGB2GRAY)
    picture = np.asarray(cv2.warpAffine(grey, matrix, SIZE_WH, flags=cv2.INTER_CUBIC), np.uint8)
    for eye in _EYES:
        close_lid(picture, _outline(*eye), closure_tenths / 10)
    return picture


def drive_frames(shut: Sequence[tuple[float, float]], seconds: float, fps: float = 30.0) -> Iterator[Frame]:
    """A swaying driver whose eyes are fully shut from each start to each end, in seconds."""
    for index in range(round(seconds * fps)):
        time_s = index / fps
        outside_s = min((max(start - time_s, time_s - end, 0) for start, end in shut), default=np.inf)
        picture = _portrait(round(10 * max(1 - outside_s / _LID_TRAVEL_S, 0)))
        sway = cv2.getRotationMatrix2D((SIZE_WH[0] / 2, SIZE_WH[1]), 2 * np.sin(0.7 * time_s), 1.04)
        sway[:, 2] += 7 * np.sin(1.1 * time_s), 8 + 3 * np.sin(1.9 * time_s)
        swayed = cv2.warpAffine(picture, sway, SIZE_WH, borderMode=cv2.BORDER_REFLECT)
        yield Frame(time_s, np.asarray(swayed, np.uint8))


def demo_frames() -> Iterator[Frame]:
    """Three blinks, a slow one, a microsleep, and then sleep."""
    return drive_frames(SHUT, SECONDS)
