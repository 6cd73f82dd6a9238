"""Decoding on a thread of its own, a block of frames ahead of the networks."""

from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

from cabwatch.observations import Frame

_BLOCK_FRAMES = 64
_BLOCK_BYTES = 20_000_000  # of luma; three blocks are alive at most, whatever the picture's size


def read_ahead(frames: Iterable[Frame]) -> Generator[list[Frame], None, None]:
    """Blocks of frames in order. The next block is decoded while the caller works on this one."""
    source = iter(frames)
    with ThreadPoolExecutor(1, "decode") as decoder:
        coming = decoder.submit(_take_block, source)
        while block := coming.result():
            coming = decoder.submit(_take_block, source)
            yield block


def _take_block(source: Iterator[Frame]) -> list[Frame]:
    block, size = [], 0
    for frame in source:
        block.append(frame)
        size += frame.grey.size
        if len(block) == _BLOCK_FRAMES or size >= _BLOCK_BYTES:
            break
    return block
