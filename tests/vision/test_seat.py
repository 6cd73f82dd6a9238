"""Who takes the driver's seat, with made-up faces."""

import numpy as np

from cabwatch.vision import Face
from cabwatch.vision.seat import Seat

SHAPE = (480, 854)


def face(x, height, score=0.9):
    centre = np.array([x, 200.0])
    return Face(centre, centre, (20, 20), centre, centre, centre, height, 0, 0, 0, 0, 0.999, 0, score)


def seat_held_by(held, seconds):
    seat = Seat("auto")
    assert seat.choose([held], SHAPE, 0) is held
    for now_s in np.arange(0.1, seconds, 0.1):
        seat.keep(held, SHAPE, now_s)
    return seat


def test_a_large_shape_in_the_window_does_not_unseat_the_driver():
    driver, shape = face(200, 150), face(700, 260, score=0.3)
    assert seat_held_by(driver, 0.4).choose([shape, driver], SHAPE, 0.45) is driver


def test_a_driver_who_gets_in_takes_the_seat_from_a_headrest():
    headrest, driver = face(700, 160, score=0.4), face(200, 150)
    assert seat_held_by(headrest, 30).choose([headrest, driver], SHAPE, 30) is driver


def test_a_driver_who_was_once_seen_clearly_keeps_the_seat_in_poor_light():
    dim, passenger = face(200, 150, score=0.4), face(700, 150)
    assert seat_held_by(face(200, 150), 5).choose([dim, passenger], SHAPE, 5) is dim


def test_a_driver_behind_a_fringe_takes_the_seat_from_a_clear_rear_passenger():
    rear, fringed = face(300, 70), face(650, 115, score=0.35)
    seat = seat_held_by(rear, 0.4)
    assert seat.choose([fringed, rear], SHAPE, 0.45) is rear
    assert seat.choose([fringed, rear], SHAPE, 0.9) is fringed
    assert seat.choose([fringed, rear], SHAPE, 1.35) is fringed


def test_a_distant_driver_takes_the_seat_from_a_shape_that_vanished():
    driver = face(200, 90)
    assert seat_held_by(face(700, 260, score=0.3), 0.3).choose([driver], SHAPE, 1.5) is driver
