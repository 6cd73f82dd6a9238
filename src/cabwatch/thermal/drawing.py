"""Pictures for the reports: faces with their regions, class maps and binary masks."""

import cv2
import numpy as np
from numpy.typing import NDArray

from cabwatch.thermal.faces import stretched
from cabwatch.thermal.reading.palettes import Colours, colours
from cabwatch.thermal.regions import REGIONS, Layout

REGION_COLOURS = {"nose": "#2f9bff", "forehead": "#ff5a36", "cheeks": "#27b36a", "mouth": "#c77dff"}
_UNMEASURED = (200, 205, 212)
_FACE_PIXELS = 280


def face_picture(page: NDArray, layout: Layout) -> bytes:
    """A JPEG of the face and its surroundings, in grey, with the regions outlined."""
    corners = np.concatenate([box.corners() for box in layout.values()])
    scale = _FACE_PIXELS / (1.45 * np.ptp(corners, axis=0).max())
    offset = _FACE_PIXELS / 2 - scale * (corners.min(axis=0) + corners.max(axis=0)) / 2
    grey = (stretched(page).clip(0, 1) ** 2 * 255).astype(np.uint8)
    view = cv2.warpAffine(grey, np.column_stack([np.eye(2) * scale, offset]), (_FACE_PIXELS,) * 2)
    drawn = cv2.cvtColor(view, cv2.COLOR_GRAY2BGR)
    for region, names in REGIONS.items():
        outlines = [
            (layout[n].corners() * scale + offset).round().astype(np.int32) for n in names if n in layout
        ]
        cv2.polylines(
            drawn, outlines, True, tuple(bytes.fromhex(REGION_COLOURS[region][1:])[::-1]), 2, cv2.LINE_AA
        )
    return cv2.imencode(".jpg", drawn, (cv2.IMWRITE_JPEG_QUALITY, 85))[1].tobytes()


def class_colours(count: int) -> Colours:
    return colours("inferno")[np.linspace(15, 250, count).astype(int)]


def class_picture(labels: NDArray, count: int) -> bytes:
    """A PNG with a colour for each class, from dark for the coldest to bright for the hottest."""
    return _png(np.vstack([class_colours(count), _UNMEASURED])[labels])


def mask_picture(labels: NDArray, followed: int) -> bytes:
    """A PNG in which one class is white."""
    return _png(
        np.array([(0, 0, 0), (255, 255, 255), _UNMEASURED])[np.where(labels < 0, -1, labels == followed)]
    )


def _png(picture: NDArray) -> bytes:
    return cv2.imencode(".png", picture[..., ::-1].astype(np.uint8))[1].tobytes()
