"""The built-in tones, and playing them off the capture thread."""

import io
import logging
import threading
import time
from collections.abc import Callable, Generator
from functools import cache
from typing import NamedTuple

import miniaudio
import numpy as np
from numpy.typing import NDArray

from cabwatch.errors import CabwatchError
from cabwatch.events import SEVERITY, Kind
from cabwatch.live.workers import spawn

log = logging.getLogger(__name__)

RATE_HZ = 24_000
BUFFER_MS = 30
STALL_S = 3.0
FADE_S = 0.005  # a beep that starts at full level clicks
REAL_BACKENDS = [backend for backend in miniaudio.Backend if backend.name not in ("NULL", "CUSTOM")]


class Tone(NamedTuple):
    pitches_hz: tuple[int, ...]  # one beep each
    beep_s: float
    gap_s: float
    level: float  # of full scale
    repeats: bool = False  # for as long as its cause lasts


# Each is louder than the last, and the closures also get higher and quicker. The other kinds are silent:
# they are signs for the record, and a tone for each would teach the driver to ignore tones.
TONES: dict[Kind, Tone] = {
    "cannot_see": Tone((520, 390), 0.25, 0.05, 0.25),
    "look_away": Tone((660, 660), 0.15, 0.10, 0.35),
    "drowsy": Tone((520, 660, 780), 0.20, 0.08, 0.45),
    "microsleep": Tone((1000,) * 3, 0.15, 0.10, 0.65, repeats=True),
    "sleep": Tone((1400,) * 5, 0.09, 0.06, 0.85, repeats=True),
    "unresponsive": Tone((1800, 2400) * 5, 0.06, 0.015, 1.0, repeats=True),
}


@cache
def samples(kind: Kind) -> NDArray[np.int16]:
    """One round of a tone, mono at RATE_HZ."""
    tone = TONES[kind]
    times_s = np.arange(round((tone.beep_s + tone.gap_s) * RATE_HZ)) / RATE_HZ
    envelope = np.clip(np.minimum(times_s, tone.beep_s - times_s) / FADE_S, 0, 1)
    beeps = np.sin(2 * np.pi * np.outer(tone.pitches_hz, times_s)) * envelope
    return (beeps.ravel() * tone.level * 32767).astype(np.int16)


def _open_device() -> miniaudio.PlaybackDevice:
    return miniaudio.PlaybackDevice(
        nchannels=1,
        sample_rate=RATE_HZ,
        buffersize_msec=BUFFER_MS,
        backends=REAL_BACKENDS,
        app_name="cabwatch",
    )


def _play(take: Callable[[int], bytes]) -> None:
    """Play what `take(sample_count)` gives, until it gives nothing."""
    asked = threading.Event()
    ended = False

    def feed() -> Generator[bytes, int, None]:
        nonlocal ended
        count = yield b""
        while chunk := take(count):
            asked.set()
            count = yield chunk
        ended = True
        while True:
            asked.set()
            yield b""

    with _open_device() as device:
        feeder = feed()
        next(feeder)
        device.start(feeder)
        while not ended:
            if not asked.wait(STALL_S):
                raise miniaudio.MiniaudioError("the device stopped asking for sound")
            asked.clear()
        time.sleep(3 * BUFFER_MS / 1000)  # what the device still holds


def play_once(kind: Kind) -> None:
    """Play one round of a tone and wait for its end."""
    rest = io.BytesIO(samples(kind).tobytes())
    try:
        _play(lambda count: rest.read(2 * count))
    except miniaudio.MiniaudioError as error:
        raise CabwatchError(f"no sound device ({error.args[0]})") from None


class Speaker:
    """Plays the most urgent tone asked for. The device is opened for each, so it may be plugged in late."""

    def __init__(self) -> None:
        self.held: Kind | None = None  # the worst alarm still going on, whose tone may repeat
        self._kind: Kind | None = None
        self._rest = np.empty(0, np.int16)
        self._lock = threading.Lock()
        self._wanted = threading.Event()
        spawn(self._work, "sound")

    def play(self, kind: Kind) -> None:
        """Start a tone at once, unless a more urgent one is playing."""
        with self._lock:
            if kind in TONES and (self._kind is None or SEVERITY[kind] >= SEVERITY[self._kind]):
                self._kind, self._rest = kind, samples(kind)
                self._wanted.set()

    def _take(self, count: int) -> bytes:
        with self._lock:
            if not len(self._rest):
                held = self.held
                if held is None or held not in TONES or not TONES[held].repeats:
                    self._kind = None
                    return b""
                self._kind, self._rest = held, samples(held)
            taken, self._rest = self._rest[:count], self._rest[count:]
            return taken.tobytes()

    def _work(self) -> None:
        try:
            _open_device().close()
        except miniaudio.MiniaudioError:
            log.warning("no sound device: the driver will hear no alarm until one is connected")
        while self._wanted.wait():
            self._wanted.clear()
            try:
                _play(self._take)
            except miniaudio.MiniaudioError:
                log.warning("no sound device: the %s tone was not heard", self._kind)
                with self._lock:
                    self._kind = None
