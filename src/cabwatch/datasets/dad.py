"""DAD: folders of numbered pictures. Its anomalies are distractions, not sleep."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from cabwatch.datasets.recording import ANOMALY, NORMAL, Recording, Span, SpanLabels
from cabwatch.errors import CabwatchError
from cabwatch.observations import Frame

FPS = 45.0
VIEW = "front_IR"  # the only one of the four views that shows a face to track


class PictureFolder(Recording):
    def frames(self) -> Iterator[Frame]:
        names = filter(None, (re.fullmatch(r"img_(\d+)\.png", path.name) for path in self.path.iterdir()))
        numbered = sorted((int(name[1]), self.path / name[0]) for name in names)
        if not numbered:
            raise CabwatchError(f"{self.path}: no img_<number>.png files")
        for number, path in numbered:
            grey = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
            if grey is None:
                raise CabwatchError(f"{path}: not a picture")
            yield Frame(number / FPS, np.asarray(grey))


def read_dad(folder: Path) -> list[Recording]:
    recordings: list[Recording] = []
    for pictures in sorted(folder.glob(f"Tester*/*/{VIEW}")):
        label = NORMAL if pictures.parent.name.lower().startswith("normal_") else ANOMALY
        recordings.append(PictureFolder(pictures, pictures.parents[1].name, SpanLabels(rest=label), "train"))
    if not any(folder.glob(f"val*/rec*/{VIEW}")):
        return recordings
    for (person, part), spans in _read_spans(folder / "LABEL.csv").items():
        pictures = folder / person / part / VIEW
        if not pictures.is_dir():
            raise CabwatchError(f"{folder / 'LABEL.csv'}: it labels {pictures}, which is not there")
        recordings.append(PictureFolder(pictures, person, SpanLabels(tuple(spans)), "test"))
    return recordings


def _read_spans(path: Path) -> dict[tuple[str, str], list[Span]]:
    """No header; a blank person or recording repeats the one above; the last frame is included."""
    if not path.is_file():
        raise CabwatchError(f"{path}: no such file, and the val folders need it")
    spans: dict[tuple[str, str], list[Span]] = defaultdict(list)
    person = part = ""
    for number, line in enumerate(path.read_text("utf-8-sig", "replace").splitlines(), 1):
        cells = [cell.strip(' "') for cell in re.split(r"[,;\t]", line.lower())] + [""] * 4
        first, last, letter = (cell.removesuffix(".0") for cell in cells[2:5])
        if not (first or last or letter) or not (spans or letter in {"n", "a"} or first.isdecimal()):
            continue  # an empty row, or a title or header
        person, part = cells[0] or person, cells[1] or part
        if not (first.isdecimal() and last.isdecimal() and int(first) <= int(last) and letter in {"n", "a"}):
            raise CabwatchError(f"{path}: line {number} is not person, recording, first, last, N or A")
        label = NORMAL if letter == "n" else ANOMALY
        spans[person, part].append(Span(int(first) / FPS, (int(last) + 1) / FPS, label))
    if not spans:
        raise CabwatchError(f"{path}: it labels nothing")
    return spans
