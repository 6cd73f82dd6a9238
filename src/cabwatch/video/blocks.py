"""Decoding on a thread of its own, some blocks of frames ahead of the networks."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Protocol, TypeVar

from cabwatch.observations import Frame, Grey

_BLOCK_FRAMES = 64
_BLOCK_BYTES = 20_000_000  # of luma


class _HasGrey(Protocol):
    @property
    def grey(self) -> Grey: ...


T = TypeVar("T", bound=_HasGrey)


def read_ahead(frames: Iterable[Frame]) -> Generator[list[Frame], None, None]:
    """Blocks of frames in order. Three are alive at most, whatever the picture's size."""
    with ahead(frames, _BLOCK_BYTES, depth=1) as blocks:
        yield from blocks


@contextmanager
def ahead(frames: Iterable[T], block_bytes: int, depth: int) -> Iterator[Iterator[list[T]]]:
    """Starts at once on the first `depth` blocks, and on another as each is handed over."""
    source, decoder = iter(frames), ThreadPoolExecutor(1, "decode")
    coming = deque(decoder.submit(_take_block, source, block_bytes) for _ in range(depth))

    def blocks() -> Iterator[list[T]]:
        while block := coming.popleft().result():
            coming.append(decoder.submit(_take_block, source, block_bytes))
            yield block

    try:
        yield blocks()
    finally:
        decoder.shutdown(cancel_futures=True)
        if isinstance(source, Generator):  # a kept traceback would otherwise keep its file and threads
            source.close()


def _take_block(source: Iterator[T], block_bytes: int) -> list[T]:
    block, size = [], 0
    for frame in source:
        block.append(frame)
        size += frame.grey.size
        if len(block) == _BLOCK_FRAMES or size >= block_bytes:
            break
    return block
