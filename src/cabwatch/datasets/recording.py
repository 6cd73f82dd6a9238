"""One person's video and its labels."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cabwatch.errors import CabwatchError
from cabwatch.observations import Frame
from cabwatch.video import VIDEO_SUFFIXES, VideoFile

UNLABELLED, NORMAL, ANOMALY = -1, 0, 1
Split = Literal["train", "validation", "test"]

# Published labels often run a little longer or shorter than their video. More than this is the wrong file.
SLACK_SHARE = 0.05
SLACK_FRAMES = 3


class LabelMismatch(CabwatchError):
    """Labels that cannot belong to their video."""


class Span(NamedTuple):
    start_s: float
    end_s: float  # not included
    label: int


@dataclass(frozen=True)
class SpanLabels:
    """Labelled stretches of time, and a label for the rest."""

    spans: tuple[Span, ...] = ()
    rest: int = UNLABELLED

    def at(self, times_s: NDArray[np.float64]) -> NDArray[np.int8]:
        period_s = times_s[-1] / max(len(times_s) - 1, 1)
        length_s = times_s[-1] + period_s
        last_s = max((span.end_s for span in self.spans), default=0)
        if last_s > length_s + max(SLACK_SHARE * length_s, SLACK_FRAMES * period_s):
            raise LabelMismatch(f"its labels run to {last_s:.1f} s, but it ends at {length_s:.1f} s")
        labels = np.full(len(times_s), self.rest, np.int8)
        nudged_s = times_s + 0.001  # so that rounding cannot move a frame that lies on an edge
        for start_s, end_s, label in self.spans:
            labels[slice(*np.searchsorted(nudged_s, [start_s, end_s]))] = label
        return labels


@dataclass(frozen=True, eq=False)
class FrameLabels:
    """A label for each decoded frame."""

    labels: NDArray[np.int8]
    may_end_early: bool = False

    def at(self, times_s: NDArray[np.float64]) -> NDArray[np.int8]:
        frames, count = len(times_s), len(self.labels)
        excess = count - frames if self.may_end_early else abs(count - frames)
        if excess > max(SLACK_SHARE * frames, SLACK_FRAMES):
            raise LabelMismatch(f"it has {frames} frames but {count} labels")
        return np.pad(self.labels[:frames], (0, max(frames - count, 0)), constant_values=UNLABELLED)


@dataclass(frozen=True)
class Recording:
    path: Path
    person: str
    labels: SpanLabels | FrameLabels
    split: Split | None = None  # where the data set prescribes one

    def frames(self) -> Iterable[Frame]:
        return VideoFile(self.path)

    def labels_at(self, times_s: NDArray[np.float64]) -> NDArray[np.int8]:
        """NORMAL, ANOMALY or UNLABELLED for each frame, given the times of all of them."""
        try:
            return self.labels.at(times_s)
        except LabelMismatch as error:
            raise LabelMismatch(f"{self.path}: {error}") from None


def videos_in(folder: Path) -> Iterator[Path]:
    """In name order, without the hidden copies that macOS puts in archives."""
    for path in sorted(folder.rglob("*")):
        if path.suffix.lower() in VIDEO_SUFFIXES and not path.name.startswith(".") and path.is_file():
            yield path
