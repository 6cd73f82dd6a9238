"""Reading users' tables: delimited text, and eye signals saved by cabwatch or another tracker."""

from typing import TYPE_CHECKING

import lazy_loader

from cabwatch.tables.settings import TableSettings

if TYPE_CHECKING:
    from cabwatch.tables.cells import numbers
    from cabwatch.tables.delimited import read_matrix, read_table
    from cabwatch.tables.signal import read_signal

__all__ = ["TableSettings", "numbers", "read_matrix", "read_signal", "read_table"]

# The readers load on first use, since Polars is slow to import and every command needs the settings.
__getattr__, __dir__, _ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "cells": ["numbers"],
        "delimited": ["read_matrix", "read_table"],
        "signal": ["read_signal"],
    },
)
