"""The Artificial Bee Colony, plain and as the paper modifies it. A phase moves the whole colony at once."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from cabwatch.thermal.clustering.histogram import Floats
from cabwatch.thermal.clustering.search import Search

Bees = NDArray[np.intp]  # the source that each bee works on
Move = Callable[[Search, Floats, Floats, Bees], Floats]


def modified_colony(search: Search) -> None:
    peaks = histogram_peaks(search)
    _forage(search, search.scatter(search.settings.sources) * peaks, _move_near_best)  # equation 4


def plain_colony(search: Search) -> None:
    _forage(search, search.scatter(search.settings.sources), _move_near_self)


def histogram_peaks(search: Search) -> Floats:
    """The tallest peaks over 256 levels, ascending from 0 to 1. Tall levels make up any shortfall."""
    heights = np.histogram(search.histogram.values, 256, weights=search.histogram.counts)[0]
    beside = np.pad(heights, 1)
    is_peak = (heights > beside[:-2]) & (heights >= beside[2:])
    return np.sort(np.lexsort((heights, is_peak))[-search.classes :]) / 255


def _forage(search: Search, sources: Floats, move: Move) -> None:
    count = len(sources)
    costs, failures = search.cost(sources), np.zeros(count, np.intp)

    def visit(bees: Bees) -> None:
        tried = np.minimum(np.maximum(move(search, sources, costs, bees), 0), 1)
        tried.sort()
        tried_costs = search.cost(tried)
        failures[:] += np.bincount(bees, minlength=count)
        before = costs[bees]
        np.minimum.at(costs, bees, tried_costs)  # several onlookers may visit one source
        won = (tried_costs < before) & (tried_costs == costs[bees])
        sources[bees[won]], failures[bees[won]] = tried[won], 0

    for _ in range(search.settings.iterations):
        visit(np.arange(count))  # employed bees
        visit(search.roulette(costs, count))  # onlookers
        exhausted = np.flatnonzero(failures >= search.settings.selection_limit)
        if len(exhausted):  # scouts: equation 7, which with bounds 0 and 1 is the same under either sign
            sources[exhausted] = search.scatter(len(exhausted))
            costs[exhausted], failures[exhausted] = search.cost(sources[exhausted]), 0
        search.record(costs)


def _move_near_best(search: Search, sources: Floats, costs: Floats, bees: Bees) -> Floats:
    """Equation 5: one centre is taken from a good source and moved by the gap between two others."""
    count, classes = sources.shape
    pick, luck, first, second, phi = search.random.random((5, count))
    centre, first = _below(classes, pick), _below(count, first)
    # The rank of the best of several sources drawn at random has this distribution.
    rank = _below(count, 1 - (1 - luck) ** (1 / max(1, search.settings.best_of * count)))
    gap = sources[first, centre] - sources[_another(first, second), centre]
    moved = sources[bees]
    moved[np.arange(count), centre] = sources[costs.argsort()[rank], centre] + phi * gap
    return moved


def _move_near_self(search: Search, sources: Floats, costs: Floats, bees: Bees) -> Floats:
    """One centre steps toward or away from that of another source."""
    count, classes = sources.shape
    pick, other, phi = search.random.random((3, count))
    centre = _below(classes, pick)
    gap = sources[bees, centre] - sources[_another(bees, other), centre]
    moved = sources[bees]
    moved[np.arange(count), centre] += (2 * phi - 1) * gap
    return moved


def _below(limit: int, chance: Floats) -> NDArray[np.intp]:
    return (limit * chance).astype(np.intp)


def _another(sources: NDArray[np.intp], chance: Floats) -> NDArray[np.intp]:
    """For one source a bee, a different source."""
    return (sources + 1 + _below(len(sources) - 1, chance)) % len(sources)
