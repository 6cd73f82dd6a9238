"""The user's tables about a series: boxes for the regions, and breath readings."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from pathlib import Path, PurePath
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from cabwatch.errors import CabwatchError
from cabwatch.tables import numbers, read_table
from cabwatch.thermal.breath import PER_MILLE, check_readings
from cabwatch.thermal.regions import Box, Layout, completed
from cabwatch.thermal.settings import BreathUnit

if TYPE_CHECKING:
    import polars as pl

_IMAGE_COLUMNS = ("image", "file", "filename", "file name", "file_name", "picture", "path")
_UNIT_COLUMNS = ("unit", "units")
_READING = re.compile(r"breath|reading|alcohol|alkohol|value|(?<![a-z])br?ac(?![a-z])")
_UNITS: dict[BreathUnit, str] = {
    "per-mille": r"‰|p(?:er|ro)[ _-]?mil+e?|(?<![a-z])g[ _]?(?:/|per|_)[ _]?(?:l|kg)(?![a-z])",
    "percent": r"%|per[ _-]?cent|(?<![a-z])g[ _]?(?:/|per|_)[ _]?dl(?![a-z])",
    "mg/L": r"(?<![a-z])mg[ _]?(?:/|per|_)?[ _]?l(?:it(?:er|re))?(?![a-z])",
}


def read_boxes(path: Path, images: Sequence[str]) -> list[Layout]:
    """A layout for each image, from rows of region, x, y, width, height and perhaps image.

    x and y are the top left corner. A row that names no image serves those with no row of their own.
    """
    table = read_table(path, required=["region", "x", "y", "width", "height"])
    sides = np.column_stack([numbers(table, name, path) for name in ("x", "y", "width", "height")])
    given: dict[int | None, dict[str, Box]] = {}
    places = _images_of(table, images, path) or [None] * len(table)
    for place, region, side in zip(places, table["region"], sides, strict=True):
        if region is None:
            raise CabwatchError(f"{path}: a row names no region")
        name = "_".join(str(region).lower().split())
        if name in given.setdefault(place, {}):
            raise CabwatchError(f"{path}: two {name} boxes for one picture")
        given[place][name] = Box.from_corner(*side.tolist())
    layouts = []
    for image in images:
        try:
            layouts.append(completed(given.get(None, {}) | given.get(images.index(image), {})))
        except CabwatchError as error:
            raise CabwatchError(f"{path}: for {image}, {error}") from error
    return layouts


def read_breath(path: Path, images: Sequence[str], unit: BreathUnit | None = None) -> list[float | None]:
    """Per mille for each image, or None. Rows name their image, or there is one for each image in order."""
    table = _with_units_in_names(read_table(path))
    places = _images_of(table, images, path)
    if places is None and len(table) != len(images):
        raise CabwatchError(
            f"{path}: {len(table)} readings for {len(images)} pictures; name them in a column `image`"
        )
    readings: list[float | None] = [None] * len(images)
    rows = zip(range(len(images)) if places is None else places, *_stated_readings(table, path), strict=True)
    for row, (place, value, units) in enumerate(rows, 1):
        if np.isnan(value):
            continue
        if place is None or readings[place] is not None:
            raise CabwatchError(f"{path}: data row {row} names no picture, or one that has a reading already")
        if len(units := units | {unit} if unit else units) > 1:
            raise CabwatchError(f"{path}: data row {row} has two units, {' and '.join(sorted(units))}")
        if not units:
            raise CabwatchError(
                f"{path}: the readings state no unit (per mille, percent or mg/L): put it in the column's "
                "name, as in breath_per_mille, in a column `unit`, or in --breath-unit"
            )
        readings[place] = round(float(value) * PER_MILLE[min(units)], 6)
    check_readings(readings, len(images), str(path))
    return readings


def _with_units_in_names(table: "pl.DataFrame") -> "pl.DataFrame":
    """A row of units below the column names joins them."""
    first = {name: str(cell) for name, cell in table.row(0, named=True).items()} if len(table) else {}
    units = {name: f"{name} {cell}" for name, cell in first.items() if _units_in(cell)}
    is_row_of_units = (
        units and not units.keys() & _UNIT_COLUMNS and not re.search(r"\d", "".join(first.values()))
    )
    return table[1:].rename(units) if is_row_of_units else table


def _stated_readings(table: "pl.DataFrame", path: Path) -> tuple[NDArray, list[set[BreathUnit]]]:
    """Each row's number, and its units: from the column's name, the cell, a column or a line named unit."""
    others = [name for name in table.columns if name not in (*_IMAGE_COLUMNS, *_UNIT_COLUMNS)]
    likeness = {name: 2 * bool(_READING.search(name)) + bool(_units_in(name)) for name in others}
    names = [name for name in others if likeness[name] == max(likeness.values())]
    if len(names) != 1:
        raise CabwatchError(
            f"{path}: expected one column of readings, such as breath_per_mille, not {len(names)}"
        )
    cells = table[names[0]].cast(str)
    if not table[names[0]].dtype.is_numeric():  # as in "0,25 mg/L"
        bare = cells.str.replace(r"(\d) ?[^\d.,]+$", "$1").str.replace(",", ".")
        values = bare.cast(float, strict=False)
        table = table.with_columns(values if values.null_count() == bare.null_count() else bare)
    beside = [table[name].fill_null(strategy="forward") for name in _UNIT_COLUMNS if name in table.columns]
    above = re.findall(r"(?im)^\W*units? *[:=].*", path.read_text("utf-8-sig", errors="replace"))
    texts = [" ".join(map(str, [names[0], *above, *row])) for row in zip(cells, *beside, strict=True)]
    return numbers(table, names[0], path), [_units_in(text) for text in texts]


def _units_in(text: str) -> set[BreathUnit]:
    return {unit for unit, pattern in _UNITS.items() if re.search(pattern, text.lower())}


def _images_of(table: "pl.DataFrame", images: Sequence[str], path: Path) -> list[int | None] | None:
    """The place in the series of the image that each row names, if a column names images."""
    places: dict[tuple[str, ...], set[int]] = defaultdict(set)  # by each end of the path, and with no suffix
    for image in images:
        parts = _parts(os.path.abspath(image))  # noqa: PTH100 (links keep the name that the user gave)
        for start, last in product(range(len(parts)), (parts[-1], PurePath(parts[-1]).stem)):
            places[*parts[start:-1], last].add(images.index(image))

    def find(name: object) -> int:
        if len(found := places.get(_parts(str(name)), set())) != 1:
            raise CabwatchError(f"{path}: {name!r} is not the name of exactly one of the pictures")
        return min(found)

    columns = [table[name] for name in _IMAGE_COLUMNS if name in table.columns] or [
        column
        for column in table.drop("region", strict=False)
        if not column.dtype.is_numeric() and any(_parts(str(cell)) in places for cell in column)
    ]
    return [None if name is None else find(name) for name in columns[0]] if columns else None


def _parts(name: str) -> tuple[str, ...]:
    return PurePath(name.lower().replace("\\", "/")).parts
