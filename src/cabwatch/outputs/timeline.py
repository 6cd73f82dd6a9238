"""Shapes for the report's charts. Their size is bounded, however long the recording is."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cabwatch.events import Event

HEIGHT = 100  # of every chart, in its own units
_TICK_STEPS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14_400, 43_200)


@dataclass(frozen=True)
class Axis:
    """A stretch of time, cut into `width` columns."""

    start_s: float
    end_s: float
    width: int = 1000

    def x(self, times_s: NDArray | float) -> NDArray:
        return (np.asarray(times_s) - self.start_s) * (self.width / max(self.end_s - self.start_s, 1e-3))

    def ticks(self) -> list[tuple[float, float]]:
        """Round times, each with its position in percent."""
        span_s = self.end_s - self.start_s
        step = next((step for step in _TICK_STEPS_S if span_s / step <= 9), span_s / 8)
        times_s = np.arange(np.ceil(self.start_s / step), self.end_s // step + 1) * step
        return list(
            zip(times_s.tolist(), (self.x(times_s) * 100 / self.width).round(2).tolist(), strict=True)
        )

    def trace(self, times_s: NDArray, values: NDArray, top: float, gap_s: float = 2.0) -> tuple[str, str]:
        """SVG paths of a signal: its mean in each column, broken where unmeasured, and its range."""
        rows = np.flatnonzero(np.isfinite(values))
        if not len(rows):
            return "", ""
        times_s, y = times_s[rows], HEIGHT * (1 - np.clip(values[rows] / top, 0, 1))
        columns = self.x(times_s).astype(int)
        firsts = np.flatnonzero(np.diff(columns, prepend=columns[0] - 1))
        mean = np.add.reduceat(y, firsts) / np.diff(firsts, append=len(y))
        low, high = np.minimum.reduceat(y, firsts).round(), np.maximum.reduceat(y, firsts).round()
        x = columns[firsts]
        unmeasured = (rows[firsts] - rows[firsts - 1] > 1) | (times_s[firsts] - times_s[firsts - 1] > gap_s)
        breaks = unmeasured & (np.diff(x, prepend=x[0]) > 1)
        breaks[0] = True
        line = "".join(
            f"M{at} {level:.1f}h.1" if new else f"L{at} {level:.1f}"
            for at, level, new in zip(x.tolist(), mean.tolist(), breaks.tolist(), strict=True)
        )
        spread = np.column_stack([x, low, high])[high > low].astype(int).tolist()
        return line, "".join(f"M{at} {a}V{b}" for at, a, b in spread)

    def unseen(self, times_s: NDArray, is_unseen: NDArray[np.bool_], gap_s: float = 2.0) -> str:
        """An SVG path over the columns in which the eyes were mostly unseen, or there were no frames."""
        if len(times_s) < 2:
            return ""
        steps = np.diff(times_s)
        so_far = np.append(0, np.cumsum(steps * (is_unseen[:-1] | (steps > gap_s))))
        edges = np.linspace(self.start_s, self.end_s, self.width + 1)
        return _bars(np.diff(np.interp(edges, times_s, so_far)) > np.diff(edges) / 2)

    def bars(self, events: Iterable[Event]) -> str:
        """An SVG path over these events, each at least wide enough to see."""
        covered = np.zeros(self.width, bool)
        for event in events:
            first = int(np.clip(self.x(event.start_s), 0, self.width - 2))
            covered[first : max(int(self.x(event.end_s)), first + 2)] = True
        return _bars(covered)


def _bars(covered: NDArray[np.bool_]) -> str:
    runs = np.flatnonzero(np.diff(covered, prepend=False, append=False)).reshape(-1, 2)
    return "".join(f"M{start} 0H{end}V{HEIGHT}H{start}z" for start, end in runs.tolist())
