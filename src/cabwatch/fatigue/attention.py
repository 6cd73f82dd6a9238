"""Looking away: one long glance, or many short ones."""

from collections import deque
from math import dist, inf, isnan

from cabwatch.fatigue.dips import Dips
from cabwatch.fatigue.episodes import SLACK_S, Episode, Log
from cabwatch.fatigue.pose import NeutralPose
from cabwatch.fatigue.settings import FatigueSettings

_STILL_AWAY = 0.85  # of the angle that starts a glance
_TURNING = 0.45  # of that angle, when the face is lost
_LAST_LOOK_S = 0.5  # or this shortly before, since the last poses of a face that turns away are poor
_LEANING = 0.5  # face heights from where the face has lately been, when it is lost
_PLACE_MEMORY_S = 3.0
_RETURN_S = 0.25  # a shorter return to the road does not end a glance
_LEARN_EVERY_S = 0.19

Head = tuple[float, ...]  # yaw_deg, pitch_deg, face_x, face_y, face_height


class Attention(Episode):
    def __init__(self, settings: FatigueSettings, log: Log, dips: Dips) -> None:
        super().__init__(log)
        self._settings, self._dips = settings, dips
        self._pose = NeutralPose(settings)
        self.away = False
        self.turned = False  # to the side, when last seen
        self._head: Head | None = None  # the last one seen, while it can explain a lost face
        self._unlearned_s = 0.0
        self._place: tuple[float, float] | None = None
        self._seen_at_s, self._turning_at_s = 0.0, -inf
        self._start_s: float | None = None
        self._away_until_s = -inf
        self._glances: deque[tuple[float, float]] = deque()
        self._reported_until_s = -inf

    def see(self, now_s: float, row_s: float, head: Head, asleep: bool) -> None:
        """A row with a face. The dropped head of a sleeper is neither a glance nor the neutral pose."""
        self._seen_at_s = now_s
        if asleep:
            self.away, self._head = False, None
        else:
            sideways, downward = self._pose.offset(head[0], head[1])
            limit = _STILL_AWAY if self.away else 1.0
            self.away = sideways >= limit or downward >= limit
            self.turned, self._head = sideways >= _TURNING, head
            if self.turned or downward >= _TURNING:
                self._turning_at_s = now_s
            self._unlearned_s += row_s
            if self._unlearned_s >= _LEARN_EVERY_S:
                self._learn(head)
        if self.away or self._start_s is not None:
            self._step(now_s, row_s)

    @property
    def glancing(self) -> bool:
        """Whether the head was lately turned at all, as to a mirror or the dashboard. The lids go with it."""
        return self._seen_at_s - self._turning_at_s <= _LAST_LOOK_S

    def _learn(self, head: Head) -> None:
        yaw_deg, pitch_deg, x, y, _ = head
        self._pose.learn(self._unlearned_s, yaw_deg, pitch_deg, self.away)
        if not isnan(x + y):
            usual_x, usual_y = self._place or (x, y)
            pull = self._unlearned_s / _PLACE_MEMORY_S
            self._place = (usual_x + pull * (x - usual_x), usual_y + pull * (y - usual_y))
        self._unlearned_s = 0.0

    def _was_leaving(self, head: Head) -> bool:
        """Whether the head was turning away, or bending out of its usual place."""
        _, _, x, y, height = head
        leaning = self._place is not None and dist((x, y), self._place) > _LEANING * height
        return leaning or self._dips.down or self.glancing

    def miss(self, now_s: float, row_s: float, blameless: bool) -> None:
        """A row with no face. One lost while turning is away until `cannot_see` takes over."""
        if blameless or now_s - self._seen_at_s > self._settings.cannot_see_s:
            self._head = None
        self.away = self._head is not None and (self._start_s is not None or self._was_leaving(self._head))
        if self.away or self._start_s is not None:
            self._step(now_s, row_s)

    def finish(self) -> None:
        if self._start_s is None:
            return
        self._glances.append((self._start_s, self._away_until_s))
        if self.alert:
            total_s = self._total_s(self._away_until_s)
            one_glance = self.alert.start_s == self._start_s
            length_s = self._away_until_s - self._start_s
            self._record(self._away_until_s, f"looked away for {length_s:.1f} s" if one_glance else None)
            self._reported_until_s = self._away_until_s
            if total_s >= self._settings.glances_s - SLACK_S:
                self._glances.clear()
        self._start_s = None

    def _step(self, now_s: float, row_s: float) -> None:
        settings = self._settings
        if not self.away:
            if now_s + row_s - self._away_until_s > _RETURN_S:
                self.finish()
            return
        if self._start_s is None:
            self._start_s = now_s
        self._away_until_s = now_s + row_s
        if self.alert:
            return
        length_s = now_s - self._start_s + SLACK_S
        if length_s >= settings.look_away_s:
            self._raise("look_away", self._start_s, now_s, f"looked away for {length_s:.1f} s")
        elif length_s + self._total_s(now_s) >= settings.glances_s:
            since_s = max(now_s - settings.glances_window_s, self._reported_until_s)
            start_s = next((start_s for start_s, _ in self._glances if start_s >= since_s), self._start_s)
            cause = f"glances away for {settings.glances_s:g} s within {settings.glances_window_s:g} s"
            self._raise("look_away", start_s, now_s, cause)

    def _total_s(self, now_s: float) -> float:
        """The time in finished glances within the window."""
        since_s = now_s - self._settings.glances_window_s
        while self._glances and self._glances[0][1] <= since_s:
            self._glances.popleft()
        return sum(end_s - max(start_s, since_s) for start_s, end_s in self._glances)
