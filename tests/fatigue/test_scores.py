import numpy as np
import pytest
from pytest import approx
from stories import Story, judge

from cabwatch.errors import CabwatchError
from cabwatch.fatigue import FatigueSettings


def test_perclos_is_the_shut_share_of_the_last_minute():
    readings = Story().hold(60).shut(6).hold(64).run().readings
    assert readings["perclos"][[59 * 30, 70 * 30, 119 * 30, 127 * 30]] == approx([0, 0.1, 0.1, 0], abs=0.004)


def test_unseen_time_is_left_out_of_perclos():
    assert Story().hold(27).shut(3).hold(1).gone(25).run().readings["perclos"][-1] == approx(
        3 / 31, abs=0.003
    )


def test_the_gaussian_score_of_shut_eyes_is_the_inverse_of_its_reference():
    readings = Story().hold(60).shut(61, eye_opening=0).run().readings
    assert readings["gesfd"][[1700, -1]] == approx([0, 2 / (0.3 * np.sqrt(np.pi))], abs=0.01)


@pytest.mark.parametrize("fps", [10, 30, 60])
def test_slow_blinks_raise_drowsy_before_any_microsleep(fps):
    outcome = Story().drive(120).drive(120, blink_s=0.6).drive(240).run(fps)
    assert set(outcome.kinds) == {"long_closure", "drowsy"}
    assert 130 < outcome.only("drowsy").start_s < 170
    assert 240 < outcome.only("drowsy").end_s < 360
    assert "long closures" in outcome.only("drowsy").cause
    assert "drooping" not in outcome.only("drowsy").cause


def test_the_open_level_does_not_sink_with_a_tiring_driver():
    story = Story().drive(120)
    for share in np.linspace(1, 0.4, 30):
        story.drive(60, eye_opening=0.034 * share)
    outcome = story.drive(120, eye_opening=0.034 * 0.4).run(10)
    assert outcome.readings["openness"][-1] < 0.45
    assert outcome.kinds == ["drowsy"]
    assert outcome.only("drowsy").cause.startswith("drooping lids")


def test_squinting_into_the_sun_is_not_drowsy():
    assert Story().drive(120).drive(600, eye_opening=0.022).run(10).kinds == []


def test_someone_who_always_blinks_slowly_and_often_is_not_drowsy():
    outcome = Story().drive(300, blink_s=0.36, every_s=1.5).run()
    assert outcome.kinds == []


def test_lids_that_go_with_the_head_to_the_mirrors_raise_no_score():
    story = Story().drive(60)
    for _ in range(40):
        story.shut(0.35, yaw_deg=15).hold(1.5, yaw_deg=20, eye_opening=0.018).drive(4)
    plain = Story().drive(story.end_s)
    assert story.run().readings["drowsiness"][-1] == approx(plain.run().readings["drowsiness"][-1], abs=0.02)


def test_slow_closures_still_count_with_the_head_a_little_turned():
    story = Story().drive(60)
    for _ in range(20):
        story.hold(0.5, yaw_deg=15).shut(0.7, yaw_deg=15).drive(4)
    assert "drowsy" in story.run().kinds


@pytest.mark.parametrize(
    "story",
    [
        Story().hold(2).shut(0.9).hold(4),
        Story().shut(0.8).hold(1).shut(0.8).hold(4),
        Story().hold(1).hold(5, eye_opening=0.008).hold(1),
        Story().hold(1).shut(5, mouth_opening=0.2).hold(1),
        Story().drive(20).shut(0.9).drive(20),
    ],
)
def test_a_short_awake_clip_is_not_drowsy(story):
    assert story.run().verdict == "awake"


def test_a_mask_and_a_lid_distance_give_the_same_score():
    mask = Story().drive(60).drive(60, blink_s=0.4).observations()
    distance = mask.copy()
    distance["eye_closed"] = np.nan
    distance["eye_opening"] = 0.034 * 0.25 + 0.75 * mask["eye_opening"]  # shut lids read 30% open
    assert judge(distance).readings["drowsiness"][900:] == approx(
        judge(mask).readings["drowsiness"][900:], abs=0.03
    )


class Droop:
    threshold = 0.5

    def update(self, times_s, openness):
        return 1 - openness


def test_an_anomaly_scorer_fills_its_column_and_raises_events():
    outcome = judge(
        Story().hold(10).hold(3, eye_opening=0.012).hold(8).gone(1).observations(), anomaly=Droop()
    )
    assert (outcome.kinds, outcome.verdict) == (["anomaly"], "awake")
    assert outcome.span("anomaly") == approx((10, 13))
    assert outcome.readings["anomaly"] == approx(1 - outcome.readings["openness"], nan_ok=True)


@pytest.mark.parametrize("bad", [{"method": "x"}, {"window_s": 0}, {"sleep_s": 0.5}, {"drowsy_above": 50}])
def test_impossible_settings_are_refused_by_name(bad):
    with pytest.raises(CabwatchError, match=next(iter(bad))):
        FatigueSettings(**bad)
