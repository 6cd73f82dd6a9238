"""cabwatch tells from a camera whether a driver is fit to drive."""

import os
from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:
    from cabwatch.analysis import analyze, score
    from cabwatch.errors import CabwatchError
    from cabwatch.live import Monitor
    from cabwatch.outputs.result import Result
    from cabwatch.settings import Settings, load_settings

__version__ = "0.1.0"
__all__ = ["CabwatchError", "Monitor", "Result", "Settings", "analyze", "load_settings", "score"]

# ONNX Runtime's wheels send telemetry to Microsoft unless this is set before they load.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

# Each name is imported on first use, so that `cabwatch --help` loads none of the numerical libraries.
__getattr__, __dir__, _ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "analysis": ["analyze", "score"],
        "errors": ["CabwatchError"],
        "live": ["Monitor"],
        "outputs.result": ["Result"],
        "settings": ["Settings", "load_settings"],
    },
)
