"""What `analyze`, `score` and `demo` print."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cabwatch.errors import CabwatchError
from cabwatch.progress import progress_bar

if TYPE_CHECKING:
    from cabwatch.fleet import Batch
    from cabwatch.fleet.job import Job


def run_batch(batch: "Batch", cores: int | None, ray: str | None, force: bool) -> None:
    """Run it with a line for each recording. Files that failed end the command with an error."""
    from cabwatch.fleet.archive import INDEX
    from cabwatch.outputs.result import REPORT

    total = sum(job.recording.size for job in batch.jobs) or 1
    running: dict[Path, float] = {}  # bytes done
    finished = skipped = 0

    def progress(job: "Job", share: float) -> None:
        running[job.folder] = share * job.recording.size
        advance((finished + sum(running.values())) / total)

    with progress_bar("Analysing") as advance:
        for outcome in batch.run(cores, ray, force, progress):
            job, summary = outcome.job, outcome.summary
            running.pop(job.folder, None)
            finished += job.recording.size
            skipped += outcome.skipped
            advance((finished + sum(running.values())) / total)
            if summary and not (outcome.skipped and len(batch.jobs) > 1):
                print(describe(summary), flush=True)
            if summary and len(batch.jobs) == 1:
                print(f"Report: {shown(job.folder / REPORT)}")
    if skipped:
        print(f"Skipped {skipped} of {len(batch.jobs)}: the result is up to date. --force redoes it.")
    if batch.ignored:
        kinds = ", ".join(f"{count} {suffix}" for suffix, count in batch.ignored.most_common(8))
        print(plain(f"Ignored other files: {kinds}"))
    for job in batch.without_log:
        print(plain(f"{job.recording.name}: no speed log, so nothing is suppressed"))
    if batch.has_queue:
        print(f"Review queue: {shown(batch.out / INDEX)}", flush=True)
    if batch.failures:
        raise CabwatchError("\ncabwatch: ".join(map(plain, batch.failures)))


def describe(summary: dict[str, Any]) -> str:
    """The verdict and its grounds on one line, with a line for each note."""
    from cabwatch.outputs.pages import duration, words

    counts = [f"{count} {words(kind)}" for kind, count in reversed(summary["counts"].items()) if count]
    counts += [f"{summary['suppressed']} suppressed"] * bool(summary["suppressed"])
    seen, whole = summary["monitored_s"], summary["monitored_s"] + summary["unmonitored_s"]
    line = (
        f"{summary['source']}: {summary['verdict']} "
        f"({', '.join(counts) or 'no events'}; eyes seen for {duration(seen)} of {duration(whole)})"
    )
    notes = [] if summary.get("generated") else summary["notes"]
    return "\n  ".join(map(plain, [line, *notes]))


def shown(path: Path) -> str:
    """A path from the working folder, if it lies within it."""
    path = path.absolute()
    return plain(os.fspath(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path))


def plain(text: str) -> str:
    """A file name cannot send control codes to the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
