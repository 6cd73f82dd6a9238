"""The output folder: which results it holds, and which folder each recording gets."""

import hashlib
import json
import os
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from cabwatch.fleet.inputs import Recording
from cabwatch.outputs.result import EVENTS, FRAMES, OVERLAY, REPORT, SUMMARY, Summary

INDEX = "index.html"


def read_summary(folder: Path) -> Summary | None:
    """None where the folder holds no finished result."""
    try:
        summary = json.loads((folder / SUMMARY).read_bytes())
    except (OSError, ValueError):
        return None
    return summary if isinstance(summary, dict) else {}


def saved_results(out: Path) -> dict[Path, Summary]:
    """The summaries of every result that `analyze` and `score` have left under `out`, newest first."""
    folders = (Path(parent) for parent, _, files in os.walk(out) if SUMMARY in files)
    summaries = ((folder, read_summary(folder)) for folder in sorted(folders, key=_age))
    return {folder: summary for folder, summary in summaries if summary and "origin" in summary}


def assign_folders(recordings: Sequence[Recording], out: Path) -> list[Path]:
    """A folder for each recording that no other input has, in this run or an earlier one."""
    taken = {str(out / INDEX).casefold()}  # file systems may ignore case

    def first_open(recording: Recording, free_will_do: bool) -> Path | None:
        for number in count(1):
            folder = out / (recording.place if number == 1 else f"{recording.place}-{number}")
            if not (free_will_do or os.path.lexists(folder)):
                break
            if str(folder).casefold() in taken:
                continue
            summary = read_summary(folder)
            if (
                _owns(recording, summary)
                if summary is not None
                else free_will_do and _is_free(folder, recording)
            ):
                taken.add(str(folder).casefold())
                return folder
        return None

    owned = [first_open(recording, False) for recording in recordings]
    folders = [
        folder or first_open(recording, True) for folder, recording in zip(owned, recordings, strict=True)
    ]
    return [folder for folder in folders if folder]


def review_ids(
    recordings: Sequence[Recording], folders: Sequence[Path], out: Path, saved: dict[Path, Summary]
) -> list[str]:
    """The ids that reviewers' decisions hang on. The same footage keeps its id wherever its result goes."""
    known = {}
    for folder, summary in reversed(saved.items()):
        origin = summary["origin"]
        for place in (folder, Path(origin["path"])):
            known[place, origin["fingerprint"]] = origin["review_id"]
    ids = []
    for recording, folder in zip(recordings, folders, strict=True):
        mark = recording.fingerprint
        digest = hashlib.sha256(os.fsencode(f"{folder.relative_to(out).as_posix()}/{mark}")).hexdigest()
        ids.append(known.get((recording.origin, mark)) or known.get((folder, mark)) or f"r{digest[:16]}")
    return ids


def _age(folder: Path) -> int:
    return -(folder / SUMMARY).lstat().st_mtime_ns


def _owns(recording: Recording, summary: Summary) -> bool:
    origin = summary.get("origin")
    if not isinstance(origin, dict):
        return False
    moved = origin["fingerprint"] == recording.fingerprint and not Path(origin["path"]).exists()
    return moved or origin["path"] == str(recording.origin)


def _is_free(folder: Path, recording: Recording) -> bool:
    overwritten = {folder / name for name in (FRAMES, EVENTS, REPORT, OVERLAY)}
    return not folder.is_file() and overwritten.isdisjoint(recording.files)
