"""How well eye masks match their labels, as in equations 13 to 16 of the eye-state paper."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from skimage.draw import polygon2mask

from cabwatch.datasets.masks import read_masks
from cabwatch.datasets.outlines import OutlinedFace, read_outlines
from cabwatch.evaluation.metrics import markdown_table
from cabwatch.observations import Frame
from cabwatch.vision import Observer, VisionSettings
from cabwatch.vision.crops import crop_to_picture, cut
from cabwatch.vision.eyes import segment
from cabwatch.vision.networks import Network, load

Pair = tuple[NDArray[np.bool_], NDArray[np.bool_]]  # found, true
_SCORED_WH = (96, 64)


class MaskScores(NamedTuple):
    eye_iou: float
    mean_iou: float
    mean_pixel_accuracy: float


def mask_scores(pairs: Iterable[Pair]) -> MaskScores:
    """From one confusion matrix over the pixels of all pictures."""
    counts = np.sum([np.bincount((2 * true + found).ravel(), minlength=4) for found, true in pairs], 0)
    confusion = counts.reshape(2, 2)
    right = confusion.diagonal()
    iou = right / (confusion.sum(0) + confusion.sum(1) - right)
    return MaskScores(iou[1], iou.mean(), (right / confusion.sum(1)).mean())


def _mask(segmenter: Network, crop: NDArray, size_wh: tuple[int, int]) -> NDArray[np.bool_]:
    return cv2.resize(segment(segmenter, [crop])[0][0], size_wh) > 0.5


def on_crops(segmenter: Network, faces: list[OutlinedFace]) -> Iterator[Pair]:
    for face in faces:
        across = face.left.centre - face.right.centre
        for eye in (face.right, face.left):
            place = (
                eye.centre[0],
                eye.centre[1],
                2 * eye.width,
                np.degrees(np.arctan2(across[1], across[0])),
            )
            into_crop = cv2.invertAffineTransform(crop_to_picture(*place, _SCORED_WH))
            outline = eye.points @ into_crop[:, :2].T + into_crop[:, 2]
            found = _mask(segmenter, cut(face.grey, *place, segmenter.size_wh), _SCORED_WH)
            yield found, polygon2mask(_SCORED_WH[::-1], outline[:, ::-1])


def _on_pictures(settings: VisionSettings, faces: list[OutlinedFace]) -> Iterator[Pair]:
    for face in faces:
        observer = Observer(settings)
        found = observer.eye_mask(face.grey, observer.observe([Frame(0, face.grey)])[0])
        right, left = (polygon2mask(face.grey.shape, eye.points[:, ::-1]) for eye in (face.right, face.left))
        yield found, right | left


def evaluate(path: Path, settings: VisionSettings) -> str:
    segmenter, rows = load("segmenter", settings.segmenter), []
    if path.is_dir():
        crops = read_masks(path)
        pairs = (
            (
                _mask(
                    segmenter,
                    cv2.resize(grey, segmenter.size_wh, interpolation=cv2.INTER_AREA),
                    mask.shape[::-1],
                ),
                mask > 0,
            )
            for grey, mask in crops
        )
        rows.append([path.name, len(crops), "the given crops", *(f"{s:.3f}" for s in mask_scores(pairs))])
    else:
        for source, faces in read_outlines(path).items():
            cropped, whole = (
                mask_scores(on_crops(segmenter, faces)),
                mask_scores(_on_pictures(settings, faces)),
            )
            rows.append([source, 2 * len(faces), "crops two eye widths wide", *(f"{s:.3f}" for s in cropped)])
            rows.append([source, 2 * len(faces), "whole pictures", f"{whole.eye_iou:.3f}", "", ""])
    return markdown_table(["Set", "Eyes", "From", "Eye IoU", "mIoU", "mPA"], rows)
