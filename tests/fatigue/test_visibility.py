import numpy as np
import pytest
from pytest import approx
from stories import Story, judge

from cabwatch.errors import CabwatchError
from cabwatch.events import Event
from cabwatch.fatigue import Eyes, verdict
from cabwatch.observations import View, unseen


def test_an_empty_seat_is_unknown_with_no_scores():
    outcome = Story().gone(30).run()
    assert (outcome.verdict, outcome.seen_s, outcome.unseen_s) == ("unknown", 0, approx(30))
    assert (outcome.span("cannot_see"), outcome.alerts[0].raised_s) == (approx((0, 30)), approx(10))
    assert outcome.only("cannot_see").cause == "no face in view"
    assert (outcome.readings["eyes"] == Eyes.UNKNOWN).all()
    assert all(np.isnan(outcome.readings[name]).all() for name in outcome.readings.dtype.names[1:])


def test_sunglasses_are_neither_open_nor_closed():
    outcome = Story().drive(8).hold(12, eye_opening=np.nan, eye_closed=0.9).drive(20).run()
    assert (outcome.kinds, outcome.verdict) == (["cannot_see"], "awake")
    assert outcome.span("cannot_see") == approx((8, 20))
    assert "hidden" in outcome.only("cannot_see").cause


@pytest.mark.parametrize("view", [View.DARK, View.COVERED, View.FROZEN, View.LOST])
@pytest.mark.parametrize("before", [Story.drive, Story.gone])
def test_a_camera_fault_is_named_within_five_seconds(view, before):
    alert = before(Story(), 20).hold(8, view=view).run().alerts[-1]
    assert (alert.kind, alert.start_s, alert.raised_s) == ("cannot_see", 20, approx(25))
    assert view.name.lower() in alert.cause


def test_a_closure_under_way_outlasts_a_lost_camera():
    assert Story().drive(4).shut(1).gone(20, view=View.LOST).run().kinds == ["unresponsive", "cannot_see"]


def test_a_face_imagined_now_and_then_does_not_hide_an_empty_seat():
    story = Story()
    for _ in range(15):
        story.gone(1.9).hold(0.1)
    outcome = story.run()
    assert (outcome.kinds, outcome.verdict) == (["cannot_see"], "unknown")


def test_eyes_that_drop_out_now_and_then_are_seen():
    story = Story()
    for _ in range(100):
        story.gone(0.1).hold(0.3)
    assert story.run().kinds == []


def test_mostly_unseen_is_unknown_unless_the_driver_slept():
    assert Story().drive(8).gone(9).run().verdict == "unknown"
    assert Story().drive(9).gone(8).run().verdict == "awake"
    assert Story().shut(2).hold(1).gone(100).run().verdict == "drowsy"


def test_a_hole_in_the_rows_is_unseen_time():
    rows = Story().drive(20).observations()
    rows["time_s"][330:] += 3600
    outcome = judge(rows)
    assert (outcome.kinds, outcome.verdict) == (["cannot_see"], "unknown")
    assert outcome.span("cannot_see") == approx((11, 3611))
    assert (outcome.seen_s, outcome.unseen_s) == approx((20, 3600), abs=0.05)


def test_a_second_driver_with_narrower_eyes_gets_their_own_baseline():
    outcome = Story().drive(120, eye_opening=0.05).gone(40).drive(200, eye_opening=0.018).run(10)
    assert outcome.kinds == ["cannot_see"]


def test_no_rows_is_unknown():
    assert (judge(unseen([])).events, judge(unseen([])).verdict) == ([], "unknown")


def test_a_suppressed_event_does_not_count():
    assert verdict([Event("sleep", 0, 4, "parked", suppressed=True)], 60, 0) == "awake"


@pytest.mark.parametrize("times_s", [[5, 6, 1], [0, np.nan], [0, np.inf]])
def test_a_broken_clock_is_refused(times_s):
    with pytest.raises(CabwatchError, match="times must"):
        judge(unseen(times_s))
