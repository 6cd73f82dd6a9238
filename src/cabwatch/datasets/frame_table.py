"""Videos beside a labels.csv with a row for each labelled frame: clip, subject, frame and closed."""

from pathlib import Path

import numpy as np

from cabwatch.datasets.manifest import person_names
from cabwatch.datasets.recording import UNLABELLED, FrameLabels, Recording
from cabwatch.errors import CabwatchError
from cabwatch.tables import numbers, read_table

_MAX_FRAME = 10**8


def read_frame_table(folder: Path) -> list[Recording]:
    """Shut eyes are the anomaly. Frames count from 0, and those with no row are unlabelled."""
    path = folder / "labels.csv"
    if not path.is_file():
        return []
    table = read_table(path, required=("clip", "subject", "frame", "closed"))
    recordings = []
    for (clip,), rows in table.group_by("clip", maintain_order=True):
        frames, closed = (numbers(rows, name, path) for name in ("frame", "closed"))
        if not (
            (frames >= 0) & (frames < _MAX_FRAME) & (frames == frames.round()) & np.isin(closed, (0, 1))
        ).all():
            raise CabwatchError(
                f"{path}: each row of {clip} needs a whole frame number, and closed as 0 or 1"
            )
        person, *others = set(person_names(rows["subject"]))
        if others or not person:
            raise CabwatchError(f"{path}: the rows of {clip} must all name one subject")
        labels = np.full(int(frames.max()) + 1, UNLABELLED, np.int8)
        labels[frames.astype(int)] = closed
        recordings.append(Recording(folder / str(clip), person, FrameLabels(labels, may_end_early=True)))
    return recordings
