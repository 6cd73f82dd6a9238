"""Closures, from a blink to an unresponsive driver."""

from dataclasses import dataclass

from cabwatch.events import Event, Kind
from cabwatch.fatigue.dips import Dips
from cabwatch.fatigue.episodes import LONGEST_ROW_S, SLACK_S, Episode, Log
from cabwatch.fatigue.readings import Eyes
from cabwatch.fatigue.settings import FatigueSettings
from cabwatch.fatigue.yawns import Yawns

_GLITCH_S = 0.07  # a closure outlasts one bad row of this length, or of a quarter of its own
_FLICKER_S = 0.2  # a closure outlasts open readings for a tenth of its length, up to this
_DROPOUT_S = 0.3  # and any closure outlasts unknown ones for this long


@dataclass
class _Closure:
    start_s: float
    shut_until_s: float  # the end of the latest shut row
    seen_shut_s: float = 0.0
    shut_rows: int = 0  # in the latest unbroken run
    other_rows: int = 0  # since that run
    carried_until_s: float | None = None  # while it goes on unseen
    levels_reached: int = 0
    in_yawn: bool = False
    in_glance: bool = False

    @property
    def excused(self) -> bool:
        return self.in_yawn or self.in_glance

    @property
    def end_s(self) -> float:
        return self.shut_until_s if self.carried_until_s is None else self.carried_until_s

    def is_long(self, settings: FatigueSettings) -> bool:
        return self.end_s - self.start_s >= settings.long_closure_s - SLACK_S


class Closures(Episode):
    def __init__(self, settings: FatigueSettings, log: Log, yawns: Yawns, dips: Dips) -> None:
        super().__init__(log)
        self._settings, self._yawns, self._dips = settings, yawns, dips
        self._levels: list[tuple[Kind, float]] = [
            ("long_closure", settings.long_closure_s),
            ("microsleep", settings.microsleep_s),
            ("sleep", settings.sleep_s),
            ("unresponsive", settings.unresponsive_s),
        ]
        self.current: _Closure | None = None

    def step(self, now_s: float, row_s: float, eyes: Eyes, turned: bool) -> None:
        """Take a row that lasts about `row_s`. Only a closed row or a current closure needs this call."""
        closure = self.current
        if closure is None:
            closure = self.current = _Closure(now_s, now_s)
        elif closure.other_rows == 0 and (eyes is Eyes.CLOSED or now_s < closure.shut_until_s):
            closure.seen_shut_s += now_s - closure.shut_until_s  # the shut row before lasted until this one
            closure.shut_until_s = now_s
        if eyes is Eyes.CLOSED:
            closure.shut_rows = 1 if closure.other_rows else closure.shut_rows + 1
            closure.other_rows, closure.carried_until_s = 0, None
            closure.shut_until_s = now_s + min(row_s, LONGEST_ROW_S)
            closure.seen_shut_s += min(row_s, LONGEST_ROW_S)
            self._escalate(closure, now_s, now_s)
            return
        if eyes is Eyes.UNKNOWN and self._outlives_face(closure, turned):
            given_up_s = closure.shut_until_s + self._settings.cannot_see_s
            closure.carried_until_s = min(now_s, given_up_s)
            closure.other_rows, over = -1, now_s >= given_up_s
        else:
            closure.other_rows = max(closure.other_rows, 0) + 1
            if closure.other_rows == 1 and closure.carried_until_s is not None:
                closure.carried_until_s = min(now_s, closure.carried_until_s + row_s)
            over = not self._outlasts(closure, now_s + row_s - closure.end_s, row_s, eyes)
        self._escalate(closure, closure.end_s, now_s)
        if over:
            self._end(closure)

    def finish(self, end_s: float) -> None:
        if self.current:
            self._escalate(self.current, self.current.end_s, end_s)
            self._end(self.current)

    def _outlives_face(self, closure: _Closure, turned: bool) -> bool:
        """A sleeper's head drops out of view. A blink, a turn, a glance down or a yawn is no such sign."""
        settings = self._settings
        needed_s = (
            settings.sleep_s
            if closure.in_yawn
            else settings.microsleep_s
            if turned or closure.in_glance
            else settings.outlives_face_s
        )
        return closure.carried_until_s is not None or closure.seen_shut_s >= needed_s - SLACK_S

    @staticmethod
    def _outlasts(closure: _Closure, break_s: float, row_s: float, eyes: Eyes) -> bool:
        """Whether a break may be a glitch, so that the closure goes on if the next row is shut."""
        glitch = closure.other_rows == 1 and row_s <= max(_GLITCH_S, closure.seen_shut_s / 4)
        dropout = eyes is Eyes.UNKNOWN and break_s <= _DROPOUT_S
        flicker = break_s <= min(_FLICKER_S, closure.seen_shut_s / 10)
        return flicker or (closure.shut_rows > 1 and (glitch or dropout))

    def _escalate(self, closure: _Closure, until_s: float, now_s: float) -> None:
        length_s = until_s - closure.start_s + SLACK_S
        closure.in_yawn = (
            closure.levels_reached < 2
            and closure.start_s < self._yawns.until_s > until_s - self._settings.microsleep_s
            and length_s < self._settings.unresponsive_s
        )
        # In a glance down, lids and head go together. A sleeper's lids close first.
        closure.in_glance = (
            closure.levels_reached == 0
            and self._dips.start_s - closure.start_s <= self._settings.long_closure_s
            and self._dips.until_s > until_s - self._settings.long_closure_s
            and length_s < self._settings.sleep_s
        )
        reached = closure.levels_reached
        while not closure.excused and reached < len(self._levels) and length_s >= self._levels[reached][1]:
            self._raise(self._levels[reached][0], closure.start_s, now_s, _cause(closure, until_s))
            reached = closure.levels_reached = reached + 1

    def _end(self, closure: _Closure) -> None:
        length_s = closure.end_s - closure.start_s + SLACK_S
        cause = _cause(closure, closure.end_s)
        if self._settings.shortest_blink_s <= length_s < self._settings.long_closure_s:
            self._log.events.append(Event("blink", closure.start_s, closure.end_s, cause))
        elif not closure.excused:
            self._record(closure.end_s, cause)
        self.current = self.alert = None


def _cause(closure: _Closure, until_s: float) -> str:
    if closure.carried_until_s is None or until_s - closure.shut_until_s < 0.05:
        return f"eyes shut for {until_s - closure.start_s:.1f} s"
    return (
        f"eyes shut for {closure.shut_until_s - closure.start_s:.1f} s, "
        f"then out of sight for {until_s - closure.shut_until_s:.1f} s"
    )
