"""Training the shipped signal model on the rested, normal minutes of vigilance tests."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cabwatch.anomaly.calibration import calibrate
from cabwatch.anomaly.clips import Clips, ClipShape, Floats, cut_clips, join_clips
from cabwatch.anomaly.model import Model
from cabwatch.anomaly.recipes import SIGNAL, Recipe
from cabwatch.anomaly.signal import signal_features
from cabwatch.errors import CabwatchError
from cabwatch.evaluation.sleep_loss import MINUTE_S, VigilanceTest
from cabwatch.fatigue import FatigueSettings, Rules
from cabwatch.training.autoencoder.learn import train_autoencoder

FALSE_ALARM_RATE = 0.01
SHAPE = ClipShape()


def normal_clips(test: VigilanceTest) -> tuple[Floats, Clips]:
    """A test's features, and the clips that lie within a normal minute and touch no slow one."""
    openness = Rules(FatigueSettings()).update(test.observations)[0]["openness"]
    seen, times_s = np.isfinite(openness), test.observations["time_s"]
    ends_s = SHAPE.ends(times_s[0], times_s[-1])
    ahead_s = test.moments_s - ends_s[:, None]  # (clips, minutes)
    within = (ahead_s >= 0) & (ahead_s <= MINUTE_S - SHAPE.span_s)
    touching = (ahead_s >= -SHAPE.span_s) & (ahead_s <= MINUTE_S)
    normal = within[:, ~test.slow].any(axis=1) & ~touching[:, test.slow].any(axis=1)
    return signal_features(openness[seen]), cut_clips(times_s[seen], ends_s[normal], SHAPE)


def train_signal_model(tests: Sequence[VigilanceTest], recipe: Recipe = SIGNAL) -> Model:
    rested = [test for test in tests if test.rested]
    parts = [normal_clips(test) for test in rested]
    if (normal_s := sum(len(clips.rows) for _, clips in parts) * SHAPE.stride_s) < 2 * MINUTE_S:
        raise CabwatchError(
            f"too little to train on: the rested tests have {normal_s:.0f} s of normal minutes"
        )
    features, clips = join_clips(parts)
    model = train_autoencoder(features, clips, SHAPE, recipe)
    notes = {
        "made_by": "cabwatch train anomaly",
        "people": sum(bool(len(clips.rows)) for _, clips in parts),
        "awake_s": round(normal_s),
        "false_alarm_rate": FALSE_ALARM_RATE,
    }
    return replace(calibrate(model, model.errors(features, clips), FALSE_ALARM_RATE), notes=notes)
