"""The rules alone, on real lid distances."""

import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.commands import lid_table
from cabwatch.evaluation.metrics import markdown_table
from cabwatch.fatigue import FatigueSettings, Rules
from cabwatch.observations import Observations
from cabwatch.tables import read_signal


def _with_a_face(observations: Observations) -> Observations:
    """With made-up head and mouth measures, so that every rule has work."""
    observations = observations.copy()
    observations["eye_closed"] = np.clip(1 - observations["eye_opening"] / 0.02, 0, 1)
    observations["yaw_deg"] = 45 * (observations["time_s"] % 10 > 9)
    for name, value in {"pitch_deg": 5, "mouth_opening": 0.02, "face_x": 400, "face_y": 240}.items():
        observations[name] = value
    observations["face_height"] = 160
    return observations


def _microseconds(observations: Observations, block: int, method: str = "default") -> str:
    rules = Rules(FatigueSettings(method=method))
    began = time.process_time()
    for start in range(0, len(observations), block):
        rules.update(observations[start : start + block])
    return f"{1e6 * (time.process_time() - began) / len(observations):.1f} µs a row"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        table = read_signal(lid_table(Path(scratch), 30))
        video = _with_a_face(table)
        rows = [
            ("Rules, a table in one block", _microseconds(table, len(table))),
            ("Rules, a video in blocks of 64", _microseconds(video, 64)),
            ("Rules, a camera, one row at a time", _microseconds(video, 1)),
            ("Rules with `--method paper`, blocks of 64", _microseconds(video, 64, "paper")),
        ]
    print(markdown_table(["Job", "Cost"], rows))


if __name__ == "__main__":
    main()
