"""What the eyes did over the last minute."""

from collections import deque
from math import erf, exp, inf, nan, pi, sqrt
from operator import add, sub

from cabwatch.fatigue.settings import FatigueSettings

_TICK_S = 0.2  # the signs move on in steps of this length
_PERCLOS_BELOW = 0.2


class Signs:
    """Running sums over the window. Time in which the eyes were not seen counts for nothing."""

    def __init__(self, settings: FatigueSettings) -> None:
        self._settings = settings
        sigma = settings.gaussian_sigma
        self._gaussian_reference = (
            sigma * sqrt(pi) / 2 * erf(1 / sigma)
        )  # the paper's equation 3, in the limit
        self.due_s = -inf  # of the next tick
        self._ticks: deque[tuple[float, tuple[float, ...]]] = deque()
        self._sums: tuple[float, ...] = (0.0,) * 5
        self._seen_s = self._shut_s = self._gaussian_s = self._droop_s = self._long_s = 0.0
        self._closure_s = 0.0  # of the closure under way, not yet counted as long
        self.seen_s = self.long_closures_s = self.droop_s = 0.0
        self.perclos = self.gesfd = nan

    def add(self, row_s: float, openness: float, closed: bool, long_closure: bool, ahead: bool) -> None:
        self._seen_s += row_s
        self._gaussian_s += row_s * exp(-((openness / self._settings.gaussian_sigma) ** 2))
        if openness < 1 and (ahead or closed):
            self._droop_s += row_s * (1 - openness)
        if not closed:
            self._closure_s = 0.0
            return
        if openness <= _PERCLOS_BELOW:
            self._shut_s += row_s
        self._closure_s += row_s
        if long_closure:
            self._long_s += self._closure_s
            self._closure_s = 0.0

    def tick(self, now_s: float) -> None:
        self.due_s = ((now_s + 0.002) // _TICK_S + 1) * _TICK_S - 0.002
        latest = (self._seen_s, self._shut_s, self._gaussian_s, self._droop_s, self._long_s)
        self._seen_s = self._shut_s = self._gaussian_s = self._droop_s = self._long_s = 0.0
        self._ticks.append((now_s, latest))
        sums = tuple(map(add, self._sums, latest))
        while self._ticks[0][0] <= now_s - self._settings.window_s + 0.002 and len(self._ticks) > 1:
            sums = tuple(map(sub, sums, self._ticks.popleft()[1]))
        self._sums = sums
        self.seen_s, shut_s, gaussian_s, self.droop_s, self.long_closures_s = [
            total if total > 1e-6 else 0.0 for total in sums
        ]
        self.perclos = min(shut_s / self.seen_s, 1.0) if self.seen_s else nan
        self.gesfd = gaussian_s / self.seen_s / self._gaussian_reference if self.seen_s else nan
