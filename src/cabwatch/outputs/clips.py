"""A short clip of each event, cut from the last few seconds in memory, so that no video is decoded twice."""

from collections import deque
from collections.abc import Sequence
from pathlib import Path

from cabwatch.events import Alert, Event
from cabwatch.observations import Frame
from cabwatch.outputs.result import CLIPS
from cabwatch.outputs.thumbnails import match_to_events
from cabwatch.video import write_video
from cabwatch.video.picture import shrink

_FPS = 12
_LONG_SIDE = 480
_LEAD_IN_S = 2.0  # before an episode starts
_MOST_BEFORE_S = 8.0  # before its alert
_AFTER_S = 3.5  # longer than the step between two levels of a closure, so that they share a clip


class ClipRecorder:
    def __init__(self, result_folder: Path) -> None:
        self._folder = result_folder
        self._recent: deque[Frame] = deque(maxlen=int((_MOST_BEFORE_S + _AFTER_S) * _FPS) + 2)
        self._waiting: dict[float, list[Alert]] = {}  # by the start of their episode
        self._saved: dict[Alert, str] = {}

    def add(self, frames: Sequence[Frame], alerts: Sequence[Alert]) -> None:
        coming = deque(sorted(alerts, key=lambda alert: alert.raised_s))
        for time_s, grey in frames:
            while coming and (coming[0].raised_s <= time_s or time_s == frames[-1].time_s):
                self._waiting.setdefault(coming[0].start_s, []).append(coming.popleft())
            if not self._recent or int(time_s * _FPS) > int(self._recent[-1].time_s * _FPS):
                self._save_until(time_s - _AFTER_S)
                self._recent.append(Frame(time_s, shrink(grey, _LONG_SIDE)))

    def finish(self, events: Sequence[Event]) -> dict[Event, str]:
        """The clip of each event, as a path within the result folder."""
        self._save_until(float("inf"))
        return match_to_events(self._saved, events)

    def _save_until(self, raised_s: float) -> None:
        for start_s, alerts in list(self._waiting.items()):
            if alerts[-1].raised_s < raised_s:
                del self._waiting[start_s]
                self._save(alerts)

    def _save(self, alerts: list[Alert]) -> None:
        last = alerts[-1]
        from_s = max(last.start_s - _LEAD_IN_S, last.raised_s - _MOST_BEFORE_S)
        frames = [frame for frame in self._recent if frame.time_s >= from_s]
        if frames:
            name = f"{CLIPS}/{round(last.raised_s * 1000):09}-{last.kind}.mp4"
            timed = (Frame(time_s - frames[0].time_s, grey) for time_s, grey in frames)
            write_video(self._folder / name, timed, crf=27)
            self._saved |= dict.fromkeys(alerts, name)
