"""What the user can choose about the anomaly score."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class AnomalySettings:
    model: Path | None = None  # a file made by `cabwatch anomaly fit`, in place of the shipped one
