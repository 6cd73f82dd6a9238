"""Delimited text as people save it: any common separator, decimal commas, title lines and empty rows."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, islice
from pathlib import Path
from statistics import mode

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cabwatch.errors import CabwatchError
from cabwatch.tables.cells import is_number, numbers, typed

MAX_BYTES = 2 * 1024**3
_HEAD_LINES = 200  # the layout is told from these
_UNIT = re.compile(r"[\[(].*[\])]|[mu]?s|sec|seconds|[cm]m|px|pixels?|%|-|km/h|mph|m/s|deg|°c?|a\.?u\.?|")


def read_table(path: Path, required: Sequence[str] = ()) -> pl.DataFrame:
    """A table with a header. Names are stripped and in lower case, and empty cells are null.

    A column is numeric when all its cells are; `numbers` says which cell is not. The `required` names
    settle which line is the header, and a table without them is refused.
    """
    text, separator, head = _open(path)
    header = _find_header(head, required)
    if header is None:
        raise CabwatchError(f"{path}: no line of column names above the data")
    names = [_name(cell, required) for cell in head[header]]
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        raise CabwatchError(f"{path}: two columns are named {twice[0]!r}")
    if missing := [name for name in required if name not in names]:
        raise CabwatchError(f"{path}: no column {missing[0]!r}; it has {', '.join(filter(None, names))}")
    has_units = any(map(_are_units, head[header + 1 : header + 2]))
    cells = _cells(path, text, separator, header + 1 + has_units, head)
    stray = cells.select(pl.any_horizontal(pl.col(cells.columns[len(names) :]).is_not_null())).to_series()
    if stray.any():
        raise CabwatchError(f"{path}: data row {stray.arg_true()[0] + 1} has more than {len(names)} cells")
    named = [
        column.alias(name or column.name)
        for column, name in zip(cells, names, strict=False)
        if name or column.count()
    ]
    return typed(pl.DataFrame(named), path, comma_is_decimal=separator == ";")


def read_matrix(path: Path) -> NDArray[np.float64]:
    """A grid of numbers (rows, columns), below any header lines. Empty cells are NaN."""
    text, separator, head = _open(path)
    counts = [sum(map(is_number, row)) for row in head]
    if not any(counts):
        raise CabwatchError(f"{path}: no rows of numbers")
    width = mode(filter(None, reversed(counts)))
    first = next(line for line, row in enumerate(head) if len(row) >= width and 2 * counts[line] > width)
    cells = _cells(path, text, separator, first, head)
    # Thermal exports put a label such as "Frame 1" in a column of its own, and end rows with a separator.
    filled = [column for column in cells if column.count() and any(map(is_number, column.drop_nulls()))]
    table = typed(pl.DataFrame(filled), path, comma_is_decimal=True)
    return np.column_stack([numbers(table, name, path) for name in table.columns])


def _open(path: Path) -> tuple[str, str, list[list[str]]]:
    """The text, its separator and the cells of its first lines."""
    path = Path(path)
    if path.stat().st_size > MAX_BYTES:
        raise CabwatchError(f"{path}: larger than {MAX_BYTES // 1024**3} GB; split it")
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text[:4096]:
        raise CabwatchError(f"{path}: not UTF-8 text; save it as CSV in UTF-8")
    lines = [match[0] for match in islice(re.finditer(r"(?m)^.*$", text), _HEAD_LINES)]
    if not any(line.strip() for line in lines):
        raise CabwatchError(f"{path}: the file is empty")
    separator = _find_separator(lines)
    if separator == " ":
        text = re.sub(r" +", " ", re.sub(r"(?m)^ +| +$", "", text))
    try:
        rows = [
            next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True)) for line in lines
        ]
    except csv.Error as error:
        raise CabwatchError(f"{path}: not a table ({error})") from error
    return text, separator, [[cell.strip() for cell in row] for row in rows]


def _find_separator(lines: list[str]) -> str:
    """The mark found on the longest run of lines. A comma loses ties, since it may be a decimal mark."""
    bare = [re.sub(r'"[^"]*"', "q", line) for line in lines if line.strip()]

    def longest_run(mark: str) -> int:
        return max(
            (len(list(run)) for found, run in groupby(mark in line for line in bare) if found), default=0
        )

    best = max("\t;|,", key=longest_run)
    last = [cell.rstrip(",") for cell in bare[-1].split()]
    spaced = len(last) > 1 and all(map(is_number, last)) and not re.search(r"[\t;|]|, ", bare[-1])
    return " " if spaced else best if longest_run(best) else ","


def _name(cell: str, required: Sequence[str]) -> str:
    """A column's name. A required `blink_id` may be written "Blink ID"."""
    words = cell.lower().split()
    joined = "_".join(words).replace("-", "_")
    return joined if joined in required else " ".join(words)


def _find_header(head: list[list[str]], required: Sequence[str]) -> int | None:
    """The line of column names, below any title and export details."""
    for line, row in enumerate(head):
        if required and set(required) <= {_name(cell, required) for cell in row}:
            return line
    filled = {line: row for line, row in enumerate(head) if any(row)}
    if not filled:
        return None
    body = list(filled.values())[len(filled) // 2 :]
    width = mode(sum(map(bool, row)) for row in body)
    votes = Counter(place for row in body for place, cell in enumerate(row) if is_number(cell))
    numeric = {place for place, count in votes.items() if 2 * count > len(body)}
    worded = {}  # lines with no number, and how many columns they name
    for line, row in filled.items():
        if not any(map(is_number, row)):
            worded[line] = sum(map(bool, row)) + (not row[0] and all(row[1:]))  # an index column has no name
        elif numeric and max(worded.values(), default=0) >= width and _is_data(row, numeric):
            break
    needed = min(width, max(worded.values(), default=0))
    wide = [line for line, count in worded.items() if count >= needed]
    names = [line for line in wide if not _are_units(head[line])] or wide
    # In a table of numbers alone, the last words are the names. Elsewhere they may be data.
    return names[-1 if len(numeric) >= width else 0] if names else None


def _is_data(row: list[str], numeric: set[int]) -> bool:
    return all(is_number(cell) for place, cell in enumerate(row) if cell and place in numeric)


def _are_units(row: list[str]) -> bool:
    return all(_UNIT.fullmatch(cell.lower()) for cell in row)


def _cells(path: Path, text: str, separator: str, skip: int, head: list[list[str]]) -> pl.DataFrame:
    """The stripped text from line `skip` on, without empty rows, and with room for stray cells."""
    names = separator.join(f"column_{place + 1}" for place in range(max(map(len, head)) + 2))
    body = "".join(text.split("\n", skip)[skip:])
    try:
        cells = pl.read_csv(
            f"{names}\n{body}".encode(), separator=separator, infer_schema=False, truncate_ragged_lines=False
        )
    except pl.exceptions.PolarsError as error:
        raise CabwatchError(f"{path}: a row has too many cells, or a quotation mark is not closed") from error
    stripped = pl.all().str.strip_chars()
    return cells.select(pl.when(stripped != "").then(stripped)).filter(
        pl.any_horizontal(pl.all().is_not_null())
    )
