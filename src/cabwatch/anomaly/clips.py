"""Cutting per-frame features into clips by time, so that any frame rate gives the same clips."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cabwatch.errors import CabwatchError

Times = NDArray[np.float64]
Floats = NDArray[np.float32]

HOLD_S = 0.25  # a frame stands for the steps after it, for this long at most
LAG_S = 0.004  # steps fall just after the frames meant for them, whose times may have been rounded
MIN_SEEN = 0.5  # a clip with a smaller share of its steps seen is not scored


@dataclass(frozen=True)
class ClipShape:
    """The default is the paper's: 48 frames at rate 2 and stride 23, of video at 30 frames a second."""

    steps: int = 48
    step_s: float = 2 / 30
    stride_s: float = 23 / 30

    def __post_init__(self) -> None:
        if not (2 <= self.steps <= 1000 and 0.001 <= self.step_s <= 10 and 0.001 <= self.stride_s <= 60):
            raise CabwatchError(
                "a clip needs 2 to 1000 steps of 0.001 to 10 s, and a stride of 0.001 to 60 s"
            )

    @property
    def span_s(self) -> float:
        """From a clip's first step to its last."""
        return (self.steps - 1) * self.step_s

    def ends(self, first_s: float, last_s: float) -> Times:
        """The time of the last step of every whole clip in a recording."""
        return np.arange(first_s + self.span_s + LAG_S, last_s + 2 * LAG_S, self.stride_s)


class Clips(NamedTuple):
    """Clips as rows into a table of features, which is then held once however far the clips overlap."""

    ends_s: Times  # (clips,)
    rows: NDArray[np.intp]  # (clips, steps)
    seen: NDArray[np.bool_]  # (clips, steps); an unseen step repeats a seen one

    def select(self, which: NDArray | slice) -> "Clips":
        return Clips(self.ends_s[which], self.rows[which], self.seen[which])


def cut_clips(seen_times_s: Times, ends_s: Times, shape: ClipShape) -> Clips:
    """The clips that end at these times and were mostly seen. No clip holds a frame from after its end."""
    steps_s = ends_s[:, None] - shape.step_s * np.arange(shape.steps)[::-1]
    # Row -1, before the first frame, reads the time that is appended here.
    rows = np.searchsorted(seen_times_s, steps_s, side="right") - 1
    seen = steps_s - np.append(seen_times_s, -np.inf)[rows] <= HOLD_S
    first_seen = rows[np.arange(len(rows)), seen.argmax(axis=1)]
    clips = Clips(ends_s, np.maximum(rows, first_seen[:, None]), seen)
    return clips.select(seen.mean(axis=1) >= MIN_SEEN)


def join_clips(parts: list[tuple[Floats, Clips]]) -> tuple[Floats, Clips]:
    """Several recordings' features as one table, and their clips as rows into it."""
    offsets = np.cumsum([0, *(len(features) for features, _ in parts)])
    return np.concatenate([features for features, _ in parts]), Clips(
        np.concatenate([clips.ends_s for _, clips in parts]),
        np.concatenate([clips.rows + offset for (_, clips), offset in zip(parts, offsets, strict=False)]),
        np.concatenate([clips.seen for _, clips in parts]),
    )
