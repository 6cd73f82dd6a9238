"""What one recording comes to, and the folder that it is saved as."""

import csv
import io
import json
from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cabwatch
from cabwatch.events import SEVERITY, Event, Verdict
from cabwatch.fatigue import verdict
from cabwatch.files import atomic

if TYPE_CHECKING:
    import polars as pl

FORMAT_VERSION = 1  # of every file in a result folder
FRAMES, EVENTS, REPORT, SUMMARY = "frames.parquet", "events.csv", "report.html", "summary.json"
OVERLAY, CLIPS = "overlay.mp4", "clips"

Summary = dict[str, Any]


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    frames: "pl.DataFrame"
    episodes: list[Event]  # the rows of `events`, as objects
    summary: Summary
    thumbnails: dict[Event, bytes] = field(default_factory=dict)  # JPEG
    clips: dict[Event, str] = field(default_factory=dict)  # paths within the result folder

    @property
    def verdict(self) -> Verdict:
        return self.summary["verdict"]

    @property
    def events(self) -> "pl.DataFrame":
        """The table that events.csv holds."""
        import polars as pl

        columns = self._event_columns()
        return pl.DataFrame(columns, schema={name: _EVENT_COLUMNS[name] for name in columns})

    def place(self, time_s: float) -> tuple[str, float] | None:
        """In a trip of several files: the file that holds this time, and the time within it."""
        files = self.summary.get("files", [])
        if len(files) < 2:
            return None
        file = files[max(0, bisect_right(files, time_s, key=lambda file: file["start_s"]) - 1)]
        return file["name"], time_s - file["start_s"]

    def save(self, folder: str | Path) -> None:
        """Write the result's files and touch no others. The summary comes last, and vouches for the rest."""
        from cabwatch.outputs.report import write_report

        folder = Path(folder)
        (folder / SUMMARY).unlink(missing_ok=True)
        with atomic(folder / FRAMES) as partial, partial.open("wb") as file:
            self.frames.write_parquet(file, metadata={"cabwatch_format": str(FORMAT_VERSION)})
        write_csv(folder / EVENTS, self._event_columns())
        write_report(folder / REPORT, self)
        with atomic(folder / SUMMARY) as partial:
            partial.write_text(json.dumps(self.summary, indent=2) + "\n", encoding="utf-8")

    def __repr__(self) -> str:
        return f"<Result of {self.summary['source']}: {self.verdict}, {len(self.episodes)} events>"

    def _event_columns(self) -> dict[str, list[Any]]:
        columns = _columns(self.episodes)
        if self.place(0):
            places = [place for event in self.episodes if (place := self.place(event.start_s))]
            columns["file"] = [name for name, _ in places]
            columns["file_start_s"] = [round(time_s, 3) for _, time_s in places]
        if self.clips:
            columns["clip"] = [self.clips.get(event) for event in self.episodes]
        return columns


_EVENT_COLUMNS = {
    **dict.fromkeys(("kind", "cause", "file", "clip"), str),
    **dict.fromkeys(("start_s", "end_s", "duration_s", "file_start_s"), float),
    "suppressed": bool,
}


def summarize(source: str, events: Sequence[Event], seen_s: float, unseen_s: float) -> Summary:
    counts = Counter(event.kind for event in events if not event.suppressed)
    return {
        "format_version": FORMAT_VERSION,
        "cabwatch_version": cabwatch.__version__,
        "source": source,
        "verdict": verdict(events, seen_s, unseen_s),
        "monitored_s": round(float(seen_s), 3),
        "unmonitored_s": round(float(unseen_s), 3),
        "counts": {kind: counts[kind] for kind in SEVERITY},  # type: ignore[index]
        "suppressed": sum(event.suppressed for event in events),
        "notes": [],
    }


def events_csv(events: Sequence[Event], header: bool) -> bytes:
    """Lines of events.csv, for a recording that has not ended."""
    return _csv(_columns(events), header)


def write_csv(path: Path, columns: Mapping[str, Sequence[Any]]) -> None:
    """Save a table in which None is an empty cell, and no text can be taken for a formula."""
    with atomic(path) as partial:
        partial.write_bytes(_csv(columns, header=True))


def _columns(events: Sequence[Event]) -> dict[str, list[Any]]:
    return {
        "kind": [event.kind for event in events],
        "start_s": [round(float(event.start_s), 3) for event in events],
        "end_s": [round(float(event.end_s), 3) for event in events],
        "duration_s": [round(float(event.end_s - event.start_s), 3) for event in events],
        "cause": [event.cause for event in events],
        "suppressed": [bool(event.suppressed) for event in events],
    }


def _csv(columns: Mapping[str, Sequence[Any]], header: bool) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    if header:
        writer.writerow(columns)
    writer.writerows(map(_cell, row) for row in zip(*columns.values(), strict=True))
    return text.getvalue().encode(errors="replace")


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    is_formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if is_formula else value
