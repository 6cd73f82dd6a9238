"""The drowsiness score on real sleep loss, beside simpler scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from cabwatch.errors import CabwatchError
from cabwatch.evaluation.metrics import auc, interval_by_person, markdown_table
from cabwatch.evaluation.sleep_loss import VigilanceTest
from cabwatch.events import SEVERITY
from cabwatch.fatigue import AnomalyScorer, FatigueSettings, Rules
from cabwatch.fatigue.drowsiness import Signs
from cabwatch.fatigue.gaussian import PaperScore

FLAGGED_SHARE = 0.02  # of normal minutes, at which the limit is fitted
PERCLOS_LIMIT = 0.15


@dataclass(frozen=True)
class Scored:
    """One test after the rules: values at its labelled moments, and whether it raised an alarm."""

    test: VigilanceTest
    signs: NDArray[np.float64]  # (moments, signs)
    scores: dict[str, NDArray[np.floating]]
    limits: dict[str, float]
    alarmed: bool  # `drowsy`, `microsleep` or worse


@dataclass(frozen=True)
class Figures:
    """Each with its 95% interval. A score with no threshold has only the AUC."""

    auc: tuple[float, float, float]
    caught: tuple[float, float, float] | None = None
    flagged: tuple[float, float, float] | None = None


def score_test(
    test: VigilanceTest, settings: FatigueSettings, anomaly: AnomalyScorer | None = None
) -> Scored:
    rules = Rules(settings, anomaly)
    parts, signs = [], []
    for block in np.split(test.observations, test.at_moments(np.arange(len(test.observations))) + 1):
        parts.append(rules.update(block)[0])
        signs.append(rules.signs)
    readings = test.at_moments(np.concatenate(parts))
    paper = PaperScore(settings.paper_frames, settings.paper_sigma).update(test.observations["eye_opening"])
    scores = {name: readings[name] for name in ("drowsiness", "perclos", "gesfd")}
    scores["paper"] = test.at_moments(paper)
    limits = {
        "drowsiness": settings.drowsy_above,
        "perclos": PERCLOS_LIMIT,
        "paper": settings.paper_threshold,
    }
    if anomaly:
        scores["anomaly"], limits["anomaly"] = readings["anomaly"], anomaly.threshold
    alarmed = any(SEVERITY[event.kind] >= SEVERITY["drowsy"] for event in rules.finish())
    return Scored(test, np.reshape(signs[:-1], (-1, len(Signs._fields))), scores, limits, alarmed)


def fit(signs: NDArray[np.float64], slow: NDArray[np.bool_]) -> tuple[NDArray[np.float64], float]:
    """The score's four numbers, from normal minutes: the spread of each sign, and the limit of their sum."""
    spread = np.maximum(signs[~slow].std(axis=0), 1e-3)
    return spread, float(np.quantile((signs[~slow] / spread).sum(axis=1), 1 - FLAGGED_SHARE))


def cross_validate(
    signs: NDArray[np.float64], slow: NDArray[np.bool_], people: NDArray
) -> NDArray[np.float64]:
    """Each person's sums as shares of the limit, with everything fitted on the other people."""
    shares = np.empty(len(slow))
    for person in np.unique(people):
        own = people == person
        spread, limit = fit(signs[~own], slow[~own])
        shares[own] = (signs[own] / spread).sum(axis=1) / limit
    return shares


def figures(
    scores: NDArray[np.floating], limit: float | None, slow: NDArray[np.bool_], people: NDArray
) -> Figures:
    """A moment with no score counts as the lowest."""
    scores = np.where(np.isnan(scores), -np.inf, scores)

    def share(alarms: NDArray[np.bool_], among: NDArray[np.bool_], rows: NDArray[np.intp]) -> float:
        chosen = alarms[rows][among[rows]]
        return float(chosen.mean()) if chosen.size else np.nan

    measures = [lambda rows: auc(scores[rows], slow[rows])]
    if limit is not None:
        measures += [partial(share, scores >= limit, among) for among in (slow, ~slow)]
    return Figures(
        *((measure(np.arange(len(slow))), *interval_by_person(measure, people)) for measure in measures)
    )


@dataclass(frozen=True)
class Evaluation:
    figures: dict[str, Figures]
    rested_alarms: int
    rested_tests: int
    spread: Signs
    limit: float
    slow_minutes: int
    normal_minutes: int
    people: int

    def __str__(self) -> str:
        def cell(values: tuple[float, float, float] | None, form: str) -> str:
            return "" if values is None else f"{values[0]:{form}} ({values[1]:{form}} to {values[2]:{form}})"

        rows = [
            (_TITLES[name], cell(row.auc, ".3f"), cell(row.caught, ".1%"), cell(row.flagged, ".1%"))
            for name, row in self.figures.items()
        ]
        spread = ", ".join(f"{name} {value:.3g}" for name, value in self.spread._asdict().items())
        return (
            f"{self.slow_minutes} slow and {self.normal_minutes} normal minutes of {self.people} people; "
            "95% intervals are bootstrapped by person.\n\n"
            f"{markdown_table(['Score', 'AUC', 'Slow minutes caught', 'Normal minutes flagged'], rows)}\n\n"
            f"Rested tests with drowsy, microsleep or worse: {self.rested_alarms} of {self.rested_tests}.\n"
            f"Fitted on everyone: spreads {spread}; limit {self.limit:.3g}."
        )


_TITLES = {
    "held_out": "drowsiness, each person held out",
    "drowsiness": "drowsiness, as shipped",
    "perclos": "perclos",
    "gesfd": "gesfd, on personal openness",
    "paper": "The paper's rule",
    "anomaly": "anomaly, as shipped",
}


def evaluate(tests: Sequence[Scored]) -> Evaluation:
    slow = np.concatenate([np.empty(0, bool), *(scored.test.slow for scored in tests)])
    people = np.repeat([scored.test.person for scored in tests], [len(scored.test.slow) for scored in tests])
    if not slow.any() or len(set(people[~slow])) < 2:
        raise CabwatchError("the data needs slow minutes, and normal minutes of at least two people")
    signs = np.concatenate([scored.signs for scored in tests])
    table = {"held_out": figures(cross_validate(signs, slow, people), 1.0, slow, people)}
    for name in tests[0].scores:
        scores = np.concatenate([scored.scores[name] for scored in tests])
        table[name] = figures(scores, tests[0].limits.get(name), slow, people)
    rested = [scored.alarmed for scored in tests if scored.test.rested]
    spread, limit = fit(signs, slow)
    return Evaluation(
        table,
        sum(rested),
        len(rested),
        Signs(*spread),
        limit,
        int(slow.sum()),
        int((~slow).sum()),
        len(set(people)),
    )
