"""Yawns, from the gap between the lips."""

from math import inf, isnan

from cabwatch.fatigue.episodes import SLACK_S, Episode, Log
from cabwatch.fatigue.settings import FatigueSettings

_STILL_WIDE = 0.7  # of the opening that starts a yawn
_BREAK_S = 0.3  # a bad frame
_UNSEEN_S = 1.5  # a yawn goes on behind a hand, or with the head thrown back out of sight


class Yawns(Episode):
    def __init__(self, settings: FatigueSettings, log: Log) -> None:
        super().__init__(log)
        self._settings = settings
        self._start_s: float | None = None
        self._wide_until_s = self._unseen_until_s = -inf
        self._wide_s = 0.0
        self._last_yawn_end_s = -inf
        # The end of the latest yawn, which lies ahead while the mouth may be starting one.
        self.until_s = -inf

    def step(self, now_s: float, row_s: float, mouth_opening: float) -> None:
        settings = self._settings
        if self._start_s is None:
            if not mouth_opening >= settings.yawn_opening:
                return
            self._start_s, self._wide_s = now_s, 0.0
        if mouth_opening >= _STILL_WIDE * settings.yawn_opening:
            self._wide_until_s = now_s + row_s
            self._wide_s += row_s
            if now_s - self._start_s < settings.longest_yawn_s:
                self.until_s = self._wide_until_s
                if self.alert is None and self._wide_s >= settings.yawn_s - SLACK_S:
                    self._raise("yawn", self._start_s, now_s, "mouth wide open")
            elif self.alert:  # a mouth that stays open no longer excuses shut eyes
                self._end_yawn(self.alert.start_s)
        elif self.alert and isnan(mouth_opening) and now_s - self._wide_until_s < _UNSEEN_S:
            self._unseen_until_s = now_s + row_s
        elif now_s + row_s - max(self._wide_until_s, self._unseen_until_s) > _BREAK_S:
            self.finish()

    def finish(self) -> None:
        if self.alert:
            self._end_yawn(self.alert.start_s)
        self._start_s, self.until_s = None, self._last_yawn_end_s

    def _end_yawn(self, start_s: float) -> None:
        self._last_yawn_end_s = self.until_s
        self._record(self.until_s, f"mouth wide open for {self.until_s - start_s:.1f} s")
