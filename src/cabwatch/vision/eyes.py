"""Reading both eyes of many faces at once."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cabwatch.observations import Grey
from cabwatch.vision.crops import EYE_CROP_WIDTH, cut
from cabwatch.vision.faces import Face
from cabwatch.vision.networks import Network

HIDDEN = 0.5
_READABLE_HEIGHT = 32  # pixels of a face, at which open lids are one pixel apart
_BATCH = 32  # crops; more no longer fit the processor's cache


def segment(segmenter: Network, crops: Sequence[Grey]) -> tuple[NDArray, NDArray]:
    """Masks (n, height, width) and the chances of closed and hidden (n, 2)."""
    batches = [segmenter(np.array(crops[i : i + _BATCH])) for i in range(0, len(crops), _BATCH)]
    masks, states = batches[0] if len(batches) == 1 else map(np.concatenate, zip(*batches, strict=True))
    return masks, states


def lid_gaps(masks: NDArray) -> NDArray:
    """Each mask's area over its width: the mean gap between the lids, in face heights.

    The width is that of a lens shape with the mask's column heights. Unlike the area alone, the result stays
    the same when a turned head foreshortens the eye.
    """
    columns = masks.sum(1)
    pixels = 5 / 6 * (columns * columns).sum(1) / (columns.sum(1) + 2)
    return pixels * (EYE_CROP_WIDTH / masks.shape[2])


def eye_crops(grey: Grey, face: Face, size_wh: tuple[int, int]) -> list[Grey]:
    width = EYE_CROP_WIDTH * face.height
    return [
        cut(grey, x, y, width, face.roll_deg, size_wh)
        for x, y in (face.right_eye.tolist(), face.left_eye.tolist())
    ]


def read_eyes(segmenter: Network, seen: Sequence[tuple[Grey, Face]]) -> dict[str, NDArray]:
    """The eye measures of `cabwatch.observations`, a value for each face."""
    crops = [crop for grey, face in seen for crop in eye_crops(grey, face, segmenter.size_wh)]
    masks, states = segment(segmenter, crops)
    opening, closed = lid_gaps(masks).reshape(-1, 2), states[:, 0].reshape(-1, 2)
    hidden = np.maximum(states[:, 1].reshape(-1, 2), [_hidden_by_face(grey, face) for grey, face in seen])
    # A lens or a shadow gives an empty mask, as shut lids do. So an eye that may be hidden, and looks
    # neither clearly open nor clearly shut, counts as hidden.
    hidden = np.minimum(hidden * (1 + 3 * closed * (1 - closed)), 1)
    # The nearer eye is the wider one, and is seen better.
    weights = np.square([face.eye_widths for _, face in seen]) * np.maximum(HIDDEN - hidden, 0)
    total = weights.sum(1)
    total[total == 0] = np.nan
    measures = {
        "eye_opening": (weights * opening).sum(1) / total,
        "eye_closed": (weights * closed).sum(1) / total,
    }
    for eye, side in enumerate(("right", "left")):
        readable = np.where(weights[:, eye] > 0, 1, np.nan)
        measures[f"{side}_opening"] = opening[:, eye] * readable
        measures[f"{side}_closed"] = closed[:, eye] * readable
        measures[f"{side}_hidden"] = hidden[:, eye]
    return measures


def _hidden_by_face(grey: Grey, face: Face) -> list[float]:
    """What an eye's own crop cannot show: dark glasses that fill it, the picture's edge, too few pixels."""
    if face.height < _READABLE_HEIGHT:
        return [1.0, 1.0]
    height, width = grey.shape
    margin = 0.03 * face.height
    return [
        face.sunglasses if margin < x < width - margin and margin < y < height - margin else 1.0
        for x, y in (face.right_eye.tolist(), face.left_eye.tolist())
    ]
