"""This driver's open and shut levels, which turn a lid gap into openness."""

from bisect import bisect_left, insort
from collections import deque
from math import isnan

from cabwatch.fatigue.settings import AVERAGE_OPENING, HIGHEST_SHUT_LEVEL, FatigueSettings

_SAMPLE_S = 0.19  # the open level takes about five samples a second, at any frame rate
_MEMORY = 1500  # samples: five minutes
_SETTLED = 100  # samples after which the level can no longer sink freely
_OPEN_QUANTILE = 0.7
_MOST_SINKING = 0.95  # of the highest settled level
_NARROWEST, _WIDEST = 0.3 * AVERAGE_OPENING, 2.0 * AVERAGE_OPENING
_SURELY_OPEN = 0.3  # `eye_closed` under this
_USUAL_SHUT_LEVEL = 0.05
_USUAL_SHUT_LEVEL_IN_TABLES = 0.15  # lid landmarks stay further apart than a mask does
_DIP = 0.5  # of the open level
_LONGEST_BLINK_S = 0.6
_SHUT_QUANTILE = 0.015  # of the rows in dips, most of which catch the lids on their way


class _Recent:
    """The latest values, kept in order for quantiles."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._by_age: deque[float] = deque()
        self._by_value: list[float] = []

    def __len__(self) -> int:
        return len(self._by_age)

    def add(self, value: float) -> None:
        if len(self._by_age) == self._size:
            del self._by_value[bisect_left(self._by_value, self._by_age.popleft())]
        self._by_age.append(value)
        insort(self._by_value, value)

    def quantile(self, share: float) -> float:
        return self._by_value[int(share * len(self._by_value))]


class Baseline:
    """Starts from the population's levels, so that a driver who is asleep in the first frame is caught."""

    def __init__(self, settings: FatigueSettings) -> None:
        self._settings = settings
        self._open_level = AVERAGE_OPENING
        self._shut_level: float | None = None  # as a share of the open level, once there have been blinks
        self._floor = _NARROWEST
        self._samples = _Recent(_MEMORY)
        self._samples_due_s = float("-inf")
        self._dip: deque[float] = deque(maxlen=40)  # the rows of the dip under way
        self._dip_start_s = 0.0
        self._dips = 0
        self._dip_rows = _Recent(400)

    def openness(self, now_s: float, opening: float, closed_chance: float) -> float:
        """0 for shut and 1 for this driver's normal, having learned from this row."""
        share = opening / self._open_level
        shut_level = self._shut_level
        if shut_level is None:
            shut_level = _USUAL_SHUT_LEVEL_IN_TABLES if isnan(closed_chance) else _USUAL_SHUT_LEVEL
        if now_s >= self._samples_due_s and (
            share > _DIP if isnan(closed_chance) else closed_chance < _SURELY_OPEN
        ):
            self._samples_due_s = now_s + _SAMPLE_S
            self._learn_open(opening, from_table=isnan(closed_chance))
        if share < _DIP:
            if not self._dip:
                self._dip_start_s = now_s
            self._dip.append(share)
        elif self._dip:
            self._learn_shut(now_s - self._dip_start_s)
        openness = (share - shut_level) / (1 - shut_level)
        return openness if openness > 0 else 0.0

    def _learn_open(self, opening: float, from_table: bool) -> None:
        self._samples.add(opening)
        settled = len(self._samples) >= _SETTLED
        if from_table:  # its reader has already put the open level at the average
            self._floor = max(self._floor, _MOST_SINKING * AVERAGE_OPENING)
            if not settled:
                return
        elif len(self._samples) < 4:  # too few to outvote a glitch
            return
        self._open_level = min(max(self._samples.quantile(_OPEN_QUANTILE), self._floor), _WIDEST)
        if settled:
            self._floor = max(self._floor, _MOST_SINKING * self._open_level)

    def _learn_shut(self, dip_s: float) -> None:
        """A dip that is neither a glitch nor a glance down shows how far these lids close."""
        blink = self._settings.shortest_blink_s <= dip_s <= _LONGEST_BLINK_S
        if blink or (dip_s > _LONGEST_BLINK_S and min(self._dip) <= HIGHEST_SHUT_LEVEL):
            self._dips += 1
            for share in self._dip:
                self._dip_rows.add(share)
            if self._dips >= 3:
                self._shut_level = min(max(self._dip_rows.quantile(_SHUT_QUANTILE), 0.0), HIGHEST_SHUT_LEVEL)
        self._dip.clear()
