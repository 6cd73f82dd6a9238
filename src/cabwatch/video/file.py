"""One video file, read from start to end."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from cabwatch.errors import CabwatchError
from cabwatch.observations import Frame
from cabwatch.video.decoding import Decoder, in_turns
from cabwatch.video.stretches import can_cut

_VIDEO = """.264 .265 .3g2 .3gp .asf .avi .dav .divx .dv .f4v .flv .h264 .h265 .hevc .ivf .m2t .m2ts .m2v .m4v
.mjpeg .mjpg .mkv .mod .mov .mp4 .mpeg .mpg .mts .mxf .nut .ogv .tod .ts .vob .webm .wmv .y4m"""
VIDEO_SUFFIXES = frozenset(_VIDEO.split())

_TEXT_CODECS = {"ansi", "bintext", "idf", "xbin"}  # FFmpeg draws text files as video
_MAX_THREADS = 6
_THREAD_PIXELS = 17_000_000  # each decoder thread holds pictures of its own, so 4K gets two
_SMALL_PIXELS = 960 * 540  # up to here the networks cost as much as decoding, and keep a core to themselves
_MAX_PIXELS = 8192 * 4320
_SLACK_S = 0.5  # how far the frames may fall short of the stated length in a whole file


class VideoFile:
    """The frames of a file, each at its own time since the first. Every iteration decodes afresh.

    `duration_s` is what the file states, if it does. After an iteration, `end_s` is where the last frame
    ends and `notes` says what was wrong with the file. `threads` is how many cores to keep busy.
    """

    def __init__(self, path: str | Path, threads: int = 2) -> None:
        self.path = Path(path)
        self.end_s = 0.0
        self.notes: list[str] = []
        self._unread: InputContainer | None = self._open()
        stream = self._stream(self._unread)
        pixels = max(1, stream.cctx.width * stream.cctx.height)
        small = pixels <= _SMALL_PIXELS
        spare = threads - small
        wanted = 1 if spare < 2 else 3 * spare  # a decoder's threads mostly wait for one another's frames
        self.threads = max(1, min(wanted, _THREAD_PIXELS // pixels, _MAX_THREADS))
        # On two cores, two decoders that never wait for each other fill what the networks leave.
        self._takes_turns = small and threads == 2
        self.fps = float(stream.guessed_rate or stream.average_rate or 25)
        self.duration_s = _stated_duration(self._unread, stream)
        self.started = _creation_time(self._unread)

    def __iter__(self) -> Iterator[Frame]:
        container, self._unread = self._unread or self._open(), None
        self.end_s, self.notes = 0.0, []
        with ExitStack() as stack:
            stream = self._stream(stack.enter_context(container))
            tick_s = float(stream.time_base or 0)
            by_dts = container.format.name == "avi"  # AVI stores no presentation times
            decoders = [Decoder(container, stream, self.threads)]
            if self._takes_turns and not by_dts and can_cut(stream):
                again = stack.enter_context(self._open())
                decoders.append(Decoder(again, self._stream(again), self.threads))
                pictures = in_turns(decoders, stack)
            else:
                pictures = decoders[0].everything()
            clock, count = _Clock(1 / self.fps), 0
            for picture in pictures:
                stamp = picture.dts if by_dts else picture.pts
                time_s = clock.tick(None if stamp is None else stamp * tick_s)
                self.end_s = time_s + (picture.duration * tick_s or 1 / self.fps)
                count += 1
                yield Frame(time_s, picture.grey)
            if count == 1 and container.format.name.endswith(("image2", "_pipe")):
                raise self._error("a still picture, not a video")
        if not count:
            raise self._error("no frame could be decoded")
        if self.duration_s and self.end_s < self.duration_s - max(_SLACK_S, 3 / self.fps):
            self.notes = [
                f"{self.path.name} is cut short: it has frames for {self.end_s:.1f} s "
                f"of the {self.duration_s:.1f} s that it states."
            ]
        elif any(decoder.damaged for decoder in decoders):
            self.notes = [f"{self.path.name} is damaged or cut short: some frames did not decode whole."]

    def _open(self) -> InputContainer:
        if not self.path.is_file():
            raise self._error("not a file" if self.path.exists() else "no such file")
        if self.path.stat().st_size == 0:
            raise self._error("the file is empty")
        try:
            # An absolute path is never taken for a URL, and a playlist inside it cannot reach the network.
            return av.open(str(self.path.absolute()), options={"protocol_whitelist": "file"})
        except av.FFmpegError as error:
            with self.path.open("rb") as file:
                is_mp4 = file.read(8)[4:] == b"ftyp"
            cause = "cut short before its index was written" if is_mp4 else "not a video"
            raise self._error(f"{cause} ({error.strerror})") from error

    def _stream(self, container: InputContainer) -> av.VideoStream:
        streams = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
        if not streams:
            raise self._error("not a video: it holds no picture track")
        codec = streams[0].cctx
        if codec is None:
            raise self._error("there is no decoder for its picture track")
        if codec.name in _TEXT_CODECS:
            raise self._error("text, not a video")
        if codec.width * codec.height > _MAX_PIXELS:
            raise self._error(f"{codec.width}x{codec.height} is over the limit of 8192x4320 pixels")
        return streams[0]

    def _error(self, cause: str) -> CabwatchError:
        return CabwatchError(f"{self.path}: {cause}")


class _Clock:
    """Turns a file's time stamps, which may be missing, repeat or start again, into rising times from 0."""

    def __init__(self, period_s: float) -> None:
        self._period_s = period_s
        self._last_s = -period_s
        self._origin_s: float | None = None

    def tick(self, stamp_s: float | None) -> float:
        next_s = self._last_s + self._period_s
        if stamp_s is not None:
            if self._origin_s is None or stamp_s - self._origin_s < self._last_s - 0.5:
                self._origin_s = stamp_s - next_s
            next_s = max(stamp_s - self._origin_s, self._last_s + 1e-4)
        self._last_s = next_s
        return next_s


def _stated_duration(container: InputContainer, stream: av.VideoStream) -> float | None:
    tick_s = float(stream.time_base or 0)
    if container.format.name == "avi":  # FFmpeg scales the duration of a cut AVI down to what is left
        return stream.frames * tick_s or None
    if stream.duration:
        return stream.duration * tick_s
    start_s = (stream.start_time or 0) * tick_s
    with suppress(KeyError, ValueError):  # Matroska tags each track with its end
        hours, minutes, seconds = map(float, stream.metadata["DURATION"].split(":"))
        return hours * 3600 + minutes * 60 + seconds - start_s
    if container.duration and len(container.streams) == 1:  # sound may outlast the pictures
        return container.duration / av.time_base - start_s
    return None


def _creation_time(container: InputContainer) -> datetime | None:
    try:
        started = datetime.fromisoformat(container.metadata["creation_time"])
    except (KeyError, ValueError):
        return None
    return started if started.tzinfo else started.replace(tzinfo=UTC)
