"""What passes from the camera to the networks, and from the networks to the rules."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Grey = NDArray[np.uint8]


class Frame(NamedTuple):
    """An upright grey picture (height, width) and its time since the start of the recording."""

    time_s: float
    grey: Grey


class View(IntEnum):
    """The state of the camera itself, which explains why no face is seen."""

    CLEAR = 0
    DARK = 1
    COVERED = 2
    FROZEN = 3
    LOST = 4


# Every measure is NaN where it was not measured. A face height is forehead to chin.
MEASURES = (
    # Both eyes together, weighted toward the one seen better. NaN when neither can be read.
    "eye_opening",  # mean lid gap in face heights from the networks; any unit from a table
    "eye_closed",  # probability that the lids are shut; NaN from a table
    # Each eye. Right is the driver's right.
    "right_opening",
    "left_opening",
    "right_closed",
    "left_closed",
    "right_hidden",
    "left_hidden",
    "mouth_opening",  # gap between the lips in face heights
    "yaw_deg",  # positive toward the picture's right
    "pitch_deg",  # positive down
    "roll_deg",  # positive clockwise
    # Positions in pixels.
    "face_x",
    "face_y",
    "face_height",
    "right_eye_x",
    "right_eye_y",
    "left_eye_x",
    "left_eye_y",
)
OBSERVATION = np.dtype([("time_s", "f8"), *((name, "f4") for name in MEASURES), ("view", "u1")])

# A one-dimensional array of OBSERVATION in time order: hundreds from a file, one from a camera.
Observations = NDArray[np.void]

_UNSEEN = np.array([(0.0, *[np.nan] * len(MEASURES), View.CLEAR)], OBSERVATION)


def unseen(times_s: ArrayLike) -> Observations:
    """Observations at these times with nothing measured, to be filled in."""
    block = _UNSEEN.repeat(np.size(times_s))
    block["time_s"] = times_s
    return block
