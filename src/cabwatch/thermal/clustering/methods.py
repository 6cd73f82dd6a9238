"""Every clustering method behind one call."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from cabwatch.errors import CabwatchError
from cabwatch.thermal.clustering import colony, rivals
from cabwatch.thermal.clustering.exact import optimal_cuts
from cabwatch.thermal.clustering.histogram import Cuts, Floats, Histogram, midpoints
from cabwatch.thermal.clustering.search import Convergence, Search
from cabwatch.thermal.settings import CLUSTERINGS, MAX_CLASSES, Clustering, SearchSettings

Labels = NDArray[np.int8]  # 0 is the coldest class, and -1 is not measured

SEARCHES = {
    "paper": colony.modified_colony,
    "abc": colony.plain_colony,
    "pso": rivals.particle_swarm,
    "ga": rivals.genetic_algorithm,
}


@dataclass(frozen=True, eq=False)
class Classes:
    """A picture's classes, coldest first. There are fewer than asked for when some would be empty."""

    labels: Labels
    centres: Floats  # the mean of each class
    pixels: NDArray[np.intp]  # the size of each class
    edges: Floats | None  # between the classes; None for region growing, whose classes overlap in value
    mean_squared_error: float
    convergence: Convergence | None = None  # from the methods that search


def segment(
    picture: ArrayLike, classes: int = 8, method: Clustering = "exact", search: SearchSettings | None = None
) -> Classes:
    """Divide a picture (height, width) by value. Pixels that are not finite get the label -1."""
    plane, search = np.asarray(picture), search or SearchSettings()
    if method not in CLUSTERINGS:
        raise CabwatchError(f"unknown clustering {method!r}: choose from {', '.join(CLUSTERINGS)}")
    if not 2 <= classes <= MAX_CLASSES:
        raise CabwatchError(f"classes must be from 2 to {MAX_CLASSES}, not {classes}")
    if plane.ndim != 2 or plane.dtype.kind not in "uif":
        raise CabwatchError(f"expected numbers (height, width), got {plane.dtype} {plane.shape}")
    pixels = plane if _all_measured(plane) else plane[np.isfinite(plane)]
    if not pixels.size:
        raise CabwatchError("the picture holds no measured pixel")
    histogram, convergence = Histogram.of(pixels), None
    if len(histogram) <= classes:
        cuts = np.arange(len(histogram) + 1)
    elif method == "exact":
        cuts = optimal_cuts(histogram, classes)
    elif method == "kmeans":
        cuts = histogram.nearest(rivals.kmeans(pixels, classes, search.seed))
    elif method == "otsu":
        cuts = histogram.nearest(rivals.otsu(histogram, classes))
    elif method == "fcm":
        cuts = histogram.nearest(rivals.fuzzy_c_means(histogram, classes))
    elif method == "region-growing":
        return _from_labels(plane, rivals.grow_regions(plane, classes))
    else:
        run = Search(histogram, classes, search)
        SEARCHES[method](run)
        cuts, convergence = _settle(histogram, run.centres), run.convergence
    cuts = np.unique(cuts)
    # Halfway between the centres, so that an edge also serves other pictures, but never across a value.
    centres, values = histogram.means(cuts), histogram.values
    edges = midpoints(centres).clip(values[cuts[1:-1] - 1], np.nextafter(values[cuts[1:-1]], -np.inf))
    sizes = np.diff(histogram.weight[cuts]).astype(np.intp)
    return Classes(
        label(plane, edges), centres, sizes, edges, histogram.mean_squared_error(cuts), convergence
    )


def label(plane: NDArray, edges: Floats) -> Labels:
    """The class of each pixel under these edges."""
    if plane.dtype == np.uint8:
        return cv2.LUT(plane, edges.searchsorted(np.arange(256)).astype(np.int8))  # type: ignore[return-value]
    if plane.dtype.kind == "f":  # comparing in the picture's own precision is quicker, once rounded down
        rounded = edges.astype(plane.dtype)
        edges = np.where(rounded > edges, np.nextafter(rounded, -np.inf), rounded)
    labels = np.zeros(plane.shape, np.int8)
    for edge in edges:
        labels += (plane > edge).view(np.int8)
    if not _all_measured(plane):
        labels[~np.isfinite(plane)] = -1
    return labels


def _all_measured(plane: NDArray) -> bool:
    return plane.dtype.kind != "f" or bool(np.isfinite(plane).all())


def _settle(histogram: Histogram, centres: Floats) -> Cuts:
    """K-means from these centres, until no value changes class."""
    cuts = np.unique(histogram.nearest(centres))
    for _ in range(10_000):
        before, cuts = cuts, np.unique(histogram.nearest(histogram.means(cuts)))
        if np.array_equal(before, cuts):
            break
    return cuts


def _from_labels(plane: NDArray, grown: NDArray[np.intp]) -> Classes:
    measured = grown >= 0
    values = plane[measured].astype(np.float64)
    _, members, sizes = np.unique(grown[measured], return_inverse=True, return_counts=True)
    means = np.bincount(members, values) / sizes
    order = means.argsort()
    labels = np.full(plane.shape, -1, np.int8)
    labels[measured] = order.argsort()[members]
    return Classes(labels, means[order], sizes[order], None, float(np.mean((values - means[members]) ** 2)))
