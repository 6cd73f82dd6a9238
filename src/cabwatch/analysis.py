"""One recording from start to end: a video, a trip of several, or a table of measures."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from cabwatch import tables
from cabwatch.engine import Engine
from cabwatch.errors import CabwatchError
from cabwatch.outputs.clips import ClipRecorder
from cabwatch.outputs.overlay import draw_overlay
from cabwatch.outputs.result import Result
from cabwatch.settings import Settings
from cabwatch.speed import SpeedLimit
from cabwatch.video import Trip, read_ahead, write_behind

_TABLE_BLOCK = 4096  # rows


def analyze(
    video: str | Path | Sequence[str | Path],
    settings: Settings | None = None,
    *,
    name: str | None = None,
    speed: SpeedLimit | None = None,
    thumbnails: bool = True,
    overlay: str | Path | None = None,
    clips: str | Path | None = None,
    threads: int | None = None,
    progress: Callable[[float], None] | None = None,
) -> Result:
    """Judge a video, or a list of videos that follow one another as one trip.

    Nothing is written unless asked for: `overlay` is an MP4 file to draw the eyes and their state into, and
    `clips` is the result folder, to hold a short clip of each event. `threads` is the cores to use, and
    `progress` is told the share that is done.
    """
    paths = [Path(video)] if isinstance(video, str | os.PathLike) else [Path(path) for path in video]
    if not paths:
        raise CabwatchError("no video was given")
    trip = Trip(paths, threads or usable_cores())
    parked = speed.align(*trip.stated_span()) if speed else None
    engine = Engine(settings, thumbnails=thumbnails)
    recorder = ClipRecorder(Path(clips)) if clips else None
    with ExitStack() as stack:
        write = None
        for frames in stack.enter_context(closing(read_ahead(trip))):
            readings, alerts = engine.see(frames)
            if recorder:
                recorder.add(frames, alerts)
            if overlay:
                write = write or stack.enter_context(write_behind(Path(overlay)))
                for frame, row, reading in zip(frames, engine.latest, readings, strict=True):
                    mask = engine.observer.eye_mask(frame.grey, row)
                    write(frame.time_s, draw_overlay(frame, mask, row, reading))
            if progress:
                progress(trip.share_done(frames[-1].time_s))
    result = engine.finish(name or paths[0].name, parked.covers if parked else None)
    result.summary["files"] = [{"name": path.name, "start_s": round(at_s, 3)} for path, at_s in trip.parts]
    result.summary["failures"] = list(trip.failures.values())
    result.summary["notes"] += trip.notes + (parked.notes if parked else [])
    return replace(result, clips=recorder.finish(result.episodes)) if recorder else result


def score(
    table: str | Path,
    settings: Settings | None = None,
    *,
    name: str | None = None,
    speed: SpeedLimit | None = None,
    progress: Callable[[float], None] | None = None,
) -> Result:
    """Judge a saved `frames.parquet`, or another tracker's table of times and an eye signal."""
    path = Path(table)
    if not path.is_file():
        raise CabwatchError(f"{path}: no such file")
    engine = Engine(settings)
    observations = tables.read_signal(path, engine.settings.table)
    first_s, last_s = observations["time_s"][[0, -1]]
    parked = speed.align(None, last_s - first_s, first_s) if speed else None
    for first in range(0, len(observations), _TABLE_BLOCK):
        engine.take(observations[first : first + _TABLE_BLOCK])
        if progress:
            progress(first / len(observations))
    result = engine.finish(name or path.name, parked.covers if parked else None)
    result.summary["notes"] += parked.notes if parked else []
    return result


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
