"""A table of any videos: video, person and label, and optionally start_s, end_s and split."""

from collections import defaultdict
from itertools import pairwise
from math import inf, isnan
from pathlib import Path
from typing import NamedTuple, TypeVar
from unicodedata import normalize

import polars as pl

from cabwatch.datasets.eyeblink import tag_labels
from cabwatch.datasets.nthu import read_digits
from cabwatch.datasets.recording import (
    ANOMALY,
    NORMAL,
    UNLABELLED,
    FrameLabels,
    Recording,
    Span,
    SpanLabels,
    Split,
)
from cabwatch.errors import CabwatchError
from cabwatch.tables import numbers, read_table

_LABELS = {
    **dict.fromkeys(["normal", "awake", "alert", "open", "0"], NORMAL),
    **dict.fromkeys(["anomaly", "anomalous", "drowsy", "asleep", "closed", "1"], ANOMALY),
}
_SPLITS: dict[str, Split | None] = {
    "train": "train",
    "training": "train",
    "validation": "validation",
    "val": "validation",
    "test": "test",
    "": None,
}
_Value = TypeVar("_Value")


class _Row(NamedTuple):
    person: str
    label: str
    split: str
    start_s: float
    end_s: float


def read_manifest(path: Path) -> list[Recording]:
    """Paths are relative to the manifest. A video may have several rows, one for each stretch of time."""
    table = read_table(path, required=("video", "person", "label"))
    for name in table.columns:
        if name.startswith(("start", "end")) and name not in {"start_s", "end_s"}:
            raise CabwatchError(f"{path}: name the column {name!r} start_s or end_s, and give it in seconds")
    absent = [name for name in ("split", "start_s", "end_s") if name not in table.columns]
    table = table.with_columns(pl.lit(None, pl.Float64).alias(name) for name in absent)
    words = [
        _words(table["video"]),
        person_names(table["person"]),
        _words(table["label"]),
        _words(table["split"]),
    ]
    times_s = [numbers(table, name, path) for name in ("start_s", "end_s")]

    videos: dict[Path, list[_Row]] = defaultdict(list)
    for number, (video, person, label, split, start_s, end_s) in enumerate(
        zip(*words, *times_s, strict=True), 1
    ):
        if not (video and person and label):
            raise CabwatchError(f"{path}: data row {number} needs a video, a person and a label")
        row = _Row(person, label, split.lower(), float(start_s), float(end_s))
        videos[_file(path, video)].append(row)
    if not videos:
        raise CabwatchError(f"{path}: it lists no video")
    return [_recording(path, video, rows) for video, rows in videos.items()]


def person_names(column: pl.Series) -> list[str]:
    """One spelling for each person, who could otherwise slip into two splits."""
    return [" ".join(normalize("NFKC", word).casefold().split()) for word in _words(column)]


def _words(column: pl.Series) -> list[str]:
    """As text, in which a spreadsheet's 1.0 is 1."""
    text = column.cast(pl.String).fill_null("")
    return (text.str.strip_suffix(".0") if column.dtype.is_float() else text).to_list()


def _file(manifest: Path, name: str) -> Path:
    path = manifest.parent / name.replace("\\", "/")
    if not path.is_file():
        raise CabwatchError(f"{manifest}: it lists {path}, which is not there")
    return path.resolve()


def _recording(manifest: Path, video: Path, rows: list[_Row]) -> Recording:
    where = f"{manifest}: {video.name}"
    people = sorted({row.person for row in rows})
    if len(people) > 1:
        raise CabwatchError(f"{where} is listed for two people, {people[0]} and {people[1]}")
    splits = sorted(filter(None, {_look_up(_SPLITS, row.split, f"{where} has the split") for row in rows}))
    if len(splits) > 1:
        raise CabwatchError(f"{where} puts person {people[0]} in two splits, {splits[0]} and {splits[1]}")

    labels: SpanLabels | FrameLabels
    if len(rows) == 1 and rows[0].label.lower().endswith(".tag"):
        labels = tag_labels(_file(manifest, rows[0].label), video)
    elif len(rows) == 1 and rows[0].label.lower().endswith(".txt"):
        labels = read_digits(_file(manifest, rows[0].label))
    else:
        labels = _spans(rows, where)
    return Recording(video, people[0], labels, splits[0] if splits else None)


def _spans(rows: list[_Row], where: str) -> SpanLabels:
    spans, whole = [], set()
    for row in rows:
        label = _look_up(_LABELS, row.label.lower(), f"{where} has the label")
        if isnan(row.start_s) and isnan(row.end_s):
            whole.add(label)
        elif 0 <= row.start_s < row.end_s < inf:
            spans.append(Span(row.start_s, row.end_s, label))
        else:
            raise CabwatchError(f"{where} has a stretch from {row.start_s:g} to {row.end_s:g} s")
    if len(whole) > 1:
        raise CabwatchError(f"{where} is labelled both normal and anomalous")

    merged: list[Span] = []
    for span in sorted(spans):
        if merged and merged[-1].label == span.label and span.start_s <= merged[-1].end_s:
            merged[-1] = merged[-1]._replace(end_s=max(merged[-1].end_s, span.end_s))
        else:
            merged.append(span)
    for earlier, later in pairwise(merged):
        if later.start_s < earlier.end_s:
            raise CabwatchError(f"{where} is labelled both normal and anomalous at {later.start_s:g} s")
    # Someone who marks only the anomalies means that the rest is normal.
    only_anomalies = all(span.label == ANOMALY for span in spans)
    return SpanLabels(tuple(merged), whole.pop() if whole else NORMAL if only_anomalies else UNLABELLED)


def _look_up(known: dict[str, _Value], word: str, complaint: str) -> _Value:
    if word not in known:
        raise CabwatchError(f"{complaint} {word!r}; use one of {', '.join(filter(None, known))}")
    return known[word]
