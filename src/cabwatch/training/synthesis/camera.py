"""What a cheap camera in a moving cab does to a picture."""

import cv2
import numpy as np

from cabwatch.observations import Grey
from cabwatch.training.synthesis.photos import Random

_LEVELS = np.linspace(0, 1, 256, dtype=np.float32)


def smooth_field(rng: Random, shape: tuple[int, ...], cells_wh: tuple[int, int] = (3, 3)) -> np.ndarray:
    """Slowly varying noise of about unit size."""
    return cv2.resize(rng.standard_normal(cells_wh[::-1], np.float32), shape[::-1])


def film(rng: Random, grey: Grey, size_wh: tuple[int, int], least_detail: float = 0.4) -> Grey:
    """Bring a scene to `size_wh` under random light, blur, noise and compression."""
    image: np.ndarray = cv2.resize(grey, size_wh, interpolation=cv2.INTER_AREA)
    if rng.random() < 0.35:  # a smaller sensor; noise and compression act at its size
        detail = rng.uniform(least_detail, 1)
        image = cv2.resize(image, None, fx=detail, fy=detail, interpolation=cv2.INTER_AREA)

    tones = _LEVELS ** np.float32(np.exp(rng.normal(0, 0.35)))
    if rng.random() < 0.15:  # near-infrared: skin of any colour is pale and flat
        tones = np.tanh(tones * np.float32(rng.uniform(1.5, 4)))
    image = cv2.LUT(image, tones)
    if rng.random() < 0.5:
        image *= np.exp(smooth_field(rng, image.shape) * np.float32(rng.uniform(0.05, 0.35)))
    if rng.random() < 0.1:  # sunlight through a window
        image *= np.where(smooth_field(rng, image.shape, (2, 3)) > 0, np.float32(rng.uniform(1.2, 2)), 1)
    if rng.random() < 0.1:
        streak = np.zeros((5, 5), np.float32)
        x, y = (int(v) for v in rng.integers(0, 5, 2))
        cv2.line(streak, (x, y), (4 - x, 4 - y), 1.0)
        streak[2, 2] = 2
        image = cv2.filter2D(image, -1, streak / streak.sum())
    elif rng.random() < 0.2:  # dash cams sharpen hard
        image += (image - cv2.GaussianBlur(image, (5, 5), 0)) * np.float32(rng.uniform(0.5, 2))

    gain = rng.uniform(35, 130) if rng.random() < 0.2 else rng.uniform(140, 280)
    image = image * np.float32(gain) + np.float32(rng.uniform(-6, 20) * gain / 255)
    if rng.random() < 0.6:
        image += rng.standard_normal(image.shape, np.float32) * np.float32(rng.uniform(0, 0.6 + gain / 70))
    image = image.clip(0, 255).astype(np.uint8)
    if rng.random() < 0.3:
        quality = int(rng.integers(45 if gain > 130 else 70, 92))
        image = np.asarray(
            cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], 0)
        )
    return np.asarray(cv2.resize(image, size_wh), np.uint8)
