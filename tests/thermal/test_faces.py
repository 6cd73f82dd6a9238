import cv2
import numpy as np
import polars as pl
import pytest
from thermal_faces import PORTRAIT_EYES_APART, PORTRAIT_NOSE, picture, portrait

from cabwatch.errors import CabwatchError
from cabwatch.evaluation.thermal import series
from cabwatch.thermal import ThermalSettings, read_image, track
from cabwatch.thermal.faces import find_landmarks
from cabwatch.thermal.matching import match, sighting
from cabwatch.thermal.regions import Landmarks
from cabwatch.vision.settings import VisionSettings


@pytest.mark.parametrize("finder", ["network", "viola-jones"])
def test_the_nose_is_found(finder):
    assert np.linalg.norm(find_landmarks(portrait(), finder).nose - PORTRAIT_NOSE) < PORTRAIT_EYES_APART / 4


def test_a_cup_of_coffee_does_not_hide_the_face():
    scene = portrait()
    scene[150:, :30] = 70
    assert np.linalg.norm(find_landmarks(scene).nose - PORTRAIT_NOSE) < PORTRAIT_EYES_APART / 4


def test_regions_follow_a_head_that_leans_and_comes_nearer():
    move = cv2.getRotationMatrix2D((90, 90), 12, 1.25)
    still, warmed = (cv2.warpAffine(portrait(k), move, (220, 200), borderValue=24) for k in (5, 0))
    sober, moved, later = track([picture(portrait(5)), picture(still), picture(warmed)]).rows
    assert abs(moved["nose_change"]) < 0.2 and later["nose_change"] > 1
    assert moved["nose_cold_share"] == pytest.approx(sober["nose_cold_share"], abs=0.03)
    assert later["nose_cold_share"] == 0
    assert all(moved[f"{region}_mse"] < 1 for region in ("forehead", "cheeks", "mouth"))


def test_matching_corrects_a_face_whose_landmarks_are_off():
    true = Landmarks(np.array([84.0, 81]), np.array([127.0, 84]), PORTRAIT_NOSE, np.array([103.0, 128]))
    off = Landmarks(*(np.array(true) + np.array([10 + 3, -4])))
    wall = np.random.default_rng(0).normal(21, 1, (200, 220))
    pages = portrait(), portrait(2), np.roll(portrait(0), 10, axis=1), wall
    matched = match([sighting(*pair) for pair in zip(pages, (true, true, off, off), strict=True)])
    assert np.array(matched[2]) == pytest.approx(np.array(true) + np.array([10, 0]), abs=0.7)
    assert matched[3] is off


@pytest.mark.parametrize(
    "wall", [np.full((128, 160), 21.5), np.random.default_rng(0).normal(21, 1, (128, 160))]
)
def test_an_empty_room_is_named(wall):
    with pytest.raises(CabwatchError, match=r"wall\.tif: no face found"):
        track([picture(portrait()), picture(wall, name="wall.tif")])


def test_real_scenes_without_a_face(data):
    for name in ("car_e60.jpg", "ducks_i7.jpg", "scene_sc640.jpg", "counts_lzw.tiff", "not_radiometric.jpg"):
        assert find_landmarks(read_image(data / "formats/thermal" / name).pages[0]) is None, name


def test_real_noses_are_found_and_warm_after_wine(data):
    people = series.read_people(data / "eval/thermal")
    rows = pl.DataFrame(
        row
        for person in people
        for row in series.follow(person, ThermalSettings(), VisionSettings(), ["default"])
    )
    assert (rows["nose_error"] <= 0.25).mean() >= 0.97
    later = rows.filter(step=1)
    assert (later["nose_cold_share"] < later["baseline_nose_cold_share"]).sum() >= 0.85 * len(people)
