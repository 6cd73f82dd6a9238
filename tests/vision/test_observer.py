import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cabwatch.demo_drive import drive_frames
from cabwatch.errors import CabwatchError
from cabwatch.evaluation.vision.spoiling import with_mask
from cabwatch.observations import MEASURES, Frame, View
from cabwatch.vision import Observer, VisionSettings, find_faces
from cabwatch.vision.crops import crop_to_picture, cut
from cabwatch.vision.eyes import lid_gaps
from cabwatch.vision.networks import SHIPPED

AWAKE = next(drive_frames([], 1)).grey
ASLEEP = next(drive_frames([(0, 1)], 1)).grey


def cab(*people):
    """A picture with each (portrait, x, scale) in it."""
    picture = np.tile(np.linspace(40, 200, 960).astype(np.uint8), (400, 1))
    for portrait, x, scale in people:
        head = cv2.resize(portrait[:300, 190:440], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        picture[20 : 20 + head.shape[0], x : x + head.shape[1]] = head
    return picture


def watch(*scenes, driver="auto"):
    """The observations of each (picture, seconds), one after the other."""
    observer, start, blocks = Observer(VisionSettings(driver=driver)), 0, []
    for picture, seconds in scenes:
        blocks.append(observer.observe([Frame(t, picture) for t in start + np.arange(0, seconds, 0.2)]))
        start += seconds
    return blocks


def test_open_and_shut_eyes_are_told_apart():
    awake, asleep = watch((AWAKE, 1), (ASLEEP, 1))
    assert (awake["eye_closed"] < 0.2).all() and (asleep["eye_closed"] > 0.8).all()
    assert (awake["eye_opening"] > 0.02).all() and (asleep["eye_opening"] < 0.005).all()


def test_the_drivers_right_eye_is_on_the_left_of_the_picture():
    (face,) = find_faces(AWAKE)
    assert face.right_eye[0] < face.nose[0] < face.left_eye[0]
    assert face.right_eye[1] < face.nose[1] < face.mouth[1]


def test_a_masked_driver_is_read_from_the_eyes_alone():
    (face,) = find_faces(AWAKE)
    awake, asleep = watch(*((with_mask(p, face.right_eye, face.left_eye), 1) for p in (AWAKE, ASLEEP)))
    assert (awake["eye_closed"] < 0.2).all() and (asleep["eye_closed"] > 0.8).all()


def test_a_bright_cab_does_not_hide_a_dark_face():
    picture = cab((ASLEEP // 6, 600, 1))
    picture[330:] = 255
    assert (watch((picture, 1))[0]["eye_closed"] > 0.8).all()


def test_eyes_too_small_to_read_are_neither_open_nor_shut():
    (seen,) = watch((cv2.resize(AWAKE, None, fx=0.165, fy=0.165, interpolation=cv2.INTER_AREA), 1))
    assert (seen["face_height"] < 32).all() and np.isnan(seen["eye_opening"]).all()


def test_an_eye_out_of_the_picture_is_not_a_wink():
    (face,) = find_faces(AWAKE)
    slid = [(np.roll(AWAKE, -x, 1), 0.2) for x in range(0, int(face.right_eye[0]) + 15, 10)]
    last = watch(*slid)[-1]
    assert np.isnan(last["right_opening"]).all()
    assert not (last["eye_closed"] > 0.5).any()


@pytest.mark.parametrize(("driver", "asleep"), [("auto", True), ("right", True), ("left", False)])
def test_the_driver_is_the_largest_face_or_the_one_on_the_chosen_side(driver, asleep):
    (seen,) = watch((cab((AWAKE, 60, 0.8), (ASLEEP, 620, 1)), 2), driver=driver)
    assert ((seen["eye_closed"] > 0.5) == asleep).all() and np.isfinite(seen["eye_closed"]).all()


@pytest.mark.parametrize("passenger", [(ASLEEP, 60, 0.9), (ASLEEP, 480, 0.5)], ids=["front", "rear"])
def test_a_driver_who_bends_out_of_view_is_unknown_and_never_the_passenger(passenger):
    both = cab(passenger, (AWAKE, 620, 1))
    _, gone, back = watch((both, 4), (cab(passenger), 70), (both, 2))
    assert np.isnan(gone["face_x"]).all()
    assert (back["eye_closed"][4:] < 0.2).all()


def test_a_larger_passenger_who_gets_in_later_does_not_take_over():
    _, later = watch((cab((AWAKE, 620, 0.8)), 3), (cab((ASLEEP, 60, 1.2), (AWAKE, 620, 0.8)), 20))
    assert (later["eye_closed"] < 0.2).all()


def test_a_driver_who_is_covered_at_first_takes_the_seat_from_a_rear_passenger():
    rear = (ASLEEP, 300, 0.36)
    _, later = watch((cab(rear), 5), (cab(rear, (AWAKE, 620, 1)), 6))
    assert (later["eye_closed"][-10:] < 0.2).all()


def test_the_driver_is_found_again_after_the_camera_is_knocked_aside():
    _, later = watch((cab((AWAKE, 620, 1)), 3), (cab((AWAKE, 60, 1)), 63))
    assert np.isfinite(later["eye_opening"][-5:]).all()


def test_the_driver_is_kept_through_a_change_of_resolution():
    picture = cab((AWAKE, 60, 0.8), (ASLEEP, 620, 1))
    _, larger = watch((picture, 2), (cv2.resize(picture, None, fx=1.5, fy=1.5), 1))
    assert (larger["eye_closed"] > 0.8).all()


@pytest.mark.parametrize(
    ("picture", "view"),
    [
        (np.full((360, 640), 16, np.uint8), View.DARK),
        (np.random.default_rng(0).normal(120, 2, (360, 640)).astype(np.uint8), View.COVERED),
        (cv2.resize(AWAKE[:, 450:], (640, 360)), View.CLEAR),
    ],
)
def test_a_picture_without_a_face_says_why(picture, view):
    (seen,) = watch((picture, 1))
    assert (seen["view"] == view).all() and np.isnan(seen["eye_opening"]).all()


def test_the_mask_for_overlays_lies_on_the_eyes():
    observer = Observer()
    (row,) = observer.observe([Frame(0, AWAKE)])
    count, _, _, centres = cv2.connectedComponentsWithStats(observer.eye_mask(AWAKE, row).astype(np.uint8))
    eyes = [(row["right_eye_x"], row["right_eye_y"]), (row["left_eye_x"], row["left_eye_y"])]
    assert count == 3
    assert np.allclose(sorted(centres[1:].tolist()), eyes, atol=6)


@settings(max_examples=5)
@given(st.integers(1, 29))
def test_block_sizes_do_not_change_what_is_seen(size):
    frames, observer = list(drive_frames([(0.4, 0.6)], 1)), Observer()
    parts = np.concatenate([observer.observe(frames[i : i + size]) for i in range(0, 30, size)])
    whole = Observer().observe(frames)
    for name in MEASURES:
        np.testing.assert_allclose(parts[name], whole[name], atol=1e-4)


@settings(max_examples=15)
@given(st.integers(1, 700), st.integers(1, 700))
def test_noise_of_any_size_holds_no_face(width, height):
    noise = np.random.default_rng(0).integers(0, 256, (height, width), np.uint8)
    assert np.isnan(Observer().observe([Frame(0, noise)])["eye_opening"]).all()


@given(st.floats(20, 300), st.floats(-80, 80))
def test_a_crop_and_its_matrix_agree(width, roll_deg):
    across = np.tile(np.arange(1024) // 4, (1024, 1)).astype(np.uint8)
    x, _ = crop_to_picture(500, 500, width, roll_deg, (48, 32)) @ [40, 5, 1]
    assert cut(across, 500, 500, width, roll_deg, (48, 32))[5, 40] == pytest.approx(x / 4, abs=1.5)


def test_foreshortening_does_not_change_the_lid_gap():
    masks = np.zeros((3, 32, 48), np.float32)
    for mask, axes in zip(masks, [(14, 6), (8, 6), (14, 3)], strict=True):
        cv2.ellipse(mask, (24, 16), axes, 0, 0, 360, 1, -1)
    frontal, turned, narrow = lid_gaps(masks)
    assert turned == pytest.approx(frontal, rel=0.05)
    assert narrow == pytest.approx(frontal / 2, rel=0.15)


def test_a_wrong_model_file_is_named(tmp_path):
    (tmp_path / "notes.onnx").write_text("not a network")
    with pytest.raises(CabwatchError, match=r"notes\.onnx: not an ONNX model"):
        Observer(VisionSettings(segmenter=tmp_path / "notes.onnx"))
    with pytest.raises(CabwatchError, match="not a detector"):
        Observer(VisionSettings(detector=SHIPPED / "tracker.onnx"))


def test_the_shipped_weights_are_small():
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 5e6
