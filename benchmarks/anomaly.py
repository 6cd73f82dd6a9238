"""What the anomaly score costs, and how long `anomaly fit` takes."""

import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.timing import CABWATCH, DATA, cab_video, run
from cabwatch.anomaly import AnomalySettings, load_scorer
from cabwatch.evaluation.metrics import markdown_table
from cabwatch.evaluation.sleep_loss import read_tests
from cabwatch.fatigue import FatigueSettings, Rules

AWAKE = ("night_woman_051_30_3", "night_woman_051_41_1")
ANALYSED_S = 180


def scorer_us(times_s: np.ndarray, openness: np.ndarray, block: int) -> float:
    """Microseconds a frame: the median of three runs."""
    costs = []
    for _ in range(3):
        scorer, began = load_scorer(AnomalySettings()), time.process_time()
        for start in range(0, len(times_s), block):
            scorer.update(times_s[start : start + block], openness[start : start + block])
        costs.append(1e6 * (time.process_time() - began) / len(times_s))
    return float(np.median(costs))


def main() -> None:
    observations = read_tests(DATA / "eval" / "sleep_deprivation")[0].observations
    openness = Rules(FatigueSettings()).update(observations)[0]["openness"]
    in_blocks, singly = (scorer_us(observations["time_s"], openness, block) for block in (64, 1))
    with tempfile.TemporaryDirectory() as folder:
        analysis = run([CABWATCH, "analyze", cab_video(ANALYSED_S), "--out", folder])
        fit = run([CABWATCH, "anomaly", "fit", cab_video(600, clips=AWAKE), "--out", Path(folder, "own.zip")])
    share = in_blocks * 1e-6 * ANALYSED_S * 30 / analysis.wall_s
    rows = [
        ("Scorer, in blocks of 64 frames", f"{in_blocks:.1f} µs a frame"),
        ("Scorer, one frame at a time", f"{singly:.1f} µs a frame"),
        ("Its share of `analyze` on 3 minutes of 854x480", f"{share:.1%}"),
        ("`anomaly fit` on 10 minutes of 854x480, whole process", str(fit)),
    ]
    print(markdown_table(["Anomaly score", "Cost"], rows))


if __name__ == "__main__":
    main()
