"""The alarms raised on clips that each have one right outcome."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cabwatch.engine import Engine
from cabwatch.errors import CabwatchError
from cabwatch.evaluation.metrics import markdown_table
from cabwatch.evaluation.vision.spoiling import SPOILERS, with_mask
from cabwatch.events import SEVERITY
from cabwatch.observations import Frame
from cabwatch.outputs.result import Result
from cabwatch.settings import Settings
from cabwatch.tables import read_table
from cabwatch.video import VideoFile, read_ahead
from cabwatch.vision import Observer

OUTCOMES = ("awake", "sleep", "yawn", "look_away", "no_face")
_EYE_DISTANCE = 0.4  # face heights


class Clip(NamedTuple):
    video: Path
    expected: str


class Judged(NamedTuple):
    clip: Clip
    result: Result

    @property
    def alarms(self) -> int:
        return sum(SEVERITY[event.kind] >= SEVERITY["drowsy"] for event in self.result.episodes)

    @property
    def alarm_is_right(self) -> bool:
        if self.clip.expected == "sleep":
            return any(SEVERITY[event.kind] >= SEVERITY["microsleep"] for event in self.result.episodes)
        return not self.alarms

    @property
    def is_right(self) -> bool:
        expected, counts = self.clip.expected, self.result.summary["counts"]
        if expected == "no_face":
            return self.result.verdict == "unknown"
        return self.alarm_is_right and (expected not in ("yawn", "look_away") or counts[expected] > 0)


def read_clips(folder: Path) -> list[Clip]:
    path = folder / "labels.csv"
    rows = read_table(path, required=("clip", "expected")).select("clip", "expected").iter_rows()
    clips = [Clip(folder / str(name), "_".join(str(expected).lower().split())) for name, expected in rows]
    if not clips:
        raise CabwatchError(f"{path}: it lists no clip")
    if wrong := [clip.expected for clip in clips if clip.expected not in OUTCOMES]:
        raise CabwatchError(f"{path}: {wrong[0]!r} is none of {', '.join(OUTCOMES)}")
    return clips


def spoiled_frames(video: Path, spoil: str | None) -> Iterator[Frame]:
    """The video made harder: as in SPOILERS, or `masked` wherever the clean video shows a face."""
    observer = Observer()
    for frame in VideoFile(video):
        grey = frame.grey
        if spoil == "masked":
            row = observer.observe([frame])[0]
            if np.isfinite(row["face_x"]):
                right, left = (np.array([row[f"{s}_eye_x"], row[f"{s}_eye_y"]]) for s in ("right", "left"))
                grey = with_mask(grey, right, left, _EYE_DISTANCE * row["face_height"])
        elif spoil:
            grey = SPOILERS[spoil](grey)
        yield Frame(frame.time_s, grey)


def run(frames: Iterable[Frame], settings: Settings, name: str = "") -> Result:
    engine = Engine(settings, thumbnails=False)
    for block in read_ahead(frames):
        engine.see(block)
    return engine.finish(name)


def describe(judged: Sequence[Judged]) -> str:
    rows = []
    for one in judged:
        summary = one.result.summary
        kinds = [kind for kind, count in reversed(summary["counts"].items()) if count and kind != "blink"]
        seen = f"{np.mean(one.result.frames['eyes'].to_numpy() != 'unknown'):.0%}"
        rows.append(
            [
                one.clip.video.name,
                one.clip.expected,
                summary["verdict"],
                ", ".join(kinds),
                seen,
                "yes" if one.is_right else "NO",
            ]
        )
    awake = [one for one in judged if one.clip.expected != "sleep"]
    false, hours = (
        sum(one.alarms for one in awake),
        sum(one.result.summary["monitored_s"] for one in awake) / 3600,
    )
    wrong = sum(not one.alarm_is_right for one in judged)
    lines = [
        markdown_table(["Clip", "Expected", "Verdict", "Events", "Eyes read", "Right"], rows),
        f"\nWrong or missed sleep alarm: {wrong} of {len(judged)} clips.",
    ]
    if hours:
        lines.append(
            f"False alarms an hour: {false / hours:.1f} ({false} in {60 * hours:.1f} monitored minutes)."
        )
    return "\n".join(lines)
