"""The user's tables about a series: boxes for the regions, and breath readings."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePath
from typing import TYPE_CHECKING

import numpy as np

from cabwatch.errors import CabwatchError
from cabwatch.tables import numbers, read_table
from cabwatch.thermal.breath import PER_MILLE, check_readings
from cabwatch.thermal.regions import Box, Layout, completed
from cabwatch.thermal.settings import BreathUnit

if TYPE_CHECKING:
    import polars as pl

_IMAGE_COLUMNS = ("image", "file", "filename", "file name", "file_name", "picture", "path", "name")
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
    for image, region, side in zip(_images_of(table, images, path), table["region"], sides, strict=True):
        name = "_".join(str(region).lower().split())
        if name in given.setdefault(image, {}):
            raise CabwatchError(f"{path}: two {name} boxes for one picture")
        given[image][name] = Box.from_corner(*side.tolist())
    layouts = []
    for image in images:
        try:
            layouts.append(completed(given.get(None, {}) | given.get(images.index(image), {})))
        except CabwatchError as error:
            raise CabwatchError(f"{path}: for {image}, {error}") from error
    return layouts


def read_breath(path: Path, images: Sequence[str], unit: BreathUnit | None = None) -> list[float | None]:
    """Per mille for each image, or None. Rows name their image, or there is one for each image in order."""
    table = read_table(path)
    others = [name for name in table.columns if name not in (*_IMAGE_COLUMNS, "unit", "units")]
    columns = [name for name in others if _READING.search(name) or _units_in(name)] or others
    if len(columns) != 1:
        raise CabwatchError(
            f"{path}: expected one column of readings, such as breath_per_mille; it has {others}"
        )
    column = table[columns[0]]
    stated = [columns[0]] * len(table)
    if not column.dtype.is_numeric():  # cells such as "0,25 mg/L"
        stated = [f"{name} {cell}" for name, cell in zip(stated, column, strict=True)]
        bare = column.cast(str).str.replace(r"(\d) ?[^\d.,]+$", "$1").str.replace(",", ".")
        values = bare.cast(float, strict=False)
        table = table.with_columns(values if values.null_count() == bare.null_count() else bare)
    for name in {"unit", "units"} & set(table.columns):
        filled = table[name].fill_null(strategy="forward")
        stated = [f"{text} {cell}" for text, cell in zip(stated, filled, strict=True)]

    places: Sequence[int | None] = _images_of(table, images, path)
    if not set(_IMAGE_COLUMNS) & set(table.columns):
        if len(table) != len(images):
            raise CabwatchError(
                f"{path}: {len(table)} readings for {len(images)} pictures; add a column `image` with file names"
            )
        places = range(len(images))
    readings: list[float | None] = [None] * len(images)
    for row, (place, value, text) in enumerate(
        zip(places, numbers(table, columns[0], path), stated, strict=True), 1
    ):
        if np.isnan(value):
            continue
        if place is None or readings[place] is not None:
            raise CabwatchError(f"{path}: data row {row} names no picture, or one that has a reading already")
        units = _units_in(text) | ({unit} if unit else set())
        if len(units) > 1:
            raise CabwatchError(f"{path}: data row {row} has two units, {' and '.join(sorted(units))}")
        if not units:
            raise CabwatchError(
                f"{path}: the readings state no unit (per mille, percent or mg/L): put it in the column's name, "
                "as in breath_per_mille, in a column `unit`, or in --breath-unit"
            )
        readings[place] = round(float(value) * PER_MILLE[units.pop()], 6)
    check_readings(readings, len(images), str(path))
    return readings


def _units_in(text: str) -> set[BreathUnit]:
    return {unit for unit, pattern in _UNITS.items() if re.search(pattern, text.lower())}


def _images_of(table: "pl.DataFrame", images: Sequence[str], path: Path) -> list[int | None]:
    """For each row, the place in the series of the image that it names, by its path's end or its stem."""
    column = next((name for name in _IMAGE_COLUMNS if name in table.columns), None)
    if column is None:
        return [None] * len(table)
    ways = [
        [(*parts[:-1], last) for last in (parts[-1], PurePath(parts[-1]).stem)]
        for parts in (_parts(str(Path(image).absolute())) for image in images)
    ]

    def find(name: str) -> int:
        parts = _parts(name)
        found = {
            image for image, way in zip(images, ways, strict=True) if parts in [w[-len(parts) :] for w in way]
        }
        if len(found) != 1:
            raise CabwatchError(f"{path}: {name!r} is not the name of exactly one of the pictures")
        return images.index(found.pop())

    return [None if name is None else find(str(name)) for name in table[column]]


def _parts(name: str) -> tuple[str, ...]:
    return PurePath(name.lower().replace("\\", "/")).parts
