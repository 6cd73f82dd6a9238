"""The eye-state paper's threshold fit and sigma sweep, on a user's labelled videos or tables."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cabwatch.datasets import ANOMALY, NORMAL, Recording
from cabwatch.errors import CabwatchError
from cabwatch.evaluation.metrics import markdown_table
from cabwatch.fatigue.gaussian import count_errors, fit_threshold, paper_score
from cabwatch.observations import Observations
from cabwatch.settings import Settings
from cabwatch.tables import read_signal
from cabwatch.video import read_ahead

SIGMAS = tuple(step / 10 for step in range(1, 11))
_TABLE_SUFFIXES = {".csv", ".parquet", ".pq", ".tsv", ".txt"}


class Clip(NamedTuple):
    person: str
    fatigued: bool
    openings: NDArray[np.floating]


class Fit(NamedTuple):
    sigma: float
    normal_mean: float
    fatigue_mean: float
    threshold: float
    errors: int
    held_out_errors: int | None  # with each person's threshold fitted on the others, where they allow one


def clips_of(recording: Recording, settings: Settings) -> Iterator[Clip]:
    """Consecutive clips of the paper's length in seen frames, each under the label of most of them.

    A recording that is shorter, but at least half as long, is one clip.
    """
    observations = _observe(recording, settings)
    seen = np.isfinite(observations["eye_opening"])
    openings, labels = observations["eye_opening"][seen], recording.labels_at(observations["time_s"])[seen]
    wanted = settings.fatigue.paper_frames
    length = max(min(wanted, len(openings)), (wanted + 1) // 2)
    for start in range(0, len(openings) - length + 1, length):
        for label in (NORMAL, ANOMALY):
            if np.mean(labels[start : start + length] == label) > 0.5:
                yield Clip(recording.person, label == ANOMALY, openings[start : start + length])


def _observe(recording: Recording, settings: Settings) -> Observations:
    if recording.path.suffix.lower() in _TABLE_SUFFIXES:
        return read_signal(recording.path, settings.table)
    from cabwatch.vision import Observer

    observer = Observer(settings.vision)
    return np.concatenate([observer.observe(frames) for frames in read_ahead(recording.frames())])


def sweep(clips: Sequence[Clip]) -> list[Fit]:
    """The paper's Table 4 for these clips."""
    fatigued = np.array([clip.fatigued for clip in clips], bool)
    if fatigued.all() or not fatigued.any():
        raise CabwatchError(
            f"a threshold needs both normal and drowsy clips with the eyes in view, but there are "
            f"{np.sum(~fatigued)} and {np.sum(fatigued)}"
        )
    people = np.array([clip.person for clip in clips])
    return [
        _fit(sigma, np.array([paper_score(clip.openings, sigma) for clip in clips]), fatigued, people)
        for sigma in SIGMAS
    ]


def _fit(sigma: float, scores: NDArray[np.float64], fatigued: NDArray[np.bool_], people: NDArray) -> Fit:
    def by_state(rows: NDArray[np.bool_]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        return scores[rows & ~fatigued], scores[rows & fatigued]

    normal, fatigue = scores[~fatigued], scores[fatigued]
    threshold = fit_threshold(normal, fatigue)
    folds = [(by_state(people == person), by_state(people != person)) for person in np.unique(people)]
    held_out = None
    if all(len(state) for _, others in folds for state in others):
        held_out = sum(count_errors(*own, fit_threshold(*others)) for own, others in folds)
    return Fit(
        sigma, normal.mean(), fatigue.mean(), threshold, count_errors(normal, fatigue, threshold), held_out
    )


def describe(clips: Sequence[Clip], fits: Sequence[Fit]) -> str:
    """The sweep, and the settings with the fewest errors, ready for a TOML file."""
    headings = ["Sigma", "Normal mean", "Fatigue mean", "Threshold", "Errors", "Errors, person held out"]
    rows = [
        (sigma, f"{normal:.3f}", f"{fatigue:.3f}", f"{threshold:.3f}", errors, "-" if held is None else held)
        for sigma, normal, fatigue, threshold, errors, held in fits
    ]
    best = min(fits, key=lambda fit: (fit.held_out_errors or 0, fit.errors))
    people = {clip.person for clip in clips}
    fatigued = sum(clip.fatigued for clip in clips)
    return (
        f"{len(clips) - fatigued} normal and {fatigued} drowsy clips; people: {len(people)}."
        f"\n\n{markdown_table(headings, rows)}\n\nWith the fewest errors, for --config:\n\n"
        f'[fatigue]\nmethod = "paper"\npaper_sigma = {best.sigma}\npaper_threshold = {best.threshold:.4g}'
    )
