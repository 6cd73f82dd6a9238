"""Generated video through the real networks."""

import os

import av
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from recordings import cabwatch as run
from recordings import events_of, summary_of, write_drive

import cabwatch
from cabwatch.video import VideoFile


@pytest.fixture(scope="module")
def nap(tmp_path_factory):
    return write_drive(tmp_path_factory.mktemp("drive") / "nap.mp4", shut=[(1.5, 5)], seconds=6)


@pytest.fixture(scope="module")
def result(nap):
    return cabwatch.analyze(nap)


def test_a_sleeper_is_found_with_a_picture(result):
    (sleep,) = result.episodes
    assert (result.verdict, sleep.kind, len(result.frames)) == ("drowsy", "sleep", 60)
    assert (sleep.start_s, sleep.end_s) == pytest.approx((1.5, 5), abs=0.2)
    assert result.thumbnails[sleep].startswith(b"\xff\xd8")
    assert set(result.summary["weights"]) == {"detector", "tracker", "segmenter", "anomaly"}


def test_the_saved_measures_score_the_same(result, tmp_path):
    result.save(tmp_path)
    again = cabwatch.score(tmp_path / "frames.parquet")
    assert_frame_equal(again.frames, result.frames)
    assert again.episodes == result.episodes


def test_the_command_with_settings_and_an_overlay(nap, tmp_path):
    (tmp_path / "cab.toml").write_text("[fatigue]\nsleep_s = 5\n")
    options = ["--overlay", "--driver", "auto", "--method", "paper", "--config", tmp_path / "cab.toml"]
    done = run("analyze", nap, "--out", tmp_path / "out", *options)
    folder = tmp_path / "out" / "nap"
    assert (done.returncode, done.stderr) == (0, "")
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["nap"]
    assert len(events_of(folder, "microsleep")) == 1
    assert summary_of(folder)["settings"]["fatigue"]["method"] == "paper"
    assert "data:image/jpeg" in (folder / "report.html").read_text()

    with av.open(folder / "overlay.mp4") as overlay:
        pictures = [frame.to_ndarray(format="rgb24").astype(int) for frame in overlay.decode(video=0)]
    assert len(pictures) == 60
    awake, asleep = (
        picture[..., 0] - picture[..., 1] for picture in (pictures[5], pictures[30])
    )  # red - green
    frames = pl.read_parquet(folder / "frames.parquet")
    x, y = (round(frames[f"right_eye_{axis}"][5]) for axis in "xy")
    assert awake[y - 3 : y + 4, x - 3 : x + 4].min() < -30
    assert awake.max() < 30 < asleep.max()


def test_a_file_cut_short_is_judged_and_says_so(nap, tmp_path):
    (tmp_path / "cut.mp4").write_bytes(nap.read_bytes()[: nap.stat().st_size * 2 // 3])
    done = run("analyze", tmp_path / "cut.mp4", "--out", tmp_path)
    assert done.returncode == 0
    assert "cut short" in done.stdout
    assert "cut short" in (tmp_path / "cut" / "report.html").read_text()


def test_onnx_runtime_keeps_no_telemetry(nap, tmp_path):
    """With telemetry on, it stores a device id and its queue of events in the user's cache folder."""
    (home := tmp_path / "home").mkdir()
    fresh = {"HOME": str(home), "PYTHONPATH": os.environ.get("PYTHONPATH", "")}
    assert run("analyze", nap, "--out", tmp_path, env=fresh).returncode == 0
    assert not list(home.iterdir())


def test_a_file_that_is_no_video_is_one_line_and_no_folder(tmp_path):
    (tmp_path / "words.mp4").write_text("no video")
    done = run("analyze", tmp_path / "words.mp4", "--out", tmp_path / "out")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "words.mp4: not a video" in done.stderr
    assert not (tmp_path / "out").exists()


def test_the_demo_says_that_it_is_generated(tmp_path):
    done = run("demo", cwd=tmp_path)
    folder = tmp_path / "results" / "demo"
    assert (done.returncode, done.stderr) == (0, "")
    assert "is generated" in done.stdout
    assert "is generated" in (folder / "report.html").read_text()
    assert summary_of(folder)["verdict"] == "drowsy"
    assert events_of(folder, "blink")
    assert events_of(folder, "sleep")
    assert summary_of(folder)["frames"] == len(list(VideoFile(folder / "generated-drive.mp4")))
