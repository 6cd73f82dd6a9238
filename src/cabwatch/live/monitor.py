"""One frame in, the alerts that it raises out."""

import math
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from cabwatch.engine import Engine
from cabwatch.errors import CabwatchError
from cabwatch.events import SEVERITY, Alert, Event
from cabwatch.fatigue import Eyes, Readings
from cabwatch.live.freeze import FreezeWatch
from cabwatch.observations import Frame, Grey, View, unseen
from cabwatch.outputs.result import Result
from cabwatch.settings import Settings
from cabwatch.speed.limit import SlowStretches, SpeedLimit

_SMALLEST_SIDE = 16


class Monitor:
    """Follows one driver, a frame at a time, with the engine of `analyze`. Use it from one thread.

    Colour frames are in OpenCV's order, blue first, unless `rgb` is true. The rows for `finish` wait in a
    nameless file in `spill_dir`, by default the system's temporary folder, so that memory stays flat.
    """

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        rgb: bool = False,
        min_kmh: float = SpeedLimit.min_kmh,
        spill_dir: Path | None = None,
    ) -> None:
        self.engine = Engine(settings, spill_dir)
        _ = self.engine.observer  # load the networks now, not while the first frame waits
        self.time_s = -math.inf  # of the latest call
        self.eyes = Eyes.UNKNOWN.name.lower()
        self.openness: float | None = None
        self.drowsiness: float | None = None
        self._to_grey = cv2.COLOR_RGB2GRAY if rgb else cv2.COLOR_BGR2GRAY
        self._freeze = FreezeWatch()
        self._min_kmh = min_kmh
        self._stops_s: list[float] = []  # when the vehicle became slow, moved off, became slow again...
        self._finished = False

    @property
    def alarm(self) -> Alert | None:
        """The worst level whose cause is still going on, unless the vehicle is slow."""
        if self._is_slow:
            return None
        return max(self.engine.rules.active, key=lambda alert: SEVERITY[alert.kind], default=None)

    @property
    def events(self) -> list[Event]:
        """The episodes that have ended, blinks included, in the order in which they did."""
        return self.engine.rules.events

    def update(self, frame: NDArray[np.uint8], time_s: float, speed_kmh: float | None = None) -> list[Alert]:
        """Judge an upright grey or colour picture, and return the levels that it reaches.

        `time_s` is when it was taken, in seconds on any clock that does not run backward. While `speed_kmh`
        is below `min_kmh`, alerts are held back, and returned on moving off if their cause still lasts.
        """
        grey = self._grey(frame)
        time_s = self._advance(time_s)
        # A dark or covered camera also repeats its picture, and that is the more useful cause.
        blind = any(view in (View.DARK, View.COVERED) for view in self.engine.latest["view"].tolist())
        if self._freeze.is_frozen(grey, time_s) and not blind:
            return self._note(*self._fault(View.FROZEN, time_s), speed_kmh)
        return self._note(*self.engine.see([Frame(time_s, grey)]), speed_kmh)

    def no_frame(self, time_s: float, speed_kmh: float | None = None) -> list[Alert]:
        """Say that the camera gave nothing. Call it several times a second for as long as that lasts."""
        return self._note(*self._fault(View.LOST, self._advance(time_s)), speed_kmh)

    def finish(self, source: str = "live") -> Result:
        """End the run, and return what `cabwatch.analyze` would."""
        self._check_running()
        self._finished = True
        times_s = np.array([*self._stops_s, math.inf])
        stops = SlowStretches(times_s, np.arange(len(self._stops_s)) % 2 == 0, [])
        return self.engine.finish(source, stops.covers)

    @property
    def _is_slow(self) -> bool:
        return len(self._stops_s) % 2 == 1

    def _fault(self, view: View, time_s: float) -> tuple[Readings, list[Alert]]:
        observations = unseen([time_s])
        observations["view"] = view
        return self.engine.take(observations)

    def _note(self, readings: Readings, alerts: list[Alert], speed_kmh: float | None) -> list[Alert]:
        reading = readings[0]
        self.eyes = Eyes(reading["eyes"]).name.lower()
        self.openness, self.drowsiness = _measured(reading["openness"]), _measured(reading["drowsiness"])
        if self._is_slow != (speed_kmh is not None and 0 <= speed_kmh < self._min_kmh):
            self._stops_s.append(self.time_s)
            alerts = [replace(alert, raised_s=self.time_s) for alert in self.engine.rules.active]
        return [] if self._is_slow else alerts

    def _check_running(self) -> None:
        if self._finished:
            raise CabwatchError("this Monitor has finished: make a new one")

    def _advance(self, time_s: Any) -> float:
        self._check_running()
        if not isinstance(time_s, Real) or not math.isfinite(time_s):
            got = time_s if isinstance(time_s, Real) else type(time_s).__name__
            raise CabwatchError(f"a frame's time must be a finite number of seconds, not {got}")
        if time_s < self.time_s:
            raise CabwatchError(f"time runs backward: {time_s} s follows {self.time_s} s")
        self.time_s = float(time_s)
        return self.time_s

    def _grey(self, frame: object) -> Grey:
        if not isinstance(frame, np.ndarray):
            hint = ": call no_frame(time_s) when the camera gives nothing" if frame is None else ""
            raise CabwatchError(f"a frame must be a NumPy array, not {type(frame).__name__}{hint}")
        channels = frame.shape[2:]
        if frame.ndim < 2 or channels not in ((), (1,), (3,), (4,)) or min(frame.shape[:2]) < _SMALLEST_SIDE:
            raise CabwatchError(
                "a frame must have the shape (height, width) or (height, width, 1, 3 or 4), "
                f"at least {_SMALLEST_SIDE} pixels each way, not {frame.shape}"
            )
        if frame.dtype != np.uint8:
            raise CabwatchError(f"a frame must be uint8, from 0 to 255, not {frame.dtype}")
        if channels in ((3,), (4,)):
            return np.asarray(cv2.cvtColor(frame, self._to_grey), np.uint8)
        grey = frame[:, :, 0] if channels else frame
        return grey if grey.strides[1] == 1 and grey.strides[0] > 0 else np.ascontiguousarray(grey)


def _measured(value: np.floating) -> float | None:
    return None if math.isnan(value) else float(value)
