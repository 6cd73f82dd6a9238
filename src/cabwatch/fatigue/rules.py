"""The one loop that takes observations through every rule."""

from collections.abc import Iterable
from math import inf, isfinite, isnan, nan

import numpy as np
from numpy.typing import NDArray

from cabwatch.errors import CabwatchError
from cabwatch.events import SEVERITY, Alert, Event, Verdict
from cabwatch.fatigue.attention import Attention, Head
from cabwatch.fatigue.baseline import Baseline
from cabwatch.fatigue.closures import Closures
from cabwatch.fatigue.dips import Dips
from cabwatch.fatigue.drowsiness import Signs, SignTracker, explain, score
from cabwatch.fatigue.episodes import SLACK_S, Log, Spell
from cabwatch.fatigue.eye_state import is_closed
from cabwatch.fatigue.gaussian import PaperScore
from cabwatch.fatigue.partial_blinks import PartialBlinks
from cabwatch.fatigue.readings import READING, AnomalyScorer, Eyes, Readings
from cabwatch.fatigue.settings import FatigueSettings
from cabwatch.fatigue.visibility import CAMERA_FAULTS, HIDDEN, NO_FACE, NO_ROWS, Visibility
from cabwatch.fatigue.window import Window
from cabwatch.fatigue.yawns import Yawns
from cabwatch.observations import Observations

_ROW = ("time_s", "view", "eye_opening", "eye_closed", "mouth_opening")
_HEAD = ("yaw_deg", "pitch_deg", "face_x", "face_y", "face_height")
_CHUNK = 4096  # rows held as Python numbers at once
_GAP_S = 0.5  # rows further apart than this, and than three usual steps, have unseen time between them
_LONGEST_STEP_S = 1.0
_TICK_S = 0.2  # the scores move on in steps of this length
_DROWSY_AFTER = 1 / 3  # of the window must have been seen
_STILL_DROWSY = 0.8  # of the threshold
_OPEN, _CLOSED, _UNKNOWN = Eyes.OPEN, Eyes.CLOSED, Eyes.UNKNOWN


def verdict(events: Iterable[Event], seen_s: float, unseen_s: float) -> Verdict:
    """Drowsy on any sign of it, however little was seen; otherwise unknown when most was unseen."""
    if any(SEVERITY[event.kind] >= SEVERITY["drowsy"] and not event.suppressed for event in events):
        return "drowsy"
    return "awake" if seen_s > 0 and seen_s >= unseen_s else "unknown"


class Rules:
    """Decides about one recording, from the past only. Block sizes make no difference to the result."""

    def __init__(self, settings: FatigueSettings, anomaly: AnomalyScorer | None = None) -> None:
        self._settings = settings
        self._scorer = anomaly
        self._paper = (
            PaperScore(settings.paper_frames, settings.paper_sigma) if settings.method == "paper" else None
        )
        self._log = log = Log()
        self._baseline = Baseline(settings)
        self._yawns, self._dips = Yawns(settings, log), Dips(settings)
        self._closures = Closures(settings, log, self._yawns, self._dips)
        self._attention = Attention(settings, log, self._dips)
        self._partial_blinks = PartialBlinks(settings, log)
        self._visibility = Visibility(settings, log)
        self._window = Window(settings)
        self._tracker = SignTracker(settings)
        self._tick_due_s = -inf
        self.signs = Signs(nan, nan, nan)  # behind the latest `drowsiness`
        self._drowsy = Spell(log, "drowsy", bridge_s=5.0)
        self._anomaly = Spell(log, "anomaly", bridge_s=5.0)
        self._drowsiness = nan
        self._eyes = _UNKNOWN
        self._first_s = self._now_s = nan
        self._step_s = 0.0  # the usual time between rows, once there are two
        self._seen_s = 0.0
        self._has_faces = False

    @property
    def events(self) -> list[Event]:
        """The events so far, in the order in which they ended. The list only grows."""
        return self._log.events

    @property
    def active(self) -> list[Alert]:
        """The latest alert of each episode that is still going on."""
        rules = (self._closures, self._drowsy, self._attention, self._anomaly, self._visibility, self._yawns)
        return [rule.alert for rule in rules if rule.alert]

    @property
    def seen_s(self) -> float:
        return self._seen_s + (self._step_s if self._eyes is not _UNKNOWN else 0.0)

    @property
    def unseen_s(self) -> float:
        unseen_s = self._now_s + self._step_s - self._first_s - self.seen_s
        return unseen_s if unseen_s > 1e-6 else 0.0

    def update(self, observations: Observations) -> tuple[Readings, list[Alert]]:
        """A reading for each observation, and the alerts that they raised."""
        readings = np.empty(len(observations), READING)
        for start in range(0, len(observations), _CHUNK):
            block, part = observations[start : start + _CHUNK], readings[start : start + _CHUNK]
            part[:] = list(map(self._take, _tuples(block, _ROW), _tuples(block, _HEAD)))
            if self._paper:
                self._score_as_printed(self._paper, block, part)
            part["anomaly"] = self._score_anomaly(block["time_s"], part["anomaly"])
        alerts = sorted(self._log.alerts, key=lambda alert: alert.raised_s)
        self._log.alerts.clear()
        return readings, alerts

    def finish(self) -> list[Event]:
        """End what is still going on, and return every event in order of its start."""
        end_s = self._now_s + self._step_s
        self._closures.finish(end_s)
        self._yawns.finish()
        self._attention.finish()
        for rule in (self._visibility, self._drowsy, self._anomaly):
            rule.finish(end_s)
        return sorted(self.events, key=lambda event: (event.start_s, SEVERITY[event.kind]))

    def _take(self, row: tuple, head: Head) -> tuple[int, float, float, float, float, float]:
        """A reading, with the anomaly scorer's input in the place of its score."""
        time_s, view, opening, closed_chance, mouth_opening = row
        self._advance(time_s)
        now_s, row_s = self._now_s, self._step_s or 1 / 30
        attention, window = self._attention, self._window
        has_face = not view and isfinite(head[0] + head[1])
        asleep = self._closures.alert is not None
        if has_face:
            self._has_faces = True
            self._dips.see(now_s, row_s, head[3], head[4])
            attention.see(now_s, row_s, head, asleep)
        elif self._has_faces:
            attention.miss(now_s, row_s, blameless=asleep or bool(view))
        self._yawns.step(now_s, row_s, nan if view else mouth_opening)

        for_scorer = nan  # lids that a yawn or a look away explains are no anomaly
        if view or not isfinite(opening):
            openness = nan
            self._miss(now_s, row_s, CAMERA_FAULTS.get(view) or (HIDDEN if has_face else NO_FACE))
        else:
            openness = self._baseline.openness(now_s, opening, closed_chance)
            closed = is_closed(openness, closed_chance, self._eyes is _CLOSED, self._settings)
            self._eyes = _CLOSED if closed else _OPEN
            if closed or self._closures.current:
                self._closures.step(now_s, row_s, self._eyes, attention.turned)
            if self._visibility.since_s is not None:
                self._visibility.see(now_s, row_s)
            closure = self._closures.current
            shut_s = closure.end_s - closure.start_s if closure else 0.0
            self._partial_blinks.step(now_s, row_s, openness, shut_s)
            if not (closure.excused if closure else self._yawns.until_s > now_s):
                long_closure = closure is not None and closure.is_long(self._settings)
                window.add(row_s, openness, closed)
                glancing = has_face and attention.glancing and not long_closure
                for_scorer = nan if glancing else openness
                self._tracker.add(row_s, openness, closed, long_closure, glancing)
        if now_s >= self._tick_due_s:
            self._tick(now_s)
        return self._eyes, openness, window.perclos, window.gesfd, self._drowsiness, for_scorer

    def _advance(self, time_s: float) -> None:
        """Move the clock to a new row, passing through any gap before it as unseen time."""
        gap_s = time_s - self._now_s
        if not 0 < gap_s < inf:
            if not isfinite(time_s) or gap_s < -_LONGEST_STEP_S:
                raise CabwatchError(f"times must be finite and rise, but {time_s} follows {self._now_s}")
            if isnan(self._first_s):
                self._first_s = self._now_s = time_s
            return  # a repeated or slightly early time takes none
        step_s = self._step_s or min(gap_s, _LONGEST_STEP_S)
        if gap_s > _GAP_S and gap_s > 3 * step_s:
            for now_s in (self._now_s + step_s, time_s - step_s):
                self._move_to(now_s)
                self._attention.miss(now_s, step_s, blameless=True)
                self._yawns.step(now_s, step_s, nan)
                self._miss(now_s, step_s, NO_ROWS)
                self._tick(now_s)
        if gap_s > 2 * step_s or gap_s > _LONGEST_STEP_S:  # one late row says little about the pace
            gap_s = min(gap_s, 3 * step_s, _LONGEST_STEP_S)
        self._step_s = step_s + 0.2 * (gap_s - step_s)
        self._move_to(time_s)

    def _move_to(self, now_s: float) -> None:
        if self._eyes is not _UNKNOWN:
            self._seen_s += now_s - self._now_s
        self._now_s = now_s

    def _miss(self, now_s: float, row_s: float, cause: str) -> None:
        self._eyes = _UNKNOWN
        self._partial_blinks.step(now_s, row_s, nan, 0.0)
        self._tracker.miss()
        if self._closures.current:
            self._closures.step(now_s, row_s, _UNKNOWN, self._attention.turned)
        self._visibility.miss(now_s, row_s, cause)

    def _tick(self, now_s: float) -> None:
        settings, window = self._settings, self._window
        self._tick_due_s = ((now_s + SLACK_S) // _TICK_S + 1) * _TICK_S - SLACK_S
        window.tick(now_s)
        since_s = self._visibility.since_s
        if since_s is not None and now_s - since_s > settings.new_driver_s:
            self._baseline = Baseline(settings)
        if self._paper:
            return
        self.signs = self._tracker.tick(now_s)
        drowsiness = self._drowsiness = score(self.signs) if window.seen_s else nan
        if self._drowsy.alert:
            self._drowsy.go_on(now_s, drowsiness >= _STILL_DROWSY * settings.drowsy_above)
        elif drowsiness >= settings.drowsy_above and window.seen_s >= _DROWSY_AFTER * settings.window_s:
            self._drowsy.begin(now_s, explain(self.signs))

    def _score_as_printed(self, paper: PaperScore, block: Observations, readings: Readings) -> None:
        threshold = self._settings.paper_threshold
        scores = paper.update(np.where(np.isnan(readings["openness"]), np.nan, block["eye_opening"]))
        readings["gesfd"], readings["drowsiness"] = scores, scores / (scores + threshold)
        self._drowsy.follow(block["time_s"], scores, threshold, "the paper's Gaussian score")

    def _score_anomaly(self, times_s: NDArray, openness: NDArray) -> NDArray | float:
        if not self._scorer:
            return nan
        scores = self._scorer.update(times_s, openness.copy())
        self._anomaly.follow(
            times_s, scores, self._scorer.threshold, "unlike normal driving: the anomaly score"
        )
        return scores


def _tuples(block: Observations, names: tuple[str, ...]) -> Iterable[tuple]:
    return zip(*[block[name].tolist() for name in names], strict=True)
