"""The other methods in the paper's comparisons."""

import cv2
import numpy as np
from numpy.typing import NDArray

from cabwatch.thermal.clustering.exact import optimal_cuts
from cabwatch.thermal.clustering.histogram import Floats, Histogram
from cabwatch.thermal.clustering.search import Search

# The paper's Tables 21 and 22.
_ACCELERATIONS = np.array([2.0, 1.0, 3.0])  # toward a particle's own best, the swarm's and its neighbours'
_INERTIA, _INERTIA_FALLS_UNTIL = (0.97, 0.3), 0.6
_BITS, _CROSSOVER, _MUTATION = 7, 0.5, 0.3

_TOP_SPEED = 0.05  # of the range; those accelerations diverge without a limit
_MAX_STEPS = 300


def particle_swarm(search: Search) -> None:
    count, iterations = search.settings.sources, search.settings.iterations
    places = search.scatter(count)
    speeds, bests, best_costs = np.zeros_like(places), places.copy(), search.cost(places)
    ring = np.column_stack([np.roll(np.arange(count), step) for step in (1, 0, -1)])
    for inertia in np.interp(np.arange(iterations), [0, _INERTIA_FALLS_UNTIL * iterations], _INERTIA):
        neighbour = ring[np.arange(count), best_costs[ring].argmin(axis=1)]
        goals = np.stack(np.broadcast_arrays(bests, bests[best_costs.argmin()], bests[neighbour]), axis=-1)
        pulls = (search.random.random(goals.shape) * (goals - places[..., None])) @ _ACCELERATIONS
        speeds = (inertia * speeds + pulls).clip(-_TOP_SPEED, _TOP_SPEED)
        places = np.sort((places + speeds).clip(0, 1))
        costs = search.cost(places)
        better = costs < best_costs
        bests[better], best_costs[better] = places[better], costs[better]
        search.record(costs)


def genetic_algorithm(search: Search) -> None:
    """Binary genes, tournaments of two, one-point crossover, and the best individual kept."""
    random, count, classes, top = search.random, search.settings.sources, search.classes, 2**_BITS - 1
    genes = np.round(search.scatter(count) * top).astype(np.intp)
    costs = search.cost(genes / top)
    for _ in range(search.settings.iterations):
        one, other = random.integers(count, size=(2, 2, count))
        mother, father = genes[np.where(costs[one] < costs[other], one, other)]
        point = random.integers(classes * _BITS, size=(count, 1)) * (random.random((count, 1)) < _CROSSOVER)
        from_father = (1 << (point - np.arange(classes) * _BITS).clip(0, _BITS)) - 1
        children = (father & from_father) | (mother & ~from_father)
        mutants = np.flatnonzero(random.random(count) < _MUTATION)
        gene, bit = np.divmod(random.integers(classes * _BITS, size=len(mutants)), _BITS)
        children[mutants, gene] ^= 1 << bit
        children[0] = genes[costs.argmin()]
        genes = np.sort(children)
        costs = search.cost(genes / top)
        search.record(costs)


def kmeans(pixels: NDArray, classes: int, seed: int) -> Floats:
    """The centres from OpenCV's K-means, with one random start."""
    low, span = float(pixels.min()), float(pixels.max()) - float(pixels.min())
    samples = ((pixels.reshape(-1, 1) - low) / span).astype(np.float32)
    stop = (cv2.TERM_CRITERIA_MAX_ITER | cv2.TERM_CRITERIA_EPS, _MAX_STEPS, 1e-4)
    cv2.setRNGSeed(seed)
    centres = cv2.kmeans(samples, classes, np.empty(0), stop, 1, cv2.KMEANS_RANDOM_CENTERS)[2]
    return low + span * np.sort(centres.ravel().astype(np.float64))


def otsu(histogram: Histogram, classes: int) -> Floats:
    """The class means of multi-level Otsu on 256 levels.

    The greatest variance between classes is the least squared error within them, so the exact method finds
    it. scikit-image tries every combination of thresholds, which is out of reach for eight classes.
    """
    levels = histogram.coarse()
    return levels.means(optimal_cuts(levels, classes)) if len(levels) > classes else levels.values


def fuzzy_c_means(histogram: Histogram, classes: int) -> Floats:
    """The centres for a fuzziness of 2, from an even start."""
    levels, span = histogram.coarse(4096), np.ptp(histogram.values)
    centres = levels.values[0] + span * (np.arange(classes) + 0.5) / classes
    for _ in range(_MAX_STEPS):
        closeness = 1 / (((levels.values - centres[:, None]) / span) ** 2 + 1e-18)
        weights = (closeness / closeness.sum(axis=0)) ** 2 * levels.counts
        before, centres = centres, weights @ levels.values / weights.sum(axis=1)
        if np.abs(centres - before).max() < 1e-5 * span:
            break
    return np.sort(centres)


def grow_regions(plane: NDArray, classes: int) -> NDArray[np.intp]:
    """Labels grown from seeds, across the gentlest slopes first.

    The seeds of a class are the pixels closest to its level, and the levels are spread evenly over the range.
    """
    from skimage.filters import sobel
    from skimage.segmentation import watershed

    measured = np.isfinite(plane)
    low, high = float(plane[measured].min()), float(plane[measured].max())
    level = (np.where(measured, plane, low) - low) / (high - low) * (classes - 1)
    seeds = np.where(measured & (np.abs(level - level.round()) < 0.1), level.round() + 1, 0)
    return np.where(measured, watershed(sobel(level), seeds.astype(np.intp)) - 1, -1)
