"""The head pose in which this driver watches the road, wherever the camera is."""

from dataclasses import dataclass
from math import exp, hypot

from cabwatch.fatigue.settings import FatigueSettings

_SAME_POSE_DEG = 15.0
_MEMORY_S = 60.0
_AWAY_WEIGHT = 0.2  # so that a long look away is reported before it can become the neutral pose
_STARTING_S = 20.0
_LIKELY_MOUNT_DEG = 40.0  # few cameras are further than this from the line of sight


@dataclass
class _Pose:
    yaw_deg: float = 0.0
    pitch_deg: float = 0.0
    weight: float = 0.0  # about the seconds spent in it, fading with time

    def absorb(self, yaw_deg: float, pitch_deg: float, weight: float) -> bool:
        """Move toward a pose that is near this one, and say whether it was."""
        yaw_off, pitch_off = yaw_deg - self.yaw_deg, pitch_deg - self.pitch_deg
        if self.weight > 0 and (abs(yaw_off) > _SAME_POSE_DEG or abs(pitch_off) > _SAME_POSE_DEG):
            return False
        self.weight += weight
        self.yaw_deg += yaw_off * weight / self.weight
        self.pitch_deg += pitch_off * weight / self.weight
        return True


class NeutralPose:
    """The first pose seen, until a rival has been held for longer."""

    def __init__(self, settings: FatigueSettings) -> None:
        self._settings = settings
        self._neutral, self._rival = _Pose(), _Pose()
        self._seen_s = 0.0

    def offset(self, yaw_deg: float, pitch_deg: float) -> tuple[float, float]:
        """Yaw and pitch from neutral, as shares of the angles that count as away."""
        neutral = self._neutral
        if not neutral.weight:
            return 0.0, 0.0
        return (
            abs(yaw_deg - neutral.yaw_deg) / self._settings.away_yaw_deg,
            abs(pitch_deg - neutral.pitch_deg) / self._settings.away_pitch_deg,
        )

    def learn(self, held_s: float, yaw_deg: float, pitch_deg: float, away: bool) -> None:
        neutral, rival = self._neutral, self._rival
        weight = held_s * (_AWAY_WEIGHT if away else 1.0)
        if self._seen_s < _STARTING_S:
            # A driver may start out looking away. Until time tells, poses that face the camera count more.
            self._seen_s += held_s
            weight *= max(0.05, exp(-((hypot(yaw_deg, pitch_deg) / _LIKELY_MOUNT_DEG) ** 4)))
        if not neutral.absorb(yaw_deg, pitch_deg, weight):
            if not rival.absorb(yaw_deg, pitch_deg, weight):
                rival.weight = max(0.0, rival.weight - weight)
            elif rival.weight > neutral.weight:
                self._neutral, self._rival = rival, neutral
        neutral.weight *= 1 - held_s / _MEMORY_S
        rival.weight *= 1 - held_s / _MEMORY_S
