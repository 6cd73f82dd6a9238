"""What the rules report."""

from dataclasses import dataclass
from typing import Literal, get_args

Kind = Literal[
    "blink",
    "long_closure",
    "yawn",
    "cannot_see",
    "anomaly",
    "look_away",
    "drowsy",
    "microsleep",
    "sleep",
    "unresponsive",
]
Verdict = Literal["awake", "drowsy", "unknown"]

# The kinds above run from least to most severe.
SEVERITY: dict[str, int] = {kind: rank for rank, kind in enumerate(get_args(Kind))}


@dataclass(frozen=True)
class Alert:
    """A level that has just been reached, while its cause may still go on."""

    kind: Kind
    start_s: float
    raised_s: float
    cause: str


@dataclass(frozen=True)
class Event:
    """A finished episode, under its worst kind."""

    kind: Kind
    start_s: float
    end_s: float
    cause: str
    suppressed: bool = False  # kept in the table but not counted toward the verdict, as when parked
