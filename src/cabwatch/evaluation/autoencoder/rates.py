"""The paper's confidence rates, which turn frame labels into clip labels, and its measures."""

from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from cabwatch.datasets import ANOMALY, NORMAL, UNLABELLED
from cabwatch.evaluation.metrics import auc

RATES = (Fraction(1, 2), Fraction(2, 3), Fraction(1))
MEASURES = ("auc", "accuracy", "recall", "precision", "f1")


def clip_labels(step_labels: NDArray, normal_rate: Fraction, anomaly_rate: Fraction) -> NDArray:
    """From (clips, steps). A clip that reaches neither rate is unlabelled; one at both is normal."""

    def reaches(label: int, rate: Fraction) -> NDArray[np.bool_]:
        return (step_labels == label).sum(axis=1) * rate.denominator >= step_labels.shape[1] * rate.numerator

    return np.select(
        [reaches(NORMAL, normal_rate), reaches(ANOMALY, anomaly_rate)], [NORMAL, ANOMALY], UNLABELLED
    )


def best_threshold(normal: NDArray, anomalous: NDArray) -> float | None:
    """The point of the ROC farthest above chance, placed halfway to the next lower score."""
    if not (len(normal) and len(anomalous)):
        return None
    scores = np.unique(np.concatenate([normal, anomalous]))
    below = [np.searchsorted(np.sort(group), scores) / len(group) for group in (normal, anomalous)]
    best = int(np.argmax(below[0] - below[1]))
    return float(scores[max(best - 1, 0) : best + 1].mean())


def measure(normal: NDArray, anomalous: NDArray, threshold: float | None) -> dict[str, float | None]:
    """The MEASURES of these scores, each None where the clips cannot give it."""
    measures: dict[str, float | None] = dict.fromkeys(MEASURES)
    if not (len(normal) and len(anomalous)):
        return measures
    scores = np.concatenate([normal, anomalous])
    measures["auc"] = auc(scores, np.arange(len(scores)) >= len(normal))
    if threshold is not None:
        caught, false = int((anomalous >= threshold).sum()), int((normal >= threshold).sum())
        measures["accuracy"] = (caught + len(normal) - false) / len(scores)
        measures["recall"] = caught / len(anomalous)
        measures["precision"] = caught / (caught + false) if caught + false else None
        measures["f1"] = 2 * caught / (caught + false + len(anomalous))
    return measures
