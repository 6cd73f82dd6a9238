"""Reported closures against labelled blinks."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cabwatch.analysis import analyze
from cabwatch.datasets.eyeblink import read_tag, tag_times
from cabwatch.datasets.recording import videos_in
from cabwatch.errors import CabwatchError
from cabwatch.evaluation.metrics import markdown_table
from cabwatch.events import Event
from cabwatch.settings import Settings
from cabwatch.tables import numbers, read_table

CLOSURES = ("blink", "long_closure", "microsleep", "sleep", "unresponsive")
_SLACK_FRAMES = 2


class Labels(NamedTuple):
    video: Path
    frames: NDArray  # the numbers of the labelled frames
    blink_ids: NDArray  # -1 outside blinks


class Tally(NamedTuple):
    hits: int
    false: int
    missed: int

    @property
    def f1(self) -> float:
        return 2 * self.hits / max(2 * self.hits + self.false + self.missed, 1)


def read_labels(folder: Path) -> list[Labels]:
    """From labels.csv (clip, frame, blink_id), or else from a .tag file beside each video."""
    path = folder / "labels.csv"
    if path.exists():
        table = read_table(path, required=("clip", "frame", "blink_id"))
        frames, ids = numbers(table, "frame", path), np.nan_to_num(numbers(table, "blink_id", path), nan=-1)
        if table.is_empty():
            raise CabwatchError(f"{path}: it lists no frame")
        if not (frames >= 0).all():
            raise CabwatchError(f"{path}: every row needs a frame number from 0 up")
        clips = table["clip"].cast(str).to_numpy()
        return [
            Labels(folder / str(c), frames[clips == c].astype(int), ids[clips == c])
            for c in dict.fromkeys(clips)
        ]
    tags = {
        video: read_tag(tag) for video in videos_in(folder) if (tag := video.with_suffix(".tag")).exists()
    }
    if not tags:
        raise CabwatchError(f"{folder}: neither labels.csv nor a video with a .tag file")
    return [Labels(video, tag["frame"], tag["blink_id"]) for video, tag in tags.items()]


def tally(events: Sequence[Event], labels: Labels, times_s: NDArray) -> Tally:
    """A closure is a hit if it overlaps a blink not yet matched. One in unlabelled frames does not count."""
    blinks = [
        labels.frames[labels.blink_ids == i] for i in np.unique(labels.blink_ids[labels.blink_ids >= 0])
    ]
    free = sorted((frames.min() - _SLACK_FRAMES, frames.max() + _SLACK_FRAMES) for frames in blinks)
    false = 0
    for event in (event for event in events if event.kind in CLOSURES):
        first, after = np.searchsorted(times_s, [event.start_s - 1e-3, event.end_s - 1e-3])
        if match := next(((low, high) for low, high in free if first <= high and after > low), None):
            free.remove(match)
        else:
            false += bool(((labels.frames >= first) & (labels.frames < after)).any())
    return Tally(len(blinks) - len(free), false, len(free))


def measure(clips: Iterable[Labels], settings: Settings) -> Tally:
    tallies = [
        tally(analyze(clip.video, settings, thumbnails=False).episodes, clip, tag_times(clip.video))
        for clip in clips
    ]
    return Tally(*map(sum, zip(*tallies, strict=True)))


def describe(total: Tally) -> str:
    row = [total.hits + total.missed, total.hits, total.false, total.missed, f"{total.f1:.3f}"]
    return markdown_table(["Blinks", "Found", "False", "Missed", "F1"], [row])
