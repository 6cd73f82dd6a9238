"""Reading users' tables: delimited text, and eye signals saved by cabwatch or another tracker."""

from cabwatch.tables.cells import numbers
from cabwatch.tables.delimited import read_matrix, read_table
from cabwatch.tables.settings import TableSettings
from cabwatch.tables.signal import read_signal

__all__ = ["TableSettings", "numbers", "read_matrix", "read_signal", "read_table"]
