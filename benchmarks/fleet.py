"""How a folder of videos scales over cores, and what a file costs beyond its frames."""

import os
import shutil
import tempfile
from pathlib import Path

from benchmarks.timing import CABWATCH, Cost, cab_video, run
from cabwatch.evaluation.metrics import markdown_table

VIDEOS, SECONDS = 4, 120
SHORT_FILES, SHORT_FRAMES = 1000, 3


def _analyze(video: Path, copies: int, cores: int, scratch: Path) -> Cost:
    """A folder with copies of one video, with every process held to that many cores."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    for number in range(copies):
        shutil.copy(video, folder / f"{number}.mp4")
    allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    return run(
        ["taskset", "-c", allowed, CABWATCH, "analyze", folder, "--out", f"{folder}-out", "--jobs", cores]
    )


def main() -> None:
    video = cab_video(SECONDS)
    with tempfile.TemporaryDirectory() as name:
        scratch, short = Path(name), Path(name, "short.mp4")
        run(["ffmpeg", "-i", video, "-frames:v", SHORT_FRAMES, short])
        one, two = (_analyze(video, VIDEOS, cores, scratch) for cores in (1, 2))
        many = _analyze(short, SHORT_FILES, 2, scratch)
    footage_s = VIDEOS * SECONDS
    frames_ms = 1000 * SHORT_FRAMES * one.cpu_s / (30 * footage_s)
    rows = [
        (f"{VIDEOS} videos of {SECONDS} s at 854x480, one job on one core", f"{one.wall_s:.1f} s"),
        (
            "The same, two jobs on two cores",
            f"{two.wall_s:.1f} s, {one.wall_s / two.wall_s:.2f} times as fast",
        ),
        ("Core-hours for 500 hours of such video, with clips", f"{500 * 2 * two.wall_s / footage_s:.1f}"),
        (f"{SHORT_FILES:,} files of {SHORT_FRAMES} frames, two jobs", f"{many.wall_s:.1f} s"),
        (
            "CPU time for each file, beyond its frames",
            f"{1000 * many.cpu_s / SHORT_FILES - frames_ms:.0f} ms",
        ),
    ]
    print(markdown_table(("Fleet", "Measured"), rows))


if __name__ == "__main__":
    main()
