"""report.html: one recording on one page that stands alone."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cabwatch.events import SEVERITY, Event
from cabwatch.outputs.pages import write_page
from cabwatch.outputs.timeline import Axis

if TYPE_CHECKING:
    from cabwatch.outputs.result import Result

MOST_ROWS = 150
_OPENNESS_TOP = 1.4


class _Chart(NamedTuple):
    title: str
    meaning: str
    top: float
    marks: dict[str, float]  # labelled levels
    line: str
    spread: str


def write_report(path: Path, result: "Result") -> None:
    frames = result.frames
    times_s, openness = frames["time_s"].to_numpy(), frames["openness"].to_numpy()
    axis = Axis(times_s[0], times_s[-1]) if len(frames) else Axis(0, 1)
    notable = sorted((event for event in result.episodes if event.kind != "blink"), key=_rank)
    lanes: dict[str, list[Event]] = {}
    for event in notable:
        lanes.setdefault("suppressed" if event.suppressed else event.kind, []).append(event)

    def row(event: Event) -> dict[str, Any]:
        margin_s = max(2.0, (event.end_s - event.start_s) / 4)
        around = Axis(event.start_s - margin_s, event.end_s + margin_s, 100)
        near = slice(*np.searchsorted(times_s, (around.start_s, around.end_s)))
        return {
            "event": event,
            "place": result.place(event.start_s),
            "thumbnail": result.thumbnails.get(event),
            "clip": result.clips.get(event),
            "line": around.trace(times_s[near], openness[near], _OPENNESS_TOP)[0],
            "bar": around.bars([event]),
        }

    write_page(
        path,
        "report.html",
        summary=result.summary,
        axis=axis,
        unseen=axis.unseen(times_s, (frames["eyes"] == "unknown").to_numpy()),
        lanes=[(kind, len(events), axis.bars(events)) for kind, events in lanes.items()],
        charts=_charts(result, axis, times_s),
        worst=next((event for event in notable if not event.suppressed), None),
        rows=[row(event) for event in notable[:MOST_ROWS]],
        notable=len(notable),
    )


def _rank(event: Event) -> tuple[bool, int, float]:
    return event.suppressed, -SEVERITY[event.kind], event.start_s - event.end_s


def _charts(result: "Result", axis: Axis, times_s: np.ndarray) -> list[_Chart]:
    def chart(column: str, title: str, meaning: str, top: float, marks: dict[str, float]) -> _Chart:
        values = result.frames[column].to_numpy()
        if column != "openness":
            top = max(top, float(np.fmax.reduce(values, initial=0)))
        return _Chart(title, meaning, top, marks, *axis.trace(times_s, values, top))

    fatigue, anomaly = result.summary["settings"]["fatigue"], result.summary["anomaly_threshold"]
    paper, limit = fatigue["method"] == "paper", fatigue["paper_threshold"]
    drowsy = 0.5 if paper else fatigue["drowsy_above"]
    charts = [
        chart(
            "openness", "Eye openness", "against this driver's normal", _OPENNESS_TOP, {"open": 1, "shut": 0}
        ),
        chart("drowsiness", "Drowsiness", "signs of sleep in the last minute", 1, {"alert": drowsy, "0": 0}),
        chart("perclos", "PERCLOS", "share of the last minute with lids shut", 0.3, {"15%": 0.15, "0": 0}),
        chart("anomaly", "Anomaly", "how unlike rested driving", 1.5 * anomaly, {"alert": anomaly, "0": 0}),
    ]
    if paper:
        charts.insert(
            1, chart("gesfd", "GESFD", "the Gaussian-weighted score", 1.5 * limit, {"alert": limit, "0": 0})
        )
    return [chart for chart in charts if chart.line or chart is charts[0]]
