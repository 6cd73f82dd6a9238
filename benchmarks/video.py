"""`cabwatch analyze` and the one-frame API, beside MediaPipe Face Mesh and beside decoding alone."""

import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import cabwatch
from benchmarks import peer
from benchmarks.timing import CABWATCH, Cost, cab_video, published_video, run
from cabwatch.evaluation.metrics import markdown_table
from cabwatch.video import VideoFile


def _analyze(video: Path, repeats: int) -> Cost:
    with tempfile.TemporaryDirectory() as out:
        return run([CABWATCH, "analyze", video, "--out", out, "--force"], repeats)


def _one_frame_ms(video: Path) -> list[float]:
    monitor, times = cabwatch.Monitor(), []
    for frame in VideoFile(video, threads=1):
        began = time.perf_counter()
        monitor.update(frame.grey, frame.time_s)
        times.append(1000 * (time.perf_counter() - began))
    return times


def main() -> None:
    other, rows = [peer.peer_python(), peer.__file__], []
    cases = [
        ("3 min, 854x480, 60 fps, a yawning driver", published_video(180, "night_man_104_20_1"), True),
        ("3 min, 854x480, 60 fps, a sleeper", published_video(180, "night_woman_063_10_1"), True),
        ("3 min, 854x480, 24 fps, with a passenger", published_video(180, "night_woman_051_30_3"), True),
        ("3 min, 854x480, mixed drive", cab_video(180), True),
        ("3 min, 854x480, nobody in view", cab_video(180, clips=("no_face",)), True),
        ("1 min, 1280x720, mixed drive", cab_video(60, (1280, 720)), False),
        ("1 min, 1920x1080, mixed drive", cab_video(60, (1920, 1080)), False),
        ("5 s, 854x480, mixed drive", cab_video(5), True),
    ]
    for name, video, compare in cases:
        ours, decoding = _analyze(video, 3), run([*other, "decode", video])
        row = [name, f"{ours.wall_s:.2f} s", f"{ours.peak_mb:.0f} MB", f"{decoding.wall_s:.2f} s"]
        theirs = run([*other, "file", video]) if compare else None
        rows.append(
            row + ([f"{theirs.wall_s:.1f} s", f"{theirs.wall_s / ours.wall_s:.1f}x"] if theirs else ["", ""])
        )
    hour = _analyze(cab_video(3600), 1)
    rows.append(["1 h, 854x480, mixed drive", f"{hour.wall_s:.0f} s", f"{hour.peak_mb:.0f} MB", "", "", ""])
    print(markdown_table(["Video", "cabwatch", "Memory", "Decoding alone", "Face Mesh", "Speed-up"], rows))

    video = cab_video(22)
    ours_ms = statistics.mean(_one_frame_ms(video))
    theirs_ms = float(subprocess.run([*other, "frames", video], capture_output=True, check=True).stdout)
    print(f"\nOne frame through the API, mean: {ours_ms:.2f} ms, and Face Mesh {theirs_ms:.2f} ms.")
    print(f"`cabwatch --help`: {run([CABWATCH, '--help'], 5).wall_s:.2f} s.")


if __name__ == "__main__":
    main()
