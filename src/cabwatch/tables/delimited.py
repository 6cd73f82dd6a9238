"""Delimited text as people save it: any common separator, decimal commas, title lines and empty rows."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, islice
from pathlib import Path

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
    names = [" ".join(name.lower().split()) for name in head[header]]
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        raise CabwatchError(f"{path}: two columns are named {twice[0]!r}")
    if missing := [name for name in required if name not in names]:
        raise CabwatchError(f"{path}: no column {missing[0]!r}; it has {', '.join(filter(None, names))}")
    below = head[header + 1 : header + 2]
    has_units = bool(below) and all(_UNIT.fullmatch(cell.lower()) for cell in below[0])
    cells = _cells(path, text, separator, header + 1 + has_units, len(names))
    named = [
        column.alias(name or column.name)
        for column, name in zip(cells, names, strict=True)
        if name or column.count()
    ]
    return typed(pl.DataFrame(named), path, comma_is_decimal=separator == ";")


def read_matrix(path: Path) -> NDArray[np.float64]:
    """A grid of numbers (rows, columns), below any header lines. Empty cells are NaN."""
    text, separator, head = _open(path)
    counts = [sum(map(is_number, row)) for row in head]
    width = Counter(filter(None, counts)).most_common(1)
    if not width:
        raise CabwatchError(f"{path}: no rows of numbers")
    first = next(
        line
        for line, row in enumerate(head)
        if counts[line] >= width[0][0] or (counts[line] > 1 and counts[line] == sum(map(bool, row)))
    )
    cells = _cells(path, text, separator, first, max(map(len, head[first:])))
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


def _find_header(head: list[list[str]], required: Sequence[str]) -> int | None:
    """The line of column names, below any title and export details."""
    for line, row in enumerate(head):
        if required and set(required) <= {" ".join(cell.lower().split()) for cell in row}:
            return line
    filled = {line: row for line, row in enumerate(head) if any(row)}
    if not filled:
        return None
    body = list(filled.values())[len(filled) // 2 :]
    width = Counter(sum(map(bool, row)) for row in body).most_common(1)[0][0]
    votes = Counter(place for row in body for place, cell in enumerate(row) if is_number(cell))
    numeric = {place for place, count in votes.items() if 2 * count > len(body)}
    worded = []
    for line, row in filled.items():
        if numeric and all(is_number(row[place]) for place in numeric if place < len(row) and row[place]):
            if worded and any(map(is_number, row)):
                break
        # A data frame's index column has no name.
        elif sum(map(bool, row)) + (not row[0] and all(row[1:])) >= width and not any(map(is_number, row)):
            worded.append(line)
    names = [
        line for line in worded if not all(_UNIT.fullmatch(cell.lower()) for cell in head[line])
    ] or worded
    if not names:
        return None
    return names[-1] if numeric else names[0]


def _cells(path: Path, text: str, separator: str, skip: int, width: int) -> pl.DataFrame:
    """The stripped text of `width` columns from line `skip` on, without empty rows."""
    names = [f"column_{place + 1}" for place in range(width + 1)]
    body = "".join(text.split("\n", skip)[skip:])
    try:
        cells = pl.read_csv(
            f"{separator.join(names)}\n{body}".encode(),
            separator=separator,
            infer_schema=False,
            truncate_ragged_lines=True,
        )
    except pl.exceptions.PolarsError as error:
        raise CabwatchError(f"{path}: not a table; check its quotation marks") from error
    stripped = pl.all().str.strip_chars()
    cells = cells.select(pl.when(stripped != "").then(stripped)).filter(
        pl.any_horizontal(pl.all().is_not_null())
    )
    if (extra := cells[names[-1]].is_not_null().arg_true()).len():
        raise CabwatchError(f"{path}: data row {extra[0] + 1} has more than {width} cells")
    return cells.drop(names[-1])
