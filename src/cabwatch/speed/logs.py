"""Speed logs in CSV and GPX."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cabwatch import tables
from cabwatch.errors import CabwatchError

Floats = NDArray[np.float64]

_KMH_PER_UNIT = {
    r"km ?(?:/|_per_|_|p)?h|kph": 1.0,
    r"mph|mi/h": 1.609344,
    r"m/s|mps|m_s\b|_ms\b": 3.6,
    r"knot|[_ (\[]k[nt]": 1.852,
}
_SPEED = re.compile(r"speed|velocity|^(?:kmh|km/h|kph|mph|m/s|mps|knots)$")
_TIME = re.compile(
    r"(?:(?:gps|utc|date)[ _/]?)?(?:time[ _]?stamp|time|t|elapsed|seconds)"
    r"(?:[ _(\[]*(s|sec|seconds|ms|utc)[)\]]?)?"
)
_DATES = (
    *("%Y/%m/%d ", "%Y-%m-%d ", "%d.%m.%Y ", "%d/%m/%Y ", "%m/%d/%Y ", "%d-%m-%Y "),
    *("%d.%m.%y ", "%d/%m/%y ", "%m/%d/%y ", "%d %b %Y ", "%d-%b-%Y ", "%b %d, %Y ", ""),
)
_TIMES_OF_DAY = ("%H:%M:%S", "%H:%M:%S.%f", "%I:%M:%S %p")
_EARTH_RADIUS_KM = 6371.0
YEAR_2001_S = 1e9  # larger times count from 1970


class Log(NamedTuple):
    times_s: list[Floats]  # rising; two readings, the shorter first, where day and month could be swapped
    kmh: Floats  # the most from each time to the next; NaN where unknown
    on_clock: bool  # times of day, as opposed to seconds since the recording began
    unit_known: bool

    @property
    def dated(self) -> bool:
        return self.times_s[0][0] > YEAR_2001_S


def read_log(path: Path) -> Log:
    if not path.is_file():
        raise CabwatchError(f"{path}: no such speed log")
    return _read_once(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=2)
def _read_once(path: Path, _modified_ns: int) -> Log:
    return _read_gpx(path) if path.suffix.lower() == ".gpx" else _read_csv(path)


def _read_csv(path: Path) -> Log:
    table = tables.read_table(path)
    speed = _one_column(
        [name for name in table.columns if _SPEED.search(name) and "limit" not in name],
        "speed_kmh",
        table.columns,
        path,
    )
    time = _one_column(
        [name for name in table.columns if _TIME.fullmatch(name)], "time_s", table.columns, path
    )
    table = table.drop_nulls(time)
    if table[time].dtype.is_numeric() or not table[time].cast(str).str.contains(":").any():
        times = tables.numbers(table, time, path)
        table = table.filter(np.isfinite(times))
        readings = [_seconds(times[np.isfinite(times)], time)]
        on_clock = bool((readings[0] > YEAR_2001_S).any())
    else:
        dates = table["date"].cast(str) + " " if "date" in table.columns else ""
        readings, on_clock = _parse_times((dates + table[time]).fill_null("").to_list(), path), True
    factor = next((factor for unit, factor in _KMH_PER_UNIT.items() if re.search(unit, speed)), None)
    order = _time_order(readings[0], path)
    kmh = _between(tables.numbers(table, speed, path)[order] * (factor or 1))
    return Log([reading[order] for reading in readings], kmh, on_clock, factor is not None)


def _seconds(times: Floats, name: str) -> Floats:
    if re.search(r"ms\W?$", name) or (times > 1000 * YEAR_2001_S).any():
        return times / 1000
    # A spreadsheet counts days from 1900, so its rows lie far closer together than any logger's seconds.
    if len(times) > 1 and 36_526 < times[0] < 73_050 and 0 < np.median(np.abs(np.diff(times))) < 0.002:
        return ((times - 25_569) * 86_400).round(2)
    return times


def _one_column(found: list[str], usual: str, names: list[str], path: Path) -> str:
    if usual in found or len(found) == 1:
        return usual if usual in found else found[0]
    raise CabwatchError(f"{path}: name one column {usual}; it has {', '.join(names)}")


def _read_gpx(path: Path) -> Log:
    from xml.etree import ElementTree

    stamps, points = [], []
    try:
        for _, element in ElementTree.iterparse(path):
            if element.tag.endswith("trkpt"):
                if stamp := element.findtext("{*}time"):
                    stamps.append(stamp.strip())
                    speed = element.findtext(".//{*}speed") or "nan"
                    points.append(
                        [float(text) for text in (element.attrib["lat"], element.attrib["lon"], speed)]
                    )
                element.clear()
    except (ElementTree.ParseError, KeyError, ValueError) as error:
        raise CabwatchError(f"{path}: not a readable GPX track ({error})") from error
    times_s = _parse_times(stamps, path)[0]
    order = _time_order(times_s, path)
    times_s, (latitude, longitude, metres_a_second) = times_s[order], np.array(points)[order].T
    north, east = np.radians(np.diff(latitude)), np.radians((np.diff(longitude) + 180) % 360 - 180)
    km = _EARTH_RADIUS_KM * np.hypot(north, east * np.cos(np.radians(latitude[1:])))
    travelled = 3600 * km / np.maximum(np.diff(times_s), 0.1)
    stated = _between(3.6 * metres_a_second)
    return Log([times_s], np.where(np.isnan(stated), travelled, stated), on_clock=True, unit_known=True)


def _between(kmh: Floats) -> Floats:
    known = np.where(kmh >= 0, kmh, np.nan)  # receivers log -1 when they have no fix
    return np.maximum(known[:-1], known[1:])


def _time_order(times_s: Floats, path: Path) -> NDArray[np.intp]:
    if len(times_s) < 2:
        raise CabwatchError(f"{path}: a speed log needs at least two points with a time")
    return np.argsort(times_s, kind="stable")


def _parse_times(stamps: Sequence[str], path: Path) -> list[Floats]:
    """Seconds since 1970, or since midnight, under each spelling that fits. No zone means UTC."""

    def seconds(stamp: str, spelling: str | None) -> float:
        time = datetime.strptime(stamp, spelling) if spelling else datetime.fromisoformat(stamp)
        time = time.replace(year=1970) if time.year == 1900 else time
        return time.replace(tzinfo=time.tzinfo or UTC).timestamp()

    readings, unread = [], 0
    for spelling in (None, *(date + time for date in _DATES for time in _TIMES_OF_DAY)):
        reading: list[float] = []
        with suppress(ValueError):
            for stamp in stamps:
                reading.append(seconds(stamp.removesuffix(" UTC"), spelling))
            if spelling is None:
                return [np.array(reading)]
            undated = spelling in _TIMES_OF_DAY  # and so may pass midnight
            readings.append(np.unwrap(reading, period=86_400) if undated and reading else np.array(reading))
        unread = max(unread, len(reading))
    if not readings:
        raise CabwatchError(
            f"{path}: cannot read the time {stamps[unread]!r}; write it as 2025-03-31T14:05:09Z"
        )
    return sorted(readings, key=np.ptp)
