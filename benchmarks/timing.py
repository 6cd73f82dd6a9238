"""Timing whole processes, and the videos to time them on."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("CABWATCH_DATA", ROOT.parent / "shared" / "data"))
CACHE = ROOT / ".benchmark_cache"
CABWATCH = Path(sys.executable).with_name("cabwatch")

# Two drivers in one car, with talk, a phone, head turns and a sleep: 22 s that are looped.
_DRIVE = ("night_woman_051_30_3", "night_woman_051_41_1", "night_woman_063_10_1")


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float

    def __str__(self) -> str:
        return f"{self.wall_s:.2f} s, {self.peak_mb:.0f} MB"


def run(command: list, repeats: int = 1) -> Cost:
    """The run with the median wall time."""
    costs = []
    for _ in range(repeats):
        began = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        costs.append(
            Cost(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
        )
    return sorted(costs)[repeats // 2]


def timed(work, repeats):
    """The median time in milliseconds, and the last result."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        result = work()
        times.append(1000 * (time.perf_counter() - began))
    return statistics.median(times), result


def cab_video(seconds: int, size_wh: tuple[int, int] = (854, 480), clips: tuple[str, ...] = _DRIVE) -> Path:
    """Real clips joined and looped, as H.264 at 30 frames a second with x264's default settings."""
    name = f"{clips[0]}-{size_wh[0]}x{size_wh[1]}"
    once, looped = CACHE / f"{name}.mp4", CACHE / f"{name}-{seconds}s.mp4"
    inputs = [word for clip in clips for word in ("-i", DATA / "eval" / "cab" / f"{clip}.mp4")]
    joined = f"concat=n={len(clips)},fps=30,scale={size_wh[0]}:{size_wh[1]}"
    _encode(once, *inputs, "-filter_complex", joined, "-an", "-c:v", "libx264")
    _encode(looped, "-stream_loop", -1, "-i", once, "-t", seconds, "-c", "copy")
    return looped


def published_video(seconds: int, clip: str) -> Path:
    """One real clip, looped with its own encoding and frame rate."""
    looped = CACHE / f"{clip}-{seconds}s.mp4"
    source = DATA / "eval" / "cab" / f"{clip}.mp4"
    _encode(looped, "-stream_loop", -1, "-i", source, "-t", seconds, "-an", "-c", "copy")
    return looped


def _encode(path: Path, *arguments: object) -> None:
    if not path.exists():
        CACHE.mkdir(exist_ok=True)
        run(["ffmpeg", "-y", *arguments, CACHE / "partial.mp4"])
        (CACHE / "partial.mp4").replace(path)
