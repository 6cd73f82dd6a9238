import numpy as np
import pytest
from pytest import approx
from stories import NO_FACE, SHUT, Story, judge

from cabwatch.fatigue import Eyes, FatigueSettings, Rules

YAWN = {"mouth_opening": 0.2}


@pytest.mark.parametrize("fps", [10, 25, 30, 60])
@pytest.mark.parametrize(
    ("seconds", "kind"),
    [(0.2, "blink"), (0.4, "long_closure"), (1, "microsleep"), (3, "sleep"), (6, "unresponsive")],
)
def test_a_closure_is_one_event_under_its_worst_kind(seconds, kind, fps):
    outcome = Story().hold(4).shut(seconds).hold(3).run(fps)
    assert len(outcome.events) == 1
    assert outcome.span(kind) == approx((4, 4 + seconds), abs=0.01)


def test_each_level_is_raised_while_the_eyes_are_still_shut():
    outcome = Story().hold(4).shut(7).hold(1).run()
    assert [(alert.kind, alert.start_s, alert.raised_s) for alert in outcome.alerts] == [
        ("long_closure", 4, approx(4.4)),
        ("microsleep", 4, approx(5)),
        ("sleep", 4, approx(7)),
        ("unresponsive", 4, approx(10)),
    ]


def test_an_alert_is_active_until_the_eyes_open():
    rules, rows = Rules(FatigueSettings()), Story().hold(2).shut(2).hold(1).observations()
    rules.update(rows[:110])
    assert [alert.kind for alert in rules.active] == ["microsleep"]
    assert rules.events == []
    rules.update(rows[110:])
    assert rules.active == []
    assert [event.kind for event in rules.events] == ["microsleep"]


@pytest.mark.parametrize("opening", [0.014, 0.018, 0.05])
def test_narrow_and_wide_eyes_are_awake_and_still_blink(opening):
    outcome = Story(eye_opening=opening, eye_closed=0.2).drive(120).run()
    assert (outcome.kinds, outcome.verdict, len(outcome.events)) == ([], "awake", 30)
    assert np.median(outcome.readings["openness"][30:]) == approx(1, abs=0.05)


def test_a_driver_with_narrow_eyes_who_falls_asleep_is_caught():
    assert Story(eye_opening=0.016).drive(8).shut(2).hold(1).run().kinds == ["microsleep"]


def test_a_stare_is_awake():
    outcome = Story().hold(120).run()
    assert (outcome.events, outcome.verdict) == ([], "awake")


def test_a_glance_down_is_not_a_closure():
    story = Story().drive(20)
    for _ in range(8):
        story.shut(0.1).hold(1.5, eye_opening=0.007, eye_closed=0.1).drive(8)
    assert story.run().kinds == []


@pytest.mark.parametrize("fps", [5, 30])
def test_a_look_at_the_lap_with_lids_that_seem_shut_is_not_a_microsleep(fps):
    assert Story().drive(8).shut(0.2).shut(1.4, face_y=285).drive(8).run(fps).kinds == []


def test_a_driver_whose_head_drops_with_the_lids_and_stays_down_is_asleep():
    assert Story().drive(8).shut(4, face_y=285).hold(2).run().span("sleep") == approx((8, 12))


def test_a_head_that_drops_after_the_lids_is_a_microsleep():
    assert Story().drive(8).shut(0.6).shut(0.8, face_y=285).hold(2).run().kinds == ["microsleep"]


def test_a_pothole_does_not_excuse_a_microsleep():
    assert Story().drive(8).shut(0.2, face_y=285).shut(1.2).hold(2).run().kinds == ["microsleep"]


def test_a_driver_who_ducks_out_of_view_is_looking_away():
    assert Story().drive(8).shut(0.6, face_y=285).gone(5).drive(8).run().kinds == ["look_away"]


def test_eyes_that_look_shut_but_are_as_open_as_ever_are_open():
    assert Story(eye_opening=0.016).drive(8).hold(3, eye_closed=0.8).run().kinds == []


def test_a_blink_in_which_the_lids_never_meet_counts_but_a_glance_at_the_dials_does_not():
    half = {"eye_opening": 0.016, "eye_closed": 0.1}
    events = Story().hold(2).hold(0.1, **half).hold(2).hold(0.8, **half).hold(2).run().events
    assert [(event.kind, event.start_s) for event in events] == [("blink", approx(2))]


def test_lids_that_rise_slowly_after_a_blink_make_one_blink():
    story = Story().hold(2).shut(0.1)
    for opening in (0.012, 0.02, 0.021, 0.022, 0.03):
        story.hold(1 / 30, eye_opening=opening)
    assert [event.kind for event in story.hold(2).run().events] == ["blink"]


def test_a_yawn_with_the_head_thrown_back_out_of_sight_is_one_yawn():
    story = Story().drive(8).shut(1.5, mouth_opening=0.2).gone(1).shut(0.5, mouth_opening=0.2).shut(0.7)
    assert story.drive(8).run().kinds == ["yawn"]


def test_a_blink_of_two_frames_counts():
    assert [event.kind for event in Story().hold(2).shut(2 / 30).hold(2).run().events] == ["blink"]


@pytest.mark.parametrize("every", [2, 3, 17])
@pytest.mark.parametrize("glitch", [SHUT, {"eye_opening": 0.2}, NO_FACE])
def test_single_frame_glitches_are_awake(glitch, every):
    rows = Story().hold(40).observations()
    for name, value in glitch.items():
        rows[name][900:1050:every] = value
    outcome = judge(rows)
    assert (outcome.events, outcome.verdict) == ([], "awake")


@pytest.mark.parametrize("glitch", [{}, NO_FACE])
def test_single_frame_glitches_do_not_split_a_closure(glitch):
    story = Story().hold(3)
    for _ in range(20):
        story.shut(5 / 30).hold(1 / 30, **glitch)
    outcome = story.hold(2).run()
    assert outcome.kinds == ["sleep"]
    assert outcome.span("sleep") == approx((3, 7), abs=0.05)


@pytest.mark.parametrize("fps", [5, 10, 30])
def test_a_flurry_of_blinks_is_not_a_microsleep(fps):
    assert Story().hold(3).drive(4, blink_s=0.2, every_s=0.4).hold(3).run(fps).kinds == []


def test_shut_from_the_first_frame():
    outcome = Story().shut(4).run()
    assert (outcome.verdict, outcome.span("sleep")) == ("drowsy", approx((0, 4)))


@pytest.mark.parametrize("before_s", [0, 30])
def test_shut_for_minutes_never_becomes_the_normal(before_s):
    outcome = Story().drive(before_s).shut(400, eye_opening=0.005).run(10)
    assert outcome.span("unresponsive") == approx((before_s, before_s + 400))
    assert outcome.readings[-1]["perclos"] == approx(1)


def test_a_sleeper_whose_head_drops_out_of_view_is_asleep_until_cannot_see():
    outcome = Story().drive(8).shut(0.6).gone(3 * 3600).run(5)
    assert outcome.kinds == ["unresponsive", "cannot_see"]
    assert outcome.span("unresponsive") == approx((8, 18.6), abs=0.11)
    assert outcome.only("unresponsive").cause == "eyes shut for 0.5 s, then out of sight for 10.0 s"
    assert (outcome.readings["eyes"][43:] == Eyes.UNKNOWN).all()
    assert outcome.verdict == "drowsy"


def test_a_sleeper_who_jerks_awake_ends_the_closure():
    assert Story().drive(8).shut(0.6).gone(1).hold(3).run().span("microsleep") == approx((8, 9.6))


def test_a_blink_before_a_head_turn_stays_a_blink():
    outcome = Story().drive(8).shut(0.3).gone(2).drive(8).run()
    assert (outcome.kinds, outcome.verdict) == ([], "awake")


def test_lowered_lids_on_a_head_that_turns_out_of_view_are_not_sleep():
    assert Story().drive(8).shut(0.6, yaw_deg=45).gone(2).drive(8).run().kinds == ["long_closure"]


@pytest.mark.parametrize("pose", [{"pitch_deg": 40}, {"yaw_deg": 45}])
def test_the_closure_timer_does_not_depend_on_the_pose(pose):
    assert Story().drive(8).shut(5, **pose).hold(2).run().kinds == ["sleep"]


def test_a_driver_who_leaves_the_cab_is_not_drowsy_for_hours():
    outcome = Story().drive(30).shut(20).gone(3600).run(10)
    assert outcome.only("drowsy").end_s < 115
    assert np.isnan(outcome.readings[-1]["drowsiness"])


def test_eyes_shut_within_a_yawn_belong_to_the_yawn():
    outcome = Story().drive(30).hold(0.5, **YAWN).shut(4, **YAWN).shut(0.5).drive(30).run()
    assert (outcome.kinds, outcome.verdict) == (["yawn"], "awake")
    assert outcome.span("yawn") == approx((30, 34.5))
    assert outcome.readings["drowsiness"].max() < 0.2


def test_eyes_may_shut_just_before_the_yawn():
    assert Story().drive(4).shut(0.6).shut(3, **YAWN).hold(2).run().kinds == ["yawn"]


def test_a_hand_over_a_yawn_is_not_sleep():
    assert Story().drive(4).shut(2, **YAWN).gone(3).hold(4).run().kinds == ["yawn"]


def test_eyes_that_stay_shut_after_a_yawn_are_a_closure():
    outcome = Story().drive(4).hold(1, **YAWN).shut(2, **YAWN).shut(2).hold(2).run()
    assert outcome.kinds == ["yawn", "sleep"]


@pytest.mark.parametrize("before_s", [0, 4])
def test_asleep_with_the_mouth_open(before_s):
    outcome = Story().drive(before_s).shut(15, **YAWN).run()
    assert outcome.span("unresponsive") == approx((before_s, before_s + 15))
    assert outcome.alerts[-1].raised_s == approx(before_s + 6)


def test_a_mouth_that_hangs_open_does_not_hide_microsleeps():
    assert "microsleep" in Story(**YAWN).drive(20).shut(2).hold(2).run().kinds


def test_talk_is_no_yawn_and_hides_no_closure():
    story = Story().hold(2)
    for _ in range(10):
        story.hold(0.3, mouth_opening=0.14).hold(0.5, mouth_opening=0.08)
    assert story.shut(1.5).hold(1).run().kinds == ["microsleep"]


@pytest.mark.parametrize("seed", range(5))
def test_a_closure_keeps_its_times_when_frames_are_dropped(seed):
    rows = Story().drive(8).shut(3.7).drive(4).observations()
    outcome = judge(rows[np.random.default_rng(seed).random(len(rows)) < 0.4])
    assert outcome.kinds == ["sleep"]
    assert outcome.span("sleep") == approx((8, 11.7), abs=0.35)


@pytest.mark.parametrize("gap_s", [0.45, 0.9, 5])
def test_a_gap_between_two_blinks_is_no_microsleep(gap_s):
    rows = Story().hold(3).shut(0.2).hold(3).observations()
    rows["time_s"][93:] += gap_s
    assert judge(rows).verdict == "awake"
