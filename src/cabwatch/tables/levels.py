"""The open and shut levels of a signal whose unit is unknown."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cabwatch.errors import CabwatchError
from cabwatch.fatigue.settings import AVERAGE_OPENING
from cabwatch.tables.settings import TableSettings

Signal = NDArray[np.float64]

_START_S = (
    20.0  # the open level comes from this much of the start, so that later rows do not change earlier ones
)
_BLINK_S = 0.5
_HIGHEST_SHUT = 0.45  # of the open level; blinks that stop above it show an offset in the signal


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
        return (sign * signal - shut_level) / _span(open_level, shut_level, signed=True) * AVERAGE_OPENING
    step_s = float(np.median(np.diff(times_s))) if len(times_s) > 1 else 1.0
    # Below 15 rows a second a blink is one row, and cannot be told from a glitch.
    steady = _running_median(sign * seen, 3 if step_s < 1 / 15 else 1)
    dips, peaks = _brief_swings(steady, step_s)
    rests_low = np.median(steady) < (steady.min() + steady.max()) / 2
    expected = 1 if named_inverted and not settings.invert else 3 * len(dips) + 2
    if open_level is None and rests_low and (len(peaks) >= expected or (expected == 1 and not len(dips))):
        advice = "leave out --invert" if settings.invert else "give --invert"
        raise CabwatchError(
            f"looks inverted, like a blink score: {advice}, or give --open-level if the eyes really are mostly shut"
        )
    if open_level is None:
        open_level = _open_level(steady, step_s)
    if shut_level is None:
        shut_level = _zero(steady, dips, open_level, sign * 1.0 if settings.invert else None)
    return (sign * signal - shut_level) / _span(open_level, shut_level) * AVERAGE_OPENING


def _span(open_level: float, shut_level: float, signed: bool = False) -> float:
    span = open_level - shut_level
    if not np.isfinite(span) or span == 0 or (span < 0 and not signed):
        raise CabwatchError("never shows open eyes above shut ones: give --open-level and --shut-level")
    return span


def _running_median(values: Signal, rows: int) -> Signal:
    return pl.Series(values).rolling_median(rows, min_samples=1, center=True).to_numpy()


def _brief_swings(values: Signal, step_s: float) -> tuple[Signal, Signal]:
    """The lowest value of each blink-like dip, and the highest of each blink-like peak."""
    swing = values - _running_median(values, 2 * max(2, round(_BLINK_S / step_s)) + 1)
    size = max(
        12 * float(np.median(np.abs(swing))), 0.25 * float(np.ptp(np.quantile(values, [0.001, 0.999])))
    )

    def extremes(signed: Signal, inside: NDArray[np.bool_]) -> Signal:
        starts = np.flatnonzero(inside & ~np.r_[False, inside[:-1]])
        return np.maximum.reduceat(np.where(inside, signed, -np.inf), starts) if starts.size else signed[:0]

    return -extremes(-values, swing < -size), extremes(values, swing > size)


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


def _zero(values: Signal, dips: Signal, open_level: float, full_scale: float | None) -> float:
    """The value that stands for no opening at all: 0, unless the signal is flipped or has an offset."""
    lowest = float(np.quantile(dips, 0.1)) if len(dips) >= 3 else float(values.min())
    if full_scale is not None:
        # A flipped signal that never leaves its resting level is taken for a score that reaches 1.
        return lowest if len(dips) or lowest < open_level - 0.3 * abs(full_scale) else full_scale
    if lowest < -0.2 * abs(open_level) and (len(dips) >= 3 or open_level <= 0):
        return lowest
    if len(dips) >= 3 and lowest > _HIGHEST_SHUT * open_level:
        return lowest - (open_level - lowest) * _HIGHEST_SHUT / (1 - _HIGHEST_SHUT)
    return 0.0
