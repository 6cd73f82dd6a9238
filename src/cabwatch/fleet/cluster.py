"""Jobs on a Ray cluster whose nodes see the inputs and the output folder under the same paths."""

import logging
import socket
from collections.abc import Generator, Sequence
from urllib.parse import urlsplit

from cabwatch.errors import CabwatchError, needs_extra
from cabwatch.fleet.job import Job, Outcome, process
from cabwatch.fleet.workers import use_one_core

_RETRIES = 3  # after a worker or its node dies
_IN_FLIGHT = 1000  # tasks submitted at a time


def run_on_ray(jobs: Sequence[Job], address: str) -> Generator[Outcome, None, None]:
    """Outcomes as they come."""
    with needs_extra("ray"):
        import ray
    try:
        _knock(address)
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, ImportError, RuntimeError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise CabwatchError(f"cannot join the Ray cluster at {address}: {cause}") from error
    try:
        task = ray.remote(num_cpus=1, max_retries=_RETRIES)(_process)
        waiting = list(reversed(jobs))
        running: dict[ray.ObjectRef, Job] = {}
        while waiting or running:
            while waiting and len(running) < _IN_FLIGHT:
                job = waiting.pop()
                running[task.remote(job)] = job
            (reference,), _ = ray.wait(list(running))
            job = running.pop(reference)
            try:
                yield ray.get(reference)
            except ray.exceptions.RayError as error:
                cause = str(error).strip().rpartition("\n")[2]
                yield Outcome(job, error=f"{job.recording.origin}: Ray could not run it: {cause}")
    finally:
        ray.shutdown()


def _knock(address: str) -> None:
    """Fail at once where Ray would retry for minutes, or would start a cluster, which asks cloud hosts."""
    if address != "auto":
        url = urlsplit(address if "://" in address else f"//{address}")
        if not (url.hostname and url.port):
            raise ValueError("give a running cluster as HOST:PORT, ray://HOST:PORT or auto")
        socket.create_connection((url.hostname, url.port), timeout=10).close()


def _process(job: Job) -> Outcome:
    use_one_core()
    return process(job)
