"""Files that follow one another, read as one recording."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from cabwatch.errors import CabwatchError
from cabwatch.observations import Frame
from cabwatch.video.file import VideoFile

_SEAMLESS_S = 5.0  # cameras stamp their files to the second, and not always at the same point
_LOST_FILE_S = 60.0  # taken as the length of an unreadable file, so that no closure carries across it


class Part(NamedTuple):
    path: Path
    start_s: float


class Trip:
    """The frames of several files on one clock. A pause between their creation times stays a gap.

    A file that cannot be read goes to `failures`; it is an error only when no file can be.
    """

    def __init__(self, paths: Sequence[Path], threads: int = 2) -> None:
        self.paths = paths
        self.parts: list[Part] = []
        self.notes: list[str] = []
        self.failures: dict[Path, str] = {}
        self._started: datetime | None = None
        self._threads = threads
        self._end_s = 0.0
        self._current: tuple[int, float, float | None] = (0, 0.0, None)

    def __iter__(self) -> Iterator[Frame]:
        for index, path in enumerate(self.paths):
            try:
                yield from self._frames(index, VideoFile(path, self._threads))
            except (CabwatchError, OSError) as error:
                self.failures[path] = str(error)
                self._end_s += _LOST_FILE_S * bool(self.parts)
        if len(self.failures) == len(self.paths):
            raise CabwatchError("; ".join(self.failures.values()))
        self.notes += [f"Left out: {cause}." for cause in self.failures.values()]

    def stated_span(self) -> tuple[datetime | None, float]:
        """When the trip began and its length in seconds, as far as the files say without being decoded."""
        stated = []
        for path in self.paths:
            with suppress(CabwatchError, OSError):
                video = VideoFile(path)
                stated.append((video.started, video.duration_s or 0.0))
        if not stated:
            VideoFile(self.paths[0])  # raises with the cause
        return stated[0][0], sum(duration_s for _, duration_s in stated)

    def share_done(self, time_s: float) -> float:
        """About how far through the files a frame's time is, from 0 to 1."""
        index, start_s, duration_s = self._current
        within = min(max((time_s - start_s) / duration_s, 0.0), 1.0) if duration_s else 0.0
        return (index + within) / len(self.paths)

    def _frames(self, index: int, video: VideoFile) -> Iterator[Frame]:
        start_s = self._end_s
        if not self.parts:
            self._started = video.started
        elif self._started and video.started:
            stamped_s = (video.started - self._started).total_seconds()
            if stamped_s > start_s + _SEAMLESS_S:
                start_s = stamped_s
        self._current = (index, start_s, video.duration_s)
        for time_s, grey in video:
            yield Frame(start_s + time_s, grey)
        self.parts.append(Part(video.path, start_s))
        self.notes += video.notes
        self._end_s = start_s + video.end_s
