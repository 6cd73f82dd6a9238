"""A progress bar for long work."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

_Item = TypeVar("_Item")
_QUIET_S = 0.5  # shorter work shows no bar, and does not pay for loading one


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], None]]:
    """Yields a function to call with the share that is done. It draws only on a terminal."""
    began = time.monotonic()
    bars: list[tuple[Any, Any]] = []  # the bar and its task, once there is one

    def advance(share: float) -> None:
        if not bars and sys.stderr.isatty() and time.monotonic() - began > _QUIET_S:
            from rich.console import Console
            from rich.progress import Progress

            bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty())
            bars.append((stack.enter_context(bar), bar.add_task(title, total=1)))
        for bar, task in bars:
            bar.update(task, completed=share)

    with ExitStack() as stack:
        yield advance


def with_progress(items: Sequence[_Item], title: str) -> Iterator[_Item]:
    with progress_bar(title) as advance:
        for done, item in enumerate(items):
            advance(done / len(items))
            yield item
