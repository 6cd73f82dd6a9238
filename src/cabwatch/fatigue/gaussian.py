"""The Gaussian-weighted eye state score, as printed in the eye-state paper (equations 1 to 7)."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray


def paper_score(openings: ArrayLike, sigma: float = 0.1) -> NDArray[np.float64]:
    """Equations 1 to 4 on clips (..., frames) of eye openings in any unit. A flat clip counts as open.

    >>> float(paper_score([1.0] * 140 + [0.0] * 60).round(2))
    3.48
    """
    clips = np.asarray(openings, float)
    lowest = clips.min(axis=-1, keepdims=True)
    span = clips.max(axis=-1, keepdims=True) - lowest
    degrees = np.divide(clips - lowest, span, out=np.ones_like(clips), where=span > 0)
    frames = clips.shape[-1]
    reference = _weights(np.arange(1, frames + 1) / frames, sigma).sum()
    return _weights(degrees, sigma).sum(axis=-1) / reference


def fit_threshold(normal_scores: ArrayLike, fatigue_scores: ArrayLike) -> float:
    """Equations 5 to 7: halfway between the mean scores of the two states."""
    return float((np.mean(np.asarray(normal_scores)) + np.mean(np.asarray(fatigue_scores))) / 2)


def count_errors(normal_scores: ArrayLike, fatigue_scores: ArrayLike, threshold: float) -> int:
    """The videos that Algorithm 1, fatigue from the threshold up, gets wrong."""
    return int(
        np.sum(np.asarray(normal_scores) >= threshold) + np.sum(np.asarray(fatigue_scores) < threshold)
    )


def _weights(degrees: NDArray[np.float64], sigma: float) -> NDArray[np.float64]:
    return np.exp(-np.square(degrees / sigma))


class PaperScore:
    """The score of the latest `frames` seen frames, for each frame of a stream."""

    def __init__(self, frames: int, sigma: float) -> None:
        self._frames = frames
        self._sigma = sigma
        self._past: NDArray[np.floating] = np.empty(0)

    def update(self, openings: NDArray[np.floating]) -> NDArray[np.float64]:
        """NaN where the opening is, and until enough frames have been seen."""
        rows = np.flatnonzero(np.isfinite(openings))
        history = np.concatenate([self._past, openings[rows]])
        self._past = history[max(0, len(history) - self._frames + 1) :]
        scores = np.full(len(openings), np.nan)
        if len(history) >= self._frames:
            clips = sliding_window_view(history, self._frames)
            scores[rows[-len(clips) :]] = paper_score(clips, self._sigma)
        return scores
