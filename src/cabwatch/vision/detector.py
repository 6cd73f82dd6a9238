"""Searching a whole picture for faces and eyes."""

import cv2
import numpy as np
from numpy.typing import NDArray

from cabwatch.observations import Grey
from cabwatch.vision.networks import Network

CLASSES = ("face", "left_eye", "right_eye")
FACE, LEFT_EYE, RIGHT_EYE = range(3)
# Of the sizes at which a detector searches a picture. The middle one suits a face a quarter of its side high.
ALL_SIZES, MIDDLE_SIZE = slice(None), slice(1, 2)


def _shrunk(grey: Grey, long_side: int) -> Grey:
    """Halving is fast and does not alias, so halve for as long as that leaves enough."""
    size_wh = [max(1, round(side * long_side / max(grey.shape))) for side in grey.shape[::-1]]
    image: NDArray = grey
    if image.shape[1] > 2 * size_wh[0]:
        image = cv2.resize(image, (2 * size_wh[0], 2 * size_wh[1]))
    return np.asarray(cv2.resize(image, size_wh), np.uint8)


def detect(
    network: Network,
    grey: Grey,
    least_score: float,
    labels: tuple[int, ...] = (FACE,),
    sizes: slice = ALL_SIZES,
) -> list[NDArray]:
    """For each label, its boxes, best first: centre x, centre y, width, height in pixels, and score."""
    found, small = [], grey
    for long_side in map(int, network.facts["long_sides"].split()[sizes]):
        small = _shrunk(small, long_side)
        height, width = small.shape
        padded = cv2.copyMakeBorder(small, 0, -height % 32, 0, -width % 32, cv2.BORDER_REPLICATE)
        boxes = network(np.asarray(padded, np.uint8)[None])[0][0]
        boxes[..., :4] *= np.tile([grey.shape[1] / width, grey.shape[0] / height], 2)
        boxes[..., :2] -= 0.5
        found.append(boxes)
    return [_suppress(boxes[boxes[:, 4] >= least_score]) for boxes in np.concatenate(found, 1)[list(labels)]]


def _suppress(boxes: NDArray) -> NDArray:
    corners = np.hstack([boxes[:, :2] - boxes[:, 2:4] / 2, boxes[:, 2:4]])
    return boxes[list(cv2.dnn.NMSBoxes(corners.tolist(), boxes[:, 4].tolist(), 0, 0.3))]
