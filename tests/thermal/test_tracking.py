"""Stories of one person's series, with drawn faces and given boxes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from thermal_faces import BOXES, face, picture

from cabwatch.errors import CabwatchError
from cabwatch.thermal import Box, Scale, ThermalSettings, track
from cabwatch.thermal.breath import correlate, stage

PAPER = ThermalSettings(method="paper")


def rows(*images, settings=None, boxes=BOXES):
    return track(images, settings, boxes=boxes).rows


def test_a_nose_that_warms_loses_its_coldest_class():
    sober, later, last = rows(picture(face()), picture(face(nose=0.3)), picture(face(nose=2)))
    assert sober["nose_cold_share"] > later["nose_cold_share"] > last["nose_cold_share"] == 0
    assert sober["nose_cold_pixels"] == pytest.approx(sober["nose_cold_share"] * 24 * 22, abs=0.1)
    assert (last["nose_change"], last["nose_mse"]) == pytest.approx((2, 4), abs=1e-4)
    assert last["nose_celsius"] - sober["nose_celsius"] == pytest.approx(2, abs=1e-4)
    assert last["unit"] == "K" and last["forehead_change"] == 0
    assert last["forehead_hot_share"] == sober["forehead_hot_share"]


def test_a_forehead_that_warms_gains_its_hottest_class():
    sober, later = rows(picture(face()), picture(face(forehead=0.5)))
    assert later["forehead_hot_share"] > 2 * sober["forehead_hot_share"]


def test_clustering_afresh_cannot_see_a_nose_that_warms_evenly():
    sober, later = rows(picture(face()), picture(face(nose=2)), settings=PAPER)
    assert later["nose_cold_share"] == pytest.approx(sober["nose_cold_share"], abs=0.005)
    assert later["nose_change"] == pytest.approx(2, abs=1e-4)


@given(st.floats(0.5, 40), st.floats(-100, 9000), st.sampled_from([Scale.COUNTS, Scale.AUTO, Scale.DEGREES]))
def test_camera_gain_is_not_warming(gain, offset, scale):
    sober, later = rows(picture(face(), scale=scale), picture(face() * gain + offset, scale=Scale.COUNTS))
    assert later["unit"] == "face spread" and later["nose_celsius"] is None
    for name in ("nose_cold_share", "forehead_hot_share", "nose_change", "forehead_change"):
        assert later[name] == pytest.approx(sober[name], abs=0.005)


def test_warming_shows_through_a_change_of_scale():
    result = track([picture(face()), picture(face(nose=2) * 5 - 90, scale=Scale.AUTO)], boxes=BOXES)
    assert result.rows[1]["nose_cold_share"] == 0 and result.rows[1]["nose_change"] > 1
    assert "scale changes" in result.notes[0]


def test_numbers_that_no_skin_has_are_not_taken_as_celsius():
    result = track([picture(face()), picture(face() * 1.8 + 32, name="fahrenheit.npy")], boxes=BOXES)
    assert not result.absolute and "fahrenheit.npy" in result.notes[0]
    assert result.rows[1]["nose_change"] == pytest.approx(0, abs=1e-3)


def test_noise_is_the_spread_from_page_to_page():
    burst = picture(face(nose=0.9), face(nose=1), face(nose=1.1))
    sober, later, single = rows(picture(face(nose=-0.1), face(), face(nose=0.1)), burst, picture(face()))
    assert sober["nose_change_noise"] == pytest.approx(0.1, abs=1e-4)
    assert (later["nose_change"], later["nose_change_noise"]) == pytest.approx((1, 0.1 * 2**0.5), abs=1e-4)
    assert single["nose_change_noise"] is None


def test_a_head_that_moves_during_a_burst_is_followed_and_a_shutter_page_is_left_out():
    moving = [np.roll(face(), (step, 2 * step), axis=(0, 1)) for step in range(5)]
    result = track([picture(face()), picture(*moving, np.full((128, 160), 25))], boxes=BOXES)
    assert result.rows[1]["pages"] == 5 and result.rows[1]["nose_mse"] == 0
    assert "1 of the pages" in result.notes[0]


def test_a_face_nearer_the_camera_is_compared_on_the_same_skin():
    near = {
        name: Box(2 * box.x + 0.5, 2 * box.y + 0.5, 2 * box.width, 2 * box.height)
        for name, box in BOXES.items()
    }
    sober, later = rows(picture(face()), picture(np.kron(face(), np.ones((2, 2)))), boxes=[BOXES, near])
    assert later["nose_mse"] == 0 and later["nose_cold_pixels"] == sober["nose_cold_pixels"]


def test_rows_of_zeros_and_dead_pixels_are_not_cold_skin():
    cut = face() * 7
    cut[-40:], cut[69, 80] = 0, np.nan
    boxes = BOXES | {"mouth": Box.from_corner(64, 82, 32, 12)}
    _, later = rows(picture(face() * 7, scale=Scale.AUTO), picture(cut, scale=Scale.AUTO), boxes=boxes)
    assert later["mouth_mse"] < 0.01 and later["nose_mse"] < 0.1


def test_a_forehead_out_of_the_picture_is_not_measured():
    result = track([picture(face())] * 2, boxes=[BOXES, BOXES | {"forehead": Box(80, -20, 40, 18)}])
    assert result.table["forehead_hot_share"].is_null().to_list() == [False, True]
    assert "No forehead classes" in result.notes[0]


@pytest.mark.parametrize(
    ("count", "boxes", "cause"),
    [
        (1, BOXES, "at least one later picture"),
        (2, {"nose": BOXES["nose"]}, "no box for the forehead"),
        (2, BOXES | {"ear": BOXES["nose"]}, "unknown region 'ear'"),
        (2, BOXES | {"nose": Box(0.5, 0.5, 0.2, 0.2)}, "in pixels"),
        (2, BOXES | {"nose": Box(80, 150, 20, 20)}, "nose is outside"),
        (2, BOXES | {"nose": Box(80, 70, 1e9, 1e9)}, "larger than the picture"),
        (2, [BOXES], "1 sets of boxes for 2"),
    ],
)
def test_bad_series(count, boxes, cause):
    with pytest.raises(CabwatchError, match=cause):
        track([picture(face())] * count, boxes=boxes)


def test_breath_readings_are_set_beside_the_measures():
    series = [picture(face(nose=warmer)) for warmer in (0, 0.1, 0.2, 0.3, 0.4)]
    result = track(series, boxes=BOXES, breath=[0, 0.04, None, 0.12, 0.16], breath_unit="percent")
    assert result.table["stage"].to_list() == [None, "euphoria", None, "hypnotic", "hypnotic"]
    assert result.correlations["nose_change"].r == pytest.approx(1)
    assert result.correlations["nose_cold_share"].r < -0.9
    assert result.correlations["forehead_change"] is None
    with pytest.raises(CabwatchError, match="breath_unit"):
        track(series, boxes=BOXES, breath=[0] * 5)


def test_the_papers_stages():
    stages = [None, "euphoria", "hypnotic", "narcotic", "narcotic", "asphyxia"]
    assert [stage(reading) for reading in (0, 0.01, 1, 2, 3, 3.1)] == stages


def test_the_interval_is_scipys():
    from scipy.stats import pearsonr

    breath, area = [0, 0.17, 0.43, 0.67, 0.91, 0.92], [9, 8, 8.5, 4, 5, 1]
    theirs = pearsonr(breath, area)
    assert correlate(breath, area) == pytest.approx((theirs[0], *theirs.confidence_interval(), 6), abs=1e-4)
    assert correlate(breath[:3], area[:3])[1:3] == (-1, 1)
    assert correlate(breath[:2], area[:2]) is None
