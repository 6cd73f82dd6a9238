"""Drawn thermal faces and files for the tests."""

import io
import struct

import cv2
import numpy as np
from PIL import Image
from skimage import data

from cabwatch.thermal import Box, Scale, ThermalImage

CORNERS = {"nose": (68, 58, 24, 22), "forehead": (60, 20, 40, 18)}
BOXES = {name: Box.from_corner(*corner) for name, corner in CORNERS.items()}
PORTRAIT_NOSE, PORTRAIT_EYES_APART = np.array([104.5, 106.0]), 43


def face(nose=0.0, forehead=0.0):
    """Degrees Celsius of a face with a cool nose, whose nose and forehead are evenly warmer by so much."""
    y, x = np.indices((128, 160))
    skin = 34 + 0.6 * np.sin(x / 5) * np.cos(y / 7)
    skin -= 4 * np.exp(-(((x - 80) / 9) ** 2) - ((y - 69) / 9) ** 2)
    for (left, top, width, height), warmer in zip(CORNERS.values(), (nose, forehead), strict=True):
        skin[top : top + height, left : left + width] += warmer
    return np.where(np.hypot((x - 80) / 46, (y - 64) / 60) < 1, skin, 22.25).astype(np.float32)


def picture(*pages, scale=Scale.DEGREES, name="picture"):
    return ThermalImage(np.array(pages), scale, name)


def portrait(cold_nose_k=3.0):
    """A public-domain photograph as degrees Celsius, which is as near to a thermal face as a package has."""
    grey = cv2.cvtColor(data.astronaut(), cv2.COLOR_RGB2GRAY)[20:220, 120:340] / 255
    y, x = np.indices(grey.shape)
    chill = cold_nose_k * np.exp(-((x - PORTRAIT_NOSE[0]) ** 2 + (y - PORTRAIT_NOSE[1]) ** 2) / 80)
    return (24 + 12 * np.sqrt(grey) - chill).astype(np.float32)


def write_boxes(path, corners=CORNERS):
    lines = [f"{name},{','.join(map(str, corner))}" for name, corner in corners.items()]
    path.write_text("\n".join(["region,x,y,width,height", *lines]))
    return path


def flir_file(celsius, order="<", png=None, emissivity=0.95):
    """An FFF file of a scene at no distance, in a 20 degree room. `png` is None, "plain" or "swapped"."""
    r1, r2, b, offset = 15000.0, 0.0125, 1400.0, -6000

    def signal(degrees):
        return r1 / (r2 * (np.exp(b / (degrees + 273.15)) - 1)) - offset

    counts = (emissivity * signal(celsius) + (1 - emissivity) * signal(20)).round().astype(np.uint16)
    pixels = counts.astype(f"{order}u2").tobytes()
    if png:
        pixels = cv2.imencode(".png", counts.byteswap() if png == "swapped" else counts)[1].tobytes()
    raw = struct.pack(f"{order}HHH26x", 2, *counts.shape[::-1]) + pixels
    camera = bytearray(0x310)
    struct.pack_into(f"{order}H30x8f", camera, 0, 2, emissivity, 0, 293.15, 293.15, 293.15, 1, 0, 0.5)
    struct.pack_into(f"{order}3f12x5f", camera, 0x58, r1, b, 1, 0.0066, 0.0126, -0.0023, -0.0067, 1.9)
    struct.pack_into(f"{order}if", camera, 0x308, offset, r2)
    head = struct.pack(">4s16xIII32x", b"FFF", 100, 64, 2)
    entries = struct.pack(">" + "H10xII12x" * 2, 0x20, 128, len(camera), 1, 128 + len(camera), len(raw))
    return head + entries + bytes(camera) + raw


def flir_jpeg(fff, part_bytes=20_000):
    parts = [fff[start : start + part_bytes] for start in range(0, len(fff), part_bytes)]
    segments = [
        b"\xff\xe1" + struct.pack(">H5sBBB", len(part) + 10, b"FLIR", 1, index, len(parts) - 1) + part
        for index, part in enumerate(parts)
    ]
    Image.new("RGB", (16, 16)).save(plain := io.BytesIO(), "JPEG")
    return b"\xff\xd8" + b"".join(segments) + plain.getvalue()[2:]
