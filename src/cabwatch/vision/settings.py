"""What the user can choose about seeing."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class VisionSettings:
    driver: Literal["auto", "left", "right"] = "auto"  # side of the picture; auto takes the largest face
    # ONNX files made by `cabwatch train`, in place of the shipped ones.
    detector: Path | None = None
    tracker: Path | None = None
    segmenter: Path | None = None
