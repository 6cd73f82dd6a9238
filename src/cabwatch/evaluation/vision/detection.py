"""Average precision of the eye boxes, as in equations 8 to 12 of the eye-state paper."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cabwatch.datasets.boxes import read_yolo
from cabwatch.datasets.outlines import OutlinedFace, read_outlines
from cabwatch.evaluation.metrics import markdown_table
from cabwatch.evaluation.vision.spoiling import with_mask
from cabwatch.observations import Grey
from cabwatch.vision import VisionSettings, find_faces
from cabwatch.vision.crops import EYE_BOX_WIDTH
from cabwatch.vision.detector import LEFT_EYE, RIGHT_EYE, detect
from cabwatch.vision.networks import load

EYES = (LEFT_EYE, RIGHT_EYE)


def overlaps(box: NDArray, others: NDArray) -> NDArray:
    """Intersection over union of boxes that begin with centre x, centre y, width, height."""
    low = np.maximum(box[:2] - box[2:4] / 2, others[:, :2] - others[:, 2:4] / 2)
    high = np.minimum(box[:2] + box[2:4] / 2, others[:, :2] + others[:, 2:4] / 2)
    shared = (high - low).clip(0).prod(1)
    return shared / (box[2:4].prod() + others[:, 2:4].prod(1) - shared)


def average_precision(found: Sequence[NDArray], true: Sequence[NDArray]) -> float:
    """11-point AP at IoU 0.5, from each picture's found boxes (score last) and true boxes of one class."""
    judged = []
    for boxes, truth in zip(found, true, strict=True):
        free = np.ones(len(truth), bool)
        for box in boxes[np.argsort(-boxes[:, 4])]:
            fits = overlaps(box, truth) * free
            hit = fits.max(initial=0) >= 0.5
            if hit:
                free[fits.argmax()] = False
            judged.append((-box[4], hit))
    hits = np.cumsum([hit for _, hit in sorted(judged)])
    recall, precision = hits / max(sum(map(len, true)), 1), hits / np.arange(1, len(hits) + 1)
    return float(np.mean([precision[recall >= tenth / 10].max(initial=0) for tenth in range(11)]))


def _detector_boxes(grey: Grey, settings: VisionSettings) -> list[NDArray]:
    return detect(load("detector", settings.detector), grey, 0.02, EYES)


def _tracker_boxes(grey: Grey, settings: VisionSettings) -> list[NDArray]:
    faces = find_faces(grey, settings)
    left = [(*f.left_eye, *[EYE_BOX_WIDTH * f.eye_widths[1]] * 2, f.presence) for f in faces]
    right = [(*f.right_eye, *[EYE_BOX_WIDTH * f.eye_widths[0]] * 2, f.presence) for f in faces]
    return [np.reshape(left, (-1, 5)), np.reshape(right, (-1, 5))]


def _labelled(face: OutlinedFace, masked: bool) -> tuple[Grey, NDArray]:
    grey = with_mask(face.grey, face.right.centre, face.left.centre) if masked else face.grey
    eyes = zip(EYES, (face.left, face.right), strict=True)
    return grey, np.array([(label, *eye.centre, *[EYE_BOX_WIDTH * eye.width] * 2) for label, eye in eyes])


def _sets(path: Path) -> Iterator[tuple[str, list[tuple[Grey, NDArray]]]]:
    if path.is_dir():
        yield path.name, read_yolo(path)
        return
    for source, faces in read_outlines(path).items():
        yield source, [_labelled(face, masked=False) for face in faces]
        yield f"{source}, mask drawn on", [_labelled(face, masked=True) for face in faces]


def _on_labelled_face(boxes: NDArray, truth: NDArray) -> NDArray:
    """An outline file labels one face in a picture that may hold more."""
    middle, reach = truth[:, 1:3].mean(0), 1.5 * np.linalg.norm(truth[0, 1:3] - truth[1, 1:3])
    return boxes[np.linalg.norm(boxes[:, :2] - middle, axis=1) < reach]


def precisions(path: Path, settings: VisionSettings) -> Iterator[tuple[str, int, str, list[float]]]:
    """For each set and stage: the set's name and size, the stage, and the AP of the left and right eye."""
    for name, samples in _sets(path):
        for stage, find in (("detector", _detector_boxes), ("detector, then tracker", _tracker_boxes)):
            found = [find(grey, settings) for grey, _ in samples]
            scores = []
            for index, label in enumerate(EYES):
                boxes = [
                    both[index] if path.is_dir() else _on_labelled_face(both[index], truth)
                    for both, (_, truth) in zip(found, samples, strict=True)
                ]
                scores.append(average_precision(boxes, [t[t[:, 0] == label, 1:] for _, t in samples]))
            yield name, len(samples), stage, scores


def evaluate(path: Path, settings: VisionSettings) -> str:
    rows = [
        [*names, *(f"{score:.3f}" for score in (*scores, np.mean(scores)))]
        for *names, scores in precisions(path, settings)
    ]
    return markdown_table(["Set", "Pictures", "Boxes from", "AP left", "AP right", "mAP"], rows)
