"""What the bee colonies, the swarm and the genetic algorithm share: the objective and its record."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cabwatch.thermal.clustering.histogram import Floats, Histogram
from cabwatch.thermal.settings import SearchSettings


class Convergence(NamedTuple):
    """Equation 8 at each iteration: the best so far, and the population's mean."""

    best: Floats
    mean: Floats


class Search:
    """Scores whole populations, and remembers the best candidate.

    A candidate is a row of ascending centres, from 0 for the picture's lowest value to 1 for its highest.
    """

    def __init__(self, histogram: Histogram, classes: int, settings: SearchSettings) -> None:
        self.histogram, self.classes, self.settings = histogram, classes, settings
        self.random = np.random.default_rng(settings.seed)
        self._low, self._span = histogram.values[0], np.ptp(histogram.values)
        self._best, self._best_cost = np.zeros(classes), np.inf
        self._curves: list[tuple[float, float]] = []

    def cost(self, candidates: Floats) -> Floats:
        """Equation 8, the sum of the classes' variances, with the picture's range as 255 levels."""
        cuts = self.histogram.nearest(self._low + candidates * self._span)
        costs = self.histogram.variances(cuts).sum(axis=1) * (255 / self._span) ** 2
        if costs[best := costs.argmin()] < self._best_cost:
            self._best, self._best_cost = candidates[best].copy(), costs[best]
        return costs

    def scatter(self, count: int) -> Floats:
        """Candidates anywhere in the range."""
        return np.sort(self.random.random((count, self.classes)))

    def roulette(self, costs: Floats, count: int) -> NDArray[np.intp]:
        """Draw candidates in proportion to their fitness: equations 9 and 6."""
        wheel = np.cumsum(1 / (1 + costs))
        return wheel.searchsorted(self.random.random(count) * wheel[-1])

    def record(self, costs: Floats) -> None:
        """End an iteration."""
        self._curves.append((self._best_cost, costs.sum() / len(costs)))

    @property
    def centres(self) -> Floats:
        """The best candidate so far, in the picture's own unit."""
        return self._low + self._best * self._span

    @property
    def convergence(self) -> Convergence:
        return Convergence(*np.transpose(self._curves))
