"""The error that users are meant to read."""

from collections.abc import Iterator
from contextlib import contextmanager


class CabwatchError(Exception):
    """Bad input or a missing prerequisite. The message is one line that names the thing and the cause."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Around an import: say which optional part of the package is missing."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise CabwatchError(
            f"{error.name} is not installed: run pip install '.[{extra}]' in the cabwatch folder"
        ) from error
