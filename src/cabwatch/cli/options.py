"""Options that several commands share. Pass their values to `cabwatch.settings.load_settings`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

Out = Annotated[Path, Option("--out", "-o", metavar="DIR", help="Folder for the results.")]
Config = Annotated[Path | None, Option(metavar="FILE", help="Settings in TOML. Options override them.")]
Driver = Annotated[
    Literal["auto", "left", "right"] | None,
    Option(help="The driver's side of the picture. auto, the default, keeps to the largest face's seat."),
]
Method = Annotated[
    Literal["default", "paper"] | None, Option(help="paper uses the Gaussian-weighted rule as printed.")
]
Detector = Annotated[Path | None, Option(metavar="ONNX", help="Your own face and eye detector.")]
Tracker = Annotated[Path | None, Option(metavar="ONNX", help="Your own face tracker.")]
Segmenter = Annotated[Path | None, Option(metavar="ONNX", help="Your own eye segmenter.")]
AnomalyModel = Annotated[Path | None, Option(metavar="FILE", help="A model from `cabwatch anomaly fit`.")]
