"""Threads for work that may hang, so that it holds up neither the alarm nor the exit."""

import queue
import threading
import time
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

T = TypeVar("T")


def spawn(work: Callable[[], object], name: str) -> threading.Thread:
    thread = threading.Thread(target=work, name=f"cabwatch-{name}", daemon=True)
    thread.start()
    return thread


def back_off(first_s: float = 0.25, longest_s: float = 4.0) -> Iterator[float]:
    """The pauses between attempts: doubling, then steady."""
    while True:
        yield first_s
        first_s = min(2 * first_s, longest_s)


class Worker(Generic[T]):
    """Handles items in order on its own thread. `put` never waits."""

    def __init__(self, handle: Callable[[T], object], name: str) -> None:
        self._handle = handle
        self._items: queue.SimpleQueue[T | None] = queue.SimpleQueue()
        self._thread = spawn(self._work, name)

    def put(self, item: T) -> None:
        self._items.put(item)

    @property
    def idle(self) -> bool:
        return self._items.empty()

    def close(self, deadline: float) -> None:
        """Wait for the items so far, but not past `deadline` on the monotonic clock."""
        self._items.put(None)
        self._thread.join(max(deadline - time.monotonic(), 0))

    def _work(self) -> None:
        while (item := self._items.get()) is not None:
            self._handle(item)
