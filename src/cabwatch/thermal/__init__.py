"""Following the nose and forehead through thermal pictures of one person."""

import importlib
from typing import TYPE_CHECKING, Any

from cabwatch.thermal.settings import SearchSettings, ThermalSettings

if TYPE_CHECKING:
    from cabwatch.thermal.clustering import Classes, segment
    from cabwatch.thermal.image import Scale, ThermalImage
    from cabwatch.thermal.reading import convert, read_image
    from cabwatch.thermal.regions import Box
    from cabwatch.thermal.tracking import Track, track

__all__ = [
    "Box", "Classes", "Scale", "SearchSettings", "ThermalImage", "ThermalSettings", "Track", "convert",
    "read_image", "segment", "track",
]  # fmt: skip

# Loaded on first use, because the command's help imports the settings.
_MODULES = {
    "clustering": ("Classes", "segment"),
    "image": ("Scale", "ThermalImage"),
    "reading": ("convert", "read_image"),
    "regions": ("Box",),
    "tracking": ("Track", "track"),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
