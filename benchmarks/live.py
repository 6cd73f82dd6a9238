"""The live alarm: delay and processor share at 480p and 30 frames a second, and memory over a shift."""

import itertools
import resource
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.timing import cab_video
from cabwatch.engine import Engine
from cabwatch.live.session import Session
from cabwatch.live.terminal import Terminal
from cabwatch.settings import Settings
from cabwatch.video import VideoFile

FPS = 30
HOURS = 8
FRAME_EVERY_S = 60  # in the simulated shift


class Replay:
    """A camera played by a file: each frame is decoded when it is due, on the capture thread."""

    name = label = "replay"
    recorded = False
    skipped = 0

    def __init__(self, path):
        self.path, self.notes = path, []

    def pictures(self):
        started = time.monotonic()
        for time_s, grey in VideoFile(self.path, threads=1):
            yield None, grey
            time.sleep(max(0, started + time_s + 1 / FPS - time.monotonic()))


class Silent(Terminal):
    def show_alert(self, *_):
        pass

    def show_status(self, *_):
        pass


def at_pace(what, video, out):
    session = Session(Replay(video), Settings(), out, Silent(as_json=True))
    delays_ms, cpu_s, wall_s = [], time.process_time(), time.monotonic()
    for time_s, grey in session.feed:
        session.step(time_s, grey)
        delays_ms.append(1000 * (session.feed.now_s() - time_s))
    share = (time.process_time() - cpu_s) / (time.monotonic() - wall_s)
    median, most, worst = np.percentile(delays_ms, [50, 95, 100])
    yield f"{what}: decoded to decided, 95th percentile", f"{most:.2f} ms", "under 3 ms"
    yield f"{what}: median, and worst", f"{median:.2f} ms, {worst:.0f} ms", "worst under 100 ms"
    yield f"{what}: share of one core, with H.264 decoding", f"{share:.1%}", "under 15%"
    yield f"{what}: frames dropped", f"{session.feed.dropped} of {len(delays_ms) + session.feed.dropped}", ""


def resident_mb():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def shift(video, out):
    """Every row passes through the rules and the journal. The networks see one frame in FRAME_EVERY_S."""
    session = Session(Replay(video), Settings(), out, Silent(as_json=True))
    engine = session.monitor.engine
    frames = list(itertools.islice(VideoFile(video), 10 * FPS))
    block = np.resize(Engine().observer.observe(frames), FRAME_EVERY_S * FPS - 1)
    greys, times_s = [frame.grey.copy() for frame in frames[::50]], np.arange(1, FRAME_EVERY_S * FPS) / FPS
    memory_mb = []
    del frames
    for start_s, grey in zip(range(0, HOURS * 3600, FRAME_EVERY_S), itertools.cycle(greys)):
        session.step(start_s, grey)
        block["time_s"] = start_s + times_s
        engine.take(block)
        memory_mb.append(resident_mb())
    first, last = memory_mb[len(memory_mb) // HOURS], memory_mb[-1]
    yield f"Memory after 1 and {HOURS} simulated hours", f"{first:.0f} MB, {last:.0f} MB", "flat"
    session.feed.stopped, started = True, time.monotonic()
    session.run()
    yield f"Stopping and saving {HOURS} hours", f"{time.monotonic() - started:.1f} s", "under 5 s"


def main():
    with tempfile.TemporaryDirectory() as name:
        out = Path(name)
        driver, nobody = cab_video(20), cab_video(60, clips=("no_face",))
        rows = [*at_pace("Driver", driver, out), *at_pace("Nobody", nobody, out), *shift(driver, out)]
    print("| Live, 854x480 at 30 frames a second | Measured | Target |\n|---|---|---|")
    print("\n".join(f"| {' | '.join(row)} |" for row in rows))


if __name__ == "__main__":
    main()
