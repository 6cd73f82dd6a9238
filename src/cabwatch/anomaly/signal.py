"""The cheap features: personal openness, and the damage that the autoencoder learns not to copy."""

import numpy as np
from numpy.typing import NDArray

from cabwatch.anomaly.clips import ClipShape, Floats

BLINK_S = 0.4  # a closure this long is no longer a blink


def signal_features(openness: NDArray) -> Floats:
    """(frames,) to (frames, 1). Eyes wider than normal are no sign of anything, so 1 is the most."""
    return np.minimum(np.maximum(openness, 0), 1, dtype=np.float32)[:, None]


def damage(clips: Floats, shape: ClipShape, random: np.random.Generator) -> Floats:
    """Lower the lids in half of these (clips, steps, 1), for anything from a long blink to the whole clip.

    A flat, shut signal is the easiest of all to copy. An autoencoder that is trained to turn damaged clips
    back into the normal ones answers shut eyes with open ones, and so has a large error on them.
    """
    count = len(clips)
    times_s = shape.step_s * np.arange(shape.steps)
    length_s = np.exp(random.uniform(np.log(BLINK_S), np.log(3 * shape.span_s), (count, 1)))
    middle_s = random.uniform(0, shape.span_s, (count, 1))
    slope_s = random.uniform(0.03, 0.3, (count, 1))
    depth = np.minimum(random.uniform(0.2, 1.5, (count, 1)), 1) * (random.random((count, 1)) < 0.5)
    lowered = np.clip((length_s / 2 - np.abs(times_s - middle_s)) / slope_s + 0.5, 0, 1)
    return (clips * (1 - depth * lowered)[:, :, None]).astype(np.float32)
