"""Faces with an outline of each eye, in a Parquet file."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cabwatch.datasets.pictures import decode, read_pictures
from cabwatch.observations import Grey


class OutlinedEye(NamedTuple):
    """The points start at the corner on the picture's left, and reach the other corner halfway round."""

    points: NDArray

    @property
    def corners(self) -> NDArray:
        return self.points[[0, len(self.points) // 2]]

    @property
    def centre(self) -> NDArray:
        return self.corners.mean(0)

    @property
    def width(self) -> float:
        return float(np.linalg.norm(self.corners[1] - self.corners[0]))


class OutlinedFace(NamedTuple):
    grey: Grey
    right: OutlinedEye
    left: OutlinedEye


def read_outlines(path: Path) -> dict[str, list[OutlinedFace]]:
    """By the column `source`, or by the file's name if there is none."""
    sources: dict[str, list[OutlinedFace]] = {}
    for row in read_pictures(path, "right_eye", "left_eye").iter_rows(named=True):
        right, left = (OutlinedEye(np.reshape(row[name], (-1, 2))) for name in ("right_eye", "left_eye"))
        sources.setdefault(row.get("source", path.stem), []).append(
            OutlinedFace(decode(row["image"]), right, left)
        )
    return sources
