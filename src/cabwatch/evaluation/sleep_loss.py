"""The sleep deprivation data set: lid distance and reaction times in ten-minute vigilance tests."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cabwatch.errors import CabwatchError
from cabwatch.observations import Observations, unseen
from cabwatch.tables import TableSettings, numbers, read_table
from cabwatch.tables.levels import to_opening

MINUTE_S = 60.0
SLOW_MS = 500.0
NORMAL_MS = 400.0
_EYELIDS = ["subject", "test", "time_s", "eyelid_a_px", "eyelid_b_px"]
_REACTIONS = ["subject", "test", "stimulus_s", "reaction_ms"]


@dataclass(frozen=True)
class VigilanceTest:
    person: int
    number: int
    observations: Observations  # as `cabwatch score` reads the mean lid distance of both eyes
    moments_s: NDArray[np.float64]  # the stimuli that end a slow or a normal minute
    slow: NDArray[np.bool_]  # for each moment

    @property
    def rested(self) -> bool:
        return self.number == 1

    def at_moments(self, values: NDArray) -> NDArray:
        """From a value for each observation, the latest one at each moment."""
        return values[np.searchsorted(self.observations["time_s"], self.moments_s, side="right") - 1]


def read_tests(folder: Path) -> list[VigilanceTest]:
    """The tests in a folder with `eyelids.parquet` and `reactions.csv`, by person and number."""
    eyelids_path, reactions_path = folder / "eyelids.parquet", folder / "reactions.csv"
    try:
        eyelids = pl.read_parquet(eyelids_path, columns=_EYELIDS, glob=False)
    except pl.exceptions.PolarsError as error:
        raise CabwatchError(f"{eyelids_path}: not a Parquet table with {', '.join(_EYELIDS)}") from error
    table = read_table(reactions_path, _REACTIONS)
    reactions = pl.DataFrame({name: numbers(table, name, reactions_path) for name in _REACTIONS}).drop_nans()
    tests = []
    for (person, number), rows in eyelids.sort(_EYELIDS[:3]).group_by("subject", "test", maintain_order=True):
        times_s = numbers(rows, "time_s", eyelids_path)
        distance = rows.select(_EYELIDS[3:]).cast(pl.Float64).mean_horizontal().to_numpy()
        observations = unseen(times_s)
        observations["eye_opening"] = to_opening(times_s, distance, TableSettings())
        own = reactions.filter(subject=person, test=number).sort("stimulus_s")
        labels = label_minutes(own["stimulus_s"].to_numpy(), own["reaction_ms"].to_numpy())
        tests.append(VigilanceTest(person, number, observations, *labels))
    return tests


def label_minutes(
    stimuli_s: NDArray[np.float64], reactions_ms: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """The stimuli that end a slow or a normal minute, and which are slow, by harmonic mean reaction time."""
    first = np.searchsorted(stimuli_s, stimuli_s - MINUTE_S, side="right")
    speeds = np.r_[0.0, np.cumsum(1 / reactions_ms)]
    mean_ms = (np.arange(len(stimuli_s)) + 1 - first) / (speeds[1:] - speeds[first])
    kept = (stimuli_s > MINUTE_S) & ((mean_ms >= SLOW_MS) | (mean_ms <= NORMAL_MS))
    return stimuli_s[kept], mean_ms[kept] >= SLOW_MS
