"""From a file's packets to its pictures, past any damage, on one decoder or on several that take turns."""

import heapq
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain, groupby
from operator import attrgetter
from typing import NamedTuple

import av
from av.container import InputContainer

from cabwatch.observations import Grey
from cabwatch.video.blocks import ahead
from cabwatch.video.picture import upright_grey
from cabwatch.video.stretches import Stretches

# A decoder is of use only as far as it can get ahead: 45 MB are 110 frames of 854x480.
_BLOCK_BYTES, _BLOCKS_AHEAD = 5_000_000, 9


class Picture(NamedTuple):
    stretch: int
    pts: int | None
    dts: int | None
    duration: int
    grey: Grey


class Decoder:
    """One pass over a stream. Afterwards `damaged` says whether some frames did not decode whole."""

    def __init__(self, container: InputContainer, stream: av.VideoStream, threads: int) -> None:
        self._container, self._stream = container, stream
        self._aspect = float(stream.sample_aspect_ratio or 1)
        stream.cctx.thread_type, stream.cctx.thread_count = "AUTO", threads
        self.damaged = False

    def everything(self) -> Iterator[Picture]:
        return self._decode(0, self._packets())

    def share(self, turn: int, decoders: int) -> Iterator[Picture]:
        """The stretches that fall to this decoder when all take them in turn."""
        stretches = Stretches(self._stream.cctx.extradata or b"")
        for number, packets in groupby(self._packets(), stretches.number):
            if number % decoders == turn:
                yield from self._decode(number, packets)
                self._stream.cctx.flush_buffers()
            elif any(stretches.is_last for _ in packets):
                return

    def _packets(self) -> Iterator[av.Packet]:
        try:
            for packet in self._container.demux(self._stream):
                self.damaged |= packet.is_corrupt
                if packet.size:  # the decoder would take an empty one, which repeats a picture, for the end
                    yield packet
        except av.FFmpegError:
            self.damaged = True

    def _decode(self, stretch: int, packets: Iterable[av.Packet]) -> Iterator[Picture]:
        # A torn packet waits for the next one. If it is the last, its error would cost the whole frames
        # that the decoder's other threads still hold.
        waiting: list[av.Packet] = []
        for packet in packets:
            waiting.append(packet)
            while len(waiting) > packet.is_corrupt:
                yield from self._pictures(stretch, waiting.pop(0))
        yield from self._pictures(stretch, None)

    def _pictures(self, stretch: int, packet: av.Packet | None) -> list[Picture]:
        try:
            frames = self._stream.decode(packet)
        except av.FFmpegError:
            self.damaged = True
            return []
        self.damaged |= any(frame.is_corrupt for frame in frames)
        return [Picture(stretch, f.pts, f.dts, f.duration, upright_grey(f, self._aspect)) for f in frames]


def in_turns(decoders: list[Decoder], stack: ExitStack) -> Iterator[Picture]:
    """The pictures in order, from decoders that each have the same file open. `stack` ends their threads."""
    shares = [
        stack.enter_context(ahead(decoder.share(turn, len(decoders)), _BLOCK_BYTES, _BLOCKS_AHEAD))
        for turn, decoder in enumerate(decoders)
    ]
    return heapq.merge(*map(chain.from_iterable, shares), key=attrgetter("stretch"))
