import pickle

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from stories import NO_FACE, SHUT, Story, judge

from cabwatch.events import SEVERITY
from cabwatch.fatigue import FatigueSettings, Rules
from cabwatch.observations import View

SCENES = [
    {},
    SHUT,
    NO_FACE,
    {"yaw_deg": 50},
    {"mouth_opening": 0.2},
    SHUT | {"mouth_opening": 0.2},
    {"eye_opening": 0.012},
    {"eye_opening": np.nan},
    NO_FACE | {"view": View.DARK},
]


@st.composite
def recordings(draw):
    story = Story().hold(0.5)
    lengths = st.sampled_from([0.04, 0.1, 0.3, 0.7, 2, 4, 11])
    for seconds, scene in draw(
        st.lists(st.tuples(lengths, st.sampled_from(SCENES)), min_size=1, max_size=14)
    ):
        story.hold(seconds, **scene)
    rows = story.observations(draw(st.sampled_from([5, 12, 30])))
    rows["time_s"][draw(st.integers(0, len(rows))) :] += draw(st.sampled_from([0, 0.3, 2, 40]))
    return rows


methods = st.sampled_from(["default", "paper"])


@given(recordings(), st.lists(st.integers(0, 600), max_size=30) | st.just(range(600)), methods)
def test_block_sizes_do_not_matter(rows, cuts, method):
    whole, pieces = judge(rows, method=method), judge(rows, sorted(cuts), method=method)
    assert whole.readings.tobytes() == pieces.readings.tobytes()
    assert (whole.alerts, whole.events, whole.seen_s) == (pieces.alerts, pieces.events, pieces.seen_s)


@given(recordings(), st.floats(0, 1), methods)
def test_only_the_past_is_used(rows, share, method):
    count = int(share * len(rows))
    whole, start = judge(rows, method=method), judge(rows[:count], method=method)
    assert start.readings.tobytes() == whole.readings[:count].tobytes()
    assert start.alerts == whole.alerts[: len(start.alerts)]


@given(recordings())
def test_events_are_sound_and_were_announced(rows):
    outcome = judge(rows)
    announced = {(alert.kind, alert.start_s) for alert in outcome.alerts}
    ends_s = {}
    for event in outcome.events:
        assert ends_s.get(event.kind, rows["time_s"][0]) <= event.start_s + 1e-6
        assert event.start_s < event.end_s <= rows["time_s"][-1] + 1.001
        assert event.kind == "blink" or (event.kind, event.start_s) in announced
        ends_s[event.kind] = event.end_s
    alarmed = any(SEVERITY[alert.kind] >= SEVERITY["drowsy"] for alert in outcome.alerts)
    assert not alarmed or outcome.verdict == "drowsy"
    for name in ("perclos", "drowsiness"):
        assert not ((outcome.readings[name] < 0) | (outcome.readings[name] > 1)).any()


@given(st.sampled_from([5, 7.5, 10, 15, 24, 29.97, 60]), st.floats(2, 5), st.floats(3.3, 5.7))
def test_the_frame_rate_does_not_move_a_closure(fps, start_s, length_s):
    outcome = Story().hold(start_s).shut(length_s).hold(2).run(fps)
    assert outcome.span("sleep") == approx((start_s, start_s + length_s), abs=1.01 / fps)


@given(st.floats(-1e3, 2e9))
def test_the_clock_may_start_anywhere(origin_s):
    rows = Story().hold(2).shut(1.5).gone(1).hold(2).observations()
    rows["time_s"] += origin_s
    assert np.subtract(judge(rows).span("microsleep"), origin_s) == approx((2, 4.5), abs=0.001)


def test_the_state_stops_growing():
    minute = Story().drive(40).hold(4, yaw_deg=50).shut(2).gone(11).hold(3).observations(10)
    rules, sizes = Rules(FatigueSettings()), []
    for _ in range(60):
        rules.update(minute)
        rules.events.clear()
        minute["time_s"] += 60
        sizes.append(len(pickle.dumps(rules)))
    assert sizes[-1] <= 1.02 * sizes[25]
