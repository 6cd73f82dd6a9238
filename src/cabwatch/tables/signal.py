"""Observations from a saved `frames.parquet` or from another tracker's table."""

import re
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cabwatch.errors import CabwatchError
from cabwatch.observations import MEASURES, Observations, View, unseen
from cabwatch.tables.cells import numbers
from cabwatch.tables.delimited import read_table
from cabwatch.tables.levels import to_opening
from cabwatch.tables.settings import TableSettings

MAX_STEP_S = 1.0  # rows further apart than this cannot time a closure
_TIME = re.compile(
    r"(?:time ?_?stamp|time|t|elapsed|seconds|secs?)(?:[ _(\[]*(s|sec|seconds|ms|us|ns)[)\]]?)?"
)
_EYES = re.compile(r"(?<![a-z])ear(?![a-z])|eye|lid|open|blink|clos")
_SIDE = re.compile(r"left|right|(?<![a-z])[lrab](?![a-z])")
_RISES_WHEN_SHUT = re.compile(r"blink|clos|shut|au45")
_SECONDS = {"ms": 1e-3, "us": 1e-6, "ns": 1e-9}


def read_signal(path: Path, settings: TableSettings | None = None) -> Observations:
    """A row of observations for each row of the table.

    Saved measures come back as they were. Any other signal is rescaled so that this driver's open level is
    that of an average eye, which is all the rules need to know about its unit.
    """
    settings = settings or TableSettings()
    table = _read(Path(path), settings)
    time_name = _time_column(table, settings, path)
    times_s = _times(table, time_name, settings, path)
    if len(times_s) > 1 and np.all(np.diff(times_s) < 0):
        table, times_s = table.reverse(), times_s[::-1]
    _check_pace(times_s, time_name, path)
    observations = unseen(times_s)
    if settings.column is None and {"eye_opening", "eye_closed"} <= set(table.columns):
        for name in set(MEASURES) & set(table.columns):
            observations[name] = numbers(table, name, path)
        if "view" in table.columns:
            observations["view"] = _views(table["view"], path)
        return observations
    names = _signal_columns(table.drop(time_name), settings, path)
    columns = pl.DataFrame({name: _measured(numbers(table, name, path)) for name in names}, nan_to_null=True)
    signal = columns.mean_horizontal().to_numpy()
    named_inverted = any(_RISES_WHEN_SHUT.search(name) for name in names)
    try:
        observations["eye_opening"] = to_opening(times_s, signal, settings, named_inverted)
    except CabwatchError as error:
        raise CabwatchError(f"{path}: column {', '.join(names)} {error}") from error
    return observations


def _read(path: Path, settings: TableSettings) -> pl.DataFrame:
    if path.suffix.lower() in (".parquet", ".pq"):
        try:
            table = pl.read_parquet(path, glob=False).rename(lambda name: name.strip().lower())
        except pl.exceptions.PolarsError as error:
            raise CabwatchError(f"{path}: not a readable Parquet file") from error
    else:
        table = read_table(path, [settings.time_column.strip().lower()] if settings.time_column else [])
    if table.is_empty():
        raise CabwatchError(f"{path}: the table has no rows")
    return table


def _time_column(table: pl.DataFrame, settings: TableSettings, path: Path) -> str:
    if settings.time_column:
        return settings.time_column.strip().lower()
    names = ["time_s"] if "time_s" in table.columns else list(filter(_TIME.fullmatch, table.columns))
    if len(names) != 1:
        raise CabwatchError(
            f"{path}: cannot tell the time column; name one of {_listed(table.columns)} with --time-column"
        )
    return names[0]


def _times(table: pl.DataFrame, name: str, settings: TableSettings, path: Path) -> NDArray[np.float64]:
    """Seconds as the table gives them, or since its first row where it gives the time of day."""
    stamps = _stamps(table[name]) if name in table.columns else None
    if stamps is not None:
        times_s = (stamps - stamps.min()).dt.total_microseconds().cast(pl.Float64).to_numpy() / 1e6
    else:
        named = _TIME.fullmatch(name)
        unit = settings.time_unit or (named[1] if named else None)
        times_s = numbers(table, name, path) * _SECONDS.get(unit or "s", 1.0)
    if (bad := np.flatnonzero(~np.isfinite(times_s))).size:
        raise CabwatchError(f"{path}: data row {bad[0] + 1} has no time in column {name!r}")
    return times_s


def _stamps(column: pl.Series) -> pl.Series | None:
    """The column as dates and times, if it holds those."""
    if column.dtype == pl.Datetime:
        return column
    if column.dtype == pl.String and column.str.contains(r"\d:\d\d:\d\d").all():
        dated = column.str.replace(r"^(\d+:)", "2000-01-01 $1").str.replace(r"(:\d\d),(\d)", "$1.$2")
        try:
            return dated.str.to_datetime(time_zone="UTC")
        except pl.exceptions.PolarsError:
            return None
    return None


def _check_pace(times_s: NDArray[np.float64], name: str, path: Path) -> None:
    steps = np.diff(times_s)
    if (back := np.flatnonzero(steps < 0)).size:
        raise CabwatchError(
            f"{path}: time goes back at data row {back[0] + 2}; a table holds one recording, in time order"
        )
    if steps.size and not 0 < np.median(steps) < MAX_STEP_S:
        raise CabwatchError(
            f"{path}: rows are {np.median(steps):g} s apart in column {name!r}, which cannot time a closure; "
            "if that column is not in seconds, give --time-unit"
        )


def _views(column: pl.Series, path: Path) -> NDArray[np.uint8]:
    codes = {key: view.value for view in View for key in (view.name.lower(), str(view.value))}
    cells = column.cast(pl.String).str.to_lowercase().fill_null("clear")
    if unknown := set(cells.unique()) - set(codes):
        raise CabwatchError(f"{path}: {min(unknown)!r} in column 'view' is not a state of the camera")
    return cells.replace_strict(codes, return_dtype=pl.UInt8).to_numpy()


def _signal_columns(table: pl.DataFrame, settings: TableSettings, path: Path) -> list[str]:
    """The one column that can be the signal, or a pair for the two eyes."""
    if settings.column:
        whole = settings.column.strip().lower()
        return [whole] if whole in table.columns else [name.strip() for name in whole.split(",")]
    names = [name for name in table.columns if not _counts_rows(table[name])]
    numeric = [name for name in names if table[name].dtype.is_numeric() and table[name].count()]
    varying = [name for name in numeric if table[name].n_unique() > 1]
    names = list(filter(_EYES.search, names)) or varying or numeric or names
    names = [name for name in names if not _RISES_WHEN_SHUT.search(name)] or names
    if len(names) == 1 or (len(names) == 2 and len({_SIDE.sub("", name) for name in names}) == 1):
        return names
    if not names:
        raise CabwatchError(f"{path}: no column with an eye signal beside the time")
    raise CabwatchError(
        f"{path}: cannot tell which column is the eye signal; name one of {_listed(names)} with --column"
    )


def _counts_rows(column: pl.Series) -> bool:
    return column.dtype.is_integer() and column.count() > 2 and bool((column.cast(pl.Int64).diff() > 0).all())


def _listed(names: list[str]) -> str:
    return ", ".join(names[:12]) + (", ..." if len(names) > 12 else "")


def _measured(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """NaN for infinities, and for the one negative number, such as -1, that a tracker writes for no face."""
    values[np.isinf(values)] = np.nan
    negative = values < 0
    if negative.any() and np.ptp(values[negative]) == 0 and np.unique(values[values >= 0]).size > 1:
        values[values <= -1] = np.nan
    return values
