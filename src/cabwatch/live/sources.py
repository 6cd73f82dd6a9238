"""Where live pictures come from: a camera, a network stream, or a file at its own pace."""

import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

import av
import cv2
import numpy as np

from cabwatch.errors import CabwatchError
from cabwatch.live.urls import Address
from cabwatch.observations import Grey
from cabwatch.video import VideoFile, upright_grey

SCHEMES = ("rtsp", "rtsps", "http", "https")
OPEN_TIMEOUT_S = 5.0
READ_TIMEOUT_S = 3.0
NO_PICTURE_S = 20.0  # of packets that hold none; longer than any usual wait for a key frame
BEHIND_S = 2.0  # of packets that were all waiting already
_WAITED_S = 0.005
_STREAM_OPTIONS = {"rtsp_transport": "tcp", "analyzeduration": "500000", "fpsprobesize": "0"}


class Source(Protocol):
    name: str  # fit for a folder
    label: str  # fit for logs and results: it holds no password
    recorded: bool  # its pictures carry their own times, and it cannot be lost
    skipped: int  # frames left undecoded to catch up
    notes: list[str]

    def pictures(self) -> Iterator[tuple[float | None, Grey]]:
        """Connect, and yield each picture with the time at which it is due, or None if that is now.

        Returns when the video has ended for good. Raises ConnectionError when it is worth trying again.
        """


def open_source(text: str) -> Source:
    """The source that a user names. Only a file is opened now: the others may come up later."""
    if "://" in text:
        return Stream(text)
    path = Path(text)
    if not path.is_file():
        if text.isdecimal() or text.startswith("/dev/"):
            return Camera(text)
        if re.search(":.*@", text):
            raise CabwatchError(
                "the source is no file, and a stream's URL must start with rtsp:// or http://"
            )
    return File(path)


class File:
    recorded = True
    skipped = 0

    def __init__(self, path: Path) -> None:
        self._video = VideoFile(path, threads=1)
        self.name, self.label = path.stem, path.name
        self.notes: list[str] = []

    def pictures(self) -> Iterator[tuple[float | None, Grey]]:
        yield from self._video
        self.notes = self._video.notes


class Camera:
    """Read through OpenCV, since PyAV's wheels come without Video4Linux."""

    recorded = False
    skipped = 0

    def __init__(self, device: str) -> None:
        self._device = int(device) if device.isdecimal() and len(device) < 4 else device
        self.name, self.label = f"camera-{Path(device).name}", f"camera {device}"
        self.notes: list[str] = []

    def pictures(self) -> Iterator[tuple[float | None, Grey]]:
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)  # or it complains at each attempt
        capture = cv2.VideoCapture(self._device, cv2.CAP_V4L2 if sys.platform == "linux" else cv2.CAP_ANY)
        try:
            if not capture.isOpened():
                raise ConnectionError("not connected, in use, or not open to this user")
            while (picture := capture.read()[1]) is not None:
                grey = picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
                yield None, np.asarray(grey, np.uint8)
            raise ConnectionError("it stopped giving pictures")
        except cv2.error as error:
            raise ConnectionError("it gave a picture that cannot be read") from error
        finally:
            capture.release()


class Stream:
    recorded = False

    def __init__(self, url: str) -> None:
        self._address = Address.parse(url, "stream", SCHEMES)
        self.label = str(self._address)
        self.name = re.sub(r"\W+", "-", self.label).strip("-")
        self.skipped = 0
        self.notes: list[str] = []

    def pictures(self) -> Iterator[tuple[float | None, Grey]]:
        try:
            with av.open(
                self._address.parts.geturl(),
                options=_STREAM_OPTIONS,
                timeout=(OPEN_TIMEOUT_S, READ_TIMEOUT_S),
            ) as container:
                if not container.streams.video or container.streams.video[0].cctx is None:
                    raise ConnectionError("it holds no video that can be decoded")
                # A served file and the segments of a playlist arrive faster than they play.
                has_end = bool(container.duration)
                paced = has_end or container.format.name == "hls"
                aspect = float(container.streams.video[0].sample_aspect_ratio or 1)
                for picture in self._decode(container, paced):
                    yield picture.time if paced else None, upright_grey(picture, aspect)
        except av.FFmpegError as error:  # its full text holds the URL
            cause = "no answer in time" if isinstance(error, av.ExitError) else error.strerror
            raise ConnectionError(cause) from None
        if not has_end:
            raise ConnectionError("the stream ended")

    def _decode(self, container: av.container.InputContainer, paced: bool) -> Iterator[av.VideoFrame]:
        """Decode what arrives. If packets pile up, the decoder is too slow, so skip to a later key frame."""
        stream = container.streams.video[0]
        skipping = False
        asked = caught_up = decoded = time.monotonic()
        for packet in container.demux():
            now = time.monotonic()
            if paced or now - asked > _WAITED_S:
                caught_up = now
            if packet.stream is stream:
                skipping = now - caught_up > BEHIND_S or (skipping and not packet.is_keyframe)
                self.skipped += skipping
                try:
                    pictures = [] if skipping else stream.decode(packet)
                except av.FFmpegError:
                    pictures = []
                yield from pictures
                decoded = time.monotonic() if pictures else decoded
            if now - decoded > NO_PICTURE_S:
                raise ConnectionError("it sends no pictures")
            asked = time.monotonic()
