"""Breath readings beside the thermal measures: units, the paper's stages, and correlation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cabwatch.errors import CabwatchError
from cabwatch.thermal.settings import BreathUnit

# To per mille in the blood. mg/L is in the breath, at the paper's ratio of 2,100 to 1.
PER_MILLE: dict[BreathUnit, float] = {"per-mille": 1.0, "percent": 10.0, "mg/L": 2.1}
_HIGHEST_PER_MILLE = 6.0  # past the range of breath testers


class Correlation(NamedTuple):
    """Pearson's r with its 95% interval by Fisher's transform. Three pairs leave the whole range open."""

    r: float
    low: float
    high: float
    pairs: int


def check_readings(per_mille: Sequence[float | None], pictures: int, source: str) -> None:
    if len(per_mille) != pictures:
        raise CabwatchError(f"{source}: {len(per_mille)} readings for {pictures} pictures")
    if all(reading is None for reading in per_mille):
        raise CabwatchError(f"{source}: no readings")
    for reading in per_mille:
        if reading is not None and not 0 <= reading <= _HIGHEST_PER_MILLE:
            raise CabwatchError(
                f"{source}: {reading:g} per mille is outside 0 to {_HIGHEST_PER_MILLE:g}; check the unit"
            )


def stage(per_mille: float | None) -> str | None:
    """The stage of intoxication in the paper's Table 1, for a reading above zero."""
    if not per_mille:
        return None
    if per_mille > 3:
        return "asphyxia"
    return "narcotic" if per_mille >= 2 else "hypnotic" if per_mille >= 1 else "euphoria"


def correlate(first: Sequence[float | None], second: Sequence[float | None]) -> Correlation | None:
    """Over the pairs in which both are known. None for fewer than three, or when one side does not vary."""
    pairs = np.array([first, second], float)
    pairs = pairs[:, np.isfinite(pairs).all(axis=0)]
    count = pairs.shape[1]
    if count < 3 or not np.ptp(pairs, axis=1).all():
        return None
    r = float(np.corrcoef(pairs)[0, 1])
    margin = 1.96 / np.sqrt(count - 3) if count > 3 else np.inf
    low, high = np.tanh(np.arctanh(np.clip(r, -1 + 1e-12, 1 - 1e-12)) + np.array([-margin, margin]))
    return Correlation(r, float(low), float(high), count)
