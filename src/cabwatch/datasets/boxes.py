"""Pictures with YOLO boxes: `images/`, `labels/` and, if the classes differ from ours, `classes.txt`."""

import re
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from cabwatch.datasets.pictures import decode, picture_files
from cabwatch.errors import CabwatchError
from cabwatch.observations import Grey
from cabwatch.vision.detector import CLASSES, FACE, LEFT_EYE, RIGHT_EYE


def read_yolo(folder: Path, long_side: int | None = None) -> list[tuple[Grey, NDArray]]:
    """Each picture, resized if asked, with its boxes: class, centre x, centre y, width, height in pixels."""
    classes, samples = _classes(folder / "classes.txt"), []
    for name, path in picture_files(folder / "images").items():
        grey = decode(path.read_bytes(), path)
        if long_side:
            scale = long_side / max(grey.shape)
            grey = np.asarray(
                cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), np.uint8
            )
        boxes = _boxes(folder / "labels" / f"{name}.txt", classes) * [1, *grey.shape[::-1] * 2]
        samples.append((grey, _with_face(boxes, path)))
    if not any(len(boxes) for _, boxes in samples):
        raise CabwatchError(f"{folder / 'labels'}: no boxes found for the pictures")
    return samples


def _lines(path: Path) -> list[str]:
    return path.read_text("utf-8-sig", errors="replace").splitlines() if path.exists() else []


def _classes(path: Path) -> list[int]:
    names = [re.sub(r"[\s-]+", "_", line.strip().lower()) for line in _lines(path) if line.strip()]
    if unknown := [name for name in names if name not in CLASSES]:
        raise CabwatchError(f"{path}: the class {unknown[0]!r} is none of {', '.join(CLASSES)}")
    return [CLASSES.index(name) for name in names or CLASSES]


def _boxes(path: Path, classes: list[int]) -> NDArray:
    """As in YOLO, a picture without a label file has nothing in it."""
    boxes = []
    for number, line in enumerate(_lines(path), 1):
        if not line.strip():
            continue
        try:
            label, *box = (float(word) for word in line.split())
        except ValueError:
            label, box = -1, []
        if label not in range(len(classes)) or len(box) != 4 or not all(0 <= value <= 1 for value in box):
            raise CabwatchError(
                f"{path}, line {number}: expected a class below {len(classes)} and four numbers from 0 to 1"
            )
        boxes.append([classes[int(label)], *box])
    return np.array(boxes).reshape(-1, 5)


def _with_face(boxes: NDArray, path: Path) -> NDArray:
    """Labels for the eyes alone, as in the paper, get the face that usual proportions imply."""
    if FACE in boxes[:, 0] or len(boxes) < 2:
        return boxes
    if sorted(boxes[:, 0]) != [LEFT_EYE, RIGHT_EYE]:
        raise CabwatchError(f"{path}: without face boxes, a picture may hold only one left and one right eye")
    height = np.linalg.norm(boxes[0, 1:3] - boxes[1, 1:3]) / 0.39
    x, y = boxes[:, 1:3].mean(0)
    return np.vstack([boxes, [FACE, x, y + 0.2 * height, 0.8 * height, height]])
