"""One run of `cabwatch monitor`: the loop from the newest frame to every output, and its end."""

import errno
import itertools
import logging
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from cabwatch.errors import CabwatchError
from cabwatch.events import Alert
from cabwatch.live.delivery import Courier, Destination
from cabwatch.live.feed import Feed
from cabwatch.live.journal import Journal, message
from cabwatch.live.monitor import Monitor
from cabwatch.live.page import Page
from cabwatch.live.sound import Speaker
from cabwatch.live.sources import Source
from cabwatch.live.terminal import Terminal
from cabwatch.observations import Grey
from cabwatch.settings import Settings

log = logging.getLogger(__name__)

OUTBOX = ".outbox"
STATUS_EVERY_S = 0.25
# From the stop. The result is saved meanwhile, so that stuck outputs and a long run do not add up.
JOURNAL_BY_S = 1.0
DELIVERY_BY_S = 1.5
GOODBYE_S = 0.5


class Session:
    """Only the networks and the rules run on the caller's thread. Each output has its own."""

    def __init__(
        self,
        source: Source,
        settings: Settings,
        out: Path,
        terminal: Terminal,
        speaker: Speaker | None = None,
        destinations: Sequence[Destination] = (),
        serve: tuple[str, int] | None = None,
    ) -> None:
        self.feed = Feed(source)
        self.monitor = Monitor(settings, spill_dir=out)
        self._terminal = terminal
        self._speaker = speaker
        self._frames = self._events_written = 0
        self._status_due_s = 0.0
        self._alarm: Alert | None = None
        self._couriers: list[Courier] = []
        self._page = Page(*serve, source.label, self.status) if serve else None
        self.folder = _new_folder(out, source)
        self._couriers += [Courier(destination, out / OUTBOX) for destination in destinations]
        self._journal = Journal(self.folder, self._couriers)
        for destination in destinations:
            destination.start(self.status)

    def status(self) -> dict[str, Any]:
        """The present state, for the status line, the page and the heartbeat. Any thread may ask."""
        monitor, alarm = self.monitor, self._alarm
        return {
            "time_s": round(max(monitor.time_s, 0.0), 3),
            "alarm": alarm and alarm.kind,
            "cause": alarm and alarm.cause,
            "eyes": monitor.eyes,
            "openness": monitor.openness and round(monitor.openness, 3),
            "drowsiness": monitor.drowsiness and round(monitor.drowsiness, 3),
            "frames": self._frames,
            "dropped": self.feed.dropped,
            "undelivered": sum(courier.waiting for courier in self._couriers),
        }

    def run(self) -> None:
        """Monitor until the source ends or `feed.stopped` is set. Then save, even after an error."""
        log.info("watching %s; results in %s", self.feed.source.label, self.folder)
        if self._page:
            audience = "" if self._page.is_private else ", open to anyone who can reach this computer"
            log.info("live page at %s%s", self._page.url, audience)
        started = datetime.now(UTC)
        try:
            for time_s, grey in self.feed:
                self.step(time_s, grey)
        finally:
            self._end(started)

    def step(self, time_s: float, grey: Grey | None) -> None:
        """Judge one frame, or one beat without any, and tell the outputs."""
        monitor = self.monitor
        alerts = monitor.no_frame(time_s) if grey is None else monitor.update(grey, time_s)
        self._frames += grey is not None
        self._alarm = alarm = monitor.alarm
        if self._speaker:
            self._speaker.held = alarm.kind if alarm else None
            for alert in alerts:
                self._speaker.play(alert.kind)
        for alert in alerts:
            body = message(alert, self.feed.source.label)
            self._terminal.show_alert(alert, body, self._journal.add_alert(body))
        if ended := monitor.events[self._events_written :]:
            self._journal.add_events(ended)
            self._events_written += len(ended)
        if self._page:
            self._page.show(time_s, grey, monitor.openness)
        if time_s >= self._status_due_s:
            self._status_due_s = time_s + STATUS_EVERY_S
            self._terminal.show_status(self.status())

    def _end(self, started: datetime) -> None:
        stopped = time.monotonic()
        if self._speaker:
            self._speaker.held = None
        self._journal.close(stopped + JOURNAL_BY_S)
        try:
            self._save(started)
        finally:
            for courier in self._couriers:
                courier.close(stopped + DELIVERY_BY_S)
            for courier in self._couriers:
                courier.destination.close(time.monotonic() + GOODBYE_S)
            if self._page:
                self._page.close()

    def _save(self, started: datetime) -> None:
        feed = self.feed
        result = self.monitor.finish(feed.source.label)
        result.summary["live"] = {
            "started_at": started.isoformat(timespec="milliseconds"),
            "frames_judged": self._frames,
            "frames_dropped": feed.dropped,
            "reconnections": feed.reconnections,
        }
        files = [{"name": feed.source.label, "start_s": 0.0}] if feed.source.recorded else []
        result.summary.update(files=files, failures=[])
        result.summary["notes"] += feed.source.notes
        result.save(self.folder)
        for note in feed.source.notes:
            log.warning("%s", note)
        log.info("verdict %s; %d frames judged, %d dropped", result.verdict, self._frames, feed.dropped)


def _new_folder(out: Path, source: Source) -> Path:
    """A folder of this run's own: a live run cannot be made again, so it never replaces another."""
    name = source.name if source.recorded else f"{source.name}-{datetime.now(UTC):%Y%m%dT%H%M%SZ}"
    folder = out / name
    for number in itertools.count(2):
        try:
            folder.mkdir(parents=True)
            break
        except OSError as error:
            if error.errno == errno.ENOSPC:  # the journal reports it; the driver still needs the alarm
                break
            if not folder.exists():
                raise CabwatchError(f"cannot keep results in {out}: {error.strerror} (see --out)") from error
        folder = out / f"{name}-{number}"
    return folder
