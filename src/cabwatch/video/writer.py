"""H.264 video that any browser plays."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Self

import av
import numpy as np
from av.video.reformatter import ColorRange, Interpolation, VideoReformatter
from numpy.typing import NDArray

from cabwatch.files import atomic
from cabwatch.observations import Frame

_TICKS = 90_000
_SCALING = Interpolation.BILINEAR | Interpolation.ACCURATE_RND  # fast rounding tints grey green


class VideoWriter:
    """Encodes grey or BGR pictures at their own times, scaled to the size of the first."""

    def __init__(self, path: Path, crf: int = 23) -> None:
        self._container = av.open(str(path.absolute()), "w", format="mp4", options={"movflags": "faststart"})
        self._stream = self._container.add_stream(
            "libx264",
            rate=30,
            options={"preset": "superfast", "tune": "zerolatency", "crf": str(crf), "g": "60"},
        )
        self._stream.cctx.time_base = Fraction(1, _TICKS)
        self._stream.cctx.thread_count = 1
        self._reformatter = VideoReformatter()
        self._last_tick = -1

    def write(self, time_s: float, picture: NDArray[np.uint8]) -> None:
        stream = self._stream
        if self._last_tick < 0:
            stream.cctx.height, stream.cctx.width = (side + side % 2 for side in picture.shape[:2])
        frame = av.VideoFrame.from_ndarray(picture, "gray" if picture.ndim == 2 else "bgr24")
        frame = self._reformatter.reformat(
            frame,
            stream.cctx.width,
            stream.cctx.height,
            "yuv420p",
            interpolation=_SCALING,
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )
        frame.pts = self._last_tick = max(round(time_s * _TICKS), self._last_tick + 1)
        frame.time_base = Fraction(1, _TICKS)
        self._container.mux(stream.encode(frame))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._container:
            if self._last_tick >= 0:
                self._container.mux(self._stream.encode(None))


@contextmanager
def write_behind(path: Path) -> Iterator[Callable[[float, NDArray[np.uint8]], None]]:
    """Gives a function that encodes a picture while the caller draws the next. The file appears whole."""
    with atomic(path) as partial, VideoWriter(partial) as writer, ThreadPoolExecutor(1, "encode") as encoder:
        last = encoder.submit(lambda: None)

        def write(time_s: float, picture: NDArray[np.uint8]) -> None:
            nonlocal last
            last.result()
            last = encoder.submit(writer.write, time_s, picture)

        yield write
        last.result()


def write_video(path: Path, frames: Iterable[Frame], crf: int = 23) -> None:
    """Save frames as an MP4 file."""
    with atomic(path) as partial, VideoWriter(partial, crf) as writer:
        for time_s, grey in frames:
            writer.write(time_s, grey)
