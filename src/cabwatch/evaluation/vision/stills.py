"""The eye state that the pipeline reads from single pictures, by condition and by group of people."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.stats import binomtest

from cabwatch.datasets.outlines import OutlinedEye
from cabwatch.datasets.pictures import decode, read_pictures
from cabwatch.evaluation.metrics import markdown_table
from cabwatch.fatigue import Eyes, Rules
from cabwatch.observations import Frame
from cabwatch.settings import Settings
from cabwatch.vision import Observer
from cabwatch.vision.crops import cut
from cabwatch.vision.eyes import segment
from cabwatch.vision.networks import Network, load

NO_FACE = -1
_SURELY_OPEN = 0.15  # lid gap in eye widths, by the outline's labels


def eye_states(pictures: Iterable[bytes], settings: Settings) -> NDArray:
    """A code of `Eyes`, or NO_FACE, for each picture as the first frame of a drive."""
    states = []
    for picture in pictures:
        seen = Observer(settings.vision).observe([Frame(0, decode(picture))])
        found = np.isfinite(seen["face_x"][0])
        states.append(int(Rules(settings.fatigue).update(seen)[0]["eyes"][0]) if found else NO_FACE)
    return np.array(states)


def by_condition(path: Path, settings: Settings) -> str:
    rows = []
    for (condition,), table in read_pictures(path, "condition").group_by("condition", maintain_order=True):
        states = eye_states(table["image"], settings)
        shares = [states != NO_FACE, states == Eyes.OPEN, states == Eyes.CLOSED]
        rows.append(
            [condition, len(table), *(f"{s.mean():.1%}" for s in (*shares, ~(shares[1] | shares[2])))]
        )
    return markdown_table(["Condition", "Pictures", "Face found", "Open", "Closed", "Unknown"], rows)


def _share(flags: NDArray) -> str:
    if not len(flags):
        return ""
    interval = binomtest(int(flags.sum()), len(flags)).proportion_ci(method="wilson")
    return f"{flags.mean():.1%} ({interval.low:.1%} to {interval.high:.1%})"


def _validation(path: Path, *columns: str) -> pl.DataFrame:
    return read_pictures(path, "split", *columns).filter(pl.col("split") == "val")


def _lid_gap(points: list[float]) -> float:
    eye = OutlinedEye(np.reshape(points, (-1, 2)))
    return float(np.linalg.norm(eye.points[4] - eye.points[12])) / eye.width


def by_group(folder: Path, settings: Settings) -> str:
    """Errors on the validation faces, with 95% Wilson intervals."""
    faces = _validation(folder / "faces.parquet", "right_eye", "left_eye", "sunglasses", "race", "gender")
    states = eye_states(faces["image"], settings)
    gaps = np.array(
        [[_lid_gap(points) for points in faces[eye].to_list()] for eye in ("right_eye", "left_eye")]
    )
    is_open = (gaps.min(0) > _SURELY_OPEN) & ~faces["sunglasses"].to_numpy()
    groups = {"All": np.ones(len(faces), bool)}
    for column in ("race", "gender"):
        groups |= {name: (faces[column] == name).to_numpy() for name in faces[column].unique().sort()}
    rows = [
        [
            name.replace("_", " "),
            chosen.sum(),
            _share(states[chosen] == NO_FACE),
            (chosen & is_open).sum(),
            _share(states[chosen & is_open] == Eyes.CLOSED),
        ]
        for name, chosen in groups.items()
    ]
    return markdown_table(["Group", "Faces", "Missed", "With open eyes", "Read as closed"], rows)


def infrared_hits(folder: Path, segmenter: Network) -> tuple[NDArray, int]:
    """Whether the closed output agrees with the label of each validation eye, and the number of people."""
    eyes, crops = _validation(folder / "eyes_nir.parquet", "eye", "closed", "subject"), []
    for picture, points in eyes.select("image", "eye").iter_rows():
        eye = OutlinedEye(np.reshape(points, (-1, 2)))
        crops.append(cut(decode(picture), eye.centre[0], eye.centre[1], 2 * eye.width, 0, segmenter.size_wh))
    return (segment(segmenter, crops)[1][:, 0] > 0.5) == eyes["closed"].to_numpy(), eyes["subject"].n_unique()


def infrared(folder: Path, settings: Settings) -> str:
    right, people = infrared_hits(folder, load("segmenter", settings.vision.segmenter))
    row = [len(right), people, f"{right.mean():.1%}"]
    return markdown_table(["Near-infrared eyes", "People", "Open or closed read right"], [row])
