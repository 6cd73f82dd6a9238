"""The running anomaly score. It uses the past only, and does not depend on how the rows are blocked."""

from collections import deque
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cabwatch.anomaly.clips import HOLD_S, LAG_S, Floats, Times, cut_clips
from cabwatch.anomaly.faces import FaceFeatures
from cabwatch.anomaly.model import Model, load_model
from cabwatch.anomaly.settings import AnomalySettings
from cabwatch.anomaly.signal import signal_features
from cabwatch.errors import CabwatchError
from cabwatch.observations import Frame, Observations

STALE_S = 3.0  # with no clip seen for this long, the score is unknown


class Scorer:
    """The root of the mean error of the last minute's clips, renewed as each clip ends.

    Clips that were not seen count as normal ones, also those before the start. One odd moment in the first
    seconds of a drive therefore weighs no more than it would later.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self.threshold = model.threshold
        self.needs_frames = model.crops is not None
        self._times_s: Times = np.empty(0)  # of the seen frames that a clip may still need
        self._features: list[Floats] = []
        self._clip = -np.inf  # the number of the last clip to end; clip n ends at n strides
        self._errors: deque[tuple[float, float]] = deque()  # (clip number, error) within the window
        self._score = np.nan
        self._faces = FaceFeatures(model.crops, model.embed, model.shape.step_s) if model.crops else None
        self._shown_frames = False
        self._now_s = -np.inf

    @property
    def weight_hash(self) -> str:
        return self.model.weight_hash

    def see(self, frames: Sequence[Frame], observations: Observations) -> None:
        """Give a model over face features the pictures of the rows that `update` gets next."""
        if self._faces:
            self._keep(*self._faces.of(frames, observations))
            self._shown_frames = True

    def update(self, times_s: NDArray, openness: NDArray) -> NDArray[np.float64]:
        """A score for each row, NaN where unknown. `openness` is NaN where the eyes were not seen."""
        if not len(times_s):
            return np.empty(0)
        times_s = np.maximum.accumulate(np.maximum(times_s, self._now_s))  # an early row takes no time
        self._now_s = times_s[-1]
        seen = np.isfinite(openness)
        if not self.needs_frames:
            self._keep(times_s[seen], [signal_features(openness[seen])])
        elif seen.any() and not self._shown_frames:
            raise CabwatchError("this anomaly model reads faces, so it needs video and cannot score a table")

        scores = np.full(len(times_s), self._score)
        stride_s = self.model.shape.stride_s
        if (self._now_s - LAG_S) // stride_s > self._clip:
            latest = (times_s - LAG_S) // stride_s
            numbers, first_rows, rows = np.unique(latest, return_index=True, return_inverse=True)
            new = numbers > self._clip
            by_clip = scores[first_rows]
            by_clip[new] = self._score_clips(numbers[new])
            scores = by_clip[rows]
            self._clip, self._score = numbers[-1], scores[-1]
        return scores

    def _keep(self, times_s: Times, features: list[Floats]) -> None:
        self._times_s = np.append(self._times_s, times_s)
        self._features += features

    def _score_clips(self, numbers: NDArray) -> list[float]:
        shape = self.model.shape
        ends_s = numbers * shape.stride_s + LAG_S
        features = np.concatenate(self._features or [np.empty((0, 1), np.float32)])
        clips = cut_clips(self._times_s, ends_s, shape)
        # One clip a call: a batch's size would show in the last bits of the result.
        errors = dict(zip(clips.ends_s, self.model.errors(features, clips, batch=1), strict=True))

        needed = self._times_s >= ends_s[-1] - shape.span_s - HOLD_S
        self._times_s, self._features = self._times_s[needed], [features[needed]] if needed.any() else []
        return [self._slide(number, errors.get(end)) for number, end in zip(numbers, ends_s, strict=True)]

    def _slide(self, number: float, error: float | None) -> float:
        """Move the window on to this clip, whose error is None if it was not seen."""
        model, window = self.model, self._errors
        if error is not None:
            window.append((number, float(error)))
        while window and window[0][0] <= number - model.window_clips:
            window.popleft()
        if not window or (number - window[-1][0]) * model.shape.stride_s > STALE_S:
            return np.nan
        total = sum(error for _, error in window) + (model.window_clips - len(window)) * model.normal_error
        return (total / model.window_clips) ** 0.5


def load_scorer(settings: AnomalySettings) -> Scorer:
    """A fresh scorer for one recording."""
    return Scorer(load_model(settings.model))
