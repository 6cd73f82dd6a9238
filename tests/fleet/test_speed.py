"""A driver naps from 10 to 14 s while parked, and drives off at 30 s."""

from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from recordings import events_of, summary_of, write_signal

from cabwatch import CabwatchError, score
from cabwatch.events import Event
from cabwatch.fleet import Batch, Options
from cabwatch.speed import SpeedLimit

START = datetime(2025, 3, 4, 13, 0, tzinfo=UTC)
KMH = [0] * 31 + [80] * 30


def sleep(start_s, end_s):
    return Event("sleep", start_s, end_s, "")


def csv_log(path, header="time_s,speed_kmh", row=lambda second, kmh: f"{second},{kmh}", speeds=KMH):
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join([header, *(row(*point) for point in enumerate(speeds))]))
    return path


def at(second):
    return START + timedelta(seconds=second)


def gpx_log(path, stated_speed=False, speeds=KMH):
    latitude, points = 48.0, []
    for second, kmh in enumerate(speeds):
        latitude += 0 if stated_speed else kmh / 3600 / 111.2
        speed = f"<extensions><x:speed>{kmh / 3.6}</x:speed></extensions>" * stated_speed
        points.append(f'<trkpt lat="{latitude}" lon="11"><time>{at(second):%FT%TZ}</time>{speed}</trkpt>')
    spaces = 'xmlns="http://www.topografix.com/GPX/1/1" xmlns:x="urn:x"'
    path.write_text(f"<gpx {spaces}><trk><trkseg>{''.join(points)}</trkseg></trk></gpx>")
    return path


def only_the_nap_is_suppressed(stretches):
    return [stretches.covers(sleep(*span)) for span in ((10, 14), (28, 32), (40, 44))] == [True, False, False]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("time_s,speed_kmh", lambda s, kmh: f"{s},{kmh}"),
        ("time_s,speed", lambda s, kmh: f"{s},{kmh}"),
        ("Log\n\nTime;Speed (km/h)", lambda s, kmh: f"{s},0;{kmh + 8},5"),
        ("time_ms,speed_mph,speed_limit", lambda s, kmh: f"{s * 1000},{7 if kmh else 6},50"),
        ("time,Speed [m/s]", lambda s, kmh: f"{s},{3 if kmh else 2.5}"),
        ("timestamp,knots", lambda s, kmh: f"{at(s).timestamp():.0f},{6 if kmh else 5}"),
        ("timestamp,speed_kmh", lambda s, kmh: f"{at(s + 3600):%FT%T}+01:00,{kmh}"),
        ("timestamp,speed_kmh", lambda s, kmh: f"{25_569 + at(s).timestamp() / 86_400:.8f},{kmh}"),
        ("timestamp,speed_kmh", lambda s, kmh: f"{at(s):%d %b %Y %T},{kmh}"),
        ("time_s,speed_kmh", lambda s, kmh: f"{'inf' if s == 5 else s},{kmh}"),
        ("date,time,speed_kmh", lambda s, kmh: f"{at(s):%d.%m.%Y,%T},{kmh}"),
        ("time,speed_kmh", lambda s, kmh: f"{at(s):%m/%d/%Y %I:%M:%S %p},{kmh}"),
        ("time,speed_kmh", lambda s, kmh: f"{at(s):%T},{kmh}"),
        ("time,speed_kmh", lambda s, kmh: f"{at(s + 11 * 3600 - 20):%T},{kmh}"),
        ("time,speed_kmh", lambda s, kmh: f"{at(s + 11 * 3600 + 20):%T},{kmh}"),
        ("time,speed_kmh", lambda s, kmh: f"0:{s // 60:02}:{s % 60:02},{kmh}"),
    ],
)
@pytest.mark.parametrize("started", [START, None])
def test_csv_as_loggers_write_it(tmp_path, header, row, started):
    assert only_the_nap_is_suppressed(SpeedLimit(csv_log(tmp_path / "s.csv", header, row)).align(started, 60))


@pytest.mark.parametrize("stated_speed", [False, True])
def test_gpx_is_lined_up_by_the_videos_creation_time(tmp_path, stated_speed):
    log = gpx_log(tmp_path / "day.GPX", stated_speed, [80] * 599 + [0] + KMH)
    assert only_the_nap_is_suppressed(SpeedLimit(log, shared=True).align(at(600), 60))
    assert only_the_nap_is_suppressed(SpeedLimit(log, camera_utc_offset_h=2).align(at(7800), 60))
    assert only_the_nap_is_suppressed(SpeedLimit(log, offset_s=600).align(None, 60))
    with pytest.raises(CabwatchError, match="--speed-offset"):
        SpeedLimit(log).align(None, 60)
    another_day = SpeedLimit(log, shared=True).align(at(86_400 + 600), 60)
    assert not another_day.covers(sleep(10, 14))
    assert "does not cover" in another_day.notes[0]


def test_unknown_speed_suppresses_nothing(tmp_path):
    (tmp_path / "s.csv").write_text(
        "time_s,speed_kmh\n0,0\n10,0\n11,\n12,0\n20,0\n21,-1\n22,0\n30,0\n200,0\n210,0"
    )
    stretches = SpeedLimit(tmp_path / "s.csv").align(None, 300)
    spans = {(1, 9): True, (9, 13): False, (19, 23): False, (100, 104): False, (208, 220): False}
    assert {span: stretches.covers(sleep(*span)) for span in spans} == spans


@given(
    speeds=st.lists(st.integers(0, 20), min_size=8, max_size=8),
    start=st.floats(0, 6),
    length=st.floats(0.1, 1),
)
def test_an_event_is_suppressed_just_when_every_speed_around_it_is_slow(
    tmp_path_factory, speeds, start, length
):
    log = csv_log(tmp_path_factory.mktemp("log") / "s.csv", speeds=speeds)
    around = [kmh for second, kmh in enumerate(speeds) if start < second + 1 and second - 1 < start + length]
    assert SpeedLimit(log).align(None, 7).covers(sleep(start, start + length)) == (max(around) < 10)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("s.csv", "time_s,speed\n0,0\n1,5\n2,20", "the speed has no unit"),
        ("s.csv", "time_s,rpm\n0,0\n1,5", "name one column speed_kmh"),
        ("s.csv", "when,speed_kmh\n0,0\n1,5", "name one column time_s"),
        ("s.csv", "time_s,speed_kmh\n0,0\n1,fast", "'fast'"),
        ("s.csv", "time,speed_kmh\n08:00:00,0\nnoon,0", "cannot read the time 'noon'"),
        ("s.csv", "time_s,speed_kmh\n0,0", "at least two"),
        ("s.gpx", "<gpx><trk>", "not a readable GPX"),
        ("s.gpx", '<gpx><trkpt lat="1" lon="1"/></gpx>', "at least two points with a time"),
    ],
)
def test_a_log_that_cannot_serve_is_refused(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(CabwatchError, match=f"{name}: .*{message}"):
        SpeedLimit(tmp_path / name).read()


def test_a_parked_nap_is_no_alarm_and_stays_in_the_table(tmp_path):
    nap = write_signal(tmp_path / "nap.csv", [(10, 14)], seconds=28)
    result = score(nap, speed=SpeedLimit(csv_log(tmp_path / "s.csv")))
    result.save(tmp_path)
    assert (score(nap).verdict, result.verdict, result.summary["counts"]["sleep"]) == ("drowsy", "awake", 0)
    assert [event["suppressed"] for event in events_of(tmp_path, "sleep")] == ["true"]


def test_each_recording_gets_its_own_log_and_none_anothers(tmp_path):
    naps = [write_signal(tmp_path / f"{name}.csv", [(10, 14)]) for name in ("parked", "driving")]
    log = csv_log(tmp_path / "logs" / "Parked.CSV")
    with pytest.raises(CabwatchError, match="one log for several recordings"):
        Batch(naps, tmp_path / "out", Options(tables=True, speed=SpeedLimit(log)))
    list(Batch(naps, tmp_path / "out", Options(tables=True, speed=SpeedLimit(log.parent))).run(1))
    assert [summary_of(tmp_path / "out" / nap.stem)["verdict"] for nap in naps] == ["awake", "drowsy"]
