"""Levelled crops about a point, and the sizes that training and inference share."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from cabwatch.observations import Grey

FACE_CROP_WIDTH = 1.25  # in face heights
EYE_CROP_WIDTH = 0.34
EYE_BOX_WIDTH = 1.5  # in eye widths


def crop_to_picture(x: float, y: float, width: float, roll_deg: float, size_wh: tuple[int, int]) -> NDArray:
    """The 2x3 matrix from a crop's pixels to the picture's, for a crop `width` wide about (x, y)."""
    step, angle = width / size_wh[0], math.radians(roll_deg)
    cos, sin = step * math.cos(angle), step * math.sin(angle)
    u, v = (size_wh[0] - 1) / 2, (size_wh[1] - 1) / 2
    return np.array([[cos, -sin, x - cos * u + sin * v], [sin, cos, y - sin * u - cos * v]])


def cut(grey: Grey, x: float, y: float, width: float, roll_deg: float, size_wh: tuple[int, int]) -> Grey:
    """A levelled crop. Large ones are sampled finer and averaged, so that they do not alias."""
    fine = 1 if width < 1.4 * size_wh[0] else 2 if width < 4 * size_wh[0] else 4
    sampled = (size_wh[0] * fine, size_wh[1] * fine)
    crop = cv2.warpAffine(
        grey,
        crop_to_picture(x, y, width, roll_deg, sampled),
        sampled,
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return np.asarray(
        crop if fine == 1 else cv2.resize(crop, size_wh, interpolation=cv2.INTER_AREA), np.uint8
    )
