"""One person over time: each picture's regions measured against the first picture's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from cabwatch.errors import CabwatchError
from cabwatch.thermal import breath as breath_test
from cabwatch.thermal.clustering.methods import Classes, Labels, label, segment
from cabwatch.thermal.image import Scale
from cabwatch.thermal.patches import Patch, Stack
from cabwatch.thermal.regions import REGIONS, Layout, completed
from cabwatch.thermal.series import Picture, Source, load_series, name_of
from cabwatch.thermal.settings import BreathUnit, ThermalSettings
from cabwatch.vision.settings import VisionSettings

if TYPE_CHECKING:
    import polars as pl

FEATURES = {"nose": "nose_cold", "forehead": "forehead_hot"}  # the class that is followed in each region
CORRELATED = ("nose_cold_share", "forehead_hot_share", "nose_change", "forehead_change")
_SKIN_CELSIUS = (20.0, 43.0)

Row = dict[str, Any]


@dataclass(frozen=True, eq=False)
class ClassMap:
    """A region's classes on each page (pages, rows, columns), and the classes that they were drawn from."""

    labels: Labels
    classes: Classes
    followed: int  # the coldest class of a nose, the hottest of a forehead


@dataclass(frozen=True, eq=False, repr=False)
class Track:
    """The result for one person. `rows` holds a row for each picture, the baseline first."""

    rows: list[Row]
    absolute: bool  # changes are in kelvin; otherwise in spreads of the rest of the face
    settings: ThermalSettings
    pictures: list[Picture]
    maps: list[dict[str, ClassMap]]
    correlations: dict[str, breath_test.Correlation | None] = field(default_factory=dict)  # with the breath
    notes: list[str] = field(default_factory=list)

    @property
    def table(self) -> "pl.DataFrame":
        """The table that thermal.csv holds."""
        import polars as pl

        return pl.DataFrame(self.rows, infer_schema_length=None).cast({pl.Null: pl.Float64})

    def save(self, folder: str | Path) -> None:
        """Write thermal.csv, summary.json and report.html."""
        from cabwatch.thermal.report import save_track

        save_track(self, Path(folder))


def track(
    images: Sequence[Source],
    settings: ThermalSettings | None = None,
    *,
    boxes: str | Path | Layout | Sequence[Layout] | None = None,
    breath: str | Path | Sequence[float | None] | None = None,
    breath_unit: BreathUnit | None = None,
    vision: VisionSettings | None = None,
) -> Track:
    """Follow the nose and forehead through `images`, of which the first is the sober baseline.

    `boxes` is a table's path, one layout for all images, or one for each. `breath` is a table's path, or a
    reading in `breath_unit` for each image.
    """
    settings = settings or ThermalSettings()
    if isinstance(images, str | Path) or len(images) < 2:
        raise CabwatchError("a series needs the sober baseline and at least one later picture")
    names = [name_of(image) for image in images]
    readings = _readings(breath, breath_unit, names)
    pictures = load_series(images, _layouts(boxes, names), settings, vision)
    return measure(pictures, settings, readings)


def measure(
    pictures: list[Picture], settings: ThermalSettings, per_mille: Sequence[float | None] | None = None
) -> Track:
    absolute, notes = _choose_scale(pictures)
    values = [{name: patch.scaled(absolute) for name, patch in p.patches.items()} for p in pictures]
    maps: list[dict[str, ClassMap]] = []
    for own in values:
        fixed = maps[0] if maps and settings.method != "paper" else None
        found = {region: _class_map(region, own.get(region), fixed, settings) for region in FEATURES}
        maps.append({region: class_map for region, class_map in found.items() if class_map})
    rows: list[Row] = [
        {"image": picture.name, "scale": str(picture.scale), "pages": len(own["nose"])}
        | _areas(own_maps)
        | {"unit": "K" if absolute else "face spread"}
        | _changes(own, values[0], is_baseline=picture is pictures[0])
        | _levels(picture.patches, absolute)
        | {"nose_x": picture.nose[0], "nose_y": picture.nose[1]}
        for picture, own, own_maps in zip(pictures, values, maps, strict=True)
    ]
    notes += [note for picture in pictures for note in picture.notes]
    for region in FEATURES:
        if unmeasured := [p.name for p, own in zip(pictures, maps, strict=True) if region not in own]:
            notes.append(
                f"No {region} classes for {', '.join(unmeasured)}: the {region} is out of view or has one "
                "flat value, there or in the baseline."
            )
    correlations = {}
    if per_mille is not None:
        for row, reading in zip(rows, per_mille, strict=True):
            row |= {"breath_per_mille": reading, "stage": breath_test.stage(reading)}
        correlations = {
            name: breath_test.correlate(per_mille, [row[name] for row in rows]) for name in CORRELATED
        }
        if per_mille[0]:
            notes.append(f"The baseline is not sober: its breath reading is {per_mille[0]:g} per mille.")
    rounded = [{k: round(float(v), 6) if isinstance(v, float) else v for k, v in row.items()} for row in rows]
    return Track(rounded, absolute, settings, pictures, maps, correlations, notes)


def _layouts(boxes: str | Path | Layout | Sequence[Layout] | None, names: list[str]) -> list[Layout] | None:
    if boxes is None:
        return None
    if isinstance(boxes, str | Path):
        from cabwatch.thermal.tables import read_boxes

        return read_boxes(Path(boxes), names)
    layouts = [boxes] * len(names) if isinstance(boxes, Mapping) else boxes
    if len(layouts) != len(names):
        raise CabwatchError(f"{len(layouts)} sets of boxes for {len(names)} pictures")
    return [completed(layout) for layout in layouts]


def _readings(
    breath: str | Path | Sequence[float | None] | None, unit: BreathUnit | None, names: list[str]
) -> list[float | None] | None:
    if unit not in (None, *breath_test.PER_MILLE):
        raise CabwatchError(f"the breath unit must be one of {', '.join(breath_test.PER_MILLE)}")
    if breath is None:
        return None
    if isinstance(breath, str | Path):
        from cabwatch.thermal.tables import read_breath

        return read_breath(Path(breath), names, unit)
    if unit is None:
        raise CabwatchError("breath readings need a breath_unit: per-mille, percent or mg/L")
    per_mille = [None if value is None else value * breath_test.PER_MILLE[unit] for value in breath]
    breath_test.check_readings(per_mille, len(names), "breath")
    return per_mille


def _choose_scale(pictures: list[Picture]) -> tuple[bool, list[str]]:
    """Degrees count only if every picture has them, and every face is as warm as skin."""
    notes = []
    if len(scales := {picture.scale for picture in pictures}) > 1:
        notes.append(f"The scale changes within the series ({', '.join(sorted(scales))}).")
    elif scales == {Scale.DEGREES}:
        levels = {picture.name: float(np.mean(picture.patches["nose"].level)) for picture in pictures}
        odd = [name for name, level in levels.items() if level < _SKIN_CELSIUS[0] or level > _SKIN_CELSIUS[1]]
        if not odd:
            return True, notes
        notes.append(
            f"The face in {odd[0]} reads {levels[odd[0]]:.1f}, which is no skin temperature in Celsius, "
            "so the values were not taken as degrees. --unit gives another unit."
        )
    for picture in pictures:
        if any(np.isnan(patch.spread).any() for patch in picture.patches.values()):
            raise CabwatchError(
                f"{picture.name}: not in degrees, and the rest of the face is flat or out of view, so "
                "there is nothing to compare the regions with"
            )
    return False, notes


def _class_map(
    region: str, values: Stack | None, fixed: dict[str, ClassMap] | None, settings: ThermalSettings
) -> ClassMap | None:
    if values is None or (fixed is not None and region not in fixed):
        return None
    if fixed is not None:
        classes = fixed[region].classes
        assert classes.edges is not None
        labels = label(values, classes.edges)
    else:
        classes = segment(
            np.vstack(list(values)), settings.classes, settings.chosen_clustering, settings.search
        )
        labels = classes.labels.reshape(values.shape)
    count = len(classes.centres)
    return ClassMap(labels, classes, 0 if region == "nose" else count - 1) if count > 1 else None


def _areas(maps: dict[str, ClassMap]) -> Row:
    row: Row = {}
    for region, feature in FEATURES.items():
        share = pixels = noise = None
        if found := maps.get(region):
            shares = (found.labels == found.followed).sum(axis=(1, 2)) / (found.labels >= 0).sum(axis=(1, 2))
            share, noise = float(shares.mean()), _noise(shares)
            pixels = round(share * found.labels[0].size, 1)
        row |= {f"{feature}_share": share, f"{feature}_share_noise": noise, f"{feature}_pixels": pixels}
    return row


def _changes(values: dict[str, Stack], baseline: dict[str, Stack], is_baseline: bool) -> Row:
    """The paper's Tables 3 and 4, over the pixels that both pictures show on every page."""
    row: Row = {}
    for region in REGIONS:
        measures: list[float | None] = [None] * 4
        if region in values and region in baseline and values[region].shape[1:] == baseline[region].shape[1:]:
            both = np.isfinite(values[region]).all(axis=0) & np.isfinite(baseline[region]).all(axis=0)
            now, then = (stack[region][:, both].astype(np.float64) for stack in (values, baseline))
            if both.any():
                difference = now.mean(axis=0) - then.mean(axis=0)
                noise = (
                    _noise(now.mean(axis=1)) if is_baseline else _noise(now.mean(axis=1), then.mean(axis=1))
                )
                measures = [difference.mean(), noise, np.abs(difference).mean(), (difference**2).mean()]
        names = ("change", "change_noise", "abs_difference", "mse")
        row |= {f"{region}_{name}": value for name, value in zip(names, measures, strict=True)}
    return row


def _levels(patches: dict[str, Patch], absolute: bool) -> Row:
    levels = {region: patches[region].values if region in patches else None for region in FEATURES}
    return {
        f"{name}_celsius": float(np.nanmean(values)) if absolute and values is not None else None
        for name, values in (levels | {"face": patches["nose"].level}).items()
    }


def _noise(*bursts: NDArray) -> float | None:
    """The standard deviation from page to page, of one burst's measure or of the difference between two."""
    if min(map(len, bursts)) < 2:
        return None
    return float(np.sqrt(sum(np.var(burst, ddof=1) for burst in bursts)))
