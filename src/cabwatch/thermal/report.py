"""The files that `thermal track` and `thermal segment` write."""

import dataclasses
import json
from pathlib import Path

import numpy as np

from cabwatch.files import atomic
from cabwatch.outputs.pages import write_page
from cabwatch.outputs.result import write_csv
from cabwatch.thermal import drawing
from cabwatch.thermal.clustering import Classes, Convergence
from cabwatch.thermal.drawing import REGION_COLOURS
from cabwatch.thermal.plots import Chart, Series, Values
from cabwatch.thermal.tracking import FEATURES, Track

FORMAT_VERSION = 1  # of thermal.csv and summary.json

_TITLES = {
    "nose_cold_share": "Coldest nose class",
    "forehead_hot_share": "Hottest forehead class",
    "nose_change": "Mean change of the nose",
    "forehead_change": "Mean change of the forehead",
}


def save_track(track: Track, folder: Path) -> None:
    """The summary comes last, and marks the rest as whole."""
    (folder / "summary.json").unlink(missing_ok=True)
    write_csv(folder / "thermal.csv", {name: [row[name] for row in track.rows] for name in track.rows[0]})
    write_page(
        folder / "report.html",
        "thermal/templates/track.html",
        track=track,
        names=_short_names(track),
        titles=_TITLES,
        colours=REGION_COLOURS,
        trends=_trends(track),
        scatters=_scatters(track),
        curves=[
            _convergence_chart(f"Search on the baseline's {region}", found.classes.convergence)
            for region, found in track.maps[0].items()
            if found.classes.convergence
        ],
        maps=[
            {
                region: (
                    drawing.class_picture(found.labels[0], len(found.classes.centres)),
                    drawing.mask_picture(found.labels[0], found.followed),
                )
                for region, found in own.items()
            }
            for own in track.maps
        ],
        swatches=_swatches(track.settings.classes),
    )
    summary = {
        "format_version": FORMAT_VERSION,
        "unit": track.rows[0]["unit"],
        "settings": dataclasses.asdict(track.settings),
        "baseline_edges": {
            region: None if found.classes.edges is None else found.classes.edges.tolist()
            for region, found in track.maps[0].items()
        },
        "breath_correlations": {
            name: found and found._asdict() for name, found in track.correlations.items()
        },
        "boxes": [
            {name: box._asdict() for name, box in picture.layout.items()} for picture in track.pictures
        ],
        "notes": track.notes,
    }
    with atomic(folder / "summary.json") as partial:
        partial.write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")


def class_columns(classes: Classes) -> dict[str, list]:
    """The table of one picture's classes."""
    count = len(classes.centres)
    return {
        "class": list(range(count)),
        "centre": classes.centres.round(4).tolist(),
        "upper_edge": [None] * count if classes.edges is None else [*classes.edges.round(4).tolist(), None],
        "pixels": classes.pixels.tolist(),
        "share": (classes.pixels / classes.pixels.sum()).round(6).tolist(),
    }


def save_classes(classes: Classes, folder: Path, name: str, method: str, scale: str) -> None:
    picture, columns = drawing.class_picture(classes.labels, len(classes.centres)), class_columns(classes)
    write_csv(folder / "classes.csv", columns)
    with atomic(folder / "labels.npy") as partial:
        np.save(partial, classes.labels)
    with atomic(folder / "classes.png") as partial:
        partial.write_bytes(picture)
    (folder / "convergence.csv").unlink(missing_ok=True)
    if curves := classes.convergence:
        steps = list(range(1, len(curves.best) + 1))
        write_csv(
            folder / "convergence.csv",
            {"iteration": steps, "best": curves.best.tolist(), "mean": curves.mean.tolist()},
        )
    write_page(
        folder / "classes.html",
        "thermal/templates/classes.html",
        name=name,
        method=method,
        scale=scale,
        error=classes.mean_squared_error,
        picture=picture,
        rows=list(zip(_swatches(len(classes.centres)), *columns.values(), strict=True)),
        curve=curves and _convergence_chart("Convergence", curves),
    )


def _short_names(track: Track) -> list[str]:
    """File names alone, if that tells the pictures apart."""
    names = [picture.name for picture in track.pictures]
    short = [Path(name).name for name in names]
    return short if len(set(short)) == len(set(names)) else names


def _swatches(count: int) -> list[str]:
    return [f"#{colour.tobytes().hex()}" for colour in drawing.class_colours(count)]


def _column(track: Track, name: str) -> Values:
    factor = 100 if "share" in name else 1
    return [None if row[name] is None else row[name] * factor for row in track.rows]


def _trends(track: Track) -> list[Chart]:
    steps, axis = list(range(len(track.rows))), "Picture (0 is the baseline)"

    def series(region: str, name: str) -> Series:
        return Series(
            region, REGION_COLOURS[region], steps, _column(track, name), _column(track, f"{name}_noise")
        )

    areas = [
        Chart(f"{_TITLES[f'{feature}_share']}, % of the {region}", axis, [series(region, f"{feature}_share")])
        for region, feature in FEATURES.items()
    ]
    changes = [
        Chart(
            f"Mean change in {'kelvin' if track.absolute else 'face spreads'}",
            axis,
            [series(r, f"{r}_change") for r in pair],
        )
        for pair in (("nose", "forehead"), ("cheeks", "mouth"))
    ]
    return areas + changes


def _scatters(track: Track) -> list[Chart]:
    if not track.correlations:
        return []
    breath = _column(track, "breath_per_mille")
    return [
        Chart(
            f"{_TITLES[f'{feature}_share']}, % of the {region}",
            "Breath reading, per mille",
            [Series(region, REGION_COLOURS[region], breath, _column(track, f"{feature}_share"), line=False)],
            whole_x=False,
        )
        for region, feature in FEATURES.items()
    ]


def _convergence_chart(title: str, curves: Convergence) -> Chart:
    steps = list(range(1, len(curves.best) + 1))
    series = [
        Series("best", "#1f62b8", steps, curves.best.tolist(), dots=False),
        Series("mean", "#8a94a3", steps, curves.mean.tolist(), dots=False),
    ]
    return Chart(f"{title}: sum of class variances", "Iteration", series)
