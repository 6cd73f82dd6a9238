"""Blinks in which the lids never meet, or meet between two frames."""

from dataclasses import dataclass
from math import isnan, nan

from cabwatch.events import Event
from cabwatch.fatigue.episodes import SLACK_S, Log
from cabwatch.fatigue.settings import FatigueSettings

_FALLING = 0.87  # of the recent level
_WIDEST = 1.15  # a return from a wide stare, or from a glitch, is no blink
_RECOVERED = 0.5  # of the way back up
_LEVEL_S, _JITTER_S = 0.15, 1.0  # memories
_ABOVE_JITTER = 5.0  # a noisy signal needs a deeper fall


@dataclass
class _Fall:
    start_s: float
    bottom: float
    is_closure: bool = False


class PartialBlinks:
    def __init__(self, settings: FatigueSettings, log: Log) -> None:
        self._settings, self._log = settings, log
        self._level = nan
        self._jitter = 0.04
        self._fall: _Fall | None = None

    def step(self, now_s: float, row_s: float, openness: float, shut_s: float) -> None:
        """Take a row's openness, NaN if unknown, and how long any closure under way has lasted."""
        settings, level, fall = self._settings, self._level, self._fall
        if isnan(level + openness):
            self._level, self._fall = min(openness, _WIDEST), None
        elif fall is None and openness >= _FALLING * level:
            openness = min(openness, _WIDEST)
            self._level += (openness - level) * row_s / (_LEVEL_S + row_s)
            self._jitter += (abs(openness - level) - self._jitter) * row_s / (_JITTER_S + row_s)
        else:
            fall = self._fall = fall or _Fall(now_s, openness)
            fall.bottom = min(fall.bottom, openness)
            fall.is_closure |= shut_s + SLACK_S >= settings.shortest_blink_s
            if now_s - fall.start_s + SLACK_S >= settings.long_closure_s:
                self._level, self._fall = openness, None
            elif openness > fall.bottom + _RECOVERED * (level - fall.bottom):
                self._end(fall, now_s)
                self._level = min(openness, _WIDEST)  # the rest of the way up is no new fall

    def _end(self, fall: _Fall, now_s: float) -> None:
        self._fall = None
        depth = self._level - fall.bottom
        deep = depth > max(self._settings.partial_blink * max(self._level, 0.7), _ABOVE_JITTER * self._jitter)
        if deep and not fall.is_closure and now_s - fall.start_s + SLACK_S >= self._settings.shortest_blink_s:
            cause = f"lids fell to {fall.bottom:.0%} open for {now_s - fall.start_s:.1f} s"
            self._log.events.append(Event("blink", fall.start_s, now_s, cause))
