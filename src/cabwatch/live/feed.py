"""The capture thread, which keeps only the newest frame."""

import logging
import threading
import time
from collections.abc import Iterator

from cabwatch.live.sources import Source
from cabwatch.live.workers import back_off, spawn
from cabwatch.observations import Frame, Grey

log = logging.getLogger(__name__)

LOST_AFTER_S = 0.5
TICK_S = 0.05
_STAMP_JUMP_S = 5.0  # a stream's stamps that are this far off its pace have started again


class Feed:
    """Yields a time and the newest picture, or a time and None on a steady beat while a camera gives nothing.

    A file's frames keep their own times. Others are timed as they arrive, from the start of the iteration.
    """

    def __init__(self, source: Source) -> None:
        self.source = source
        self.stopped = False  # set it to end the iteration, from any thread or a signal handler
        self.reconnections = 0
        self._overwritten = 0
        self._newest: Frame | None = None
        self._changed = threading.Condition()
        self._ended = False
        self._error: Exception | None = None

    @property
    def dropped(self) -> int:
        """Frames that arrived and were never judged."""
        return self._overwritten + self.source.skipped

    def __iter__(self) -> Iterator[tuple[float, Grey | None]]:
        self._origin = time.monotonic()
        capture = spawn(self._capture, "capture")
        seen_s = given_s = 0.0
        try:
            while not self.stopped:
                with self._changed:
                    self._changed.wait_for(lambda: self._newest or self._ended, TICK_S)
                    frame, self._newest, ended, now_s = self._newest, None, self._ended, self.now_s()
                if frame:
                    seen_s = given_s = frame.time_s
                    yield frame
                elif ended:
                    break
                elif not self.source.recorded and now_s - seen_s > LOST_AFTER_S:
                    # Back to the last frame, so that a blink in it does not last through the silence.
                    while given_s + TICK_S < now_s and not self.stopped:
                        given_s += TICK_S
                        yield given_s, None
        finally:
            self.stopped = True
            capture.join(4 * TICK_S)  # no longer, since it may be waiting on a dead camera
        if self._error:
            raise self._error

    def now_s(self) -> float:
        return time.monotonic() - self._origin

    def _capture(self) -> None:
        try:
            self._keep_connected()
        except Exception as error:
            self._error = error
        with self._changed:
            self._ended = True
            self._changed.notify()

    def _keep_connected(self) -> None:
        pauses, trouble = back_off(), None
        while not self.stopped:
            try:
                for time_s, grey in self._on_time(self.source.pictures()):
                    if trouble:
                        log.info("%s: connected", self.source.label)
                        pauses, trouble = back_off(), None
                        self.reconnections += 1
                    self._offer(time_s, grey)
                return
            except ConnectionError as error:
                if trouble != str(error):
                    log.warning("%s: %s; trying again", self.source.label, error)
                trouble = str(error)
                time.sleep(next(pauses))

    def _on_time(self, pictures: Iterator[tuple[float | None, Grey]]) -> Iterator[tuple[float | None, Grey]]:
        """Hold back each picture that has a time until it is due."""
        zero_s = None
        for time_s, grey in pictures:
            if time_s is not None:
                offset_s = self.now_s() - time_s
                if zero_s is None or (not self.source.recorded and abs(offset_s - zero_s) > _STAMP_JUMP_S):
                    zero_s = offset_s
                while not self.stopped and (early_s := zero_s + time_s - self.now_s()) > 0:
                    time.sleep(min(early_s, TICK_S))
            if self.stopped:
                return
            yield time_s if self.source.recorded else None, grey

    def _offer(self, time_s: float | None, grey: Grey) -> None:
        with self._changed:  # timed under the lock, so that no beat of silence can come after it in time
            self._overwritten += self._newest is not None
            self._newest = Frame(self.now_s() if time_s is None else time_s, grey)
            self._changed.notify()
