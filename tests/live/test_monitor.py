import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cabwatch
from cabwatch import CabwatchError, Monitor
from cabwatch.demo_drive import drive_frames
from cabwatch.video import VideoFile

CLOSURES = {"microsleep": 1, "sleep": 3, "unresponsive": 6}
FPS = 15


def watch(frames, monitor=None, **options):
    monitor = monitor or Monitor()
    return [alert for time_s, grey in frames for alert in monitor.update(grey, time_s, **options)]


def alarms(alerts):
    return [alert.kind for alert in alerts if alert.kind in CLOSURES]


@pytest.fixture(scope="module")
def drive():
    """Ten seconds, with the eyes shut from 1 s to 8 s."""
    return list(drive_frames([(1, 8)], 10, FPS))


@pytest.mark.parametrize("every", [1, 3])
def test_each_level_is_raised_as_it_is_reached_with_the_eyes_still_shut(drive, every):
    monitor, late_s = Monitor(), {}
    for time_s, grey in drive[::every]:
        for alert in monitor.update(grey, time_s):
            if alert.kind in CLOSURES:
                assert (monitor.eyes, monitor.alarm, alert.raised_s) == ("closed", alert, time_s)
                assert alert.start_s == pytest.approx(1, abs=0.35)
                late_s[alert.kind] = time_s - alert.start_s - CLOSURES[alert.kind]
    assert late_s == pytest.approx(dict.fromkeys(CLOSURES, 0.04), abs=0.06)
    assert monitor.eyes == "open"
    assert alarms(monitor.engine.rules.active) == []
    assert alarms(monitor.events) == ["unresponsive"]


def test_the_result_is_that_of_analyze(nap):
    monitor = Monitor()
    watch(VideoFile(nap), monitor)
    live, recorded = monitor.finish(), cabwatch.analyze(nap)
    assert live.verdict == recorded.verdict == "drowsy"
    assert live.frames.schema == recorded.frames.schema
    assert live.frames["time_s"].equals(recorded.frames["time_s"])
    assert live.events["kind"].equals(recorded.events["kind"])
    assert live.events["start_s"].to_list() == pytest.approx(recorded.events["start_s"].to_list(), abs=0.1)


@pytest.mark.parametrize(
    "dress",
    [
        lambda grey: grey[..., None],
        lambda grey: np.dstack([grey] * 3),
        lambda grey: np.dstack([grey] * 3)[..., ::-1],
        lambda grey: np.dstack([grey] * 4),
        np.asfortranarray,
    ],
)
def test_colour_and_memory_layout_make_no_difference(drive, dress):
    plain, dressed = Monitor(), Monitor()
    watch(drive[:5], plain)
    watch(((time_s, dress(grey)) for time_s, grey in drive[:5]), dressed)
    assert dressed.openness == plain.openness is not None


def test_red_first_frames_are_read_when_said_to_be(drive):
    grey = drive[0].grey
    blue_first, red_first = Monitor(), Monitor(rgb=True)
    blue_first.update(np.dstack([grey // 4, grey, grey]), 0)
    red_first.update(np.dstack([grey, grey, grey // 4]), 0)
    assert red_first.openness == blue_first.openness is not None


@pytest.mark.parametrize(
    ("frame", "time_s", "complaint"),
    [
        (np.zeros((3, 48, 64), np.uint8), 2, r"shape .* not \(3, 48, 64\)"),
        (np.zeros((2, 48, 64, 3), np.uint8), 2, "shape"),
        (np.zeros((0, 0), np.uint8), 2, "shape"),
        (np.zeros(100, np.uint8), 2, "shape"),
        (np.zeros((48, 64)), 2, "uint8.* not float64"),
        (None, 2, "no_frame"),
        ("face.jpg", 2, "array, not str"),
        (np.zeros((48, 64), np.uint8), 0.5, "backward: 0.5 s follows 1.0 s"),
        (np.zeros((48, 64), np.uint8), float("nan"), "finite"),
        (np.zeros((48, 64), np.uint8), "2", "seconds, not str"),
    ],
)
def test_a_bad_call_is_explained_and_changes_nothing(drive, frame, time_s, complaint):
    monitor = Monitor()
    monitor.update(drive[0].grey, 1)
    with pytest.raises(CabwatchError, match=complaint):
        monitor.update(frame, time_s)
    monitor.update(drive[1].grey, 1.1)
    assert monitor.finish().frames["time_s"].to_list() == [1, 1.1]
    with pytest.raises(CabwatchError, match="finished"):
        monitor.update(drive[2].grey, 3)


@given(st.lists(st.tuples(st.integers(16, 300), st.integers(16, 300)), min_size=1, max_size=3))
def test_any_run_of_picture_sizes_gives_a_row_each(shapes):
    monitor, random = Monitor(), np.random.default_rng(0)
    assert watch(enumerate(random.integers(0, 256, shape, np.uint8) for shape in shapes), monitor) == []
    assert len(monitor.finish().frames) == len(shapes)


@pytest.mark.parametrize("fault", ["lost", "frozen", "dark", "covered"])
def test_a_camera_fault_is_named_within_ten_seconds_and_clears(drive, fault):
    monitor, random, shape = Monitor(), np.random.default_rng(0), drive[0].grey.shape
    alerts = watch(drive[:10], monitor)
    start_s, last = drive[9]
    picture = {"frozen": last, "dark": np.zeros(shape, np.uint8)}.get(fault)
    for time_s in start_s + np.arange(1, 60) / 5:
        if fault == "covered":
            picture = random.integers(120, 124, shape, np.uint8)
        alerts += monitor.no_frame(time_s) if fault == "lost" else monitor.update(picture, time_s)
    [alert] = alerts
    assert alert.kind == "cannot_see"
    assert fault in alert.cause
    assert alert.raised_s - start_s <= 10
    assert monitor.eyes == "unknown"
    watch(((13 + time_s, grey) for time_s, grey in drive[-25:]), monitor)
    assert (monitor.alarm, monitor.eyes) == (None, "open")


def test_a_sleeper_who_does_not_move_a_pixel_still_gets_every_alarm(drive):
    still = [(time_s, drive[30].grey) for time_s, _ in drive[31:]]
    assert alarms(watch((drive[:31] + still)[::3])) == list(CLOSURES)


def test_a_camera_lost_in_a_blink_is_no_microsleep():
    monitor = Monitor()
    alerts = watch(drive_frames([(1, 1.3)], 1.2, FPS), monitor)
    alerts += [alert for time_s in np.arange(1.25, 8, 0.05) for alert in monitor.no_frame(time_s)]
    assert [alert.kind for alert in alerts] == ["cannot_see"]


def test_a_parked_nap_is_silent_and_recorded_as_suppressed(drive):
    monitor = Monitor()
    assert watch(drive[::3], monitor, speed_kmh=0) == []
    result = monitor.finish()
    assert result.verdict == "awake"
    assert ("unresponsive", True) in result.events.select("kind", "suppressed").rows()


@pytest.mark.parametrize("speed_kmh", [30, None, float("nan")])
def test_moving_off_asleep_alarms_at_once(drive, speed_kmh):
    monitor = Monitor()
    watch(drive[:45:3], monitor, speed_kmh=0)
    assert monitor.alarm is None
    assert alarms(watch(drive[45:46], monitor, speed_kmh=speed_kmh)) == ["microsleep"]
    assert monitor.finish().verdict == "drowsy"


def test_a_wall_clock_gives_the_same_alarm_and_a_report(drive, tmp_path):
    monitor = Monitor()
    assert alarms(watch(((1.8e9 + time_s, grey) for time_s, grey in drive[:45]), monitor)) == ["microsleep"]
    result = monitor.finish()
    result.save(tmp_path)
    assert result.summary["monitored_s"] == pytest.approx(3, abs=0.3)
    assert (tmp_path / "report.html").stat().st_size < 500_000


def test_real_sleepers_alarm_and_real_cameras_are_never_frozen(data):
    import polars as pl

    for clip, label in pl.read_csv(data / "eval/cab/labels.csv").select(pl.nth(0, 1)).rows():
        monitor = Monitor()
        alerts = watch(VideoFile(data / "eval/cab" / clip), monitor)
        assert "frozen" not in monitor.finish().frames["view"], clip
        assert label != "sleep" or alarms(alerts), clip
