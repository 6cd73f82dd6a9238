"""Tracking on labelled series: is the nose found, and do the classes change as the paper says?"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np
import polars as pl
from scipy.stats import binomtest

from cabwatch.errors import CabwatchError
from cabwatch.tables import numbers, read_table
from cabwatch.thermal.matching import match
from cabwatch.thermal.reading import read_image
from cabwatch.thermal.regions import layout_of
from cabwatch.thermal.series import load_series, sight
from cabwatch.thermal.settings import Method, ThermalSettings
from cabwatch.thermal.tracking import measure
from cabwatch.vision.settings import VisionSettings

NEAR = 0.25  # of the eye distance

_POINTS = [f"{point}_{axis}" for point in ("eye_imgleft", "eye_imgright", "nose") for axis in "xy"]


def read_people(folder: Path) -> list[pl.DataFrame]:
    """Each person's rows of labels.csv, in its order, so that the first is the baseline.

    Without a `subject` column, a person is the start of the file's name, up to a slash or an underscore.
    """
    path = folder / "labels.csv"
    labels = read_table(path, required=["file"]).drop_nulls("file")
    if labels.is_empty():
        raise CabwatchError(f"{path}: no pictures")
    files = [str(name).replace("\\", "/") for name in labels["file"]]
    people = (
        labels["subject"] if "subject" in labels.columns else [re.split("[/_]", name)[0] for name in files]
    )
    points = {name: numbers(labels, name, path) for name in _POINTS if "nose_x" in labels.columns}
    table = pl.DataFrame({"person": people, "file": [str(folder / name) for name in files], **points})
    return table.partition_by("person")


def follow(
    person: pl.DataFrame,
    settings: ThermalSettings,
    vision: VisionSettings,
    methods: Sequence[Method] = get_args(Method),
) -> Iterator[dict]:
    """A row for each picture and method. A picture with no face found has nulls, which count as misses."""
    images = [read_image(name, settings.unit, settings.palette) for name in person["file"]]
    seen = {index: own for index, image in enumerate(images) if (own := sight(image, settings, vision))}
    faces = dict(zip(seen, match(list(seen.values())), strict=True))
    found = list(faces) if 0 in faces else []
    pictures = load_series([images[i] for i in found], [layout_of(faces[i]) for i in found], settings)
    for method in methods:
        rows = measure(pictures, replace(settings, method=method)).rows if found else []
        measured = dict(zip(found, rows, strict=True))
        for step, labels in enumerate(person.iter_rows(named=True)):
            face = faces.get(step)
            right_eye, left_eye, nose = np.array([labels.get(name, np.nan) for name in _POINTS]).reshape(3, 2)
            off = np.linalg.norm(face.nose - nose) if face else np.inf
            row = {"person": str(labels["person"]), "file": labels["file"], "step": step, "method": method}
            row |= {"found": bool(face), "nose_error": float(off / np.linalg.norm(left_eye - right_eye))}
            now, first = measured.get(step, {}), measured.get(0, {})
            for name in ("nose_cold_share", "forehead_hot_share"):
                row |= {name: now.get(name), f"baseline_{name}": first.get(name)}
            yield row | {name: now.get(name) for name in ("nose_change", "forehead_change", "unit")}


def location_table(rows: pl.DataFrame) -> pl.DataFrame:
    pictures = rows.filter(pl.col("method") == "default")
    errors = pictures["nose_error"].drop_nans()
    return pl.DataFrame(
        {
            "faces found": _share(pictures["found"]),
            f"nose within {NEAR} eye distances": _share(errors <= NEAR),
            "median error": errors.median(),
        }
    )


def change_table(rows: pl.DataFrame) -> pl.DataFrame:
    """For each method and later picture, and all of them together."""
    later, lines = rows.filter(pl.col("step") > 0), []
    for (method,), own in later.group_by("method", maintain_order=True):
        steps = {str(step): part for (step,), part in own.group_by("step", maintain_order=True)}
        for step, part in (steps | {"all": own}).items():
            # Pictures of one person are not independent, so the pooled line has no interval.
            alone = step != "all"
            lines.append(
                {
                    "method": method,
                    "picture": step,
                    "cold nose class shrank": _share(
                        part["nose_cold_share"] < part["baseline_nose_cold_share"], alone
                    ),
                    "hot forehead class grew": _share(
                        part["forehead_hot_share"] > part["baseline_forehead_hot_share"], alone
                    ),
                    "median nose change": part["nose_change"].median(),
                    "median size of it": part["nose_change"].cast(float).abs().median(),
                    "median forehead change": part["forehead_change"].median(),
                }
            )
    return pl.DataFrame(lines)


def _share(hits: pl.Series, interval: bool = False) -> str:
    count, total = int(hits.fill_null(False).sum()), len(hits)
    if not total:
        return "no labels"
    low, high = binomtest(count, total).proportion_ci(method="wilson")
    return f"{count} of {total} ({count / total:.0%}{f', {low:.0%} to {high:.0%}' if interval else ''})"
