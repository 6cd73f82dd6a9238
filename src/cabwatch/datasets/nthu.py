"""NTHU-DDD: videos beside text files that hold one digit a frame, 1 for drowsy."""

import re
from pathlib import Path

import numpy as np

from cabwatch.datasets.recording import FrameLabels, Recording, videos_in
from cabwatch.errors import CabwatchError

_TRAINING_CLIPS = {"nonsleepycombination", "sleepycombination", "slowblinkwithnodding", "yawning"}


def read_nthu(folder: Path) -> list[Recording]:
    """The published evaluation set is the test split, as in the paper."""
    recordings = []
    for video in videos_in(folder):
        name = _plain(video.stem)
        if name in _TRAINING_CLIPS:
            person = video.absolute().parents[1].name
            recordings.append(Recording(video, person, _labels(video, _plain(person) + name), "train"))
        elif mix := re.fullmatch(r"((\d+)[a-z]+)mix(?:ing)?", name):
            recordings.append(
                Recording(video, mix[2], _labels(video, mix[1] + "mixing", mix[1] + "mix"), "test")
            )
    return recordings


def read_digits(path: Path) -> FrameLabels:
    digits = "".join(path.read_text(encoding="utf-8-sig", errors="replace").split())
    if stray := re.search(r"[^01]", digits):
        raise CabwatchError(f"{path}: label {stray.start() + 1} is {stray[0]!r}, not 0 or 1")
    return FrameLabels(np.frombuffer(digits.encode(), np.int8) - np.int8(ord("0")))


def _labels(video: Path, *stems: str) -> FrameLabels:
    for path in sorted(video.parent.iterdir()):
        if _plain(path.name) in {f"{stem}drowsiness.txt" for stem in stems}:
            return read_digits(path)
    raise CabwatchError(f"{video}: no _drowsiness.txt file for it in its folder")


def _plain(name: str) -> str:
    """Night scenarios are spelled with and without an underscore, even between a video and its labels."""
    return re.sub(r"[_ ]", "", name.lower())
