"""Alerts on standard output; messages and the status line on standard error."""

import logging
import os
import shutil
import threading
from contextlib import suppress
from typing import Any

from cabwatch.events import Alert
from cabwatch.live.workers import Worker
from cabwatch.outputs.pages import clock, words

STDOUT, STDERR = 1, 2
JOURNAL_WAIT_S = 0.03
_CLEAR_LINE = "\r\x1b[K"


class Terminal(logging.Handler):
    """Writes from threads, and past Python's buffers, so that a full pipe blocks no frame and no exit."""

    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json
        self._clear = _CLEAR_LINE if os.isatty(STDERR) else ""
        self._out: Worker[tuple[str, threading.Event]] = Worker(self._print_alert, "stdout")
        self._errors: Worker[str] = Worker(lambda text: _write(STDERR, text), "stderr")

    def emit(self, record: logging.LogRecord) -> None:
        self._errors.put(f"{self._clear}cabwatch: {record.getMessage()}\n")

    def show_alert(self, alert: Alert, body: bytes, written: threading.Event) -> None:
        line = f"{clock(alert.raised_s)}  {words(alert.kind)}: {alert.cause}"
        self._out.put((body.decode() if self._as_json else line, written))

    def show_status(self, status: dict[str, Any]) -> None:
        if self._clear and self._errors.idle:
            self._errors.put(self._clear + status_line(status)[: shutil.get_terminal_size().columns - 1])

    def drain(self, deadline: float) -> None:
        self._errors.put(self._clear)
        self._out.close(deadline)
        self._errors.close(deadline + JOURNAL_WAIT_S)

    def _print_alert(self, item: tuple[str, threading.Event]) -> None:
        line, written = item
        written.wait(JOURNAL_WAIT_S)  # what a reader has seen is then on disk, unless the disk is slow
        _write(STDOUT, f"{self._clear if os.isatty(STDOUT) else ''}{line}\n")


def status_line(status: dict[str, Any]) -> str:
    parts = [clock(status["time_s"]), f"eyes {status['eyes']}"]
    if status["alarm"]:
        parts.insert(1, words(status["alarm"]).upper())
    parts += [f"{name} {status[name]:.2f}" for name in ("openness", "drowsiness") if status[name] is not None]
    parts.append(f"dropped {status['dropped']}")
    if status["undelivered"]:
        parts.append(f"undelivered {status['undelivered']}")
    return "  ".join(parts)


def _write(descriptor: int, text: str) -> None:
    with suppress(OSError):  # the reader has gone, but the driver still needs the alarm
        os.write(descriptor, text.encode(errors="replace"))
