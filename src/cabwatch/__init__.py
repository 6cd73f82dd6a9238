"""cabwatch tells from a camera whether a driver is fit to drive."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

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
_HOMES = {
    "CabwatchError": "errors",
    "Monitor": "live",
    "Result": "outputs.result",
    "Settings": "settings",
    "analyze": "analysis",
    "load_settings": "settings",
    "score": "analysis",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'cabwatch' has no attribute {name!r}")
    return getattr(import_module(f"cabwatch.{_HOMES[name]}"), name)
