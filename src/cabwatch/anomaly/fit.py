"""Adapting the anomaly model to one driver or one fleet, from unlabelled awake driving."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from cabwatch.anomaly.calibration import calibrate
from cabwatch.anomaly.clips import Clips, ClipShape, Floats, join_clips
from cabwatch.anomaly.faces import Embed, FaceCrops, FaceFeatures
from cabwatch.anomaly.footage import Footage, is_table, read_footage
from cabwatch.anomaly.model import Model, load_model
from cabwatch.anomaly.readout import refit_readout
from cabwatch.anomaly.recipes import FACE, BackboneRecipe, Recipe
from cabwatch.errors import CabwatchError, needs_extra
from cabwatch.settings import Settings
from cabwatch.video import VideoFile

MIN_AWAKE_S = 120.0  # two windows, the least that shows how scores vary
WINDOW_S = 60.0
FOLDS = 3

Learn = Callable[[Floats, Clips], Model]


def fit(
    paths: Sequence[Path],
    settings: Settings | None = None,
    *,
    base: Path | None = None,
    features: Literal["signal", "face"] | None = None,
    false_alarm_rate: float = 0.01,
    crops: FaceCrops = FaceCrops(),  # noqa: B008
    backbone: BackboneRecipe = BackboneRecipe(),  # noqa: B008
    recipe: Recipe = FACE,
    advance: Callable[[float], object] = lambda share: None,
) -> Model:
    """A model for these videos or tables, whose threshold flags `false_alarm_rate` of such driving.

    It starts from the `base` model, or the shipped one, and refits its output layer. Where that model does
    not read faces and `features` is "face", a new one is trained by `recipe` over `backbone` and `crops`.
    """
    settings = settings or Settings()
    if not 0.0001 <= false_alarm_rate <= 0.5:
        raise CabwatchError(f"the false-alarm rate is a share from 0.0001 to 0.5, not {false_alarm_rate:g}")
    start = load_model(base)
    if features == "signal" and start.features == "face":
        raise CabwatchError(f"{base}: it reads faces, so it cannot start a signal model")
    paths = [Path(path) for path in paths]
    lengths_s = _lengths(paths)

    learn: Learn
    embed: Embed
    if features == "face" and start.features == "signal":
        with needs_extra("train"):
            from cabwatch.training.autoencoder.backbone import Backbone
            from cabwatch.training.autoencoder.learn import train_autoencoder
        network, shape = Backbone(backbone), ClipShape()
        embed, learn = network.embed, partial(train_autoencoder, shape=shape, recipe=recipe)
        start = replace(start, shape=shape, backbone=network.to_onnx(crops.size), crops=crops)
    else:
        embed, learn = start.embed, partial(refit_readout, start)

    done_s = 0.0

    def count(seconds: float) -> None:
        nonlocal done_s
        done_s += seconds
        advance(done_s / max(sum(lengths_s), done_s, 1))

    def read(path: Path) -> Footage:
        faces = FaceFeatures(start.crops, embed, start.shape.step_s) if start.crops else None
        return read_footage(path, settings, start.shape, faces, count)

    footage = [read(path) for path in paths]
    notes = _check_footage(footage, start.shape)
    table, clips = join_clips([(one.features, one.clips) for one in footage if len(one.clips.rows)])
    model, errors = adapt(learn, table, clips)
    notes |= {"made_by": "cabwatch anomaly fit", "false_alarm_rate": false_alarm_rate}
    model = replace(model, backbone=start.backbone, crops=start.crops, notes=notes)
    return calibrate(model, errors, false_alarm_rate)


def adapt(learn: Learn, features: Floats, clips: Clips) -> tuple[Model, NDArray[np.float64]]:
    """A model of all the clips, and for its threshold each clip's error in a model that had not seen it."""
    folds = np.arange(len(clips.rows)) * FOLDS // len(clips.rows)
    errors = [
        learn(features, clips.select(folds != fold)).errors(features, clips.select(folds == fold))
        for fold in range(FOLDS)
    ]
    return replace(learn(features, clips), window_s=WINDOW_S), np.concatenate(errors)


def _lengths(paths: Sequence[Path]) -> list[float]:
    """The lengths that videos state. One that does not open, or too little in all, is refused at once."""
    stated_s = [None if is_table(path) else VideoFile(path).duration_s for path in paths]
    if None not in stated_s and (total_s := sum(filter(None, stated_s))) < MIN_AWAKE_S:
        raise CabwatchError(f"too little footage: {total_s:.0f} s, and fit needs over {MIN_AWAKE_S:.0f} s")
    return [seconds or 0.0 for seconds in stated_s]


def _check_footage(footage: Sequence[Footage], shape: ClipShape) -> dict[str, object]:
    seen_s, unseen_s = sum(one.seen_s for one in footage), sum(one.unseen_s for one in footage)
    awake_s = sum(len(one.clips.rows) for one in footage) * shape.stride_s
    asleep_s = sum(one.asleep_clips for one in footage) * shape.stride_s
    if unseen_s > seen_s:
        raise CabwatchError(
            f"the footage is mostly unseen: the eyes show for {seen_s:.0f} s of {seen_s + unseen_s:.0f} s"
        )
    if awake_s < min(asleep_s, MIN_AWAKE_S):
        raise CabwatchError(
            f"this is not awake driving: {asleep_s:.0f} s of {asleep_s + awake_s:.0f} s lie in or beside "
            "a microsleep or worse"
        )
    if awake_s < MIN_AWAKE_S:
        raise CabwatchError(
            f"too little footage: {awake_s:.0f} s of whole clips show an awake driver, and fit needs "
            f"{MIN_AWAKE_S:.0f} s"
        )
    return {"awake_s": round(awake_s), "asleep_s": round(asleep_s), "unseen_s": round(unseen_s)}
