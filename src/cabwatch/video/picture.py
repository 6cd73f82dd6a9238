"""From a decoded picture in any format to upright grey."""

import re
from functools import cache
from typing import Any

import av
import cv2
import numpy as np
from av.sidedata.sidedata import SideDataContainer

from cabwatch.observations import Grey

# Formats whose first plane is luma alone; the group is the bit depth when it is not 8.
_LUMA_FIRST = re.compile(r"nv(?:12|16|21|24|42)|(?:yuv[aj]?\d{3}p|gray)(?:(9|1[0246])le)?")


def upright_grey(frame: av.VideoFrame, pixel_aspect: float = 1.0) -> Grey:
    """The picture as a player would show it, in grey. For most video this is a copy of the luma plane.

    `pixel_aspect` is a pixel's width over its height, which some recorders set far from 1.
    """
    grey: np.ndarray = _luma(frame)
    if abs(pixel_aspect - 1) > 0.1:
        grey = cv2.resize(grey, (round(frame.width * pixel_aspect), frame.height))
    # frame.side_data would make a reference cycle, and keep the pixels until the next collection.
    matrix = SideDataContainer(frame).get("DISPLAYMATRIX")  # type: ignore[call-arg]
    return grey if matrix is None else _turn(grey, np.frombuffer(bytes(matrix), np.int32))


def shrink(grey: Grey, long_side: int) -> np.ndarray:
    """A copy no larger than `long_side`, with the even width and height that video encoders need."""
    scale = min(1.0, long_side / max(grey.shape))
    height, width = (max(2, int(side * scale) // 2 * 2) for side in grey.shape)
    return cv2.resize(grey, (width, height))


@cache
def _luma_bits(format_name: str) -> int | None:
    match = _LUMA_FIRST.fullmatch(format_name)
    return int(match[1] or 8) if match else None


def _luma(frame: av.VideoFrame) -> np.ndarray:
    bits = _luma_bits(frame.format.name)
    plane: Any = frame.planes[0]
    if bits is None or plane.line_size < 0:
        return frame.to_ndarray(format="gray")
    rows = np.frombuffer(plane, np.uint8 if bits == 8 else "<u2").reshape(frame.height, -1)[:, : frame.width]
    # Letting go of the frame at once keeps the decoder's few buffers in the processor's cache.
    return rows.copy() if bits == 8 else cv2.convertScaleAbs(rows, alpha=2.0 ** (8 - bits))


def _turn(grey: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Apply a display matrix to the nearest quarter turn, mirrors included."""
    x_from_x, y_from_x, _, x_from_y, y_from_y = matrix[:5].tolist()
    across, down = x_from_x, y_from_y
    if abs(y_from_x) > abs(x_from_x):
        grey, across, down = cv2.transpose(grey), x_from_y, y_from_x
    if across >= 0 and down >= 0:
        return grey
    return cv2.flip(grey, -1 if across < 0 and down < 0 else int(across < 0))
