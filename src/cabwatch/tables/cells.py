"""From the text of cells to numbers."""

import re
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cabwatch.errors import CabwatchError

_NUMBER = re.compile(r"[-+\u2212]?((\d+([.,]\d{3})*([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
_MISSING = ["-", "--", "nan", "na", "n/a", "#n/a", "null", "none"]
_EITHER_WAY = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"  # 1,234 may be one or a thousand


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def typed(cells: pl.DataFrame, path: Path, comma_is_decimal: bool) -> pl.DataFrame:
    """Columns of text as integers or floats where every cell is one.

    A number that can be read either way follows the rest of its column, then the rest of the table, and
    last `comma_is_decimal`.
    """
    columns = {column.name: column for column in cells}
    tidy = {name: _tidy(column) for name, column in columns.items()}
    with_commas = any(column.str.contains(r"^[-+]?[\d.]*,\d").any() for column in tidy.values())
    marks = {name: _decimal_mark(column) if with_commas else "." for name, column in tidy.items()}
    shown = set(marks.values()) - {None}
    for name, column in tidy.items():
        mark = marks[name] or (min(filter(None, shown)) if len(shown) == 1 else None)
        if mark is None and (unsure := column.filter(column.str.contains(r"^[-+]?\d+,\d{3}$"))).len():
            if not comma_is_decimal:
                raise CabwatchError(
                    f"{path}: {unsure[0]} in column {name!r} may hold a decimal comma or thousands; "
                    "save numbers with a decimal point and no grouping"
                )
            mark = ","
        if with_commas:
            grouping = r"\." if mark == "," else ","
            grouped = column.str.contains(rf"^[-+]?[1-9]\d{{0,2}}({grouping}\d{{3}})+([.,]\d+)?$")
            column = column.str.replace_all(grouping, "").zip_with(grouped, column)
            column = column.str.replace(",", ".", literal=True) if mark == "," else column
        for kind in (pl.Int64, pl.Float64):
            values = column.cast(kind, strict=False)
            if values.null_count() == column.null_count():
                columns[name] = values
                break
    return pl.DataFrame(columns)


def numbers(table: pl.DataFrame, name: str, path: Path) -> NDArray[np.float64]:
    """A column that must be numeric, with NaN for empty cells. Otherwise the error names the cell."""
    if name not in table.columns:
        raise CabwatchError(f"{path}: no column {name!r}; it has {', '.join(table.columns)}")
    column = table[name]
    if not (column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Null)):
        cells = (
            _tidy(column.cast(pl.String)) if not column.dtype.is_nested() else pl.Series([str(column.dtype)])
        )
        row = next((row for row, cell in enumerate(cells) if cell and not is_number(cell)), 0)
        raise CabwatchError(f"{path}: {cells[row]!r} in column {name!r}, data row {row + 1}, is not a number")
    return column.cast(pl.Float64).to_numpy(writable=True)


def _tidy(column: pl.Series) -> pl.Series:
    missing = column.str.to_lowercase().is_in(_MISSING).fill_null(False)
    return column.str.replace("\u2212", "-", literal=True).set(missing, None)


def _decimal_mark(column: pl.Series) -> str | None:
    """The mark before the decimals, where the column's numbers show it."""
    plain = column.filter(~column.str.contains(_EITHER_WAY))
    for mark, pattern in ((",", r"[\d.]*,\d+"), (".", r"[\d,]*\.\d+")):
        if plain.str.contains(rf"^[-+]?{pattern}([eE][-+]?\d+)?$").any():
            return mark
    return None
