"""The record on disk of a run that may be cut off at any moment."""

import json
import logging
import socket
import threading
import uuid
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from cabwatch.events import Alert, Event
from cabwatch.live.delivery import Courier
from cabwatch.live.disk import append, sync_folder
from cabwatch.live.workers import Worker
from cabwatch.outputs.result import EVENTS, events_csv

log = logging.getLogger(__name__)

ALERTS = "alerts.jsonl"
MESSAGE_VERSION = 1


def message(alert: Alert, source: str) -> bytes:
    """An alert as every output gives it: one line of JSON, with a new id."""
    fields = {
        "kind": alert.kind,
        "start_s": round(alert.start_s, 3),
        "raised_s": round(alert.raised_s, 3),
        "cause": alert.cause,
        "id": str(uuid.uuid4()),
        "raised_at": datetime.now(UTC).isoformat(timespec="milliseconds"),
        "host": socket.gethostname(),
        "source": source,
        "format_version": MESSAGE_VERSION,
    }
    return json.dumps(fields).encode()


class Journal:
    """Writes on its own thread, and hands an alert to the couriers once it is on disk."""

    def __init__(self, folder: Path, couriers: Sequence[Courier]) -> None:
        self._folder = folder
        self._couriers = couriers
        self._failing = False
        self._try(append, folder / ALERTS, b"")
        self._try(append, folder / EVENTS, events_csv([], header=True))
        for parent in (folder, folder.parent):
            self._try(sync_folder, parent)
        self._worker: Worker[Callable[[], None]] = Worker(lambda write: write(), "journal")

    def add_alert(self, body: bytes) -> threading.Event:
        """Returns a flag that is set once the alert has been written."""
        written = threading.Event()
        self._worker.put(partial(self._write_alert, body, written))
        return written

    def add_events(self, events: Sequence[Event]) -> None:
        self._worker.put(partial(self._try, append, self._folder / EVENTS, events_csv(events, header=False)))

    def close(self, deadline: float) -> None:
        self._worker.close(deadline)

    def _write_alert(self, body: bytes, written: threading.Event) -> None:
        self._try(append, self._folder / ALERTS, body + b"\n")
        written.set()
        for courier in self._couriers:
            self._try(courier.post, body)

    def _try(self, write: Callable[..., None], *arguments: object) -> None:
        """A full or failed disk is reported once, and stops neither the alarm nor the deliveries."""
        try:
            write(*arguments)
        except OSError as error:
            if not self._failing:
                log.warning("%s: cannot write (%s); the alarm goes on", self._folder, error.strerror)
            self._failing = True
