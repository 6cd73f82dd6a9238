"""Frames in, observations out."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from cabwatch.observations import Frame, Grey, Observations, View, unseen
from cabwatch.vision.crops import EYE_CROP_WIDTH, crop_to_picture, cut
from cabwatch.vision.eyes import HIDDEN, read_eyes, segment
from cabwatch.vision.faces import Face
from cabwatch.vision.follower import Follower
from cabwatch.vision.networks import load
from cabwatch.vision.settings import VisionSettings

_CLEAR_EYE = 0.2  # chance of being hidden
_SURE_WITHOUT_EYES = 0.96  # presence
_DARK = 28  # grey level that nearly all of a dark picture stays under; video black is 16
_FEATURELESS = 2.5  # mean grey step between coarse cells, which sensor noise does not reach

_FACE_MEASURES = (
    *("mouth_opening", "yaw_deg", "pitch_deg", "roll_deg", "face_height"),
    *("face_x", "face_y", "right_eye_x", "right_eye_y", "left_eye_x", "left_eye_y"),
)


def _face_measures(face: Face) -> tuple[float, ...]:
    pose = (face.mouth_opening, face.yaw_deg, face.pitch_deg, face.roll_deg, face.height)
    return (*pose, *face.centre.tolist(), *face.right_eye.tolist(), *face.left_eye.tolist())


class Observer:
    """Watches one recording, and keeps to its driver from call to call."""

    def __init__(self, settings: VisionSettings | None = None) -> None:
        settings = settings or VisionSettings()
        networks = {
            role: load(role, getattr(settings, role)) for role in ("detector", "tracker", "segmenter")
        }
        self.weight_hashes = {role: network.hash for role, network in networks.items()}
        self._follower = Follower(networks["detector"], networks["tracker"], settings.driver)
        self._segmenter = networks["segmenter"]

    def observe(self, frames: Sequence[Frame]) -> Observations:
        """A row for each frame. The eyes are read on every frame that shows the driver's face."""
        block = unseen([frame.time_s for frame in frames])
        rows, seen = [], []
        for row, frame in enumerate(frames):
            if face := self._follower.follow(frame):
                rows.append(row)
                seen.append((frame.grey, face))
            else:
                block["view"][row] = view_of(frame.grey)
        if seen:
            where = slice(None) if len(rows) == len(frames) else np.array(rows)
            columns = np.array([_face_measures(face) for _, face in seen]).T
            measures = dict(zip(_FACE_MEASURES, columns, strict=True)) | read_eyes(self._segmenter, seen)
            for name, values in measures.items():
                block[name][where] = values
            clearest = np.minimum(measures["right_hidden"], measures["left_hidden"]).tolist()
            for row, (_, face), hidden in zip(rows, seen, clearest, strict=True):
                # With no clear eye or dark glasses, a doubtful face is more likely the side of a head.
                if hidden > _CLEAR_EYE and face.sunglasses < HIDDEN and face.presence < _SURE_WITHOUT_EYES:
                    block[row] = unseen(frames[row].time_s)[0]
        return block

    def eye_mask(self, grey: Grey, row: np.void) -> NDArray[np.bool_]:
        """Where the readable eyes of this observation are open, at the picture's size."""
        mask, size_wh = np.zeros(grey.shape, np.uint8), self._segmenter.size_wh
        for side in ("right", "left"):
            if row[f"{side}_hidden"] < HIDDEN:
                x, y, width = row[f"{side}_eye_x"], row[f"{side}_eye_y"], EYE_CROP_WIDTH * row["face_height"]
                crop = (float(x), float(y), float(width), float(row["roll_deg"]))
                small = segment(self._segmenter, [cut(grey, *crop, size_wh)])[0][0]
                matrix = crop_to_picture(*crop, size_wh)
                levels = (small * 255).astype(np.uint8)
                cv2.warpAffine(levels, matrix, grey.shape[::-1], mask, borderMode=cv2.BORDER_TRANSPARENT)
        return mask > 127


def view_of(grey: Grey) -> View:
    """Whether the camera itself explains why no face is seen."""
    sparse = cv2.resize(grey, (64, 48), interpolation=cv2.INTER_NEAREST)
    if cv2.countNonZero(cv2.inRange(sparse, _DARK, 255)) < 0.02 * sparse.size:
        return View.DARK
    cells = cv2.resize(sparse, (16, 12), interpolation=cv2.INTER_AREA)
    steps = cv2.absdiff(cells[1:, 1:], cells[:-1, :-1])
    return View.COVERED if cv2.mean(steps)[0] < _FEATURELESS else View.CLEAR
