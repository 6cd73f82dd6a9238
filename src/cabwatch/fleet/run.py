"""A run over some inputs into one output folder."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from cabwatch.analysis import usable_cores
from cabwatch.engine import Engine
from cabwatch.errors import CabwatchError
from cabwatch.fleet.archive import INDEX, assign_folders, read_summary, review_ids, saved_results
from cabwatch.fleet.inputs import TABLE_SUFFIXES, Recording, find_recordings
from cabwatch.fleet.job import Job, Options, Outcome, process
from cabwatch.fleet.review import read_decisions, write_queue
from cabwatch.speed import SpeedLimit
from cabwatch.video import VIDEO_SUFFIXES


class Batch:
    """Finds the recordings and plans their folders. Nothing is written until `run` is iterated."""

    def __init__(self, inputs: Sequence[str | Path], out: str | Path, options: Options | None = None) -> None:
        options = options or Options()
        paths = [Path(path) for path in inputs]
        self.out = Path(out).absolute()
        if self.out.exists() and not self.out.is_dir():
            raise CabwatchError(f"{out}: the output folder is a file")
        suffixes = TABLE_SUFFIXES if options.tables else VIDEO_SUFFIXES
        found = find_recordings(paths, self.out, suffixes, options.trips)
        if not found.recordings:
            raise CabwatchError("; ".join(found.failures) or "no input was given")
        self.failures, self.ignored = found.failures, found.ignored
        self.has_queue = len(paths) > 1 or paths[0].is_dir() or (self.out / INDEX).exists()
        if self.has_queue and options.clips is None and not options.tables:
            options = replace(options, clips=True)
        self._options = options
        speeds = _speed_limits(options.speed, found.recordings)
        folders = assign_folders(found.recordings, self.out)
        self._saved = saved_results(self.out) if self.has_queue else {}
        ids = review_ids(found.recordings, folders, self.out, self._saved)
        self.jobs = [
            Job(recording, folder, review_id, replace(options, speed=speed))
            for recording, folder, review_id, speed in zip(
                found.recordings, folders, ids, speeds, strict=True
            )
        ]
        self.without_log = [job for job in self.jobs if options.speed and not job.options.speed]

    def run(
        self,
        cores: int | None = None,
        ray: str | None = None,
        force: bool = False,
        progress: Callable[[Job, float], None] = lambda job, share: None,
    ) -> Iterator[Outcome]:
        """Each recording's outcome as it comes. The review queue is written after the last."""
        decisions = read_decisions(self.out)
        outcomes, waiting = [], []
        for job in self.jobs:
            summary = None if force else read_summary(job.folder)
            if summary and job.is_done(summary, self._weights):
                outcomes.append(Outcome(job, summary, skipped=True))
                yield outcomes[-1]
            else:
                waiting.append(job)
        for outcome in self._work(waiting, cores or usable_cores(), ray, progress):
            outcomes.append(outcome)
            yield outcome
        self.failures = sorted(self.failures + [line for outcome in outcomes for line in outcome.failures])
        if self.has_queue:
            write_queue(self.out, self._results_to_review(outcomes), self.failures, decisions)

    @cached_property
    def _weights(self) -> dict[str, str]:
        engine = Engine(self._options.settings)
        return engine.weight_hashes | ({} if self._options.tables else engine.observer.weight_hashes)

    def _work(
        self, jobs: list[Job], cores: int, ray: str | None, progress: Callable[[Job, float], None]
    ) -> Iterator[Outcome]:
        if not jobs:
            return
        _ = self._weights  # a bad model is one error, not one for each file
        # The largest go first, so that no core is left alone with a long one at the end.
        jobs.sort(key=lambda job: -job.recording.size)
        if ray:
            from cabwatch.fleet.cluster import run_on_ray

            yield from run_on_ray(jobs, ray)
        elif len(jobs) == 1:
            yield process(replace(jobs[0], threads=cores), lambda share: progress(jobs[0], share))
        else:
            from cabwatch.fleet.workers import run_locally

            threads = max(1, cores // len(jobs))
            yield from run_locally([replace(job, threads=threads) for job in jobs], cores, progress)

    def _results_to_review(self, outcomes: list[Outcome]) -> dict[Path, dict]:
        """This run's results, and the newest earlier one of any other footage."""
        results = {outcome.job.folder: outcome.summary for outcome in outcomes if outcome.summary}
        files = {str(path) for job in self.jobs for path in job.recording.files}
        ids = {job.review_id for job in self.jobs}
        for folder, summary in self._saved.items():
            origin = summary["origin"]
            if files.isdisjoint(origin["files"]) and origin["review_id"] not in ids:
                results.setdefault(folder, summary)
                files.update(origin["files"])
                ids.add(origin["review_id"])
        return results


def _speed_limits(speed: SpeedLimit | None, recordings: list[Recording]) -> list[SpeedLimit | None]:
    """One for each recording: the same log for all, or from a folder the log with the recording's name."""
    if speed is None:
        return [None] * len(recordings)
    log = Path(speed.log).absolute()
    if not log.is_dir():
        speed = replace(speed, log=log, shared=len(recordings) > 1)
        speed.read()
        return [speed] * len(recordings)
    paths = sorted(path for path in log.rglob("*") if path.suffix.lower() in (".csv", ".gpx"))
    logs = {path.relative_to(log).with_suffix("").as_posix().casefold(): path for path in paths}
    own = [logs.get(str(recording.place).casefold()) for recording in recordings]
    if not any(own):
        raise CabwatchError(f"{log}: no log is named like a recording, as {recordings[0].place}.gpx or .csv")
    return [replace(speed, log=path) if path else None for path in own]
