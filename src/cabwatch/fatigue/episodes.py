"""The record that every rule writes to."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from cabwatch.events import Alert, Event, Kind

SLACK_S = 0.002  # times are often rounded to milliseconds, and 30 frames must still make a second
LONGEST_ROW_S = 0.1  # however slow the camera, a lone row proves no more than this


@dataclass
class Log:
    events: list[Event] = field(default_factory=list)
    alerts: list[Alert] = field(default_factory=list)  # not yet handed to the caller


class Episode:
    """The base of a rule that raises alerts while something goes on, and leaves one event when it ends."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self.alert: Alert | None = None  # the latest one of the episode under way

    def _raise(self, kind: Kind, start_s: float, now_s: float, cause: str) -> None:
        self.alert = Alert(kind, start_s, now_s, cause)
        self._log.alerts.append(self.alert)

    def _record(self, end_s: float, cause: str | None = None) -> None:
        if self.alert:
            self._log.events.append(
                Event(self.alert.kind, self.alert.start_s, end_s, cause or self.alert.cause)
            )
            self.alert = None


class Spell(Episode):
    """A stretch of time in which a score stays high. Dips shorter than `bridge_s` do not end it."""

    def __init__(self, log: Log, kind: Kind, bridge_s: float) -> None:
        super().__init__(log)
        self._kind = kind
        self._bridge_s = bridge_s
        self._low_since_s: float | None = None

    def begin(self, now_s: float, cause: str) -> None:
        self._raise(self._kind, now_s, now_s, cause)

    def go_on(self, now_s: float, high: bool) -> None:
        if high:
            self._low_since_s = None
            return
        if self._low_since_s is None:
            self._low_since_s = now_s
        if now_s - self._low_since_s >= self._bridge_s:
            self.finish(now_s)

    def follow(
        self, times_s: NDArray[np.floating], scores: NDArray[np.floating], threshold: float, name: str
    ) -> None:
        """Begin and go on, by a score for each row."""
        for now_s, score in zip(times_s.tolist(), scores.tolist(), strict=True):
            if self.alert:
                self.go_on(now_s, score >= threshold)
            elif score >= threshold:
                self.begin(now_s, f"{name} reached {score:.3g}, against a limit of {threshold:.4g}")

    def finish(self, end_s: float) -> None:
        self._record(end_s if self._low_since_s is None else self._low_since_s)
        self._low_since_s = None
