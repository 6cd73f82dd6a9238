"""Reading users' tables: delimited text, and eye signals saved by cabwatch or another tracker."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cabwatch.tables.settings import TableSettings

if TYPE_CHECKING:
    from cabwatch.tables.cells import numbers
    from cabwatch.tables.delimited import read_matrix, read_table
    from cabwatch.tables.signal import read_signal

__all__ = ["TableSettings", "numbers", "read_matrix", "read_signal", "read_table"]

_MODULES = {
    "numbers": "cells",
    "read_matrix": "delimited",
    "read_signal": "signal",
    "read_table": "delimited",
}


def __getattr__(name: str) -> Any:
    """The readers load on first use, since Polars is slow to import and every command needs the settings."""
    if name not in _MODULES:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
