"""Telling the driver that the eyes cannot be seen, and why."""

from collections import Counter

from cabwatch.fatigue.episodes import SLACK_S, Episode, Log
from cabwatch.fatigue.settings import FatigueSettings
from cabwatch.observations import View

CAMERA_FAULTS: dict[int, str] = {
    View.DARK: "the picture is too dark",
    View.COVERED: "the camera is covered",
    View.FROZEN: "the picture is frozen",
    View.LOST: "the camera is lost",
}
NO_FACE = "no face in view"
HIDDEN = "the eyes are hidden, as by sunglasses, a hand or a turned head"
NO_ROWS = "a gap in the recording"

_BACK_S = 0.5  # the eyes must be seen this much more than not to be back, since a face may be imagined


class Visibility(Episode):
    def __init__(self, settings: FatigueSettings, log: Log) -> None:
        super().__init__(log)
        self._settings = settings
        self.since_s: float | None = None  # the start of the unseen stretch
        self._rows: Counter[str | None] = Counter()  # of the stretch by cause, with None for seen
        self._back_s = 0.0
        self._back_since_s = 0.0
        self._cause = ""
        self._cause_since_s = 0.0

    def miss(self, now_s: float, row_s: float, cause: str) -> None:
        if self.since_s is None:
            self.since_s = now_s
        if cause != self._cause:
            self._cause, self._cause_since_s = cause, now_s
        self._rows[cause] += 1
        self._back_s = max(0.0, self._back_s - row_s)
        faulty = now_s - self._cause_since_s >= self._settings.camera_fault_s - SLACK_S
        if faulty and cause in CAMERA_FAULTS.values():
            if self.alert is None:
                self._raise("cannot_see", self.since_s, now_s, cause)
            elif self.alert.cause != cause:  # news, even when the seat was already empty
                self._record(self._cause_since_s)
                self._raise("cannot_see", self._cause_since_s, now_s, cause)
        elif self.alert is None and now_s - self.since_s >= self._settings.cannot_see_s - SLACK_S:
            commonest = max(filter(None, self._rows), key=self._rows.__getitem__)
            self._raise("cannot_see", self.since_s, now_s, cause if cause is NO_ROWS else commonest)

    def see(self, now_s: float, row_s: float) -> None:
        """A row with the eyes in view. Only an unseen stretch needs this call."""
        if not self._back_s:
            self._back_since_s = now_s
        self._back_s += row_s
        self._rows[None] += 1
        self._cause = ""
        if self._back_s >= _BACK_S or (self.alert is None and 2 * self._rows[None] > self._rows.total()):
            self.finish(now_s)

    def finish(self, end_s: float) -> None:
        self._record(self._back_since_s if self._back_s else end_s)
        self.since_s, self._back_s = None, 0.0
        self._rows.clear()
