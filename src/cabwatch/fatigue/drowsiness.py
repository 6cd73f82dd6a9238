"""The drowsiness score: a plain sum of three signs, each in units of its spread in normal minutes."""

from math import exp
from typing import NamedTuple

from cabwatch.fatigue.episodes import LONGEST_ROW_S
from cabwatch.fatigue.settings import FatigueSettings


class Signs(NamedTuple):
    long_closures: float  # share of the time
    blink_s: float  # mean time for which a blink keeps the lids under half open
    droop: float  # mean shortfall of openness from 1


# Fitted on real sleep loss: `cabwatch evaluate drowsiness` prints them.
SPREAD = Signs(0.0092, 0.0325, 0.0655)
LIMIT = 13.5  # of the sum, where the score is 0.5

_RESTED = Signs(0.0, 0.15, 0.1)
_PRIOR_BLINKS = 3  # of rested length, so that one slow blink is not the mean
_LONGEST_BLINK_S = 1.0  # the rest of a longer one counts as a long closure only
_SLOWEST_MEAN_S = 0.25  # some people always blink this slowly, so more must show in the other signs
_HALF_OPEN = 0.5
_GLANCE_SHUT_SHARE = 0.3  # a long dip that was shut for less of its time is a glance down
_LEAST_MEMORY = 0.6  # long closures are a share of at least this much of it, or the first would be all


def score(signs: Signs) -> float:
    """From 0 to 1. Rested drivers are near 0.1."""
    total = signs[0] / SPREAD[0] + signs[1] / SPREAD[1] + signs[2] / SPREAD[2]
    return total**3 / (total**3 + LIMIT**3)


def explain(signs: Signs) -> str:
    """The signs that raised the score, strongest first."""
    words = (
        f"long closures for {signs.long_closures:.0%} of the time",
        f"slow blinks of {signs.blink_s:.2f} s" + " or more" * (signs.blink_s >= _SLOWEST_MEAN_S),
        f"drooping lids at {1 - signs.droop:.0%} open",
    )
    excess = [(value - rested) / spread for value, rested, spread in zip(signs, _RESTED, SPREAD, strict=True)]
    ranked = sorted(zip(excess, words, strict=True), reverse=True)
    return ", ".join(text for amount, text in ranked if amount >= min(ranked[0][0], 0.3 * ranked[0][0]))


class SignTracker:
    """Means that fade with time, since drowsiness outlasts the minute in which it showed."""

    def __init__(self, settings: FatigueSettings) -> None:
        self._settings = settings
        self._faded_at_s: float | None = None
        self._seen_s = self._long_s = self._droop_s = self._blinks = self._blinks_s = 0.0
        self._closure_s = 0.0  # of the closure under way, not yet counted as long
        self._dip_s = self._dip_shut_s = 0.0
        self._dip_is_clean = True  # seen from start to end, with the head toward the road

    def add(self, row_s: float, openness: float, closed: bool, long_closure: bool, glancing: bool) -> None:
        """A row with the eyes seen. In a glance the lids sink and blink slowly, however awake the driver."""
        self._seen_s += row_s
        if glancing:
            self._dip_is_clean = False
            self._droop_s += row_s * _RESTED.droop
        elif openness < 1:
            self._droop_s += row_s * (1 - openness)
        if closed or openness < _HALF_OPEN:
            self._dip_s += row_s if self._dip_s else min(row_s, LONGEST_ROW_S)
        else:
            if self._dip_s:
                self._end_dip()
            self._dip_is_clean = not glancing
        if closed:
            self._dip_shut_s += row_s
            self._closure_s += row_s
            if long_closure:
                self._long_s += self._closure_s
                self._closure_s = 0.0
        else:
            self._closure_s = 0.0

    def miss(self) -> None:
        """A row with the eyes unseen."""
        self._dip_is_clean = False

    def tick(self, now_s: float) -> Signs:
        memory_s = self._settings.window_s
        kept = 1.0 if self._faded_at_s is None else exp((self._faded_at_s - now_s) / memory_s)
        self._faded_at_s = now_s
        self._seen_s *= kept
        self._long_s *= kept
        self._droop_s *= kept
        self._blinks *= kept
        self._blinks_s *= kept
        blink_s = (self._blinks_s + _PRIOR_BLINKS * _RESTED.blink_s) / (self._blinks + _PRIOR_BLINKS)
        return Signs(
            self._long_s / max(self._seen_s, _LEAST_MEMORY * memory_s),
            min(blink_s, _SLOWEST_MEAN_S),
            self._droop_s / max(self._seen_s, 1.0),
        )

    def _end_dip(self) -> None:
        brief = self._dip_s < self._settings.long_closure_s
        blink = brief or self._dip_shut_s >= _GLANCE_SHUT_SHARE * self._dip_s
        if blink and self._dip_is_clean and self._dip_s >= self._settings.shortest_blink_s:
            self._blinks += 1
            self._blinks_s += min(self._dip_s, _LONGEST_BLINK_S)
        self._dip_s = self._dip_shut_s = 0.0
