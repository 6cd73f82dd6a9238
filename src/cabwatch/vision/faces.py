"""Faces: the detector proposes them, and the tracker network confirms and measures them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from numpy.typing import NDArray

from cabwatch.observations import Grey
from cabwatch.vision.crops import FACE_CROP_WIDTH, crop_to_picture, cut
from cabwatch.vision.detector import MIDDLE_SIZE, detect
from cabwatch.vision.networks import Network, load
from cabwatch.vision.settings import VisionSettings

LEAST_SCORE = 0.25  # low, since the tracker has the last word
# The tracker's presence is about 0.99 on a face in a cab, and often over 0.5 on a headrest.
PRESENT, SURE = 0.5, 0.75
_MOST_PROPOSALS = 8
_NEAR_WIDTH, _NEAR_SIDE = 3.2, 128  # in face heights, and in pixels
_LEAST_HEIGHT = 24  # pixels; an eye is then four wide


@dataclass(frozen=True)
class Face:
    """Points are (x, y) in the picture's pixels. Right is the person's right."""

    right_eye: NDArray
    left_eye: NDArray
    eye_widths: tuple[float, float]  # right, left
    nose: NDArray
    mouth: NDArray
    centre: NDArray
    height: float  # forehead to chin
    roll_deg: float
    yaw_deg: float
    pitch_deg: float
    mouth_opening: float  # in face heights
    presence: float
    sunglasses: float
    score: float = 0.0  # the detector's, where it has just seen this face

    def distance(self, point: NDArray) -> float:
        """From the face's centre, in face heights."""
        return math.hypot(point[0] - self.centre[0], point[1] - self.centre[1]) / self.height


def measure(tracker: Network, grey: Grey, centre: NDArray, height: float, roll_deg: float) -> Face:
    """The face that lies roughly at this place."""
    crop = (float(centre[0]), float(centre[1]), FACE_CROP_WIDTH * height, roll_deg)
    points, values = tracker(cut(grey, *crop, tracker.size_wh)[None])
    matrix = crop_to_picture(*crop, (1, 1))
    points = points[0] @ matrix[:, :2].T + matrix[:, 2]
    right_outer, right_inner, left_inner, left_outer, *_, top, chin = points.tolist()
    presence, sunglasses, yaw_deg, pitch_deg, mouth_opening = values[0].tolist()
    return Face(
        right_eye=(points[0] + points[1]) / 2,
        left_eye=(points[2] + points[3]) / 2,
        eye_widths=(math.dist(right_outer, right_inner), math.dist(left_inner, left_outer)),
        nose=points[4],
        mouth=points[5],
        centre=points[6],
        height=max(math.dist(top, chin), 1),
        roll_deg=math.degrees(math.atan2(left_outer[1] - right_outer[1], left_outer[0] - right_outer[0])),
        yaw_deg=yaw_deg,
        pitch_deg=pitch_deg,
        mouth_opening=max(mouth_opening, 0),
        presence=presence,
        sunglasses=sunglasses,
    )


def propose(detector: Network, grey: Grey, near: Face | None = None) -> NDArray:
    """Boxes that may be faces, best first: centre x, centre y, width, height, score.

    A search only `near` a face of known size reads far fewer pixels.
    """
    if near:
        width, side = _NEAR_WIDTH * near.height, _NEAR_SIDE
        x, y = near.centre.tolist()
        (boxes,) = detect(detector, cut(grey, x, y, width, 0, (side, side)), LEAST_SCORE, sizes=MIDDLE_SIZE)
        boxes[:, :2] -= (side - 1) / 2
        boxes[:, :4] *= width / side
        boxes[:, :2] += near.centre
    else:
        (boxes,) = detect(detector, grey, LEAST_SCORE)
    return boxes[boxes[:, 3] >= _LEAST_HEIGHT][:_MOST_PROPOSALS]


def confirm(tracker: Network, grey: Grey, boxes: NDArray, least_presence: float = SURE) -> Iterator[Face]:
    """The distinct faces in these boxes. The less sure the detector was, the surer the tracker must be."""
    found: list[Face] = []
    for box in boxes:
        if any(face.distance(box) < 0.4 for face in found):
            continue
        face = measure(tracker, grey, box, float(box[3]), 0)
        for _ in range(2):  # from a box around all the hair, it closes in on a face that it first denied
            face = measure(tracker, grey, face.centre, face.height, face.roll_deg)
        sure = 1 - face.presence < (1 - least_presence) * min(1, 2 * box[4] ** 2)
        # Fed its own result, the tracker can wander off to something that the detector never proposed.
        in_box = face.distance(box) < 0.6 and 0.5 < face.height / box[3] < 2
        if sure and in_box and all(other.distance(face.centre) > 0.4 for other in found):
            found.append(replace(face, score=float(box[4])))
            yield found[-1]


def find_faces(
    grey: Grey, settings: VisionSettings | None = None, least_presence: float = SURE
) -> list[Face]:
    """The faces in a still picture, largest first. Where there must be one, PRESENT is sure enough."""
    settings = settings or VisionSettings()
    boxes = propose(load("detector", settings.detector), grey)
    faces = confirm(load("tracker", settings.tracker), grey, boxes, least_presence)
    return sorted(faces, key=lambda face: -face.height)
