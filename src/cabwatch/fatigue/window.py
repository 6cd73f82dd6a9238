"""PERCLOS and the Gaussian score on personal openness, over the last minute."""

from collections import deque
from math import erf, exp, nan, pi, sqrt

from cabwatch.fatigue.episodes import SLACK_S
from cabwatch.fatigue.settings import FatigueSettings

_PERCLOS_BELOW = 0.2  # P80


class Window:
    """Shares of the time in which the eyes were seen. `add` gathers rows, and `tick` moves the scores on."""

    def __init__(self, settings: FatigueSettings) -> None:
        self._length_s = settings.window_s
        self._sigma = sigma = settings.gaussian_sigma
        self._reference = sigma * sqrt(pi) / 2 * erf(1 / sigma)  # the mean of the paper's equation 3
        # Totals since the start, and what they were at each tick in the window.
        self._seen_s = self._shut_s = self._weighted_s = 0.0
        self._ticks: deque[tuple[float, float, float, float]] = deque()
        self._before = (0.0, 0.0, 0.0, 0.0)
        self.seen_s = 0.0
        self.perclos = self.gesfd = nan

    def add(self, row_s: float, openness: float, closed: bool) -> None:
        self._seen_s += row_s
        ratio = openness / self._sigma
        self._weighted_s += row_s * exp(-ratio * ratio)
        if closed and openness <= _PERCLOS_BELOW:
            self._shut_s += row_s

    def tick(self, now_s: float) -> None:
        ticks = self._ticks
        while ticks and ticks[0][0] <= now_s - self._length_s + SLACK_S:
            self._before = ticks.popleft()
        ticks.append((now_s, self._seen_s, self._shut_s, self._weighted_s))
        _, seen_s, shut_s, weighted_s = self._before
        self.seen_s = seen_s = self._seen_s - seen_s
        if seen_s:
            self.perclos = min((self._shut_s - shut_s) / seen_s, 1.0)
            self.gesfd = (self._weighted_s - weighted_s) / seen_s / self._reference
        else:
            self.perclos = self.gesfd = nan
