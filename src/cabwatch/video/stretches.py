"""Where an H.264 stream can be cut into stretches that decode apart, to the very same pictures."""

import re
from collections.abc import Iterator
from itertools import islice

import av

_SHORTEST = 24  # packets; each cut costs a decoder's restart
_LONGEST = 1500  # with no cut in this many, there is no use in reading on to find one
_SLICES, _IDR_SLICE, _PARAMETER_SETS = range(1, 6), 5, (7, 8)  # unit types, from table 7-1 of ITU-T H.264
_START_CODE = re.compile(b"\0\0\1")


def can_cut(stream: av.VideoStream) -> bool:
    """4:4:4 is left out: FFmpeg decodes it by the encoder's version, which only the first frame states."""
    codec = stream.cctx
    return codec.name == "h264" and bool(codec.extradata) and "4:4:4" not in (codec.profile or "4:4:4")


class Stretches:
    """Numbers the packets of one stream, in order.

    A stretch starts at an IDR picture, which no later picture looks behind. Other key frames will not do.
    """

    def __init__(self, header: bytes) -> None:
        self._header = header
        # MP4 and Matroska put a length before each unit (ISO/IEC 14496-15), and the others a start code.
        self._length_bytes = (header[4] & 3) + 1 if len(header) > 4 and header[0] == 1 else 0
        self._number, self._packets, self._least = 0, 0, _SHORTEST
        self.is_last = False

    def number(self, packet: av.Packet) -> int:
        self.is_last = self.is_last or self._packets > _LONGEST or packet.has_sidedata("new_extradata")
        # Every packet is looked into, however short the stretch, since any may bring new parameter sets.
        if not self.is_last and self._is_fresh_start(packet) and self._packets >= self._least:
            # Long and short stretches in turn would leave one decoder all the work.
            self._least = max(_SHORTEST, self._packets // 2)
            self._number, self._packets = self._number + 1, 0
        self._packets += 1
        return self._number

    def _is_fresh_start(self, packet: av.Packet) -> bool:
        for unit in self._units(memoryview(packet)):
            kind = unit[0] & 31 if unit else 0
            if kind in _SLICES:
                return kind == _IDR_SLICE and packet.is_keyframe and not packet.is_corrupt
            if kind in _PARAMETER_SETS and bytes(unit).rstrip(b"\0") not in self._header:
                self.is_last = True  # a decoder that skipped this packet would go on with the old ones
                break
        return False

    def _units(self, data: memoryview) -> Iterator[memoryview | bytes]:
        if not self._length_bytes:
            yield from islice(_START_CODE.split(data), 1, None)
            return
        while len(data) > self._length_bytes:
            end = self._length_bytes + int.from_bytes(data[: self._length_bytes])
            yield data[self._length_bytes : end]
            data = data[end:]
