"""Setting a model's threshold from the errors of normal clips."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from cabwatch.anomaly.model import Model

# Of the log score: footage that is evener than this is so by chance. The signal's is a typical rested
# person's. Face features have length 1, so their errors are bounded and leave room for little margin.
MIN_SPREAD = {"signal": 0.2, "face": 0.03}
PRIOR_WINDOWS = 4  # without them, the bound from two or three windows is too high for anything to reach
MAX_MARGIN = 2.0  # over the highest score in the footage


def window_scores(model: Model, errors: NDArray[np.float64]) -> NDArray[np.float64]:
    """The score of each whole window of these clips' errors."""
    return np.sqrt(np.convolve(errors, np.ones(model.window_clips) / model.window_clips, "valid") + 1e-12)


def calibrate(model: Model, errors: NDArray[np.float64], false_alarm_rate: float) -> Model:
    """The model with a threshold that this share of normal driving is expected to reach.

    `errors` are those of at least two windows of clips, in time order. A few minutes hold too few
    independent scores for a high quantile, so the threshold is also at least the prediction bound of a
    log-normal, which widens as the footage gets shorter.
    """
    scores = window_scores(model, errors)
    logs, windows = np.log(scores), len(errors) / model.window_clips
    spread = max(logs.std() * np.sqrt((windows + 1) / (windows - 1)), MIN_SPREAD[model.features])
    bound = np.exp(logs.mean() + stdtrit(windows - 1 + PRIOR_WINDOWS, 1 - false_alarm_rate) * spread)
    threshold = max(min(bound, MAX_MARGIN * scores.max()), np.quantile(scores, 1 - false_alarm_rate))
    return replace(model, normal_error=float(errors.mean()), threshold=float(threshold))
