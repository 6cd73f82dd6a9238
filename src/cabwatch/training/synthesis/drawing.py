"""Things drawn on a face. Each function changes the photograph in place, and its labels with it."""

import cv2
import numpy as np
from numpy.typing import NDArray

from cabwatch.lids import close_lid
from cabwatch.observations import Grey
from cabwatch.training.synthesis import photos as at
from cabwatch.training.synthesis.camera import smooth_field
from cabwatch.training.synthesis.photos import Photo, Random, length

_TURN = np.linspace(0, 2 * np.pi, 20, endpoint=False)
_CIRCLE = np.stack([np.cos(_TURN), np.sin(_TURN)], 1)


def shape(like: Grey, polygon: NDArray, thickness: float = 0, closed: bool = True) -> Grey:
    """A polygon's cover from 0 to 255: filled, or its line if given a thickness."""
    cover, fixed = np.zeros_like(like), [(polygon * 16).astype(np.int32)]
    if thickness:
        cv2.polylines(cover, fixed, closed, 255 * min(thickness, 1), max(1, round(thickness)), cv2.LINE_AA, 4)
    else:
        cv2.fillPoly(cover, fixed, 255, cv2.LINE_AA, 4)
    return cover


def paint(grey: Grey, cover: Grey, colour: NDArray | float, opacity: float = 1, soft: float = 0) -> None:
    alpha = cv2.blur(cover, (int(soft) | 1,) * 2) if soft >= 2 else cover
    under = grey.astype(np.float32)
    grey[:] = (under + (colour - under) * (alpha * np.float32(opacity / 255))).clip(0, 255)


def blob(rng: Random, centre: NDArray, radii: NDArray | float) -> NDArray:
    wobble = 1 + 0.12 * np.sin(rng.integers(2, 5) * _TURN + rng.uniform(0, 6))
    return centre + _CIRCLE * wobble[:, None] * radii


def _axes(photo: Photo) -> NDArray:
    """Rows: the face's rightward and downward directions, one face height long."""
    angle = np.radians(photo.roll_deg)
    return photo.height * np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])


def lids(rng: Random, photo: Photo, eyes: tuple[int, ...], amount: float) -> None:
    style = rng.uniform(0.65, 1), rng.uniform(0, 0.7) ** 1.5, rng.uniform(0, 0.9)
    for eye in eyes:
        photo.points[at.EYES[eye]] = close_lid(photo.grey, photo.points[at.EYES[eye]], amount, *style)


def yawn(rng: Random, photo: Photo) -> None:
    """Drop the jaw, and draw the inside of the mouth in the gap."""
    points, height = photo.points, photo.height
    drop = rng.uniform(0.04, 0.24) * height * (1 - 3 * min(photo.lip_gap, 0.25))
    lips, half = points[at.UPPER_LIP].copy(), length(points[at.MOUTH_RIGHT] - points[at.MOUTH_LEFT]) / 2 + 1
    ys, xs = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in photo.grey.shape), indexing="ij")
    below = ys - lips[1]
    spread = half * 1.2 + np.maximum(below, 0) * 0.9
    moved = np.clip(below / drop, 0, 1) * drop * np.exp(-(((xs - lips[0]) / spread) ** 2))
    photo.grey[:] = cv2.remap(photo.grey, xs, (ys - moved).astype(np.float32), cv2.INTER_LINEAR)
    points[at.LOWER_LIP, 1] += drop
    skin, gap = float(photo.grey.mean()), points[at.LOWER_LIP, 1] - lips[1]
    middle, radii = (lips + points[at.LOWER_LIP]) / 2, np.array([half * rng.uniform(0.6, 0.95), gap / 2])
    inside = np.full(photo.grey.shape, skin * rng.uniform(0.05, 0.5), np.float32)
    tongue = np.clip((below / gap - rng.uniform(0.3, 0.8)) * 4, 0, 1)
    inside += tongue * np.float32(skin * rng.uniform(0, 0.6))
    if rng.random() < 0.5:
        inside[below < rng.uniform(0.015, 0.04) * height] = skin * rng.uniform(0.8, 1.5)
    paint(photo.grey, shape(photo.grey, middle + _CIRCLE * radii), inside, soft=height / 40)


def face_mask(rng: Random, photo: Photo, cloth: Grey | None = None) -> None:
    """From a snug surgical mask to a scarf that reaches the lower lids and hides the jaw's line."""
    grey, points, (across, down) = photo.grey, photo.points, _axes(photo)
    jaw = photo.centre + (points[at.OUTLINE][4:15] - photo.centre) * (1 + 0.3 * rng.random() ** 2)
    jaw[3:8] += down * 0.3 * rng.random() ** 3
    jaw[[0, -1]] += down * rng.uniform(0, 0.14)
    ridge = points[at.BRIDGE] + (points[at.NOSE] - points[at.BRIDGE]) * rng.uniform(0.1, 0.75)
    below_eyes = rng.uniform(0.07, 0.17)
    cheeks = [points[at.EYES[eye]].mean(0) + down * (below_eyes + rng.normal(0, 0.008)) for eye in (0, 1)]
    tone = rng.choice([rng.uniform(170, 255), rng.uniform(5, 60), rng.uniform(60, 200)], p=[0.45, 0.35, 0.2])
    folds = smooth_field(rng, grey.shape, (int(rng.integers(2, 7)), int(rng.integers(3, 28))))
    colour = tone + folds * np.float32((tone + 40) * rng.uniform(0.01, 0.12))
    if rng.random() < 0.15:  # a print
        colour += np.sign(smooth_field(rng, grey.shape, (int(rng.integers(8, 30)),) * 2)) * rng.uniform(
            15, 90
        )
    snout = points[at.NOSE] + down * 0.12 + across * photo.yaw_deg / rng.uniform(350, 900)
    if rng.random() < 0.35:  # pleats, a seam, a valve or a drawing
        for _ in range(rng.integers(1, 6)):
            spot = snout + rng.normal(0, [0.12, 0.09]) @ (across, down)
            slant = rng.normal(0, 0.2) + np.pi / 2 * (rng.random() < 0.25)
            reach = rng.uniform(0.08, 0.4) * (np.cos(slant) * across + np.sin(slant) * down)
            mark = (
                shape(grey, np.array([spot - reach, spot + reach]), photo.height * rng.uniform(0.005, 0.025))
                if rng.random() < 0.8
                else shape(grey, blob(rng, spot, photo.height * rng.uniform(0.03, 0.09)))
            )
            colour += mark * np.float32((rng.uniform(0, 255) - tone) * rng.uniform(0.15, 1) / 255)
    if rng.random() < 0.4:  # a stiff mask is lit on one side of its ridge
        side = np.tanh((np.arange(grey.shape[1]) - snout[0]) / (photo.height * rng.uniform(0.01, 0.2)))
        colour *= (1 + rng.uniform(-0.3, 0.3) * side).astype(np.float32)
    covers = [
        shape(grey, np.vstack([jaw, cheeks[0], ridge, cheeks[1]])),
        shape(grey, blob(rng, snout, photo.height * rng.uniform(0.12, 0.19))),
    ]
    if rng.random() < 0.5:
        ears = points[at.OUTLINE][[14, 4]] + np.array([-across, across]) * 0.04
        covers += [
            shape(grey, np.array(strap), photo.height / 70)
            for strap in zip(cheeks + down * 0.06, ears, strict=True)
        ]
    paint(grey, np.maximum.reduce(covers), colour if cloth is None else cloth)
    points[at.LOWER_LIP] = points[at.UPPER_LIP]


def _lens_tint(rng: Random, reflected: Grey) -> NDArray:
    """Dark lenses are black, shaded or mirrored, and most show some of the scene."""
    tint = np.float32(rng.uniform(0, 50)) + reflected * np.float32(0.6 * rng.random() ** 3)
    if rng.random() < 0.3:
        tint = (reflected - np.float32(reflected.mean())) * np.float32(rng.uniform(0.3, 2))
        tint += np.float32(rng.uniform(30, 200))
    if rng.random() < 0.4:
        tint += smooth_field(rng, reflected.shape, (2, 8)) * np.float32(rng.uniform(5, 35))
    if rng.random() < 0.3:
        tint += np.maximum(smooth_field(rng, reflected.shape, (16, 12)) - 1, 0) * np.float32(
            rng.uniform(50, 300)
        )
    return tint.clip(0, 255)


def glasses(rng: Random, photo: Photo, reflected: Grey, dark: bool) -> None:
    grey, axes, height = photo.grey, _axes(photo), photo.height
    lens = np.sign(_CIRCLE) * np.abs(_CIRCLE) ** rng.uniform(0.4, 1)
    wide, tall = rng.uniform(0.78, 1.05), rng.uniform(0.1, 0.18) if dark else rng.uniform(0.07, 0.15)
    # Seen from above or the side, the frame sits off the eyes and its rim may cross them.
    offset = np.array(
        [photo.yaw_deg / 900 + rng.normal(0, 0.01), rng.normal(0.025, 0.012 if dark else 0.035)]
    )
    lenses = [
        photo.points[at.EYES[eye]].mean(0)
        + (offset + lens * [max(photo.eye_width(eye) / height, 0.11) * wide, tall]) @ axes
        for eye in (0, 1)
    ]
    glass = np.maximum(*(shape(grey, one) for one in lenses))
    if dark:
        paint(grey, glass, _lens_tint(rng, reflected), rng.uniform(0.94, 1))
        photo.sunglasses = True
    elif rng.random() < 0.5:
        paint(grey, glass, reflected, rng.uniform(0, 0.3))
    thickness = height * (rng.uniform(0.004, 0.012) if rng.random() < 0.55 else rng.uniform(0.012, 0.028))
    outline = photo.points[at.OUTLINE]
    bars = [(lenses[0][19], lenses[1][11]), (lenses[0][11], outline[15]), (lenses[1][19], outline[3])]
    rims = [shape(grey, one, thickness) for one in lenses] + [
        shape(grey, np.array(b), thickness) for b in bars
    ]
    tone = rng.uniform(0, 60) if rng.random() < 0.6 else rng.uniform(100, 255)
    paint(grey, np.maximum.reduce(rims), tone * (1 + 0.3 * smooth_field(rng, grey.shape, (6, 4))), 0.9)


def glare(rng: Random, grey: Grey, centre: NDArray, eye_width: float) -> None:
    spot = blob(rng, centre + rng.normal(0, 0.4 * eye_width, 2), rng.uniform(0.04, 0.2, 2) * eye_width)
    paint(grey, shape(grey, spot), 255.0, rng.uniform(0.4, 1), soft=eye_width / 9)


def lamps(rng: Random, grey: Grey, centre: NDArray, eye_width: float) -> None:
    """Infrared lamps mirrored in glasses: small, white, and so bright that the exposure drops."""
    grey[:] = cv2.convertScaleAbs(grey, alpha=min(1, rng.uniform(25, 90) / (grey.mean() + 1)))
    spot, radius = centre + rng.normal(0, 0.45 * eye_width, 2), eye_width * rng.uniform(0.05, 0.17)
    for _ in range(rng.integers(1, 4)):
        paint(grey, shape(grey, blob(rng, spot, radius)), 255.0, soft=radius)
        spot = spot + rng.normal(0, [2.5 * radius, 0.8 * radius])


def fringe(rng: Random, photo: Photo) -> None:
    """Hair or a cap's peak down to the brows, with strands that may cross the eyes."""
    axes, between = _axes(photo), photo.points[:32].mean(0)
    across = np.linspace(-0.5, 0.5, 41)
    edge = -rng.uniform(0.03, 0.16) + rng.normal(0, 0.08) * across + rng.normal(0, rng.uniform(0, 0.045), 41)
    hair = np.vstack(
        [np.stack([across, edge], 1), [[0.48, -0.4], [0.2, -0.58], [-0.2, -0.58], [-0.48, -0.4]]]
    )
    tone = rng.uniform(5, 60) if rng.random() < 0.75 else rng.uniform(60, 230)
    colour = tone * (1 + 0.25 * smooth_field(rng, photo.grey.shape, (30, 2)))
    if rng.random() < 0.25:  # a peak is wider than the head, has a clean edge, and shades the eyes
        hair[:41, 1] = edge.mean() - 0.02 + rng.uniform(-0.1, 0.4) * across**2
        hair[:, 0] *= rng.uniform(1, 1.4)
        shade = shape(photo.grey, between + (hair + np.array([0, rng.uniform(0.05, 0.25)])) @ axes)
        paint(photo.grey, shade, 0.0, rng.uniform(0, 0.55), photo.height / 10)
        colour = rng.uniform(5, 250) * (1 + 0.1 * smooth_field(rng, photo.grey.shape))
    paint(
        photo.grey, shape(photo.grey, between + hair @ axes), colour, rng.uniform(0.8, 1), photo.height / 70
    )


def long_hair(rng: Random, photo: Photo) -> None:
    """Hair all around the face and over its cheeks, so that the head is much larger than what shows of it."""
    grey, axes, between = photo.grey, _axes(photo), photo.points[:32].mean(0)
    behind = photo.centre + np.array([-photo.yaw_deg / 130, -rng.uniform(0.05, 0.25)]) @ axes
    hair = shape(grey, blob(rng, behind, photo.height * rng.uniform([0.5, 0.65], [0.75, 0.9])))
    left, right = length(photo.points[24] - photo.points[0]) / photo.height / 2 + rng.uniform(0, 0.1, 2)
    top, taper = -rng.uniform(0.04, 0.25), rng.uniform(0.5, 1.2)
    gap = [[-left, 0], [-0.8 * left, top], [0.8 * right, top], [right, 0], [right, 0.3]]
    gap += [[taper * right, 0.9], [-taper * left, 0.9], [-left, 0.3]]
    tone = rng.uniform(3, 50) if rng.random() < 0.8 else rng.uniform(50, 200)
    colour = tone * (1 + 0.25 * smooth_field(rng, grey.shape, (24, 3)))
    paint(grey, hair & ~shape(grey, between + np.array(gap) @ axes), colour, soft=photo.height / 25)


def strands(rng: Random, photo: Photo, eye: int, over: bool) -> None:
    """Dark hair that ends just above the eye, or hangs `over` it, with loose strands below."""
    grey, axes = photo.grey, _axes(photo)
    lid = photo.eye_middle(eye)
    open_by = photo.lid_gap(eye) * 0.18
    lid = lid + axes[1] * (rng.uniform(0.03, 0.08) if over else -max(0.025, 0.6 * open_by))
    across = np.linspace(-0.2, 0.2, 25)
    edge = -rng.uniform(0, 0.025) - np.abs(rng.normal(0, rng.uniform(0, 0.01 if over else 0.08), 25))
    edge += np.maximum(np.abs(across) - 0.08, 0) * rng.uniform(0, 1.5) * (across * rng.normal() > 0)
    hair = np.vstack([np.stack([across, edge], 1), [[0.22, -0.3], [-0.22, -0.3]]])
    covers, slant = [shape(grey, lid + hair @ axes)], rng.normal(0, 0.07)
    for x in rng.normal(0, 0.09, rng.integers(0, 6)):
        line = np.array([[x + slant, -0.15], [x, 0], [x - slant, rng.uniform(0, 0.08)]])
        covers.append(shape(grey, lid + line @ axes, photo.height * rng.uniform(0.003, 0.012), closed=False))
    colour = float(grey.mean()) * rng.uniform(0.1, 0.5) * (1 + 0.3 * smooth_field(rng, grey.shape, (20, 2)))
    paint(grey, np.maximum.reduce(covers), colour, 1 if over else rng.uniform(0.7, 1), photo.height / 90)


def obstruct(rng: Random, grey: Grey, centre: NDArray, radius: float, thing: Grey) -> None:
    """Cover at least `radius` about `centre` with `thing`, or with something like a hand."""
    colour: NDArray = thing
    if rng.random() < 0.5:
        fingers = int(rng.integers(2, 9))
        cells = (2, fingers) if rng.random() < 0.5 else (fingers, 2)
        colour = (
            float(grey.mean()) * rng.uniform(0.3, 1.4) * (1 + 0.12 * smooth_field(rng, grey.shape, cells))
        )
    paint(grey, shape(grey, blob(rng, centre, radius * rng.uniform(1.15, 2, 2))), colour, soft=radius / 8)


def dress(rng: Random, photo: Photo, thing: Grey) -> None:
    """By chance, what a driver may wear that leaves the eyes readable. `thing` is a faceless picture."""
    masked = rng.random() < 0.3
    if masked:
        face_mask(rng, photo, thing if rng.random() < 0.15 else None)
    if not photo.sunglasses and rng.random() < 0.3:
        glasses(rng, photo, thing, dark=False)
        if rng.random() < 0.3:
            glare(rng, photo.grey, photo.points[at.EYES[rng.integers(2)]].mean(0), 0.18 * photo.height)
    if rng.random() < (0.3 if masked else 0.13):  # with both, only a strip of the face shows
        fringe(rng, photo)
