"""A thermal picture, and what its numbers mean."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from cabwatch.errors import CabwatchError

ZERO_CELSIUS_K = 273.15
MAX_PAGE_PIXELS = 4096 * 4096
MAX_PIXELS = 2**28  # over all pages: 873 of 640x480

Plane = NDArray[np.float32]  # (height, width), larger is warmer, NaN where nothing was measured


class Scale(StrEnum):
    DEGREES = "degrees"  # Celsius
    COUNTS = "counts"  # the sensor's own numbers, whose offset drifts
    AUTO = "auto-scaled"  # stretched by the camera, differently for each picture


@dataclass(frozen=True, eq=False)
class ThermalImage:
    """One exposure: a single page, or a burst of pages taken moments apart."""

    pages: NDArray  # (pages, height, width) integers or floats; larger is warmer, and NaN is not measured
    scale: Scale
    name: str = "image"
    # Pages that stand in for `pages` in one region. The paper reads false colour this way.
    channels: Mapping[str, NDArray] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.pages.ndim != 3:
            raise CabwatchError(f"{self.name}: expected (pages, height, width), got {self.pages.shape}")

    def pages_for(self, region: str) -> NDArray:
        return self.channels.get(region, self.pages)


def check_size(shape: Sequence[int]) -> None:
    """Refuse an array (..., height, width) by its header, before any of it is decoded."""
    if math.prod(shape[-2:]) > MAX_PAGE_PIXELS or math.prod(shape) > MAX_PIXELS:
        raise CabwatchError(
            f"{'x'.join(str(side) for side in shape[::-1] if side != 1)} pixels is over the limit of "
            f"{MAX_PAGE_PIXELS:,} a page and {MAX_PIXELS:,} a file"
        )
