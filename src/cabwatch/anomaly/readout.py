"""Refitting the autoencoder's output layer by least squares, which needs no PyTorch."""

from dataclasses import replace

import numpy as np

from cabwatch.anomaly.clips import Clips, Floats
from cabwatch.anomaly.model import BATCH, Model
from cabwatch.anomaly.signal import damage

MAX_CLIPS = 20_000  # four hours; more would not move a linear layer
RIDGE = 20.0  # the pull toward the old layer, which decides where the new clips say nothing


def refit_readout(model: Model, features: Floats, clips: Clips) -> Model:
    """The model with the output layer that best rebuilds these normal clips, by its training loss."""
    random = np.random.default_rng(0)
    rows = random.permutation(clips.rows)[:MAX_CLIPS]
    size, width = model.readout.shape
    gram, moments = RIDGE * np.eye(size), RIDGE * model.readout.astype(float)
    for start in range(0, len(rows), BATCH):
        normal = features[rows[start : start + BATCH]].astype(np.float32)
        inputs = damage(normal, model.shape, random) if model.features == "signal" else normal
        states = model.states(inputs).reshape(-1, size).astype(float)
        gram += states.T @ states
        moments += states.T @ normal.reshape(-1, width)
    return replace(model, readout=np.linalg.solve(gram, moments).astype(np.float32))
