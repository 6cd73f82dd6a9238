import numpy as np
import polars as pl
import pytest
from pytest import approx
from stories import Story, judge

from cabwatch.engine import Engine
from cabwatch.errors import CabwatchError
from cabwatch.observations import View
from cabwatch.tables import TableSettings, read_signal

ROWS = Story().drive(32).shut(2).drive(8).gone(2).drive(8).observations()
TIMES, OPEN = ROWS["time_s"], ROWS["eye_opening"].astype(float) / 0.034
FRAMES = np.arange(len(ROWS))


@pytest.fixture
def read(tmp_path):
    def read(columns, **settings):
        pl.DataFrame(columns).fill_nan(None).write_csv(tmp_path / "eyes.csv")
        return read_signal(tmp_path / "eyes.csv", TableSettings(**settings))

    return read


def signal_of(story, fps=30):
    rows = story.observations(fps)
    return {"time_s": rows["time_s"], "ear": rows["eye_opening"] * 9}


def assert_is_the_microsleep(observations):
    outcome = judge(observations)
    assert [kind for kind in outcome.kinds if kind != "drowsy"] == ["microsleep"]
    assert outcome.span("microsleep") == approx((32, 34), abs=0.01)
    assert outcome.unseen_s == approx(2, abs=0.01)
    assert sum(event.kind == "blink" for event in outcome.events) == 12


@pytest.mark.parametrize(
    ("scale", "offset"), [(1e-4, 0), (900, 0), (0.22, 0.08), (0.13, 0.17), (1, 50), (4, -3), (1, -9)]
)
def test_any_unit_gives_the_same_events(read, scale, offset):
    assert_is_the_microsleep(read({"time_s": TIMES, "signal": scale * OPEN + offset}))


@pytest.mark.parametrize(
    ("columns", "settings"),
    [
        ({"frame": FRAMES, "Time (s)": TIMES, "person": 7, "value": OPEN}, {}),
        ({"time_ms": TIMES * 1000, "ear": OPEN, "speed": OPEN[::-1], "blink": 1 - OPEN}, {}),
        ({"timestamp": TIMES, "ear_left": OPEN, "ear_right": np.where(FRAMES % 9, OPEN, np.nan)}, {}),
        ({"time_s": TIMES, "ear": np.nan_to_num(OPEN, nan=-1)}, {}),
        ({"time_s": TIMES[::-1], "ear": OPEN[::-1]}, {}),
        ({"time": np.datetime64("2024-05-01T23:59:50") + (TIMES * 1e6).astype("m8[us]"), "ear": OPEN}, {}),
        ({"time": [f"00:00:{time_s:06.3f}" for time_s in TIMES], "ear": OPEN}, {}),
        (
            {"at": TIMES * 1000, "x": OPEN, "y": -OPEN},
            {"time_column": "At", "time_unit": "ms", "column": "X"},
        ),
        ({"time_s": TIMES, "x": OPEN, "y": OPEN}, {"column": "x, y"}),
        ({"time_s": TIMES, "x": 1 - OPEN}, {"open_level": 0, "shut_level": 1}),
    ],
)
def test_other_trackers_tables(read, columns, settings):
    assert_is_the_microsleep(read(columns, **settings))


@pytest.mark.parametrize("signal", [np.clip(1.05 - OPEN, 0, 1), 5 - 4 * OPEN, -OPEN, 1 - 0.3 * OPEN])
def test_an_inverted_signal_is_refused_with_the_option_that_flips_it(read, signal):
    with pytest.raises(CabwatchError, match=r"eyes\.csv: column x looks inverted.*give --invert"):
        read({"time_s": TIMES, "x": signal})
    assert_is_the_microsleep(read({"time_s": TIMES, "x": signal}, invert=True))


def test_a_low_open_level_does_not_pass_an_inverted_signal(read):
    with pytest.raises(CabwatchError, match="give --invert"):
        read({"time_s": TIMES, "x": 1.1 - OPEN}, open_level=0.1)


def test_flipping_a_sound_signal_is_refused(read):
    with pytest.raises(CabwatchError, match="leave out --invert"):
        read({"time_s": TIMES, "ear": OPEN}, invert=True)


def test_a_blink_score_without_blinks_is_told_by_its_name(read):
    stare = {"time_s": TIMES, "blink": np.random.default_rng(0).normal(0.05, 0.01, len(TIMES))}
    with pytest.raises(CabwatchError, match="give --invert"):
        read(stare)
    assert judge(read(stare, invert=True)).events == []


@pytest.mark.parametrize("fps", [10, 30])
@pytest.mark.parametrize(
    ("story", "kinds"),
    [
        (Story().hold(60), []),
        (Story().hold(5).hold(1 / 30, eye_opening=0.2).hold(5).hold(1 / 30, eye_opening=0.2).hold(5), []),
        (Story().drive(30).hold(2, eye_opening=0.015).drive(30), []),
        (Story().shut(4).drive(8), ["sleep"]),
        (Story().shut(40).drive(8), ["unresponsive", "drowsy"]),
        (Story().hold(5).shut(60), ["unresponsive", "drowsy"]),
        (Story().hold(4).shut(600), ["unresponsive", "drowsy"]),
        (Story().hold(5).shut(2, eye_opening=0.01).hold(5), ["microsleep"]),
    ],
)
def test_stories_hold_for_a_table(read, story, kinds, fps):
    assert judge(read(signal_of(story, fps))).kinds == kinds


def test_a_stare_in_whole_pixels_has_no_closures(read):
    pixels = np.where((TIMES % 3 < 0.2) | (abs(TIMES - 20) < 1), 7, 8)
    assert judge(read({"time_s": TIMES, "lid_px": pixels})).events == []


def test_eyes_that_never_open_need_the_open_level(read):
    assert judge(read(signal_of(Story().shut(10)), open_level=0.3)).kinds == ["unresponsive"]


def test_later_rows_do_not_change_earlier_ones(read):
    table = pl.DataFrame(signal_of(Story().drive(40).drive(60, eye_opening=0.025)))
    np.testing.assert_array_equal(read(table[:900])["eye_opening"], read(table)["eye_opening"][:900])


def test_an_empty_signal_is_unknown(read):
    assert judge(read({"time_s": TIMES, "ear": np.nan * OPEN})).verdict == "unknown"


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"frame": FRAMES, "ear": OPEN}, "--time-column"),
        ({"time_s": TIMES, "x": OPEN, "y": OPEN}, "one of x, y with --column"),
        ({"time_s": TIMES}, "no column with an eye signal"),
        ({"time_s": TIMES, "frame": FRAMES}, "no column with an eye signal"),
        ({"time": TIMES * 1000, "ear": OPEN}, "--time-unit"),
        ({"time_s": TIMES % 10, "ear": OPEN}, "time goes back at data row 301"),
        ({"time_s": np.where(FRAMES == 4, np.nan, TIMES), "ear": OPEN}, "data row 5 has no time"),
        ({"time_s": TIMES, "ear": 0 * OPEN}, "--open-level"),
        ({"time_s": TIMES[:0], "ear": OPEN[:0]}, "no rows"),
    ],
)
def test_errors_name_the_cause(read, columns, cause):
    with pytest.raises(CabwatchError, match=cause):
        read(columns)


def test_rescoring_saved_frames_gives_the_same_result(tmp_path):
    story = (
        Story(eye_opening=0.02, yaw_deg=30).drive(20).hold(4, yaw_deg=70).shut(3, mouth_opening=0.2).drive(8)
    )
    first = result_of(story.shut(2).gone(7, view=View.DARK).observations())
    first.save(tmp_path)
    again = result_of(read_signal(tmp_path / "frames.parquet"))
    assert set(first.events["kind"]) >= {"look_away", "yawn", "unresponsive", "cannot_see"}
    assert again.events.equals(first.events)
    assert again.frames.equals(first.frames)


def result_of(observations):
    engine = Engine()
    engine.take(observations)
    return engine.finish("drive")
