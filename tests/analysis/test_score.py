"""The engine and the result's files, driven by tables."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from browser import open_page
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from recordings import cabwatch as run
from recordings import events_of, summary_of, write_signal

import cabwatch
from cabwatch.engine import Engine
from cabwatch.events import Event
from cabwatch.fatigue import READING
from cabwatch.observations import unseen
from cabwatch.outputs.report import MOST_ROWS, write_report
from cabwatch.outputs.rows import RowStore
from cabwatch.outputs.timeline import Axis
from cabwatch.tables import read_signal


@pytest.fixture
def nap(tmp_path):
    return write_signal(tmp_path / "nap.csv", shut=[(9, 13)], seconds=40, unseen=[(20, 32)])


def test_the_command_writes_the_four_files(nap, tmp_path):
    done = run("score", nap, "--out", tmp_path / "out")
    folder = tmp_path / "out" / "nap"
    assert (done.returncode, done.stderr) == (0, "")
    assert "nap.csv: drowsy" in done.stdout
    assert {path.name for path in (tmp_path / "out").rglob("*")} == {
        "nap", "frames.parquet", "events.csv", "summary.json", "report.html"
    }  # fmt: skip

    (sleep,) = events_of(folder, "sleep")
    assert (float(sleep["start_s"]), float(sleep["end_s"])) == pytest.approx((9, 13), abs=0.05)
    summary = summary_of(folder)
    assert (summary["verdict"], summary["counts"]["sleep"], summary["format_version"]) == ("drowsy", 1, 1)
    assert (summary["monitored_s"], summary["unmonitored_s"]) == pytest.approx((28, 12), abs=0.05)

    frames = pl.read_parquet(folder / "frames.parquet")
    assert frames.columns[:7] == ["time_s", "eyes", "openness", "perclos", "gesfd", "drowsiness", "anomaly"]
    assert frames["eyes"][[0, 330, 700]].to_list() == ["open", "closed", "unknown"]
    assert (len(frames), frames["openness"].null_count(), frames["yaw_deg"].null_count()) == (1200, 360, 1200)
    assert_frame_equal(frames, cabwatch.score(nap).frames)
    assert_frame_equal(pl.read_csv(folder / "events.csv"), cabwatch.score(nap).events)


def test_semicolons_decimal_commas_and_a_title_change_nothing(nap, tmp_path):
    saved = tmp_path / "saved.csv"
    saved.write_text("Eye export\n\n" + nap.read_text().replace(",", ";").replace(".", ",") + "\n;\n")
    assert_frame_equal(cabwatch.score(saved).frames, cabwatch.score(nap).frames)


def test_one_row_at_a_time_gives_the_same_result(nap):
    engine, observations = Engine(), read_signal(nap)
    for row in range(len(observations)):
        engine.take(observations[row : row + 1])
    result, whole = engine.finish("nap.csv"), cabwatch.score(nap)
    assert_frame_equal(result.frames, whole.frames)
    assert result.summary == whole.summary


def test_a_recording_with_no_rows_is_unknown(tmp_path):
    result = Engine().finish("camera 0")
    result.save(tmp_path)
    assert (result.verdict, len(result.frames), events_of(tmp_path)) == ("unknown", 0, [])


@pytest.mark.parametrize("spill", ["works", "fails"])
def test_long_recordings_lose_no_row(tmp_path, spill):
    store = RowStore(tmp_path if spill == "works" else tmp_path / "gone")
    for block in np.array_split(np.arange(70_000.0), 47):
        store.append(unseen(block), np.zeros(len(block), READING))
    assert (len(store._newer) < 2**20) == (spill == "works")
    assert np.array_equal(store.table()["time_s"], np.arange(70_000))
    assert not list(tmp_path.iterdir())


def test_a_failed_save_leaves_whole_files_and_no_summary(nap, tmp_path):
    result, folder = cabwatch.score(nap), tmp_path / "out"
    result.save(folder)
    (folder / "report.html").unlink()
    (folder / "report.html").mkdir()
    with pytest.raises(IsADirectoryError):
        result.save(folder)
    assert {path.name for path in folder.iterdir()} == {"frames.parquet", "events.csv", "report.html"}


@given(st.floats(0, 30_000), st.floats(0, 1))
def test_the_shortest_event_shows_on_the_longest_timeline(start_s, length_s):
    assert Axis(0, 30_000).bars([Event("microsleep", start_s, start_s + length_s, "")]).startswith("M")


def test_a_trace_keeps_a_dip_and_breaks_where_unseen():
    times, values = np.arange(10_000.0), np.ones(10_000)
    values[505], values[3000:4000] = 0, np.nan
    line, spread = Axis(0, 10_000).trace(times, values, top=1)
    assert (line.count("M"), spread) == (2, "M50 0V100")


def test_help_loads_no_numerical_library():
    code = (
        "import sys, cabwatch, cabwatch.cli.app; print({'numpy', 'polars', 'rich', 'av'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_the_report_of_eight_hours_is_small_and_shows_the_worst_first(nap, tmp_path):
    name = "<img src=x onerror=alert(1)> & co"
    result = cabwatch.score(nap, name=name)
    times = np.arange(8 * 3600 * 30) / 30
    hidden = (times > 28_300) & (times < 28_600)
    noise = pl.Series(np.where(hidden, np.nan, np.random.default_rng(0).random(len(times))), nan_to_null=True)
    frames = pl.DataFrame(
        dict.fromkeys(("openness", "perclos", "drowsiness", "anomaly"), noise)
        | {"time_s": times, "eyes": pl.Series(["open", "unknown"]).gather(hidden.astype(int))}
    )
    events = [Event("microsleep", start, start + 1.6, "shut") for start in range(100, 28_000, 10)]
    events.append(Event("unresponsive", 28_200, 28_208, "shut"))
    write_report(tmp_path / "report.html", replace(result, frames=frames, episodes=events))
    assert (tmp_path / "report.html").stat().st_size < 400_000
    with open_page(tmp_path / "report.html") as page:
        assert page.inner_text("h1") == name
        assert page.inner_text("#verdict") == "Drowsy"
        assert page.locator("#events tbody tr").count() == MOST_ROWS
        assert "unresponsive\t7:50:00\t8.0 s" in page.inner_text("#events tbody tr")
        chart, gap = (page.locator(part).first.bounding_box() for part in (".chart svg", ".unseen"))
        assert (gap["x"] - chart["x"]) / chart["width"] == pytest.approx(28_300 / 28_800, abs=0.003)
