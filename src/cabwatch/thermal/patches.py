"""Cutting the regions out of a picture, page by page, so that they can be compared with another picture's."""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from cabwatch.errors import CabwatchError
from cabwatch.thermal.image import Plane, Scale, ThermalImage
from cabwatch.thermal.regions import REGIONS, Layout, Points, rest_of_face

Stack = NDArray[np.float32]  # pages first; NaN outside the picture

_SAME_FACE = 0.7  # the least correlation of a page with the first


@dataclass(frozen=True, eq=False)
class Patch:
    values: Stack  # (pages, rows, columns) in the picture's own unit
    # For each page, the median of the rest of the face, and its range from the 5th to the 95th percentile.
    level: Stack
    spread: Stack

    def scaled(self, absolute: bool) -> Stack:
        """The values as they are, or against the rest of the face, which cancels any gain and offset."""
        if absolute:
            return self.values
        return (self.values - self.level[:, None, None]) / self.spread[:, None, None]


def cut_patches(image: ThermalImage, layout: Layout, baseline: Layout) -> dict[str, Patch]:
    """Each region on the baseline's grid of pixels. Values are picked and never blended."""
    height, width = image.pages.shape[1:]
    if any(max(box.width, box.height) > 2 * max(height, width) for box in layout.values()):
        raise CabwatchError(f"a region's box is larger than the picture of {width}x{height}")
    shifts, face = _page_shifts(image.pages, layout), rest_of_face(layout)
    rows = _filled_rows(image)
    references: dict[int, Stack] = {}
    patches = {}
    for region, names in REGIONS.items():
        grids = [
            layout[name].grid(baseline[name].shape) for name in names if name in layout and name in baseline
        ]
        if not grids:
            continue
        pages = image.pages_for(region)
        points = (
            grids[0] if len(grids) == 1 else np.concatenate([grid.reshape(1, -1, 2) for grid in grids], 1)
        )
        values = _pick(pages, points, shifts, rows)
        if np.isfinite(values).mean(axis=(1, 2)).min() < 0.25:
            if region == "nose":
                raise CabwatchError("the nose is outside the picture, or was not measured")
            continue
        if id(pages) not in references:
            references[id(pages)] = _reference(_pick(pages, face, shifts, rows))
        patches[region] = Patch(values, *references[id(pages)])
    return patches


def _filled_rows(image: ThermalImage) -> range:
    """Some cameras leave rows of zeros at the top or bottom, which are no measurement."""
    filled = np.flatnonzero(image.pages[0].any(axis=1) | (image.scale == Scale.DEGREES))
    return range(filled[0], filled[-1] + 1) if len(filled) else range(0)


def _page_shifts(pages: NDArray, layout: Layout) -> Mapping[int, NDArray[np.intp]]:
    """How far the head has moved on each page. Pages without it, such as a shutter's, are left out."""
    shifts = {0: np.zeros(2, np.intp)}
    if len(pages) == 1:
        return shifts
    box = layout["face"]
    reach, size = np.array(box.shape[::-1]) // 8 + 2, np.array(box.shape[::-1]) * 3 // 2

    def window(page: NDArray, shift: NDArray, size_wh: NDArray) -> Plane:
        centre = np.round([box.x, box.y]) + shift + (size_wh - 1) / 2 % 1
        part = cv2.getRectSubPix(page.astype(np.float32), size_wh.tolist(), centre.tolist())
        part = np.nan_to_num(part, nan=float(np.nanmin(page)))
        return np.asarray(part - part.mean(), np.float32)

    shift, first = shifts[0], window(pages[0], shifts[0], size)
    for index, page in enumerate(pages[1:], 1):
        scores = cv2.matchTemplate(window(page, shift, size + 2 * reach), first, cv2.TM_CCOEFF_NORMED)
        _, score, _, place = cv2.minMaxLoc(scores)
        if score >= _SAME_FACE:
            shifts[index] = shift = shift + place - reach
    return shifts


def _pick(pages: NDArray, points: Points, shifts: Mapping[int, NDArray[np.intp]], rows: range) -> Stack:
    nearest = np.floor(points + 0.5).astype(np.intp)
    picked = np.full((len(shifts), *points.shape[:-1]), np.nan, np.float32)
    for values, (page, shift) in zip(picked, shifts.items(), strict=True):
        x, y = nearest[..., 0] + shift[0], nearest[..., 1] + shift[1]
        inside = (x >= 0) & (x < pages.shape[2]) & (y >= rows.start) & (y < rows.stop)
        values[inside] = pages[page][y[inside], x[inside]]
    return picked


def _reference(face: Stack) -> Stack:
    """The level and spread (2, pages). The spread is NaN for a face that is flat or out of the picture."""
    if np.isfinite(face).sum(axis=1).min() < 10:
        return np.full((2, len(face)), np.nan, np.float32)
    low, level, high = np.nanpercentile(face, [5, 50, 95], axis=1)
    return np.array([level, np.where(high > low, high - low, np.nan)], np.float32)
