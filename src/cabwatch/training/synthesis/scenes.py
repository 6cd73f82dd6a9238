"""Whole heads placed into scenes, and things that look like heads but show no face."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from cabwatch.observations import Grey
from cabwatch.training.synthesis import drawing
from cabwatch.training.synthesis import photos as at
from cabwatch.training.synthesis.camera import smooth_field
from cabwatch.training.synthesis.drawing import blob, paint, shape
from cabwatch.training.synthesis.photos import Album, Photo, Random, pick, warp


def _placing(photo: Photo, centre: NDArray, height: float, roll_deg: float) -> NDArray:
    x, y = photo.centre
    matrix = cv2.getRotationMatrix2D((float(x), float(y)), photo.roll_deg - roll_deg, height / photo.height)
    matrix[:, 2] += centre - photo.centre
    return matrix


def _place(photo: Photo, scene: Grey, centre: NDArray, height: float, roll_deg: float) -> tuple[Photo, Grey]:
    """The photograph at the scene's size, and where it has pixels."""
    while height < 0.55 * photo.height:
        photo = replace(
            photo, grey=np.asarray(cv2.pyrDown(photo.grey), np.uint8), points=photo.points / np.float32(2)
        )
    matrix, size_wh = _placing(photo, centre, height, roll_deg), (scene.shape[1], scene.shape[0])
    inside = warp(np.full_like(photo.grey, 255), matrix, size_wh, cv2.BORDER_CONSTANT)
    return photo.moved(matrix, size_wh), inside


def add_head(
    rng: Random, album: Album, scene: Grey, centre: NDArray, height: float, roll_deg: float
) -> Photo:
    """Draw a random person into `scene` in place, and return their labels on it."""
    photo, inside = _place(album.face(rng), scene, centre, height, roll_deg)
    thing = album.backdrop(rng, (scene.shape[1], scene.shape[0]))
    if photo.tight:
        if rng.random() < 0.5:  # borrow hair and shoulders
            body, within = _place(pick(rng, album.portraits), scene, centre, height * 0.93, roll_deg)
            around = shape(
                scene, blob(rng, centre + np.array([0, 0.5 * height]), height * np.array([0.9, 1.3]))
            )
            paint(
                scene,
                np.minimum(within, around),
                body.grey * np.float32(rng.uniform(0.4, 1.1)),
                1,
                height / 8,
            )
        elif rng.random() < 0.7:
            behind = centre - np.array([photo.yaw_deg / 250, rng.uniform(0, 0.25)]) * height
            hair = rng.uniform(5, 70) * (1 + 0.3 * smooth_field(rng, scene.shape, (24, 6)))
            paint(scene, shape(scene, blob(rng, behind, height * rng.uniform(0.5, 0.7, 2))), hair)
        outline = photo.centre + (photo.points[at.OUTLINE] - photo.centre) * rng.uniform(1.05, 1.5)
        inside = np.minimum(inside, shape(scene, cv2.convexHull(np.vstack([outline, photo.points]))[:, 0]))
    elif rng.random() < 0.5:
        inside = np.minimum(inside, shape(scene, blob(rng, centre, height * rng.uniform(0.9, 1.6, 2))))
    paint(scene, inside, photo.grey, soft=height * rng.uniform(0.03, 0.14))
    photo.grey = scene

    if height > 45 and not photo.sunglasses and rng.random() < 0.2:
        drawing.lids(rng, photo, (0, 1), 1)
    if rng.random() < 0.13:
        drawing.yawn(rng, photo)
    if not photo.sunglasses and rng.random() < 0.08:
        drawing.glasses(rng, photo, thing, dark=True)
    drawing.dress(rng, photo, thing)
    if long_haired := rng.random() < 0.12:
        drawing.long_hair(rng, photo)
    if rng.random() < (0.5 if long_haired else 0.14):  # one eye below the hair is enough to follow a face by
        drawing.fringe(rng, photo)
        covered = rng.integers(3)
        for eye in (0, 1):
            drawing.strands(rng, photo, eye, over=bool(eye == covered))
    if rng.random() < 0.15:  # a hand, a phone or the wheel, clear of the eyes
        where = centre + height * np.array([rng.uniform(-0.5, 0.5), rng.uniform(0.25, 0.6)])
        drawing.obstruct(rng, scene, where, height * 0.17, thing)
        if at.length(where - photo.points[at.UPPER_LIP]) < 0.2 * height:
            photo.points[at.LOWER_LIP] = photo.points[at.UPPER_LIP]
    return photo


def clutter(rng: Random, album: Album, side: int) -> Grey:
    """No face, but what makes a cab look like one: dark rounded seats before bright windows."""
    scene = album.backdrop(rng, (side, side))
    for _ in range(rng.integers(5)):
        outline = blob(rng, rng.uniform(0, side, 2), side * rng.uniform(0.05, 0.4, 2))
        thing = album.backdrop(rng, (side, side)) * np.float32(rng.uniform(0, 0.6))
        thing += np.float32(rng.choice([0, 60, 200]))
        paint(scene, shape(scene, outline), thing, soft=rng.uniform(0, 5))
    if rng.random() < 0.4:  # a wide picture is padded at the bottom
        edge = int(side * rng.uniform(0.3, 0.8))
        scene[edge:] = scene[edge]
    return scene


def hide_face(rng: Random, album: Album, photo: Photo) -> None:
    """Leave a head's outline with no face in it, as when it is turned away, bowed or covered."""
    grey, height = photo.grey, photo.height
    size_wh = (grey.shape[1], grey.shape[0])
    fill: NDArray = album.backdrop(rng, size_wh)
    if rng.random() < 0.75:  # the side of a head, in this one's skin tone: the ear looks much like an eye
        other = max((album.face(rng, portraits=0) for _ in range(5)), key=lambda face: abs(face.yaw_deg))
        ear, ahead = other.points[at.OUTLINE][14 if other.yaw_deg > 0 else 4], np.sign(other.yaw_deg)
        spot = ear + other.height * np.array([ahead * rng.uniform(-0.12, 0.05), rng.uniform(-0.05, 0.15)])
        width = other.height * rng.uniform(0.45, 1) * size_wh[0] / height
        matrix = at.into_crop(spot, width, rng.normal(0, 15), size_wh)
        matrix[:, 2] += photo.centre - np.array(size_wh) / 2
        fill = warp(
            other.grey, matrix, size_wh, cv2.BORDER_REFLECT if rng.random() < 0.4 else cv2.BORDER_REPLICATE
        )
        face = shape(grey, photo.points[at.OUTLINE])
        fill = fill * np.float32((cv2.mean(grey, face)[0] + 5) / (cv2.mean(fill, face)[0] + 5))
    paint(grey, shape(grey, photo.points[at.OUTLINE]), fill, soft=height / 10)
    if rng.random() < 0.4:
        hair = rng.uniform(5, 70) * (1 + 0.3 * smooth_field(rng, grey.shape, (24, 6)))
        crown = photo.centre + height * np.array([rng.normal(0, 0.2), rng.uniform(-0.4, 0)])
        paint(
            grey, shape(grey, blob(rng, crown, height * rng.uniform(0.35, 0.55, 2))), hair, soft=height / 15
        )
