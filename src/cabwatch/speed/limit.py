"""Lining a speed log up with a recording, and finding the events during which the vehicle was slow."""

import math
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cabwatch.errors import CabwatchError
from cabwatch.events import Event
from cabwatch.speed.logs import YEAR_2001_S, Log, read_log

_LONGEST_GAP_S = 60.0  # between two rows; the speed within a longer gap is unknown
_EDGE_S = 2.0  # a log's first and last speed hold for this long beyond it


@dataclass(frozen=True)
class SlowStretches:
    """When the vehicle is known to be slow, on the recording's clock."""

    times_s: NDArray[np.float64]
    slow: NDArray[np.bool_]  # from each time to the next
    notes: list[str]

    def covers(self, event: Event) -> bool:
        first = np.searchsorted(self.times_s, event.start_s, "right") - 1
        last = max(np.searchsorted(self.times_s, event.end_s), first + 1)
        return bool(first >= 0 and last < len(self.times_s) and self.slow[first:last].all())


@dataclass(frozen=True)
class SpeedLimit:
    """Suppresses the events during which the vehicle is known to have stayed below `min_kmh`."""

    log: Path  # CSV or GPX
    min_kmh: float = 10.0
    offset_s: float | None = None  # how far into the log the recording starts; None: found from the times
    camera_utc_offset_h: float = 0.0  # for cameras that stamp files with local time as if it were UTC
    shared: bool = False  # the log spans several recordings, so only clock times can line it up

    def __post_init__(self) -> None:
        if not all(map(math.isfinite, (self.min_kmh, self.offset_s or 0, self.camera_utc_offset_h))):
            raise CabwatchError("the minimum speed and the offsets must be finite numbers")
        if self.min_kmh <= 0:
            raise CabwatchError(f"the minimum speed must be above 0 km/h, not {self.min_kmh:g}")

    def read(self) -> Log:
        """The log, once it is known to serve."""
        log = read_log(Path(self.log))
        if self.shared and (self.offset_s is not None or not log.dated):
            raise CabwatchError(
                f"{self.log}: one log for several recordings needs dates and times, and no --speed-offset; "
                "give a folder of logs named like the videos, or join the files with --trip"
            )
        if not log.unit_known and ((log.kmh < self.min_kmh) != (log.kmh * 3.6 < self.min_kmh)).any():
            raise CabwatchError(
                f"{self.log}: the speed has no unit; "
                "name its column speed_kmh, speed_mph, speed_mps or speed_knots"
            )
        return log

    def align(self, started: datetime | None, length_s: float, first_s: float = 0.0) -> SlowStretches:
        """For a recording that began at `started`, if that is known, and whose clock begins at `first_s`."""
        log = self.read()
        times_s = self._on_recording_clock(log, started, length_s, first_s)
        slow = (log.kmh < self.min_kmh) & (np.diff(times_s) <= _LONGEST_GAP_S)
        times_s[[0, -1]] += -_EDGE_S, _EDGE_S
        covered = times_s[0] <= first_s + length_s and times_s[-1] >= first_s
        notes = (
            []
            if covered
            else [f"{Path(self.log).name} does not cover this recording: nothing is suppressed."]
        )
        return SlowStretches(times_s, slow, notes)

    def _on_recording_clock(
        self, log: Log, started: datetime | None, length_s: float, first_s: float
    ) -> NDArray[np.float64]:
        times_s = log.times_s[0]
        if self.offset_s is not None:
            return times_s - times_s[0] - self.offset_s + first_s
        both_dated = log.dated and first_s > YEAR_2001_S
        if not log.on_clock or both_dated or abs(times_s[0] - first_s) <= _EDGE_S:
            return times_s.copy()
        if started and log.dated:
            start_s = started.timestamp() - 3600 * self.camera_utc_offset_h
            for reading in log.times_s:
                if reading[0] <= start_s + length_s and reading[-1] >= start_s:
                    return reading - start_s
            if self.shared:
                return times_s - start_s
        if self.shared:
            raise CabwatchError(f"{self.log}: the recording has no creation time to find it by in this log")
        if abs(times_s[-1] - times_s[0] - length_s) > max(5.0, 0.01 * length_s):
            raise CabwatchError(
                f"{self.log}: neither its times nor its length match the recording; "
                "give --speed-offset, the seconds into the log at which the recording starts"
            )
        return times_s - times_s[0] + first_s
