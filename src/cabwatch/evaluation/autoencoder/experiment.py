"""From labelled videos to the paper's tables: track, fine-tune, extract, train on normal clips, test."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from cabwatch.anomaly.clips import Clips, ClipShape, Floats, cut_clips, join_clips
from cabwatch.anomaly.faces import FaceCrops
from cabwatch.anomaly.model import Model
from cabwatch.anomaly.recipes import PAPER, BackboneRecipe, Recipe
from cabwatch.datasets import ANOMALY, NORMAL, Recording, split_by_person
from cabwatch.datasets.recording import LabelMismatch, Split
from cabwatch.errors import CabwatchError
from cabwatch.evaluation.autoencoder.cache import Track, digest
from cabwatch.evaluation.autoencoder.rates import RATES, best_threshold, clip_labels, measure
from cabwatch.files import atomic
from cabwatch.progress import with_progress
from cabwatch.training.autoencoder.backbone import Backbone, fine_tune
from cabwatch.training.autoencoder.learn import train_autoencoder
from cabwatch.vision.settings import VisionSettings

CLAHE_CHOICES = ((0.0, 8), (5.0, 8), (5.0, 16), (10.0, 8), (10.0, 16))  # limit and grid
MAX_TUNING_BYTES = 2 * 10**9  # of crops held for fine-tuning: 40,000 at the paper's size
HISTOGRAM_BINS = 30
HELD_OUT: tuple[Split, ...] = ("validation", "test")
HALF, WHOLE = RATES[0], RATES[-1]


@dataclass(frozen=True)
class Plan:
    crops: FaceCrops = field(default_factory=FaceCrops)
    shape: ClipShape = field(default_factory=ClipShape)
    backbone: BackboneRecipe = field(default_factory=BackboneRecipe)
    autoencoder: Recipe = PAPER
    vision: VisionSettings = field(default_factory=VisionSettings)
    compare_clahe: bool = True
    skip_mismatched: bool = False  # leave out videos whose labels do not match, instead of stopping
    seed: int = 0  # of the split


class Part(NamedTuple):
    """One split's features, its clips, and the label of each step of each clip."""

    features: Floats
    clips: Clips
    step_labels: NDArray[np.int8]


class Scored(NamedTuple):
    """An autoencoder trained at one normal rate, and its errors on the clips of each split."""

    model: Model
    normal_rate: Fraction
    errors: dict[Split, NDArray[np.float64]]


class Experiment:
    def __init__(self, recordings: Sequence[Recording], plan: Plan, cache: Path) -> None:
        self.plan, self.cache = plan, cache
        self.skipped: list[str] = []
        self.tracks: dict[Split, list[Track]] = {split: [] for split in get_args(Split)}
        for recording in with_progress(split_by_person(recordings, plan.seed), "Finding faces"):
            assert recording.split
            try:
                self.tracks[recording.split].append(Track(recording, plan.vision, cache))
            except LabelMismatch as error:
                self.skipped.append(str(error))
        if self.skipped and not plan.skip_mismatched:
            raise CabwatchError(
                f"labels do not match {len(self.skipped)} of the videos, which --skip-mismatched leaves out: "
                + "; ".join(self.skipped[:5])
            )
        self.step_labels = {split: self._step_labels(split) for split in self.tracks}
        self._check()

    def run(self) -> tuple[dict[str, Any], Model]:
        """The results as plain values, and the model of rates 1/2 and 1/2 for `analyze`."""
        crops = self.plan.crops
        backbone, parts = self._extract(crops)
        scored = [one for rate in RATES if (one := self._train(parts, rate))]
        by_rate = {one.normal_rate: one for one in scored}
        rates = [self._row(by_rate.get(normal), normal, anomaly) for anomaly in RATES for normal in RATES]
        model = replace(
            scored[0].model,
            window_s=self.plan.shape.stride_s,  # the paper judges each clip alone
            threshold=rates[0]["threshold"] ** 0.5,
            backbone=backbone.to_onnx(crops.size),
            crops=crops,
            notes={"made_by": "cabwatch evaluate autoencoder", "backbone": self.plan.backbone.name},
        )
        del parts
        results = {
            "splits": [self._describe(split) for split in self.tracks],
            "rates": rates,
            "clahe": self._compare_clahe(rates[0]["auc"]),
            "histograms": [self._histogram(one) for one in scored if one.normal_rate in (HALF, WHOLE)],
            "skipped": self.skipped,
            "plan": asdict(self.plan),
        }
        return results, model

    def _clips(self, one: Track) -> Clips:
        return cut_clips(one.times_s, self.plan.shape.ends(one.first_s, one.last_s), self.plan.shape)

    def _step_labels(self, split: Split) -> NDArray[np.int8]:
        none = np.empty((0, self.plan.shape.steps), np.int8)
        return np.concatenate([none, *(one.labels[self._clips(one).rows] for one in self.tracks[split])])

    def _check(self) -> None:
        """Stop now, and not after hours of training, if a split cannot do its job."""
        for split, tracks in self.tracks.items():
            labels = self.step_labels[split]
            have = set(clip_labels(labels, HALF, HALF))
            if split == "train":  # its anomalies only serve to fine-tune, which takes single frames
                can_tune = not self.plan.backbone.steps or any(ANOMALY in one.labels for one in tracks)
                have |= {ANOMALY} if can_tune else set()
            for label, word in ((NORMAL, "normal"), (ANOMALY, "anomalous")):
                if label not in have:
                    raise CabwatchError(
                        f"the {split} split has no {word} clip of {self.plan.shape.span_s:.2g} s with a "
                        "face in view; try another --seed, or set the splits in a manifest"
                    )

    def _extract(self, crops: FaceCrops) -> tuple[Backbone, dict[Split, Part]]:
        recipe = self.plan.backbone
        weights = Path(recipe.weights)
        key = digest(
            recipe,
            weights.is_file() and weights.stat().st_mtime_ns,
            crops,
            [digest(one.key, one.labels.tobytes()) for one in self.tracks["train"]],
        )
        saved = self.cache / f"backbone-{key}.pt"
        if saved.exists():
            backbone = Backbone(replace(recipe, weights=str(saved)))
        else:
            backbone = Backbone(recipe)
            if recipe.steps:
                fine_tune(backbone, *self._tuning_crops(crops), recipe)
            with atomic(saved) as partial:
                backbone.save(partial)

        parts = {}
        for split, tracks in self.tracks.items():
            pieces = [
                (one.features(crops, backbone.embed, key), clips)
                for one in with_progress(tracks, f"Reading the faces of the {split} split")
                if len((clips := self._clips(one)).rows)
            ]
            parts[split] = Part(*join_clips(pieces), self.step_labels[split])
        return backbone, parts

    def _tuning_crops(self, crops: FaceCrops) -> tuple[NDArray[np.uint8], NDArray[np.int8]]:
        """Up to as many normal as anomalous faces, drawn evenly from all training frames."""
        tracks, recipe = self.tracks["train"], self.plan.backbone
        labels = np.concatenate([one.labels for one in tracks])
        most = min(recipe.steps * recipe.batch, MAX_TUNING_BYTES // crops.size**2) // 2
        random, chosen = np.random.default_rng(recipe.seed), np.zeros(len(labels), bool)
        for label in (NORMAL, ANOMALY):
            chosen[random.permutation(np.flatnonzero(labels == label))[:most]] = True
        by_track = np.split(chosen, np.cumsum([len(one.labels) for one in tracks])[:-1])
        pictures = (
            picture
            for one, wanted in zip(with_progress(tracks, "Cutting faces"), by_track, strict=True)
            for picture in one.crops(crops, np.flatnonzero(wanted))
        )
        return np.fromiter(pictures, np.dtype(("u1", (crops.size, crops.size))), chosen.sum()), labels[chosen]

    def _train(self, parts: dict[Split, Part], normal_rate: Fraction) -> Scored | None:
        features, clips, step_labels = parts["train"]
        normal = clips.select(clip_labels(step_labels, normal_rate, WHOLE) == NORMAL)
        if not len(normal.rows):
            return None
        model = train_autoencoder(features, normal, self.plan.shape, self.plan.autoencoder)
        errors = {split: model.errors(parts[split].features, parts[split].clips) for split in HELD_OUT}
        return Scored(model, normal_rate, errors)

    def _by_label(self, scored: Scored, split: Split, *rates: Fraction) -> tuple[NDArray, NDArray]:
        labels = clip_labels(self.step_labels[split], *rates)
        return scored.errors[split][labels == NORMAL], scored.errors[split][labels == ANOMALY]

    def _row(self, scored: Scored | None, normal_rate: Fraction, anomaly_rate: Fraction) -> dict[str, Any]:
        validation, test = (
            self._by_label(scored, split, normal_rate, anomaly_rate) if scored else (np.empty(0), np.empty(0))
            for split in HELD_OUT
        )
        threshold = best_threshold(*validation)
        return {
            "normal_rate": str(normal_rate),
            "anomaly_rate": str(anomaly_rate),
            **measure(test[0], test[1], threshold),
            "threshold": threshold,
            "normal_clips": len(test[0]),
            "anomalous_clips": len(test[1]),
        }

    def _compare_clahe(self, own_auc: float) -> list[dict[str, Any]]:
        """The whole chain again for each choice, at rates 1/2 and 1/2."""
        own = self.plan.crops
        aucs = {(own.clahe_limit, own.clahe_grid if own.clahe_limit else 8): own_auc}
        for limit, grid in CLAHE_CHOICES if self.plan.compare_clahe else ():
            if (limit, grid) not in aucs:
                _, parts = self._extract(FaceCrops(own.size, limit, grid))
                aucs[limit, grid] = self._row(self._train(parts, HALF), HALF, HALF)["auc"]
        return [
            {"limit": limit or None, "grid": grid if limit else None, "auc": auc}
            for (limit, grid), auc in sorted(aucs.items())
        ]

    def _histogram(self, scored: Scored) -> dict[str, Any]:
        """Of the test clips that are wholly normal or wholly anomalous."""
        edges = np.histogram_bin_edges(scored.errors["test"], HISTOGRAM_BINS)
        normal, anomalous = self._by_label(scored, "test", WHOLE, WHOLE)
        return {
            "normal_rate": str(scored.normal_rate),
            "threshold": self._row(scored, scored.normal_rate, HALF)["threshold"],
            "edges": edges.tolist(),
            "normal": np.histogram(normal, edges)[0].tolist(),
            "anomalous": np.histogram(anomalous, edges)[0].tolist(),
        }

    def _describe(self, split: Split) -> dict[str, Any]:
        tracks = self.tracks[split]
        return {
            "split": split,
            "people": sorted({one.recording.person for one in tracks}),
            "videos": len(tracks),
            "frames": sum(one.frame_count for one in tracks),
            "faces": sum(len(one.times_s) for one in tracks),
            "clips": len(self.step_labels[split]),
            "clips_unseen": sum(len(self.plan.shape.ends(one.first_s, one.last_s)) for one in tracks)
            - len(self.step_labels[split]),
        }
