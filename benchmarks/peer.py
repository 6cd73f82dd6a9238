"""MediaPipe Face Mesh as people use it. Runs in an environment of its own, which `peer_python` makes.

peer.py file VIDEO [CSV]   the eye aspect ratio of every frame
peer.py frames VIDEO       prints the mean milliseconds for one decoded frame
peer.py decode VIDEO       decodes, and does nothing else
"""

import math
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import av

_EYES = ((33, 160, 158, 133, 153, 144), (362, 385, 387, 263, 373, 380))


def peer_python() -> Path:
    folder = Path(__file__).parents[1] / ".venv-peer"
    if not folder.exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    packages = ["mediapipe==0.10.21", f"av=={av.__version__}"]
    subprocess.run([folder / "bin" / "python", "-m", "pip", "install", "-q", *packages], check=True)
    return folder / "bin" / "python"


def _decode(video: str) -> Iterator[av.VideoFrame]:
    with av.open(video) as container:
        container.streams.video[0].cctx.thread_type = "AUTO"
        yield from container.decode(video=0)


def _aspect_ratio_reader() -> Callable:
    import mediapipe

    mesh = mediapipe.solutions.face_mesh.FaceMesh(refine_landmarks=True)

    def read(rgb) -> float:
        faces = mesh.process(rgb).multi_face_landmarks
        if not faces:
            return math.nan
        height, width, _ = rgb.shape
        ratio = 0.0
        for eye in _EYES:
            p = [(faces[0].landmark[i].x * width, faces[0].landmark[i].y * height) for i in eye]
            ratio += (math.dist(p[1], p[5]) + math.dist(p[2], p[4])) / math.dist(p[0], p[3]) / 4
        return ratio

    return read


def _run(mode: str, video: str, table: str | None = None) -> None:
    if mode == "decode":
        for _ in _decode(video):
            pass
        return
    read, lines, times = _aspect_ratio_reader(), ["time_s,ear"], []
    for frame in _decode(video):
        rgb = frame.to_ndarray(format="rgb24")
        began = time.perf_counter()
        lines.append(f"{frame.time},{read(rgb)}")
        times.append(time.perf_counter() - began)
    if table:
        Path(table).write_text("\n".join(lines))
    if mode == "frames":
        print(1000 * statistics.mean(times))


if __name__ == "__main__":
    _run(*sys.argv[1:])
