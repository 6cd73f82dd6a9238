"""A progress bar for the long loops, drawn only on a terminal."""

import sys
from collections.abc import Iterable, Sequence
from typing import TypeVar

from rich.console import Console
from rich.progress import track

_Item = TypeVar("_Item")


def with_progress(items: Sequence[_Item], title: str) -> Iterable[_Item]:
    return track(items, title, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())
