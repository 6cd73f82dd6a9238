"""The open and shut levels of a signal whose unit is unknown."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cabwatch.errors import CabwatchError
from cabwatch.fatigue.settings import AVERAGE_OPENING, HIGHEST_SHUT_LEVEL
from cabwatch.tables.settings import TableSettings

Signal = NDArray[np.float64]

_START_S = (
    20.0  # the open level comes from this much of the start, so that later rows do not change earlier ones
)
_BLINK_S = 0.5
_OFFSET_ABOVE = 0.4  # of the open level: blinks that all stop above it show an offset in the signal


def to_opening(
    times_s: Signal, signal: Signal, settings: TableSettings, named_inverted: bool = False
) -> Signal:
    """The signal in the networks' unit, as if this driver's eyes were of average size. NaN stays NaN."""
    seen = signal[np.isfinite(signal)]
    if not seen.size:
        return signal
    sign = -1.0 if settings.invert else 1.0
    open_level, shut_level = (
        None if level is None else sign * level for level in (settings.open_level, settings.shut_level)
    )
    if open_level is not None and shut_level is not None:
        return (sign * signal - shut_level) / (open_level - shut_level) * AVERAGE_OPENING
    step_s = float(np.median(np.diff(times_s))) if len(times_s) > 1 else 1.0
    sees_glitches = step_s < 1 / 15  # in a slower table, a blink is one row too
    steady = _running_median(sign * seen, 3 if sees_glitches else 1)
    dips, peaks = _count_swings(steady, step_s)
    # A sleeper's signal rests low too, but has no run of brief peaks, or else a higher open level is given.
    resting = np.median(steady) if open_level is None else open_level
    rests_low = resting < np.quantile(steady, [0.005, 0.995]).mean()
    by_shape = rests_low and peaks >= 1.5 * dips + (2 if sees_glitches else 3)
    by_name = named_inverted and not settings.invert and open_level is None and dips <= peaks
    if by_shape or by_name:
        advice = "leave out --invert" if settings.invert else "give --invert"
        raise CabwatchError(f"looks inverted, like a blink score: {advice}, or --open-level if it is not")
    if open_level is None:
        open_level = _open_level(steady, step_s)
    if shut_level is None:
        shut_level = _zero(steady, dips, open_level, settings.invert)
    if open_level <= shut_level:
        raise CabwatchError("never shows open eyes above shut ones: give --open-level and --shut-level")
    return (sign * signal - shut_level) / (open_level - shut_level) * AVERAGE_OPENING


def _running_median(values: Signal, rows: int) -> Signal:
    return pl.Series(values).rolling_median(rows, min_samples=1, center=True).to_numpy()


def _count_swings(values: Signal, step_s: float) -> tuple[int, int]:
    """How many dips and how many peaks are as brief and as large as blinks."""
    swing = values - _running_median(values, 2 * max(2, round(_BLINK_S / step_s)) + 1)
    size = max(10 * np.median(np.abs(swing)), 0.25 * np.ptp(np.quantile(values, [0.005, 0.995])))
    dips, peaks = (int(np.sum(inside[1:] & ~inside[:-1])) for inside in (swing < -size, swing > size))
    return dips, peaks


def _open_level(values: Signal, step_s: float) -> float:
    """The usual open value at the start, or over the whole table when the eyes start out shut."""
    lasting = _running_median(values, 2 * round(_BLINK_S / step_s) + 1)

    def usual(part: Signal, top: float) -> float:
        return float(np.median(part[part >= top - 0.4 * (top - min(0.0, part.min()))]))

    start = lasting[: round(_START_S / step_s)]
    early = usual(start, float(np.quantile(start, 0.9)))
    whole = usual(lasting, float(np.quantile(lasting, 0.97)))
    bottom = min(0.0, float(lasting.min()))
    return early if early - bottom > 0.6 * (whole - bottom) else whole


def _zero(values: Signal, blinks: int, open_level: float, flipped: bool) -> float:
    """The value that stands for no opening at all: 0, unless the signal is flipped or has an offset."""
    lowest = float(values.min())
    if flipped:
        # One that never leaves its resting level is taken for a score that would reach 1.
        return lowest if blinks or lowest < open_level - 0.3 else -1.0
    if lowest < -0.2 * abs(open_level) and (blinks >= 3 or open_level <= 0):
        return lowest
    rounding = lowest > 0.7 * open_level and np.unique(values).size < 8  # a stare in whole pixels
    if blinks >= 3 and lowest > _OFFSET_ABOVE * open_level and not rounding:
        return (lowest - HIGHEST_SHUT_LEVEL * open_level) / (1 - HIGHEST_SHUT_LEVEL)
    return 0.0
