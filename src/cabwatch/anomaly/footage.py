"""Unlabelled driving as per-frame features and the clips that show a driver who is awake."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cabwatch.anomaly.clips import Clips, ClipShape, Floats, Times, cut_clips
from cabwatch.anomaly.faces import FaceFeatures
from cabwatch.anomaly.signal import signal_features
from cabwatch.errors import CabwatchError
from cabwatch.events import SEVERITY
from cabwatch.fatigue import Rules
from cabwatch.fleet.inputs import TABLE_SUFFIXES
from cabwatch.observations import Observations
from cabwatch.settings import Settings
from cabwatch.tables import read_signal
from cabwatch.video import VideoFile, read_ahead


class Footage(NamedTuple):
    features: Floats
    clips: Clips  # seen, and clear of any microsleep or worse
    asleep_clips: int  # left out for that cause
    seen_s: float
    unseen_s: float


def is_table(path: Path) -> bool:
    return path.suffix.lower() in TABLE_SUFFIXES


def read_footage(
    path: Path,
    settings: Settings,
    shape: ClipShape,
    faces: FaceFeatures | None,
    advance: Callable[[float], object],
) -> Footage:
    """Of a video or a table. The features are the signal's unless `faces` is given.

    `advance` is told each stretch of seconds as it is done.
    """
    rules = Rules(settings.fatigue)
    times: list[Times] = [np.empty(0)]
    features: list[Floats] = []

    def take(observations: Observations) -> None:
        openness = rules.update(observations)[0]["openness"]
        if not faces:
            seen = np.isfinite(openness)
            times.append(observations["time_s"][seen])
            features.append(signal_features(openness[seen]))

    if not is_table(path):
        from cabwatch.vision import Observer

        observer, done_s = Observer(settings.vision), 0.0
        for frames in read_ahead(VideoFile(path)):
            observations = observer.observe(frames)
            take(observations)
            if faces:
                face_times_s, face_features = faces.of(frames, observations)
                times.append(face_times_s)
                features += face_features
            advance(frames[-1].time_s - done_s)
            done_s = frames[-1].time_s
    elif faces:
        raise CabwatchError(f"{path}: a table has no faces; give video, or use --features signal")
    else:
        take(read_signal(path, settings.table))

    times_s = np.maximum.accumulate(np.concatenate(times))
    clips = cut_clips(times_s, _ends(times_s, shape), shape)
    awake = np.ones(len(clips.ends_s), bool)
    for event in rules.finish():
        if SEVERITY[event.kind] >= SEVERITY["microsleep"]:
            awake[slice(*np.searchsorted(clips.ends_s, [event.start_s, event.end_s + shape.span_s]))] = False
    table = np.concatenate(features or [np.empty((0, 1), np.float32)])
    return Footage(table, clips.select(awake), int((~awake).sum()), rules.seen_s, rules.unseen_s)


def _ends(times_s: Times, shape: ClipShape) -> Times:
    """Stretch by stretch, so that a long gap in a table costs nothing."""
    stretches = np.split(times_s, np.flatnonzero(np.diff(times_s) > shape.span_s) + 1)
    return np.concatenate([np.empty(0), *(shape.ends(part[0], part[-1]) for part in stretches if len(part))])
