"""A frame with the eye masks and the state drawn on it."""

import cv2
import numpy as np
from numpy.typing import NDArray

from cabwatch.fatigue import Eyes
from cabwatch.observations import Frame
from cabwatch.outputs.pages import clock
from cabwatch.video.picture import shrink

_LONG_SIDE = 1280
_BGR = {Eyes.OPEN: (90, 220, 70), Eyes.CLOSED: (70, 70, 255), Eyes.UNKNOWN: (190, 190, 190)}


def draw_overlay(frame: Frame, mask: NDArray[np.bool_], row: np.void, reading: np.void) -> NDArray[np.uint8]:
    """A BGR picture. `row` and `reading` are the frame's observation and what the rules made of it."""
    grey = shrink(frame.grey, _LONG_SIDE)
    height, width = grey.shape
    picture: np.ndarray = cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)
    eyes = Eyes(reading["eyes"])
    colour = _BGR[eyes]

    left, top, across, down = cv2.boundingRect(small := shrink(mask.view(np.uint8), _LONG_SIDE))
    around = np.s_[top : top + down, left : left + across]
    lit = small[around] > 0
    picture[around][lit] = picture[around][lit] // 2 + np.array(colour, np.uint8) // 2

    face = np.array([row["face_x"], row["face_y"], row["face_height"]]) * (width / frame.grey.shape[1])
    if np.isfinite(face).all():
        corners = (face[:2] + np.outer((-1, 1), (0.45, 0.58)) * face[2]).astype(int).tolist()
        cv2.rectangle(picture, corners[0], corners[1], colour, max(1, height // 360))

    words = [clock(frame.time_s), f"eyes {eyes.name.lower()}"]
    words += [
        f"{name} {reading[name]:.2f}" for name in ("openness", "drowsiness") if np.isfinite(reading[name])
    ]
    band = max(16, width // 28)
    picture[:band] //= 4
    cv2.putText(
        picture,
        "   ".join(words),
        (band // 3, band * 3 // 4),
        cv2.FONT_HERSHEY_SIMPLEX,
        band / 44,
        colour,
        1,
        cv2.LINE_AA,
    )
    return picture
