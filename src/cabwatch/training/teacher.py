"""Redrawing the eye outlines of photographs with a larger segmenter, whose masks are nearer to the truth."""

import cv2
import numpy as np

from cabwatch.training.synthesis.photos import EYES, Photo
from cabwatch.vision.crops import EYE_CROP_WIDTH, crop_to_picture, cut
from cabwatch.vision.eyes import segment
from cabwatch.vision.networks import Network

_DOUBT = 0.15  # the chance of closed or hidden at which the teacher's mask starts to fade
_INSIDE = 0.85  # a mask never reaches 1, and would otherwise narrow every eye
_UPPER_LID, _LOWER_LID = slice(1, 8), slice(9, 16)


def redraw_lids(teacher: Network, photo: Photo, eye: int) -> None:
    """Move an open eye's lid points up or down onto the edges of the teacher's mask. The corners stay."""
    x, y = photo.eye_middle(eye).tolist()
    crop = (x, y, EYE_CROP_WIDTH * photo.height, photo.roll_deg, teacher.size_wh)
    (mask,), (state,) = segment(teacher, [cut(photo.grey, *crop)])
    if state.max() > _DOUBT:
        return
    to_picture = crop_to_picture(*crop)
    to_crop = cv2.invertAffineTransform(to_picture)
    outline = photo.points[EYES[eye]] @ to_crop[:, :2].T + to_crop[:, 2]
    mask = np.minimum(mask / _INSIDE, 1)
    gaps, columns = mask.sum(0), np.arange(mask.shape[1])
    middles = np.arange(len(mask)) @ mask / np.maximum(gaps, 1e-6)
    for lid, side in ((outline[_UPPER_LID], -0.5), (outline[_LOWER_LID], 0.5)):
        on_mask = np.interp(lid[:, 0], columns, gaps) > 1.5
        lid[on_mask, 1] = np.interp(lid[on_mask, 0], columns, middles + side * gaps)
    photo.points[EYES[eye]] = outline @ to_picture[:, :2].T + to_picture[:, 2]
