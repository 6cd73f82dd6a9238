"""Drawn thermal faces whose classes are known. They test clustering, and say nothing about real skin."""

import cv2
import numpy as np
from numpy.typing import NDArray

from cabwatch.observations import Grey

# Patches of warmth: x, y, half width, half height (all in face half-widths), and how much warmer.
_FEATURES = (
    (0.0, -0.62, 0.7, 0.3, 0.22),  # forehead
    (0.0, -1.3, 1.0, 0.3, -0.5),  # hair
    (-0.25, -0.15, 0.16, 0.13, 0.3),  # the inner corners of the eyes
    (0.25, -0.15, 0.16, 0.13, 0.3),
    (0.0, 0.22, 0.2, 0.26, -0.45),  # nose
    (-0.58, 0.35, 0.25, 0.28, -0.18),  # cheeks
    (0.58, 0.35, 0.25, 0.28, -0.18),
    (0.0, 0.72, 0.36, 0.12, 0.22),  # mouth
)


def synthetic_face(
    seed: int = 0, size_wh: tuple[int, int] = (640, 480), classes: int = 8
) -> tuple[Grey, NDArray[np.uint8]]:
    """An 8-bit picture and its classes, which lie at uneven levels, blurred and with a sensor's noise."""
    random, (width, height) = np.random.default_rng(seed), size_wh
    x, y = np.meshgrid(np.linspace(-2, 2, width), np.linspace(-1.5, 1.5, height))
    warmth = 0.7 + cv2.resize(random.normal(0, 0.05, (9, 9)), size_wh, interpolation=cv2.INTER_CUBIC)
    for feature in _FEATURES:
        at_x, at_y, wide, high, warmer = np.array(feature) * random.uniform(0.85, 1.15, 5)
        warmth += warmer * np.exp(-(((x - at_x) / wide) ** 2) - ((y - at_y) / high) ** 2)
    warmth /= 1 + np.exp(12 * (np.hypot(x / 1.1, y / 1.4) - 1))
    gold = np.minimum(warmth / warmth.max() * classes, classes - 1).astype(np.uint8)
    step = 215 / (classes - 1)
    levels = 20 + step * (np.arange(classes) + random.uniform(-0.2, 0.2, classes))
    picture = cv2.GaussianBlur(levels[gold], (0, 0), width / 640) + random.normal(0, step / 6, gold.shape)
    return picture.round().clip(0, 255).astype(np.uint8), gold
