"""The thresholds of the rules. Durations follow Euro NCAP's driver monitoring protocol."""

import math
from dataclasses import dataclass, fields
from typing import Literal

from cabwatch.errors import CabwatchError

AVERAGE_OPENING = 0.034  # mean lid gap of an average open eye, in face heights
HIGHEST_SHUT_LEVEL = 0.3  # some people's shut lids read up to this share of their open level


@dataclass(frozen=True)
class FatigueSettings:
    method: Literal["default", "paper"] = "default"  # paper: `drowsy` comes from the Gaussian rule as printed

    # Open or closed: see `eye_state.is_closed`.
    closed_below: float = 0.25  # openness
    reopen_margin: float = 0.05  # closed eyes must open this much further to count as open again
    closed_weight: float = 0.6  # how far the networks' `eye_closed` moves that limit, from 0 to 1
    open_for_sure: float = 0.15  # `eye_closed` under this is never a closure

    # Closures.
    shortest_blink_s: float = 0.045  # more than one frame at 25 frames a second, less than two at 30
    partial_blink: float = 0.2  # a brief fall by this share of the opening is a blink too
    long_closure_s: float = 0.4
    microsleep_s: float = 1.0
    sleep_s: float = 3.0
    unresponsive_s: float = 6.0
    outlives_face_s: float = 0.5  # a closure seen for this long goes on when the face is lost
    dip_depth: float = 0.14  # face heights; a head that drops this far as the lids do is glancing down

    # Yawns. Talk and smiles stay under 0.1 face heights.
    yawn_opening: float = 0.13
    yawn_s: float = 1.2
    longest_yawn_s: float = 10.0

    # Looking away, from the learned neutral pose.
    away_yaw_deg: float = 30.0
    away_pitch_deg: float = 25.0
    look_away_s: float = 3.0
    glances_s: float = 10.0  # in all, within the window below
    glances_window_s: float = 30.0

    # Not seeing.
    cannot_see_s: float = 10.0
    camera_fault_s: float = 5.0  # a dark, covered, frozen or lost camera, which takes time to tell
    new_driver_s: float = 30.0  # after this long unseen, the eye levels are learned afresh

    # Scores.
    window_s: float = 60.0
    gaussian_sigma: float = 0.3
    drowsy_above: float = 0.5

    # The eye-state paper's rule.
    paper_sigma: float = 0.1
    paper_frames: int = 200
    paper_threshold: float = 5.823

    def __post_init__(self) -> None:
        if self.method not in ("default", "paper"):
            raise CabwatchError(f"method must be default or paper, not {self.method!r}")
        may_be_zero = ("reopen_margin", "closed_weight", "open_for_sure", "shortest_blink_s")
        for name in (field.name for field in fields(self) if field.name != "method"):
            value = getattr(self, name)
            if not (math.isfinite(value) and (value > 0 or (value == 0 and name in may_be_zero))):
                raise CabwatchError(f"{name} must be a number above 0, not {value}")
        for name in ("closed_below", "open_for_sure", "drowsy_above"):
            if getattr(self, name) >= 1:
                raise CabwatchError(f"{name} must be under 1, not {getattr(self, name)}")
        if not self.long_closure_s <= self.microsleep_s <= self.sleep_s <= self.unresponsive_s:
            raise CabwatchError("long_closure_s, microsleep_s, sleep_s and unresponsive_s must rise")
