"""The distinct values of a picture with running totals, so that any class costs two look-ups."""

import cv2
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Cuts = NDArray[np.intp]  # along the last axis: 0, the index of the first value of each later class, the size


class Histogram:
    def __init__(self, values: NDArray, counts: NDArray) -> None:
        """`values` ascend, and each occurs `counts` times."""
        self.values: Floats = values.astype(np.float64)
        self.counts: Floats = counts.astype(np.float64)
        # Totals are taken about the mean: raw counts near 8,000 would otherwise cost digits.
        self.mean = float(self.values @ self.counts / self.counts.sum())
        self.centred = self.values - self.mean
        self._totals = np.zeros((3, len(values) + 1))
        moments = self.counts * self.centred
        np.cumsum([self.counts, moments, moments * self.centred], axis=1, out=self._totals[:, 1:])
        self.weight, self.sum, _ = self._totals

    @classmethod
    def of(cls, pixels: NDArray) -> "Histogram":
        """The histogram of finite numbers of any shape."""
        if pixels.dtype == np.uint8:
            counts = cv2.calcHist([pixels.reshape(1, -1)], [0], None, [256], [0, 256]).ravel()
            return cls(np.flatnonzero(counts), counts[counts > 0])
        return cls(*np.unique(pixels, return_counts=True))

    def __len__(self) -> int:
        return len(self.values)

    def coarse(self, levels: int = 256) -> "Histogram":
        """At most this many equal steps of the range, each at the mean of its values."""
        if len(self) <= levels:
            return self
        steps = np.linspace(self.values[0], self.values[-1], levels + 1)
        cuts = np.unique(self.cuts_at(steps[1:-1]))
        return Histogram(self.means(cuts), np.diff(self.weight[cuts]))

    def cuts_at(self, edges: Floats) -> Cuts:
        """The cuts for ascending edges (..., classes - 1). A value on an edge is in the colder class."""
        cuts = np.zeros((*edges.shape[:-1], edges.shape[-1] + 2), np.intp)
        cuts[..., 1:-1] = self.values.searchsorted(edges, side="right")
        cuts[..., -1] = len(self)
        return cuts

    def nearest(self, centres: Floats) -> Cuts:
        """The cuts that give each value to the nearest of the ascending centres (..., classes)."""
        return self.cuts_at(midpoints(centres))

    def means(self, cuts: Cuts) -> Floats:
        """Each class's mean. No class may be empty."""
        return np.diff(self.sum[cuts]) / np.diff(self.weight[cuts]) + self.mean

    def variances(self, cuts: Cuts) -> Floats:
        """Each class's variance, and 0 for an empty class."""
        totals = self._totals.take(cuts, axis=1)
        inside = totals[..., 1:] - totals[..., :-1]
        mean, squares = inside[1:] / np.maximum(inside[0], 1)
        return np.maximum(squares - mean * mean, 0)

    def mean_squared_error(self, cuts: Cuts) -> float:
        """The paper's equation 3, for each pixel."""
        return float(self.variances(cuts) @ np.diff(self.weight[cuts]) / self.weight[-1])


def midpoints(centres: Floats) -> Floats:
    return (centres[..., :-1] + centres[..., 1:]) / 2
