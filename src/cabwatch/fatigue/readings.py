"""What the rules make of each observation."""

from enum import IntEnum
from typing import Protocol

import numpy as np
from numpy.typing import NDArray


class Eyes(IntEnum):
    OPEN = 0
    CLOSED = 1
    UNKNOWN = 2


# Every score is NaN where it was not measured.
SCORES = (
    "openness",  # 0 shut, 1 this driver's normal
    "perclos",  # share of the last minute with the lids at least 80% shut
    "gesfd",  # the Gaussian-weighted eye state score
    "drowsiness",  # 0 to 1
    "anomaly",
)
READING = np.dtype([("eyes", "u1"), *((name, "f4") for name in SCORES)])

# A one-dimensional array of READING, a row for each observation.
Readings = NDArray[np.void]


class AnomalyScorer(Protocol):
    """Says how unlike normal driving the recent past is."""

    @property
    def threshold(self) -> float:
        """Scores from this one up raise `anomaly`."""

    def update(self, times_s: NDArray[np.float64], openness: NDArray[np.float32]) -> NDArray[np.floating]:
        """A score for each row, from the past only, or NaN. `openness` is NaN where the eyes are unseen."""
