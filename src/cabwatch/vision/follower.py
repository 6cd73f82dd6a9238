"""Following the driver's face from frame to frame, with as few network runs as that takes."""

import math
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from cabwatch.observations import Frame, Grey
from cabwatch.vision.faces import Face, confirm, measure, propose
from cabwatch.vision.networks import Network
from cabwatch.vision.seat import Seat

# Seconds between runs. Each is a little short of a round figure, so that frame times cannot round past it.
_TRACK_S = (0.03, 0.19)  # when the face's picture has changed; at the latest
_SEARCH_S = (0.09, 0.79)  # while the face is lost, rising with the time lost
_SECOND_OPINION_S = (0.45, 3.0)  # at first and when in doubt; otherwise
_WHOLE_PICTURE_S = (0.75, 8.9)  # while the face is lost; while it is held. Other searches stay near it
_MOST_DOUBTS = 4
_STILL_THERE = 0.75  # presence
_WILDEST_TURN_DEG = 30  # between two runs; more is the tracker slipping from a profile onto an ear
_STEADY_S = 0.3  # a face's size and dark glasses change slowly, so their jitter is averaged over this long
_MOVED = 0.2  # mean change of the face's picture over its contrast: a shift of about a fifth of an eye


def _glimpse(grey: Grey, face: Face) -> NDArray:
    """A few pixels from where the face was, which tell cheaply whether it has moved."""
    (x, y), reach = face.centre.tolist(), 0.4 * face.height
    rows, columns = (
        slice(min(max(int(at - reach), 0), side - 1), max(int(at + reach), 0) + 1)
        for at, side in zip((y, x), grey.shape, strict=True)
    )
    return cv2.resize(cv2.resize(grey[rows, columns], (24, 24)), (12, 12))


class Follower:
    def __init__(self, detector: Network, tracker: Network, side: str) -> None:
        self._detector, self._tracker, self._seat = detector, tracker, Seat(side)
        self._face: Face | None = None
        self._last_face: Face | None = None
        self._shape: tuple[int, ...] = ()
        self._tracked_s = self._search_due_s = self._searched_whole_s = -math.inf
        self._tracked_glimpse: NDArray | None = None
        self._moved_above = 0.0
        self._doubts = 0

    def follow(self, frame: Frame) -> Face | None:
        """The driver's face, or None if it is not in view."""
        if frame.grey.shape != self._shape:
            self._shape, self._face, self._last_face = frame.grey.shape, None, None
            self._tracked_s = self._search_due_s = frame.time_s
        if self._face and self._is_stale(frame, self._face):
            self._track(frame, self._face)
        if frame.time_s >= self._search_due_s:
            self._search(frame)
        self._last_face = self._face or self._last_face
        return self._face

    def _is_stale(self, frame: Frame, face: Face) -> bool:
        age_s = frame.time_s - self._tracked_s
        if age_s < _TRACK_S[0]:
            return False
        if age_s >= _TRACK_S[1] or self._tracked_glimpse is None:
            return True
        return cv2.norm(_glimpse(frame.grey, face), self._tracked_glimpse, cv2.NORM_L1) > self._moved_above

    def _track(self, frame: Frame, last: Face) -> None:
        face = measure(self._tracker, frame.grey, last.centre, last.height, last.roll_deg)
        if last.distance(face.centre) > 0.12:  # too far off the crop's middle to be exact
            face = measure(self._tracker, frame.grey, face.centre, last.height, face.roll_deg)
        slipped = abs(face.yaw_deg - last.yaw_deg) > _WILDEST_TURN_DEG or abs(face.roll_deg) > 75
        if slipped or face.presence < _STILL_THERE:
            self._face, self._search_due_s = None, frame.time_s
            return
        elapsed_s = frame.time_s - self._tracked_s
        share = 1 - math.exp(-elapsed_s / _STEADY_S)
        self._face = replace(
            face,
            height=last.height + share * (face.height - last.height),
            sunglasses=last.sunglasses + share * (face.sunglasses - last.sunglasses),
        )
        glimpse = _glimpse(frame.grey, self._face)
        self._tracked_s, self._tracked_glimpse = frame.time_s, glimpse
        self._moved_above = _MOVED * glimpse.size * cv2.meanStdDev(glimpse)[1].item()
        self._seat.keep(face, self._shape, frame.time_s)

    def _propose(self, frame: Frame) -> NDArray:
        lately = frame.time_s - self._searched_whole_s < _WHOLE_PICTURE_S[self._face is not None]
        if lately and self._seat.is_settled and self._last_face:
            return propose(self._detector, frame.grey, near=self._last_face)
        self._searched_whole_s = frame.time_s
        return propose(self._detector, frame.grey)

    def _search(self, frame: Frame) -> None:
        """Find the driver, or check the tracker, which can hold on to the back of a head."""
        boxes, held = self._propose(frame), self._face
        if held:
            own = np.array([held.distance(box) < 0.5 for box in boxes], bool)
            held = replace(held, score=float(boxes[own, 4].max(initial=0)))
            boxes, self._doubts = boxes[~own], 0 if own.any() else self._doubts + 1
            if self._doubts >= _MOST_DOUBTS or (self._doubts and held.presence < 0.98):
                held = None
        faces = [*confirm(self._tracker, frame.grey, boxes), *([held] if held else [])]
        # A face that has been followed without a break is the driver's, however far it leans.
        self._face = self._seat.choose(faces, self._shape, frame.time_s) or held
        if self._face is None:
            wait_s = min(_SEARCH_S[0] + 0.15 * (frame.time_s - self._tracked_s), _SEARCH_S[1])
        elif self._face is held:
            wait_s = _SECOND_OPINION_S[0 if self._doubts or self._seat.is_new else 1]
        else:
            wait_s, self._doubts = _SECOND_OPINION_S[0], 0
            self._tracked_s, self._tracked_glimpse = frame.time_s, None
        self._search_due_s = frame.time_s + wait_s
