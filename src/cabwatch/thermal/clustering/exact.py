"""The classes with the least squared error, by dynamic programming.

In one dimension each class is a run of the sorted values, and the error is least where the gain, the sum over
classes of (sum of values)² / pixels, is greatest. For 8-bit pictures one pass over all cuts finds that.

Pictures in degrees have thousands of distinct values, so their cuts are narrowed down in rounds. The values
are grouped into cells. Pushing a cell's pixels out to its two end values, with its mean kept, can only raise
the gain, which bounds what a cut anywhere inside that cell can reach. Cells that cannot beat the best cuts so
far are dropped and the rest are split. The result is still the optimum.
"""

from itertools import pairwise

import numpy as np

from cabwatch.thermal.clustering.histogram import Cuts, Floats, Histogram

_ALL_AT_ONCE = 256  # positions for a cut that are few enough to try them all
_CELLS = 64  # otherwise, about this many cells for each cut in a round
_ROUNDING = 1e-13

Cells = tuple[Cuts, Cuts]  # the starts and stops between which one cut may lie


def optimal_cuts(histogram: Histogram, classes: int) -> Cuts:
    """The best cuts for 2 or more classes. The histogram holds at least as many values."""
    ends = np.array([0]), np.array([len(histogram)])
    cells = _split([ends]) * (classes - 1)
    best, best_gain = np.concatenate(ends), 0.0
    while True:
        marks = [ends[0], *(np.union1d(*own) for own in cells), ends[1]]
        points = [np.stack([histogram.weight[m], histogram.sum[m]]) for m in marks]
        narrowed = all((stops - starts).max() == 1 for starts, stops in cells)
        if not narrowed:
            points[1:-1] = [
                np.hstack([real, _pushed_apart(histogram, *own)])
                for real, own in zip(points[1:-1], cells, strict=True)
            ]
        gains = _gains(points)
        real = [gain[: len(a), : len(b)] for gain, (a, b) in zip(gains, pairwise(marks), strict=True)]
        path, gain = _best_path(real)
        if gain > best_gain:
            best, best_gain = np.array([m[i] for m, i in zip(marks, path, strict=True)]), gain
        if narrowed:
            return best
        before, after = _best_sums(gains), _best_sums([gain.T for gain in gains[::-1]])[::-1]
        for cut, (starts, stops) in enumerate(cells, 1):
            through = before[cut] + after[cut]
            at_ends = through[marks[cut].searchsorted([starts, stops])].max(axis=0)
            hopeful = np.maximum(at_ends, through[len(marks[cut]) :]) > best_gain * (1 + _ROUNDING)
            if not hopeful.any():
                return best
            cells[cut - 1] = starts[hopeful], stops[hopeful]
        cells = _split(cells)


def _split(cells: list[Cells]) -> list[Cells]:
    finish = all((stops - starts).sum() <= _ALL_AT_ONCE for starts, stops in cells)
    smaller = []
    for starts, stops in cells:
        lengths = stops - starts
        parts = lengths.max() if finish else max(2, _CELLS // len(starts))
        marks = starts[:, None] + lengths[:, None] * np.arange(parts + 1) // parts
        filled = marks[:, 1:] > marks[:, :-1]
        smaller.append((marks[:, :-1][filled], marks[:, 1:][filled]))
    return smaller


def _pushed_apart(histogram: Histogram, starts: Cuts, stops: Cuts) -> Floats:
    """The running weight and sum (2, cells) between the two halves of each cell that is pushed apart."""
    weight, total = histogram.weight[starts], histogram.sum[starts]
    inside = histogram.weight[stops] - weight
    low, high = histogram.centred[starts], histogram.centred[stops - 1]
    shortfall = inside * high - (histogram.sum[stops] - total)
    at_low = np.divide(shortfall, high - low, out=np.zeros(len(starts)), where=high > low).clip(0, inside)
    return np.stack([weight + at_low, total + at_low * low])


def _gains(points: list[Floats]) -> list[Floats]:
    """For each class, its gain between every pair of positions of the cuts on its two sides."""
    gains: list[Floats] = []
    for index, (left, right) in enumerate(pairwise(points)):
        if index and np.array_equal(left, right) and np.array_equal(left, points[index - 1]):
            gains.append(gains[-1])
            continue
        weight, gain = right[0] - left[0, :, None], right[1] - left[1, :, None]
        gain *= gain
        gain[weight < 0] = -np.inf
        gain /= np.maximum(weight, 1e-9, out=weight)
        gains.append(gain)
    return gains


def _best_sums(gains: list[Floats]) -> list[Floats]:
    """For each cut and each of its positions, the greatest gain of the classes up to it."""
    sums = [np.zeros(1)]
    for gain in gains:
        sums.append((sums[-1][:, None] + gain).max(axis=0))
    return sums


def _best_path(gains: list[Floats]) -> tuple[list[int], float]:
    sums, path = _best_sums(gains), [0]
    for before, gain in zip(sums[-2::-1], gains[::-1], strict=True):
        path.append(int((before + gain[:, path[-1]]).argmax()))
    return path[::-1], float(sums[-1][0])
