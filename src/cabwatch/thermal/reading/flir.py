"""Temperatures from a radiometric FLIR JPEG.

The camera spreads an "FFF" file over the JPEG's APP1 segments. Its directory leads to two records that matter
here: the sensor's raw counts, and the calibration that turns them into degrees.
"""

import io
import struct

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from cabwatch.thermal.image import ZERO_CELSIUS_K, check_size

_RAW_RECORD, _CAMERA_RECORD = 0x01, 0x20


def embedded_file(picture: Image.Image) -> bytes:
    """The FFF file inside a picture, or nothing when it is not a radiometric JPEG."""
    # A segment is "FLIR", a zero, a version, its own number and the last number, then its part of the file.
    parts = [data for _, data in getattr(picture, "applist", []) if data.startswith(b"FLIR\0")]
    if parts and len(parts) <= parts[0][7]:
        raise ValueError("part of its temperature data is missing")
    return b"".join(part[8:] for part in parts)


def temperatures(fff: bytes) -> NDArray[np.float32]:
    """Degrees Celsius (height, width). NaN where the counts are outside the calibration."""
    records = _records(fff)
    if _RAW_RECORD not in records or _CAMERA_RECORD not in records:
        raise ValueError("its FLIR data lacks the raw counts or the calibration")
    with np.errstate(all="ignore"):
        return _celsius(_counts(records[_RAW_RECORD]), records[_CAMERA_RECORD]).astype(np.float32)


def _records(fff: bytes) -> dict[int, memoryview]:
    order = ">" if fff[20:22] == b"\0\0" else "<"  # the format's version is a small number
    start, count = struct.unpack_from(f"{order}II", fff, 24)
    entries = struct.iter_unpack(f"{order}H10xII12x", fff[start : start + 32 * count])
    return {kind: memoryview(fff)[offset : offset + length] for kind, offset, length in entries}


def _byte_order(record: memoryview) -> str:
    return ">" if record[0] == 0 else "<"  # a record starts with the number 2


def _counts(record: memoryview) -> NDArray[np.uint16]:
    order = _byte_order(record)
    width, height = struct.unpack_from(f"{order}HH", record, 2)
    check_size((height, width))
    pixels = record[32:]
    if pixels[:4] != b"\x89PNG":
        return np.frombuffer(pixels, f"{order}u2", width * height).reshape(height, width)
    png = Image.open(io.BytesIO(pixels), formats=["PNG"])
    if png.size != (width, height) or png.mode != "I;16":
        raise ValueError("its raw counts do not match their header")
    counts = np.asarray(png)
    # Most cameras swap the two bytes inside the PNG and some do not. The wrong order looks like noise.
    return min(counts, counts.byteswap(), key=lambda c: np.abs(np.diff(c.astype(np.int32))).sum())


def _celsius(counts: NDArray[np.uint16], camera: memoryview) -> NDArray[np.float64]:
    """Planck's law for what is left once reflections, the air and any window are taken out of the signal."""
    order = _byte_order(camera)

    def numbers(offset: int, count: int, kind: str = "f4") -> NDArray[np.float64]:
        return np.frombuffer(camera, order + kind, count, offset).astype(np.float64)

    emissivity, distance_m, reflected_k, air_k, window_k, window, _, humidity = numbers(0x20, 8)
    r1, b, f = numbers(0x58, 3)
    alpha1, alpha2, beta1, beta2, mix = numbers(0x70, 5)
    (offset,), (r2,) = numbers(0x308, 1, "i4"), numbers(0x30C, 1)
    if not (0 < emissivity <= 1 and 0 < window <= 1 and distance_m >= 0 and min(r1, r2, b) > 0):
        raise ValueError("its calibration is not plausible")

    def signal(kelvin: float) -> float:
        return r1 / (r2 * (np.exp(b / kelvin) - f)) - offset

    humidity = humidity / 100 if humidity > 2 else humidity  # a few cameras store percent
    water = humidity * np.exp(np.polyval([6.8455e-7, -2.7816e-4, 6.939e-2, 1.5587], air_k - ZERO_CELSIUS_K))
    decay = np.sqrt(distance_m) * (np.array([alpha1, alpha2]) + np.array([beta1, beta2]) * np.sqrt(water))
    air = np.exp(-decay) @ [mix, 1 - mix]
    before_window = (counts - (1 - window) * signal(window_k)) / window
    leaving = (before_window - (1 - air) * signal(air_k)) / air
    emitted = (leaving - (1 - emissivity) * signal(reflected_k)) / emissivity
    kelvin = b / np.log(r1 / (r2 * (emitted + offset)) + f)
    return np.where(kelvin > 0, kelvin - ZERO_CELSIUS_K, np.nan)
