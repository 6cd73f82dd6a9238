"""Eyeblink8 and ZJU: a .tag file beside each video, with a record for each labelled frame."""

import re
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from cabwatch.datasets.recording import ANOMALY, NORMAL, Recording, Span, SpanLabels, videos_in
from cabwatch.errors import CabwatchError

TAG = np.dtype(
    [
        ("frame", "i8"),
        ("blink_id", "i8"),  # -1 outside blinks
        ("closed", "?"),  # every eye that is not hidden is shut
        ("hidden", "?"),  # both eyes
        ("corners", "f4", (4, 2)),  # of the eyes, as x and y
    ]
)


def read_tag(path: Path) -> NDArray[np.void]:
    """The records between #start and #end, as an array of TAG. They need not begin at frame 0."""
    lines = [line.strip() for line in path.read_text("utf-8-sig", "replace").lower().splitlines()]
    if "#start" not in lines:
        raise CabwatchError(f"{path}: not an Eyeblink tag file: it has no #start line")
    first = lines.index("#start") + 1
    records = []
    for number, line in enumerate(lines[first:], first + 1):
        if line == "#end":
            break
        if line:
            try:
                records.append(_record([field.strip() for field in line.split(":")]))
            except (ValueError, OverflowError):
                raise CabwatchError(f"{path}: line {number} is not a record of 19 fields") from None
    return np.sort(np.array(records, TAG), order="frame")


def _record(fields: list[str]) -> tuple:
    corners = np.array(fields[11:], np.float32).reshape(4, 2)
    shut = [closed == "c" for closed, hidden in (fields[3:5], fields[5:7]) if hidden == "x"]
    return np.uint32(int(fields[0])), np.int32(int(fields[1])), bool(shut) and all(shut), not shut, corners


def tag_times(video: Path) -> NDArray[np.float64]:
    """The time of each frame number, and last the video's end, on the clock of `VideoFile`.

    The numbers count non-empty packets. Some packets only repeat a picture and decode to no frame.
    """
    try:
        with av.open(str(video.absolute())) as container:
            stream = container.streams.video[0]
            stamps = [
                packet.dts if packet.pts is None else packet.pts
                for packet in container.demux(stream)
                if packet.size
            ]
            times_s = np.sort(np.array(stamps, float)) * float(stream.time_base or 0)
            return np.append(times_s, times_s[-1] + 1 / float(stream.guessed_rate or 25)) - times_s[0]
    except (av.FFmpegError, IndexError) as error:
        raise CabwatchError(f"{video}: not a video") from error


def tag_labels(tag: Path, video: Path) -> SpanLabels:
    """Shut eyes are the anomaly. Frames with no record, or with both eyes hidden, are unlabelled."""
    records, times_s = read_tag(tag), tag_times(video)
    records = records[~records["hidden"]]
    # Numbers past the video's end get times past it, where the check of labels against frames finds them.
    missing = max(int(records["frame"].max(initial=0)) + 2 - len(times_s), 0)
    known = np.append(np.arange(len(times_s)), len(times_s) + missing)
    times_s = np.append(times_s, times_s[-1] + (missing + 1) * (times_s[-1] - times_s[-2]))
    starts_s, ends_s = (np.interp(records["frame"] + step, known, times_s) for step in (0, 1))
    return SpanLabels(tuple(map(Span, starts_s, ends_s, np.where(records["closed"], ANOMALY, NORMAL))))


def read_eyeblink(folder: Path) -> list[Recording]:
    """ZJU's file names begin with the person. Eyeblink8 names nobody, so each folder counts as one person."""
    recordings = []
    for video in videos_in(folder):
        if (tag := video.with_suffix(".tag")).is_file():
            zju = re.match(r"\d+[MF](?=_)", video.name)
            person = zju[0] if zju else video.absolute().parent.name
            recordings.append(Recording(video, person, tag_labels(tag, video)))
    return recordings
