"""The work on one recording. The same function runs in this process, in a worker and on a Ray cluster."""

import dataclasses
import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cabwatch
from cabwatch.analysis import analyze, score
from cabwatch.errors import CabwatchError
from cabwatch.fleet.inputs import Recording
from cabwatch.outputs.result import CLIPS, EVENTS, FORMAT_VERSION, FRAMES, OVERLAY, REPORT, Summary
from cabwatch.settings import Settings
from cabwatch.speed import SpeedLimit

_CLIP_NAME = re.compile(r"\d{9,}-[a-z_]+\.mp4")


@dataclass(frozen=True)
class Options:
    settings: Settings = field(default_factory=Settings)
    tables: bool = False  # the inputs are tables to score, not videos
    trips: bool = False  # join each folder's videos
    overlay: bool = False
    clips: bool | None = None  # None: where there is a review queue. False also leaves out thumbnails
    speed: SpeedLimit | None = None  # its log may be a folder of logs, named like the recordings


@dataclass(frozen=True)
class Job:
    recording: Recording
    folder: Path
    review_id: str
    options: Options
    threads: int = 1

    def request(self) -> dict[str, Any]:
        """Whatever the result depends on, apart from settings, weights and the version."""
        options, speed = self.options, self.options.speed
        return {
            "files": [_state(path) for path in self.recording.files],
            "overlay": options.overlay,
            "clips": options.clips,
            "speed": speed and {**dataclasses.asdict(speed), "log": _state(speed.log)},
        }

    def is_done(self, summary: Summary, weights: dict[str, str]) -> bool:
        """Whether the saved result is whole, and what this job would give."""
        expected = {
            "format_version": FORMAT_VERSION,
            "cabwatch_version": cabwatch.__version__,
            "settings": self.options.settings.as_dict(),
            "weights": weights,
            "request": self.request(),
        }
        if any(summary.get(key) != value for key, value in json.loads(json.dumps(expected)).items()):
            return False
        names = [FRAMES, EVENTS, REPORT, *[OVERLAY] * self.options.overlay]
        names += [event["clip"] for event in summary["notable_events"] if event.get("clip")]
        return all((self.folder / name).is_file() for name in names)


@dataclass(frozen=True)
class Outcome:
    job: Job
    summary: Summary | None = None
    error: str | None = None
    skipped: bool = False  # its result was already there

    @property
    def failures(self) -> list[str]:
        """The files that could not be read, each with its cause."""
        return self.summary.get("failures", []) if self.summary else [str(self.error)]


def process(job: Job, progress: Callable[[float], None] | None = None) -> Outcome:
    """Judge a recording and save its result. Whatever goes wrong is returned, so that the others go on."""
    try:
        return Outcome(job, _judge_and_save(job, progress))
    except Exception as error:
        origin = str(job.recording.origin)
        cause = str(error) if isinstance(error, CabwatchError | OSError) else repr(error)
        return Outcome(job, error=cause if origin in cause else f"{origin}: {cause}")


def _judge_and_save(job: Job, progress: Callable[[float], None] | None) -> Summary:
    recording, folder, options = job.recording, job.folder, job.options
    request = job.request()  # before the work, so that a file which grows meanwhile is done again
    if options.tables:
        result = score(
            recording.origin, options.settings, name=recording.name, speed=options.speed, progress=progress
        )
    else:
        result = analyze(
            recording.files,
            options.settings,
            name=recording.name,
            speed=options.speed,
            thumbnails=options.clips is not False,
            overlay=folder / OVERLAY if options.overlay else None,
            clips=folder if options.clips else None,
            threads=job.threads,
            progress=progress,
        )
    result.summary["origin"] = {
        "path": str(recording.origin),
        "files": [str(path) for path in recording.files],
        "fingerprint": recording.fingerprint,
        "review_id": job.review_id,
    }
    result.summary["request"] = request
    result.summary["notable_events"] = [row for row in result.events.to_dicts() if row["kind"] != "blink"]
    _remove_leftovers(job, keep={folder / clip for clip in result.clips.values()})
    result.save(folder)
    return result.summary


def _remove_leftovers(job: Job, keep: set[Path]) -> None:
    """Pictures that an earlier run made and this one does not want, and halves of files from a killed run."""
    folder = job.folder
    leftovers = [path for path in (folder / CLIPS).glob("*.mp4") if _CLIP_NAME.fullmatch(path.name)]
    leftovers += [*folder.glob(".partial-*"), *(folder / CLIPS).glob(".partial-*")]
    if job.options.clips is False and not job.options.overlay:
        leftovers.append(folder / OVERLAY)
    for path in set(leftovers) - keep:
        path.unlink(missing_ok=True)
    with suppress(OSError):
        (folder / CLIPS).rmdir()


def _state(path: Path) -> list[Any]:
    with suppress(OSError):
        status = path.stat()
        return [path.name, status.st_size, status.st_mtime_ns]
    return [path.name]
