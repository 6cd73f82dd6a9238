import pytest
from pytest import approx
from stories import Story

MOUNTS = [(0, 0), (30, 0), (-35, 10), (0, 25)]


@pytest.mark.parametrize(("yaw", "pitch"), MOUNTS)
@pytest.mark.parametrize("turn", [(45, 0), (-45, 0), (0, 35)])
def test_a_long_look_away_is_caught_after_two_seconds_of_driving(yaw, pitch, turn):
    story = Story(yaw_deg=yaw, pitch_deg=pitch).hold(2)
    outcome = story.hold(3.5, yaw_deg=yaw + turn[0], pitch_deg=pitch + turn[1]).hold(2).run()
    assert (outcome.kinds, outcome.verdict) == (["look_away"], "awake")
    assert outcome.span("look_away") == approx((2, 5.5))
    assert outcome.alerts[0].raised_s == approx(5)


def test_the_neutral_pose_is_usable_within_a_second():
    assert Story(yaw_deg=30).hold(0.5).hold(5, yaw_deg=70).run().kinds == ["look_away"]


@pytest.mark.parametrize(("yaw", "pitch"), [*MOUNTS, (60, 0)])
def test_checking_the_mirrors_is_driving(yaw, pitch):
    story = Story(yaw_deg=yaw, pitch_deg=pitch)
    for turn in [40, -40] * 10:
        story.drive(6).hold(1, yaw_deg=yaw + turn)
    assert story.run(10).kinds == []


@pytest.mark.parametrize(("first", "road", "seconds"), [(50, 0, 1), (50, 0, 6), (70, 30, 2), (-45, 10, 2)])
def test_a_driver_who_starts_out_looking_away_is_not_blamed_for_watching_the_road(first, road, seconds):
    story = Story(yaw_deg=road).hold(seconds, yaw_deg=first).drive(20).hold(4, yaw_deg=first).hold(1)
    assert story.run().span("look_away") == approx((seconds + 20, seconds + 24))


def test_a_moved_camera_is_learned_in_the_end():
    outcome = Story().drive(200).drive(400, yaw_deg=40).run(10)
    assert outcome.span("look_away")[1] < 320


def test_half_a_minute_on_the_phone_does_not_become_the_neutral_pose():
    assert Story().drive(20).drive(30, pitch_deg=35).drive(20).run().span("look_away") == approx((20, 50))


def test_long_looks_broken_by_short_returns_add_up():
    story = Story().drive(20)
    for _ in range(5):
        story.hold(2.2, pitch_deg=35).hold(1)
    outcome = story.drive(20).run()
    assert outcome.span("look_away") == approx((20, 35))
    assert outcome.alerts[0].raised_s == approx(34)
    assert outcome.only("look_away").cause == "glances away for 10 s within 30 s"


def test_one_bad_frame_does_not_end_a_look():
    story = Story().drive(8).hold(2, yaw_deg=50).hold(1 / 30).hold(2, yaw_deg=50)
    assert story.run().kinds == ["look_away"]


@pytest.mark.parametrize("leaving", [{"yaw_deg": 25}, {"face_x": 300, "face_y": 300}])
def test_a_face_lost_while_turning_or_bending_away_is_looking_away(leaving):
    outcome = Story().drive(8).hold(0.2, **leaving).gone(4).drive(4).run()
    assert outcome.kinds == ["look_away"]


def test_a_face_lost_while_facing_the_road_is_not_looking_away():
    assert Story().drive(8).gone(5).drive(4).run().kinds == []


def test_looking_away_ends_when_cannot_see_takes_over():
    outcome = Story().drive(8).hold(0.5, yaw_deg=50).gone(600).run(10)
    assert outcome.kinds == ["look_away", "cannot_see"]
    assert outcome.span("look_away") == approx((8, 18.5), abs=0.11)


def test_sunglasses_do_not_hide_a_look_away():
    story = Story(eye_opening=float("nan")).hold(400).hold(4, yaw_deg=50).hold(2)
    assert story.run().kinds == ["cannot_see", "look_away"]


def test_an_ear_taken_for_a_face_for_a_moment_does_not_end_a_look_away():
    story = Story().drive(8).hold(0.3, yaw_deg=50).gone(1.5).hold(0.2).gone(2).drive(4)
    assert story.run().span("look_away") == approx((8, 12), abs=0.1)
