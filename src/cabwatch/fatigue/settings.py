"""The thresholds of the rules. Durations follow Euro NCAP's driver monitoring protocol."""

from dataclasses import dataclass
from typing import Literal

AVERAGE_OPENING = 0.034  # mean lid gap of an average open eye, in face heights


@dataclass(frozen=True)
class FatigueSettings:
    method: Literal["default", "paper"] = "default"
