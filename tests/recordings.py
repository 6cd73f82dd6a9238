"""Small generated recordings, and the command that reads them."""

import csv
import json
import shutil
import subprocess
import sys
from functools import cache

import numpy as np
import pytest


def ffmpeg(*arguments):
    if not shutil.which("ffmpeg"):
        pytest.skip("ffmpeg is not installed")
    subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, arguments)], check=True)


def cabwatch(*arguments, **options):
    """Run the command as a user would."""
    command = [sys.executable, "-m", "cabwatch", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


@cache
def _drive(shut, seconds, fps):
    from cabwatch.demo_drive import drive_frames

    return list(drive_frames(shut, seconds, fps))


def write_drive(path, shut=(), seconds=3.0, fps=10.0, part=slice(None)):
    """A video of the generated driver, whose eyes are shut in each (start, end)."""
    from cabwatch.video import write_video

    write_video(path, _drive(tuple(shut), seconds, fps)[part], crf=18)
    return path


def write_signal(path, shut=(), seconds=20.0, unseen=(), fps=30):
    """Another tracker's table of eye aspect ratios, with a blink every 4 s."""
    times = np.arange(round(seconds * fps)) / fps
    ear = 0.3 + np.random.default_rng(0).normal(0, 0.005, len(times))
    ear[(times + 0.5) % 4 < 0.15] = 0.03
    for spans, value in ((shut, 0.03), (unseen, np.nan)):
        for start, end in spans:
            ear[slice(*np.searchsorted(times, (start, end)))] = value
    path.parent.mkdir(parents=True, exist_ok=True)
    rows = (f"{time:.4f},{value:.4f}\n" for time, value in zip(times.tolist(), ear.tolist(), strict=True))
    path.write_text("time_s,ear\n" + "".join(rows).replace("nan", ""))
    return path


def summary_of(folder):
    return json.loads((folder / "summary.json").read_text())


def events_of(folder, *kinds):
    with (folder / "events.csv").open(encoding="utf-8") as file:
        return [row for row in csv.DictReader(file) if not kinds or row["kind"] in kinds]
