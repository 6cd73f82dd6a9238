"""Small pictures of the driver, taken as alerts are raised, so that no video is decoded twice."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

import cv2
import numpy as np

from cabwatch.events import Alert, Event
from cabwatch.observations import Frame, Observations

_SIZE_WH = (144, 108)
_MOST_OF_A_KIND = 300

T = TypeVar("T")


class Thumbnails:
    def __init__(self) -> None:
        self._jpegs: dict[Alert, bytes] = {}
        self._taken: Counter[str] = Counter()

    def take(self, frames: Sequence[Frame], observations: Observations, alerts: Iterable[Alert]) -> None:
        for alert in alerts:
            if self._taken[alert.kind] < _MOST_OF_A_KIND:
                self._taken[alert.kind] += 1
                row = min(int(np.searchsorted(observations["time_s"], alert.raised_s)), len(frames) - 1)
                self._jpegs[alert] = _thumbnail(frames[row].grey, observations[row])

    def of(self, events: Iterable[Event]) -> dict[Event, bytes]:
        return match_to_events(self._jpegs, events)


def match_to_events(by_alert: Mapping[Alert, T], events: Iterable[Event]) -> dict[Event, T]:
    """For each event, the value of the alert that gave it its kind."""
    by_level = {(alert.kind, alert.start_s): value for alert, value in by_alert.items()}
    return {event: by_level[level] for event in events if (level := (event.kind, event.start_s)) in by_level}


def _thumbnail(grey: np.ndarray, row: np.void) -> bytes:
    """The face with some of its surroundings, or the whole picture when no face is seen."""
    x, y, face_height = row["face_x"], row["face_y"], row["face_height"]
    if np.isfinite(x + y + face_height):
        top, left = max(0, int(y - 0.75 * face_height)), max(0, int(x - face_height))
        face = grey[top : top + int(1.5 * face_height), left : left + int(2 * face_height)]
        if face.size:
            grey = cv2.normalize(face, np.empty_like(face), 0, 255, cv2.NORM_MINMAX)
    scale = min(_SIZE_WH[0] / grey.shape[1], _SIZE_WH[1] / grey.shape[0])
    size_wh = [max(1, round(side * scale)) for side in grey.shape[::-1]]
    small = cv2.resize(grey, size_wh, interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", small, (cv2.IMWRITE_JPEG_QUALITY, 70))[1].tobytes()
