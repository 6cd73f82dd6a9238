"""The geometry of a small chart, which a template turns into SVG."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

# The frame within a chart's view box of 480 by 220.
LEFT, RIGHT, TOP, BOTTOM = 52, 462, 12, 180

Values = Sequence[float | None]


class Series(NamedTuple):
    name: str
    colour: str
    x: Values
    y: Values
    noise: Values | None = None  # drawn to either side of y
    line: bool = True
    dots: bool = True


@dataclass
class Chart:
    title: str
    x_title: str
    series: Sequence[Series]
    whole_x: bool = True  # the x axis counts pictures or iterations
    from_zero: bool = True
    x_ticks: list[float] = field(init=False)
    y_ticks: list[float] = field(init=False)

    def __post_init__(self) -> None:
        points = [point for series in self.series for point in _known(series)] or [(0.0, 0.0, 0.0)]
        x, y, noise = np.array(points).T
        self.x_ticks = _ticks(x.min(), x.max(), 1 if self.whole_x else 0, 7)
        reach = np.concatenate([y - noise, y + noise, [0] * self.from_zero])
        self.y_ticks = _ticks(max(reach.min(), 0) if y.min() >= 0 else reach.min(), reach.max(), 0, 5)

    def across(self, x: float) -> float:
        return round(float(np.interp(x, [self.x_ticks[0], self.x_ticks[-1]], [LEFT, RIGHT])), 1)

    def down(self, y: float) -> float:
        return round(float(np.interp(y, [self.y_ticks[0], self.y_ticks[-1]], [BOTTOM, TOP])), 1)

    def points(self, series: Series) -> list[tuple[float, ...]]:
        """x, y and the two ends of the noise bar, in the view box."""
        return [(self.across(x), *map(self.down, (y, y - bar, y + bar))) for x, y, bar in _known(series)]


def _known(series: Series) -> list[tuple[float, float, float]]:
    points = zip(series.x, series.y, series.noise or [0.0] * len(series.y), strict=True)
    return [(x, y, noise or 0.0) for x, y, noise in points if x is not None and y is not None]


def _ticks(low: float, high: float, least_step: float, count: int) -> list[float]:
    """About `count` round numbers that span the range."""
    high = high if high > low else low + 1
    power = 10 ** np.floor(np.log10((high - low) / count))
    step = max(least_step, next(power * n for n in (1, 2, 5, 10, 20) if power * n * count >= high - low))
    return [
        round(step * n, 12) + 0.0 for n in range(int(np.floor(low / step)), int(np.ceil(high / step)) + 1)
    ]
