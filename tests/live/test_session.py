import errno
import gc
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from live_servers import wait_for

from cabwatch import CabwatchError, Settings
from cabwatch.live.session import Session
from cabwatch.live.sources import open_source
from cabwatch.live.terminal import Terminal
from cabwatch.live.webhook import Webhook
from cabwatch.video import VideoFile


def session(video, out, **outputs):
    return Session(open_source(str(video)), Settings(), out, Terminal(as_json=True), **outputs)


def test_the_alarm_starts_on_a_full_disk(tmp_path, nap, service, monkeypatch, caplog):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "mkdir", full)
    run = session(nap, tmp_path / "results", destinations=[Webhook(service.url)])
    for frame in VideoFile(nap):
        run.step(*frame)
    wait_for(lambda: "microsleep" in [each["kind"] for each in service.taken])
    assert "cannot write" in caplog.text


def test_a_file_in_the_place_of_the_results_is_explained(nap):
    with pytest.raises(CabwatchError, match=r"cannot keep results in .*nap\.mp4"):
        session(nap, nap)


def test_memory_does_not_grow_with_the_frames(tmp_path, nap, monkeypatch):
    monkeypatch.setattr("cabwatch.outputs.rows._SPILL_BYTES", 2000)
    run = session(nap, tmp_path, serve=("127.0.0.1", 0))
    awake = [frame.grey for frame in VideoFile(nap)][:10]
    snapshots = []
    tracemalloc.start()
    run.step(0, awake[0])
    earlier = run.monitor.engine.latest.repeat(2000)
    earlier["time_s"] = np.arange(2000) / 5
    run.monitor.engine.take(earlier)  # the rules' windows fill in their first minutes
    for n in range(1201):
        run.step(400 + n / 5, awake[n % 10].copy())
        if n in (700, 1200):  # once the libraries have filled their caches
            gc.collect()
            sys._clear_type_cache()  # it holds on to thousands of attribute names
            snapshots.append(tracemalloc.take_snapshot())
    tracemalloc.stop()
    run.feed.stopped = True
    run.run()
    growth = snapshots[1].compare_to(snapshots[0], "lineno")
    assert sum(line.size_diff for line in growth) / 500 < 20, growth[:5]  # a row has over 100 bytes
