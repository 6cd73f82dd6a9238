"""Measures that several evaluations share."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray


def auc(scores: NDArray, positive: NDArray[np.bool_]) -> float:
    """The chance that a positive outscores a negative, ties counting half. NaN without both."""
    positives, negatives = scores[positive], np.sort(scores[~positive])
    if not (positives.size and negatives.size):
        return float("nan")
    beaten = np.searchsorted(negatives, positives, "left") + np.searchsorted(negatives, positives, "right")
    return float(beaten.mean() / 2 / negatives.size)


def interval_by_person(
    measure: Callable[[NDArray[np.intp]], float], people: NDArray, rounds: int = 1000
) -> tuple[float, float]:
    """A seeded 95% bootstrap interval of `measure(rows)`, drawing whole people. NaN draws are left out."""
    rows = [np.flatnonzero(people == person) for person in np.unique(people)]
    draws = np.random.default_rng(0).integers(len(rows), size=(rounds, len(rows)))
    values = [measure(np.concatenate([rows[person] for person in draw])) for draw in draws]
    low, high = np.nanquantile(values, [0.025, 0.975])
    return float(low), float(high)


def markdown_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Padded, so that it reads as well in a terminal."""
    lines = [list(headings), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
