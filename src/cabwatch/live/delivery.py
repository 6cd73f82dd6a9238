"""Getting each alert to a destination at least once, in order, across outages and restarts."""

import hashlib
import json
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

from cabwatch.files import atomic
from cabwatch.live.disk import append, sync_folder
from cabwatch.live.urls import Address
from cabwatch.live.workers import Worker, back_off

log = logging.getLogger(__name__)


class Refused(Exception):
    """The destination will never take this one message."""


class Destination(Protocol):
    address: Address

    def start(self, status: Callable[[], dict[str, Any]]) -> None:
        """Begin to connect, without waiting. `status` gives what a heartbeat should say."""

    def send(self, body: bytes) -> None:
        """Return once the message is acknowledged, or raise OSError or Refused."""

    def close(self, deadline: float) -> None: ...


class Courier:
    """Keeps a file for each alert until the destination has it, and starts with those an earlier run left."""

    def __init__(self, destination: Destination, outbox: Path) -> None:
        self.destination = destination
        # Without the login, so that mending a password strands nothing.
        self._folder = outbox / hashlib.sha256(destination.address.without_login.encode()).hexdigest()[:16]
        self._worker: Worker[tuple[Path, bytes]] = Worker(self._deliver, "courier")
        self._posted = self._settled = 0
        self._closed = False
        for path in sorted(self._folder.glob("[0-9]*.json")):
            with suppress(FileNotFoundError):  # another monitor that shares the outbox has just sent it
                self._queue(path, path.read_bytes())

    @property
    def waiting(self) -> int:
        return self._posted - self._settled

    def post(self, body: bytes) -> None:
        """Put an alert on disk, then in line. If the disk fails, it is still sent, and OSError is raised."""
        path = self._folder / f"{time.time_ns():020d}-{json.loads(body)['id']}.json"
        try:
            with atomic(path) as partial:
                append(partial, body)
            sync_folder(self._folder)
        finally:
            self._queue(path, body)

    def close(self, deadline: float) -> None:
        self._worker.close(deadline)
        self._closed = True
        if self.waiting:
            log.warning("%s: %d alerts wait on disk for the next run", self.destination.address, self.waiting)

    def _queue(self, path: Path, body: bytes) -> None:
        self._posted += 1
        self._worker.put((path, body))

    def _deliver(self, item: tuple[Path, bytes]) -> None:
        path, body = item
        for attempt, pause_s in enumerate(back_off()):
            if self._closed:
                return
            try:
                json.loads(body)  # a file that the disk has damaged must not block the rest
                self.destination.send(body)
                break
            except (Refused, json.JSONDecodeError, UnicodeDecodeError) as error:
                log.warning("%s: %s was not taken (%s)", self.destination.address, path.name, error)
                break
            except OSError as error:
                if not attempt:
                    log.warning(
                        "%s: %s; alerts wait on disk", self.destination.address, error.strerror or error
                    )
                time.sleep(pause_s)
        with suppress(OSError):
            path.unlink()
        self._settled += 1
