"""The signal model on real sleep loss, cross-validated by person, and the false alarms after `fit`."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from cabwatch.anomaly import Scorer
from cabwatch.anomaly.calibration import calibrate, window_scores
from cabwatch.anomaly.clips import cut_clips
from cabwatch.anomaly.fit import MIN_AWAKE_S, adapt
from cabwatch.anomaly.model import Model
from cabwatch.anomaly.readout import refit_readout
from cabwatch.anomaly.signal import signal_features
from cabwatch.errors import CabwatchError
from cabwatch.evaluation.drowsiness import figures
from cabwatch.evaluation.metrics import markdown_table
from cabwatch.evaluation.sleep_loss import VigilanceTest
from cabwatch.fatigue import FatigueSettings, Rules

FIT_RATES = (0.05, 0.01)


def cross_validate(
    tests: Sequence[VigilanceTest], train: Callable[[Sequence[VigilanceTest]], Model], folds: int
) -> str:
    """Each person is scored by a model, and against a threshold, that came from the other folds' people."""
    people = sorted({test.person for test in tests})
    if len(people) < folds or not any(test.slow.any() for test in tests):
        raise CabwatchError(f"{folds} folds need at least {folds} people, and the data needs slow minutes")
    shares, in_order, flagged = [], [], []
    for fold in range(folds):
        held_out = people[fold::folds]
        model = train([test for test in tests if test.person not in held_out])
        for test in (test for test in tests if test.person in held_out):
            readings, _ = Rules(FatigueSettings(), Scorer(model)).update(test.observations)
            shares.append(test.at_moments(readings["anomaly"]) / model.threshold)
            in_order.append(test)
            if test.rested:
                flagged.append((readings["anomaly"] >= model.threshold).any())

    slow = np.concatenate([test.slow for test in in_order])
    whose = np.repeat([test.person for test in in_order], [len(test.slow) for test in in_order])
    found = figures(np.concatenate(shares), 1.0, slow, whose)
    cells = [
        "{0:{3}} ({1:{3}} to {2:{3}})".format(*values, form) if values else ""
        for values, form in ((found.auc, ".3f"), (found.caught, ".1%"), (found.flagged, ".1%"))
    ]
    return (
        f"{len(people)} people in {folds} folds; 95% intervals are bootstrapped by person.\n\n"
        f"{markdown_table(['AUC', 'Slow minutes caught', 'Normal minutes flagged'], [cells])}\n\n"
        f"Rested tests with an anomaly event: {sum(flagged)} of {len(flagged)}."
    )


def false_alarms_after_fit(tests: Sequence[VigilanceTest], base: Model) -> str:
    """Fit to one half of each rested test and run on the other half, both ways round."""
    halves = [half for test in tests if test.rested for half in _after_fit(base, test)]
    if not halves:
        raise CabwatchError(f"no rested test has {MIN_AWAKE_S:.0f} s in each half")
    *rates, error = np.mean(halves, axis=0)
    rows = [(f"{asked:.0%}", f"{rate:.1%}") for asked, rate in zip(FIT_RATES, rates, strict=True)]
    return (
        f"{len(halves)} halves of rested tests, each scored after a fit to the other half.\n\n"
        f"{markdown_table(['False-alarm rate asked for', 'Time flagged'], rows)}\n\n"
        f"The error after fitting is {error:.2f} times the error before."
    )


def _after_fit(base: Model, test: VigilanceTest) -> list[list[float]]:
    """For each half: the share flagged at each of FIT_RATES, and the error as a multiple of the base's."""
    openness = Rules(FatigueSettings()).update(test.observations)[0]["openness"]
    times_s, seen, shape = test.observations["time_s"], np.isfinite(openness), base.shape
    features, middle_s = signal_features(openness[seen]), times_s[len(times_s) // 2]
    halves = [
        cut_clips(times_s[seen], shape.ends(*span_s), shape)
        for span_s in ((times_s[0], middle_s), (middle_s, times_s[-1]))
    ]
    if min(len(half.rows) for half in halves) * shape.stride_s < MIN_AWAKE_S:
        return []
    rows = []
    for known, new in (halves, halves[::-1]):
        model, known_errors = adapt(partial(refit_readout, base), features, known)
        errors = model.errors(features, new)
        scores = window_scores(model, errors)
        flagged = [(scores >= calibrate(model, known_errors, rate).threshold).mean() for rate in FIT_RATES]
        rows.append([*flagged, errors.mean() / base.errors(features, new).mean()])
    return rows
