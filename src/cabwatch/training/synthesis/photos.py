"""Labelled photographs of faces, and moving them about with their labels."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import cv2
import numpy as np
import polars as pl
from numpy.typing import NDArray

from cabwatch.datasets.pictures import decode, read_pictures
from cabwatch.lids import Points
from cabwatch.observations import Grey
from cabwatch.vision.crops import crop_to_picture

Random = np.random.Generator
T = TypeVar("T")

COLUMNS = ("right_eye", "left_eye", "brows", "nose", "mouth", "outline")
EYES = (slice(0, 16), slice(16, 32))
BROWS, OUTLINE = slice(32, 38), slice(44, 62)
BRIDGE, NOSE, MOUTH_LEFT, UPPER_LIP, MOUTH_RIGHT, LOWER_LIP, TOP, CHIN = 38, 39, 40, 41, 42, 43, 44, 53
MIRRORED_EYE = (8 - np.arange(16)) % 16
_MIRRORED = np.r_[16 + MIRRORED_EYE, MIRRORED_EYE, 37:31:-1, 38, 39, 42, 41, 40, 43, 44 + -np.arange(18) % 18]


def length(vector: NDArray) -> float:
    return float(np.hypot(vector[0], vector[1]))


def warp(grey: Grey, matrix: NDArray, size_wh: tuple[int, int], border: int = cv2.BORDER_REPLICATE) -> Grey:
    return np.asarray(cv2.warpAffine(grey, matrix, size_wh, borderMode=border), np.uint8)


def into_crop(centre: NDArray, width: float, roll_deg: float, size_wh: tuple[int, int]) -> NDArray:
    """The matrix from a picture's pixels to a crop's."""
    return cv2.invertAffineTransform(crop_to_picture(centre[0], centre[1], width, roll_deg, size_wh))


@dataclass
class Photo:
    grey: Grey
    points: Points
    yaw_deg: float
    pitch_deg: float
    sunglasses: bool
    blink: tuple[float, float]  # the labelling model's scores, right eye first
    tight: bool  # cropped to the face, with no hair or shoulders

    @property
    def height(self) -> float:
        return length(self.points[CHIN] - self.points[TOP])

    @property
    def centre(self) -> Points:
        return self.points[OUTLINE].mean(0)

    @property
    def roll_deg(self) -> float:
        across = self.points[24] - self.points[0]
        return float(np.degrees(np.arctan2(across[1], across[0])))

    @property
    def lip_gap(self) -> float:
        return length(self.points[LOWER_LIP] - self.points[UPPER_LIP]) / self.height

    def eye_middle(self, eye: int) -> Points:
        """Between the corners, so that it stays put when the lids move."""
        return self.points[[16 * eye, 16 * eye + 8]].mean(0)

    def eye_width(self, eye: int) -> float:
        return length(self.points[16 * eye + 8] - self.points[16 * eye])

    def lid_gap(self, eye: int) -> float:
        """In widths of a usual eye seen from the front, which a turned head does not change."""
        return length(self.points[16 * eye + 4] - self.points[16 * eye + 12]) / (0.18 * self.height)

    def mirrored(self) -> "Photo":
        points = self.points[_MIRRORED]
        points[:, 0] = self.grey.shape[1] - 1 - points[:, 0]
        grey = np.ascontiguousarray(self.grey[:, ::-1])
        return replace(self, grey=grey, points=points, yaw_deg=-self.yaw_deg, blink=self.blink[::-1])

    def moved(self, matrix: NDArray, size_wh: tuple[int, int]) -> "Photo":
        points = (self.points @ matrix[:, :2].T + matrix[:, 2]).astype(np.float32)
        return replace(self, grey=warp(self.grey, matrix, size_wh), points=points)


def photo_of(row: dict[str, Any], tight: bool = True) -> Photo:
    points = np.concatenate([row[column] for column in COLUMNS], dtype=np.float32).reshape(-1, 2)
    blink = (row["blink_right"], row["blink_left"])
    return Photo(
        decode(row["image"]),
        points,
        row["yaw_deg"],
        row["pitch_deg"],
        row.get("sunglasses", False),
        blink,
        tight,
    )


class Album:
    """The training split of a folder of photographs (see docs/training.md)."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def _rows(self, name: str, *columns: str) -> list[dict[str, Any]]:
        table = read_pictures(self.folder / f"{name}.parquet", *columns)
        return (table.filter(pl.col("split") == "train") if "split" in table.columns else table).to_dicts()

    @cached_property
    def faces(self) -> list[Photo]:
        return [photo_of(row) for row in self._rows("faces", *COLUMNS)]

    @cached_property
    def portraits(self) -> list[Photo]:
        return [photo_of(row, tight=False) for row in self._rows("portraits", *COLUMNS)]

    @cached_property
    def backgrounds(self) -> list[Grey]:
        return [decode(row["image"]) for row in self._rows("backgrounds")]

    @cached_property
    def infrared_eyes(self) -> list[tuple[Grey, Points, bool]]:
        return [
            (decode(row["image"]), np.array(row["eye"], np.float32).reshape(-1, 2), row["closed"])
            for row in self._rows("eyes_nir", "eye", "closed")
        ]

    @cached_property
    def _cumulative_weights(self) -> NDArray:
        """Profiles, bowed heads, open mouths and dark glasses are rare in photographs and common in cabs."""
        return np.cumsum(
            [
                1 + 3 * (abs(p.yaw_deg) > 38) + 2 * (p.pitch_deg > 18) + 2 * (p.lip_gap > 0.14) + p.sunglasses
                for p in self.faces
            ]
        )

    def face(self, rng: Random, portraits: float = 0.1) -> Photo:
        """A random face, mirrored half of the time. Its picture is shared: move it before drawing on it."""
        if rng.random() < portraits:
            photo = pick(rng, self.portraits)
        else:
            weights = self._cumulative_weights
            photo = self.faces[weights.searchsorted(rng.integers(weights[-1]), "right")]
        return photo.mirrored() if rng.random() < 0.5 else photo

    def backdrop(self, rng: Random, size_wh: tuple[int, int]) -> Grey:
        """A random piece of a picture with no face in it."""
        grey = pick(rng, self.backgrounds)
        centre = rng.uniform(0.2, 0.8, 2) * grey.shape[::-1]
        roll = rng.normal(0, 10) if rng.random() < 0.6 else rng.uniform(0, 360)
        border = cv2.BORDER_REFLECT if rng.random() < 0.7 else cv2.BORDER_REPLICATE
        piece = warp(grey, into_crop(centre, rng.uniform(30, 240), roll, size_wh), size_wh, border)
        if rng.random() < 0.06:  # dash cams print over the picture
            text = bytes(rng.integers(48, 123, 12, np.uint8)).decode()
            corner, scale = (0, int(rng.integers(size_wh[1]))), rng.uniform(0.3, 1.2)
            cv2.putText(piece, text, corner, cv2.FONT_HERSHEY_SIMPLEX, scale, int(rng.choice([0, 255])), 2)
        return ~piece if rng.random() < 0.25 else piece


def pick(rng: Random, items: list[T]) -> T:
    return items[rng.integers(len(items))]
