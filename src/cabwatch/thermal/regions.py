"""The regions of a face, as boxes that turn and scale with it."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cabwatch.errors import CabwatchError

Points = NDArray[np.float64]  # (..., 2): x and y in pixels, with 0 at the middle of the first pixel

# The boxes that make up each region. Right is the person's right.
REGIONS = {
    "nose": ("nose",),
    "forehead": ("forehead",),
    "cheeks": ("right_cheek", "left_cheek", "cheeks"),
    "mouth": ("mouth",),
}
BOX_NAMES = (*(name for names in REGIONS.values() for name in names), "face")
SMALLEST_BOX = 3  # pixels a side


class Landmarks(NamedTuple):
    right_eye: Points
    left_eye: Points
    nose: Points  # the tip
    mouth: Points


class Box(NamedTuple):
    """A rectangle by its centre, in pixels."""

    x: float
    y: float
    width: float
    height: float
    roll_deg: float = 0.0  # clockwise

    @classmethod
    def from_corner(cls, left: float, top: float, width: float, height: float) -> "Box":
        return cls(left + (width - 1) / 2, top + (height - 1) / 2, width, height)

    @property
    def shape(self) -> tuple[int, int]:
        return max(1, round(self.height)), max(1, round(self.width))

    def place(self, within: Points) -> Points:
        """From shares of the width and height, measured from the centre, to pixels."""
        return (within * [self.width, self.height]) @ self._axes() + [self.x, self.y]

    def grid(self, shape: tuple[int, int]) -> Points:
        """Evenly spread points (rows, columns, 2)."""
        down, across = ((np.arange(count) + 0.5) / count - 0.5 for count in shape)
        return self.place(np.stack(np.meshgrid(across, down), axis=-1))

    def corners(self) -> Points:
        return self.place(np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]]))

    def within(self, points: Points) -> Points:
        """The reverse of `place`."""
        return (points - [self.x, self.y]) @ self._axes().T / [self.width, self.height]

    def _axes(self) -> Points:
        cos, sin = np.cos(np.radians(self.roll_deg)), np.sin(np.radians(self.roll_deg))
        return np.array([[cos, sin], [-sin, cos]])


Layout = Mapping[str, Box]  # by the names in BOX_NAMES


def layout_of(face: Landmarks) -> Layout:
    """The regions of a face. Sizes are in eye distances, so that they cover the same skin in each picture."""
    eyes = _eye_frame(face.right_eye, face.left_eye)
    (nose_x, nose_y), (mouth_x, mouth_y) = eyes.within(np.array([face.nose, face.mouth]))
    mouth_y = max(mouth_y, nose_y + 0.5)  # a cool upper lip can pass for the mouth
    return {
        "nose": _part(eyes, nose_x, nose_y - 0.11, 0.64, 0.6),
        "forehead": _part(eyes, 0, -0.62, 1.0, 0.44),
        "right_cheek": _part(eyes, nose_x / 2 - 0.58, nose_y + 0.05, 0.34, 0.44),
        "left_cheek": _part(eyes, nose_x / 2 + 0.58, nose_y + 0.05, 0.34, 0.44),
        "mouth": _part(eyes, mouth_x, mouth_y, 0.8, 0.4),
        "face": _face(eyes),
    }


def completed(boxes: Layout) -> Layout:
    """A user's boxes, checked, and with the face's box added from the nose and forehead if it is missing."""
    if unknown := set(boxes) - set(BOX_NAMES):
        raise CabwatchError(f"unknown region {min(unknown)!r}: choose from {', '.join(BOX_NAMES)}")
    if missing := {"nose", "forehead"} - set(boxes):
        raise CabwatchError(f"no box for the {' or '.join(sorted(missing))}")
    for name, box in boxes.items():
        if not (np.isfinite(box).all() and min(box.width, box.height) >= SMALLEST_BOX):
            raise CabwatchError(f"the {name} box must be given in pixels, at least {SMALLEST_BOX} a side")
    forehead, nose = np.array(boxes["forehead"][:2]), np.array(boxes["nose"][:2])
    if np.linalg.norm(nose - forehead) < SMALLEST_BOX:
        raise CabwatchError("the nose and forehead boxes are in the same place")
    # From the middle of the forehead to that of the nose is about one eye distance.
    between, half = forehead + 0.62 * (nose - forehead), (nose - forehead)[::-1] * [0.5, -0.5]
    return {"face": _face(_eye_frame(between - half, between + half)), **boxes}


def rest_of_face(layout: Layout) -> Points:
    """A point for each pixel of the oval in the face's box, less the nose and forehead and a margin."""
    face = layout["face"]
    points = face.grid(face.shape).reshape(-1, 2)
    keep = np.linalg.norm(face.within(points), axis=1) <= 0.5
    for name in ("nose", "forehead"):
        keep &= np.abs(layout[name].within(points)).max(axis=1) > 0.6
    return points[keep]


def _eye_frame(right_eye: Points, left_eye: Points) -> Box:
    """A square one eye distance wide, centred between the eyes."""
    (x, y), (across, down) = (right_eye + left_eye) / 2, left_eye - right_eye
    distance = float(np.hypot(across, down))
    return Box(float(x), float(y), distance, distance, float(np.degrees(np.arctan2(down, across))))


def _part(eyes: Box, x: float, y: float, width: float, height: float) -> Box:
    centre_x, centre_y = eyes.place(np.array([x, y])).tolist()
    return Box(centre_x, centre_y, width * eyes.width, height * eyes.height, eyes.roll_deg)


def _face(eyes: Box) -> Box:
    return _part(eyes, 0, 0.45, 1.6, 1.7)
