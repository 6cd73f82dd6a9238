"""Jobs on this machine's cores. Each worker holds one job at a time, so a crash is known to be that job's."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import cast

import cv2

from cabwatch.fleet.job import Job, Outcome, process


class _Worker:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")  # the decoder and ONNX Runtime do not survive a fork
        self.pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs,), daemon=True)
        self._process.start()
        theirs.close()

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self.pipe.close()


def run_locally(
    jobs: Sequence[Job], count: int, progress: Callable[[Job, float], None]
) -> Generator[Outcome, None, None]:
    """Outcomes as they come. A job whose worker dies is tried once more."""
    waiting, crashed = deque(jobs), set()
    idle: list[_Worker] = []
    busy: dict[Connection, tuple[_Worker, Job]] = {}
    try:
        while waiting or busy:
            while waiting and len(busy) < count:
                worker, job = idle.pop() if idle else _Worker(), waiting.popleft()
                busy[worker.pipe] = worker, job
                with suppress(OSError):  # a dead worker shows when its pipe is read
                    worker.pipe.send(job)
            for pipe in cast(list[Connection], wait(busy)):
                worker, job = busy[pipe]
                try:
                    message = pipe.recv()
                except (EOFError, OSError):
                    del busy[pipe]
                    worker.stop()
                    if job.folder in crashed:
                        yield Outcome(job, error=f"{job.recording.origin}: its worker process died twice")
                    else:
                        crashed.add(job.folder)
                        waiting.append(job)
                    continue
                if isinstance(message, Outcome):
                    idle.append(busy.pop(pipe)[0])
                    yield message
                else:
                    progress(job, message)
    finally:
        for worker in idle + [worker for worker, _ in busy.values()]:
            worker.stop()


def use_one_core() -> None:
    """Keep the libraries' own thread pools from competing with the other workers."""
    os.environ.setdefault("POLARS_MAX_THREADS", "1")
    cv2.setNumThreads(1)


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent stops its workers
    threading.Thread(target=_die_with_parent, daemon=True).start()
    use_one_core()
    with suppress(EOFError, OSError):
        while True:
            pipe.send(process(pipe.recv(), pipe.send))


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
