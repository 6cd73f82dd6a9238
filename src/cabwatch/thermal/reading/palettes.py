"""False colour: from a palette's colours back to its 256 levels."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

Colours = NDArray[np.uint8]  # (..., 3), red first

# Evenly spaced colours along the two palettes that most thermal cameras offer.
_STOPS = {
    "iron": "000014 0a025e 3e008e 6a00a4 8f02a8 af109a ca2282 de3863 ef5240 fc6d22 ff890a ffa400 ffbf00 "
    "ffd618 ffeb46 fbfa94 ffffff",
    "rainbow": "010349 000e5d 003890 0050be 006ddf 0688c0 33a54f 86c30d c9d502 ead307 fcb812 ff881e fc2d38 "
    "f8194e fa616e ffa896 ffe7cd",
    "white-hot": "000000 ffffff",
    "black-hot": "ffffff 000000",
}
_FROM_OPENCV = ("jet", "turbo", "hot", "inferno", "magma", "plasma", "viridis", "parula")

# Most pixels of a false-colour picture are this near its palette; the rest are text and scale bars.
_NEAR = 55.0
_GREY = 8  # the most by which the channels of a grey pixel differ after JPEG


@cache
def colours(palette: str) -> Colours:
    """The 256 colours of a palette, coldest first."""
    if palette in _FROM_OPENCV:
        code = getattr(cv2, f"COLORMAP_{palette.upper()}")
        return np.array(cv2.applyColorMap(np.arange(256, dtype=np.uint8)[None], code)[0, :, ::-1], np.uint8)
    stops = np.frombuffer(bytes.fromhex(_STOPS[palette]), np.uint8).reshape(-1, 3)
    steps = np.linspace(0, len(stops) - 1, 256)
    blended = [np.interp(steps, np.arange(len(stops)), channel) for channel in stops.T]
    return np.column_stack(blended).round().astype(np.uint8)


def is_grey(picture: Colours) -> bool:
    return bool(np.percentile(np.ptp(_sample(picture), axis=1), 90) <= _GREY)


def recognise(picture: Colours) -> str | None:
    """The palette that a colour picture is drawn in, if it is one of ours."""
    sample = _sample(picture)
    distances = {name: _nearest(sample, name)[1] for name in ("iron", "rainbow", *_FROM_OPENCV)}
    best = min(distances, key=lambda name: distances[name].mean())
    return best if np.percentile(distances[best], 85) <= _NEAR else None


def levels(picture: Colours, palette: str) -> NDArray[np.uint8]:
    """For each pixel, the level of the nearest colour."""
    packed = picture.reshape(-1, 3).astype(np.uint32) @ np.array([1 << 16, 1 << 8, 1], np.uint32)
    distinct, places = np.unique(packed, return_inverse=True)
    unpacked = (distinct[:, None] >> np.array([16, 8, 0], np.uint32)).astype(np.uint8)
    found = [_nearest(part, palette)[0] for part in np.array_split(unpacked, len(unpacked) // 8192 + 1)]
    return np.concatenate(found)[places].reshape(picture.shape[:-1])


def _sample(picture: Colours) -> Colours:
    pixels = picture.reshape(-1, 3)
    return pixels[np.random.default_rng(0).integers(len(pixels), size=2000)]


def _nearest(pixels: Colours, palette: str) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
    """The level of the nearest colour to each pixel, and the distance to it."""
    table, points = colours(palette).astype(np.float32), pixels.astype(np.float32)
    nearest = ((table**2).sum(axis=1) - 2 * points @ table.T).argmin(axis=1)
    return nearest.astype(np.uint8), np.linalg.norm(points - table[nearest], axis=1)
