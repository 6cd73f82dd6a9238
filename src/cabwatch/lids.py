"""Drawing an eyelid down in a photograph: for training pictures and for the generated drive."""

import cv2
import numpy as np
from numpy.typing import NDArray

from cabwatch.observations import Grey

Points = NDArray[np.float32]


def close_lid(
    grey: Grey, outline: Points, amount: float, meet: float = 0.9, lashes: float = 0.3, smooth: float = 0.5
) -> Points:
    """Narrow one eye in place and return its new outline.

    The skin of the lids stretches and the lash line moves whole. `outline` has 16 points: from the corner on
    the picture's left along the upper lid, and back along the lower. `amount` 1 shuts the eye. The lids meet
    at `meet` of the way from the upper to the lower; `lashes` darkens that line and `smooth` fades the
    crease.
    """
    upper, lower = outline[:9], outline[[0, *range(15, 7, -1)]]
    width = float(np.linalg.norm(outline[8] - outline[0]))
    x0, y0 = np.maximum(outline.min(0) - width * np.array([0.25, 0.45]), 0).astype(int)
    x1, y1 = np.minimum(outline.max(0) + width * np.array([0.25, 0.45]) + 1, grey.shape[::-1]).astype(int)
    moved = outline.copy()
    line = outline[1:8] + meet * (outline[:8:-1] - outline[1:8])
    moved[1:8] += amount * (line - outline[1:8])
    moved[:8:-1] += amount * (line - outline[:8:-1])
    if x1 - x0 < 3 or y1 - y0 < 3:
        return moved

    xs, ys = np.arange(x0, x1, dtype=np.float32), np.arange(y0, y1, dtype=np.float32)[:, None]
    top = np.interp(xs, np.sort(upper[:, 0]), upper[:, 1]).astype(np.float32)
    bottom = np.maximum(np.interp(xs, np.sort(lower[:, 0]), lower[:, 1]).astype(np.float32), top)
    gap = bottom - top
    drop, rise = amount * meet * gap, amount * (1 - meet) * gap
    edge, band, reach = top + drop, 0.07 * width, 0.33 * width

    on_upper_lid = np.clip((ys - top + reach) / (reach + drop - band), 0, 1)
    on_lower_lid = np.clip((bottom + reach - ys) / (reach + rise), 0, 1)
    shift = np.where(ys <= edge, -drop * on_upper_lid, np.where(ys >= bottom - rise, rise * on_lower_lid, 0))
    patch = cv2.remap(
        grey,
        np.ascontiguousarray(np.broadcast_to(xs, shift.shape)),
        (ys + shift).astype(np.float32),
        cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_REPLICATE,
    ).astype(np.float32)

    along = amount * np.sqrt(gap / (gap.max() + 1e-3))
    lid = smooth * along * np.clip((edge - band - ys) / band, 0, 1) * np.minimum(2.5 * on_upper_lid, 1)
    cheek = patch[-max(2, int(0.15 * width)) :].mean()
    patch += lid * (0.5 * (cv2.blur(patch, (1 + int(width / 5),) * 2) + cheek) - patch)
    patch *= 1 - lashes * amount * along * np.exp(-np.square((ys - edge) / (band * (0.4 + lashes))))
    grey[y0:y1, x0:x1] = patch.clip(0, 255)
    return moved
