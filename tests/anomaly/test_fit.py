import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from recordings import cabwatch, events_of, summary_of, write_drive, write_signal

from cabwatch.anomaly import Scorer
from cabwatch.anomaly.calibration import calibrate, window_scores
from cabwatch.anomaly.fit import fit
from cabwatch.anomaly.model import load_model
from cabwatch.engine import Engine
from cabwatch.errors import CabwatchError
from cabwatch.settings import load_settings
from cabwatch.tables import TableSettings, read_signal


def write_glancer(path, seconds, seed):
    """An awake driver who looks down at a screen for 2 s in about every 5."""
    times = np.arange(seconds * 15) / 15
    starts = np.cumsum(np.random.default_rng(seed).uniform(3, 7, seconds))
    down = (times[:, None] - starts >= 0) & (times[:, None] - starts < 2)
    ear = np.where(times % 4 < 0.15, 0.01, np.where(down.any(axis=1), 0.16, 0.3))
    pl.DataFrame({"time_s": times, "ear": ear}).write_csv(path)
    return path


def anomalies(table, model=None):
    engine = Engine(load_settings(anomaly={"model": model}))
    engine.take(read_signal(table, TableSettings()))
    return [event for event in engine.rules.finish() if event.kind == "anomaly"]


def test_fit_ends_a_drivers_false_alarms_and_still_catches_sleep(tmp_path):
    monday, tuesday = (write_glancer(tmp_path / f"{day}.csv", 300, day) for day in (1, 2))
    assert anomalies(tuesday)
    model = fit([monday])
    model.save(tmp_path / "own")
    assert not anomalies(tuesday, tmp_path / "own")
    assert not np.array_equal(model.readout, load_model().readout)
    assert Scorer(model).update(np.arange(600) / 30, np.zeros(600))[-1] > model.threshold


@pytest.mark.parametrize("rate", [0.01, 0.05, 0.2])
def test_the_threshold_flags_the_chosen_share_of_new_driving(rate):
    def errors(seed):  # 400 minutes, with restless and calm ones
        random = np.random.default_rng(seed)
        return random.lognormal(-5, 0.7, 400).repeat(78) * random.exponential(size=400 * 78)

    model = calibrate(load_model(), errors(0), rate)
    assert (window_scores(model, errors(1)) >= model.threshold).mean() == pytest.approx(rate, rel=0.7)


def test_a_face_model_with_large_even_errors_keeps_a_threshold_within_reach():
    errors = np.random.default_rng(0).normal(0.8, 0.05, 780)
    assert 0.8**0.5 < calibrate(replace(load_model(), backbone=b"faces"), errors, 0.01).threshold < 1


def test_the_shortest_footage_gives_a_threshold_that_sleep_reaches(tmp_path):
    model = fit([write_glancer(tmp_path / "short.csv", 126, 0)], false_alarm_rate=0.0001)
    assert Scorer(model).update(np.arange(1800) / 30, np.zeros(1800))[-1] > model.threshold


def test_a_nap_in_the_footage_is_not_learned_as_normal(tmp_path):
    clean = fit([write_signal(tmp_path / "clean.csv", seconds=200)])
    napped = fit([write_signal(tmp_path / "nap.csv", shut=[(100, 115)], seconds=200)])
    assert napped.threshold == pytest.approx(clean.threshold, rel=0.1)
    assert napped.notes["asleep_s"] == pytest.approx(18, abs=2)


@pytest.mark.parametrize(
    "footage, message",
    [
        ({"seconds": 60}, "too little footage: 58 s"),
        ({"seconds": 400, "unseen": [(150, 400)]}, "mostly unseen: the eyes show for 150 s of 400 s"),
        ({"seconds": 300, "shut": [(start, start + 2) for start in range(20, 300, 6)]}, "not awake driving"),
    ],
)
def test_unfit_footage_is_refused(tmp_path, footage, message):
    with pytest.raises(CabwatchError, match=message):
        fit([write_signal(tmp_path / "eyes.csv", **footage)])


def test_a_short_video_and_a_rate_in_percent_are_refused(tmp_path):
    video = write_drive(tmp_path / "drive.mp4", seconds=1)
    with pytest.raises(CabwatchError, match="too little footage: 1 s"):
        fit([video])
    with pytest.raises(CabwatchError, match="not 5"):
        fit([video], false_alarm_rate=5)


def test_the_command_fits_video_without_pytorch_and_score_takes_the_file(tmp_path):
    from cabwatch.demo_drive import drive_frames
    from cabwatch.video import write_video

    blinks = [(start, start + 0.15) for start in range(1, 130, 4)]
    write_video(tmp_path / "week" / "monday.mp4", drive_frames(blinks, 130, fps=5))
    without_torch = "import sys; sys.modules['torch'] = None; from cabwatch.cli import main; main()"
    command = [sys.executable, "-c", without_torch, "anomaly", "fit", "week", "--out", "own.zip"]
    subprocess.run(command, cwd=tmp_path, check=True)
    faces = subprocess.run([*command, "--features", "face"], cwd=tmp_path, capture_output=True, text=True)
    assert faces.returncode and "[train]" in faces.stderr

    table = write_signal(tmp_path / "eyes.csv", shut=[(20, 30)], seconds=40)
    done = cabwatch("score", table, "--out", tmp_path, "--anomaly-model", tmp_path / "own.zip")
    assert done.returncode == 0, done.stderr
    assert summary_of(tmp_path / "eyes")["weights"]["anomaly"] == load_model(tmp_path / "own.zip").weight_hash
    assert events_of(tmp_path / "eyes", "anomaly")


def test_the_command_does_not_write_over_footage(tmp_path):
    first, second = (write_signal(tmp_path / name, seconds=130) for name in ("a.csv", "b.csv"))
    done = cabwatch("anomaly", "fit", "--out", first, second)
    assert done.returncode and "not an anomaly model" in done.stderr
    assert first.read_text() == second.read_text()
