"""index.html: the events of many recordings as a queue to confirm or dismiss."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote

from cabwatch import tables
from cabwatch.errors import CabwatchError
from cabwatch.events import SEVERITY
from cabwatch.fleet.archive import INDEX
from cabwatch.outputs.pages import write_page
from cabwatch.outputs.result import FORMAT_VERSION, Summary

DECISIONS = "decisions.csv"  # the page's export, when a reviewer has put it beside the page
_CHOICES = ("confirmed", "dismissed")

Decision = dict[str, Any]


def write_queue(
    out: Path, results: Mapping[Path, Summary], failures: Sequence[str], decisions: Sequence[Decision] = ()
) -> None:
    recordings = [
        _recording(folder.relative_to(out), summary)
        for folder, summary in sorted(results.items())
        if summary["format_version"] == FORMAT_VERSION
    ]
    queue = {"kinds": list(SEVERITY), "recordings": recordings, "decisions": decisions}
    write_page(out / INDEX, "fleet/templates/queue.html", queue=queue, failures=failures)


def read_decisions(out: Path) -> list[Decision]:
    """The exported decisions in the output folder, if any. cabwatch never writes or removes that file."""
    path = out / DECISIONS
    if not path.is_file():
        return []
    table = tables.read_table(path, required=("decision", "recording_id", "kind", "start_s", "end_s"))
    table = table.drop_nulls("decision")
    words = [table[name].cast(str).str.to_lowercase() for name in ("decision", "recording_id", "kind")]
    times = [tables.numbers(table, name, path).tolist() for name in ("start_s", "end_s")]
    decisions: list[Decision] = []
    for decision, recording, kind, start_s, end_s in zip(*words, *times, strict=True):
        if decision not in _CHOICES:
            raise CabwatchError(f"{path}: the decision {decision!r} is neither confirmed nor dismissed")
        if kind and kind not in SEVERITY:
            raise CabwatchError(f"{path}: {kind!r} is not a kind of event")
        if not (recording and kind and start_s <= end_s):
            raise CabwatchError(
                f"{path}: decision {len(decisions) + 1} lacks its recording_id, kind or times"
            )
        decisions.append(
            {"decision": decision, "recording": recording, "kind": kind, "start_s": start_s, "end_s": end_s}
        )
    return decisions


def _recording(folder: Path, summary: Summary) -> dict[str, Any]:
    name = summary["source"]
    return {
        "id": summary["origin"]["review_id"],
        "name": name,
        "folder": name.rstrip("/") if name.endswith("/") else str(PurePosixPath(name).parent),
        "url": f"./{quote(os.fsencode(folder.as_posix()))}/",
        "events": summary["notable_events"],
        **{key: summary[key] for key in ("verdict", "monitored_s", "unmonitored_s", "notes")},
    }
