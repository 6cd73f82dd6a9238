import functools
import signal
import threading
import time
from itertools import islice, pairwise

import cv2
import numpy as np
import pytest
from live_servers import WebServer, wait_for

from cabwatch.errors import CabwatchError
from cabwatch.live import sources
from cabwatch.live.feed import TICK_S, Feed
from cabwatch.live.sources import open_source
from cabwatch.observations import Frame
from cabwatch.video import write_video


def level(grey):
    return round(grey.mean() / 8)


@pytest.fixture(scope="module")
def ramp(tmp_path_factory):
    """One second in which the frames count from 0 to 29 by their brightness."""
    path = tmp_path_factory.mktemp("videos") / "ramp.mp4"
    write_video(path, (Frame(n / 30, np.full((48, 64), 8 * n, np.uint8)) for n in range(30)))
    return path


def until_picture(frames):
    return next(time_s for time_s, grey in frames if grey is not None)


def until_silence(frames, length_s):
    beats = 0
    for time_s, grey in frames:
        beats = beats + 1 if grey is None else 0
        if beats * TICK_S >= length_s:
            return time_s
    raise AssertionError("the feed ended")


def test_a_file_keeps_its_own_times_and_is_never_early(ramp):
    feed, started = Feed(open_source(str(ramp))), time.monotonic()
    times_s = []
    for time_s, _ in feed:
        assert time.monotonic() - started >= time_s
        times_s.append(time_s)
    assert times_s[-1] == pytest.approx(29 / 30, abs=1e-3)
    assert len(times_s) + feed.dropped == 30


def test_a_slow_reader_gets_the_newest_frame_and_the_drops_are_counted(ramp):
    feed = Feed(open_source(str(ramp)))
    frames = iter(feed)
    first_s, _ = next(frames)
    wait_for(lambda: feed.dropped == 28 or first_s > 0.95)
    assert [round(time_s * 30) for time_s, _ in frames] == ([29] if first_s < 0.95 else [])


def test_an_error_while_capturing_reaches_the_caller(tmp_path):
    path = tmp_path / "still.png"
    cv2.imwrite(str(path), np.zeros((32, 32), np.uint8))
    with pytest.raises(CabwatchError, match="still picture"):
        list(Feed(open_source(str(path))))


def test_a_camera_is_waited_for_read_and_opened_again(ramp, monkeypatch, caplog):
    """With no camera to hand, OpenCV is given a file in its place."""
    plugged_in, opened, real = threading.Event(), [], cv2.VideoCapture

    def capture(device, _backend):
        opened.append(device)
        return real(str(ramp)) if plugged_in.is_set() else real()

    monkeypatch.setattr(cv2, "VideoCapture", capture)
    feed = Feed(open_source("2"))
    frames = iter(feed)
    beats = list(islice(frames, 15))
    assert [time_s for time_s, _ in beats] == pytest.approx(TICK_S * np.arange(1, 16))
    assert all(grey is None for _, grey in beats)
    plugged_in.set()
    shapes = set()
    while feed.reconnections < 2 or not shapes:
        shapes |= {grey.shape for _, grey in islice(frames, 1) if grey is not None}
    frames.close()
    assert (shapes, set(opened)) == ({(48, 64)}, {2})
    assert "camera 2: not connected" in caplog.text


@pytest.mark.parametrize("fault", ["restart", "hang"])
def test_rtsp_comes_back_after(fault, camera, ramp, caplog):
    feed = Feed(open_source(camera.start(ramp).url))
    times_s = []
    frames = (times_s.append(frame[0]) or frame for frame in feed)
    until_picture(frames)
    caplog.clear()
    camera.process.send_signal(signal.SIGKILL if fault == "restart" else signal.SIGSTOP)
    while "trying again" not in caplog.text:
        until_silence(frames, 0.6)
    camera.stop()
    camera.start(ramp)
    until_picture(frames)
    feed.stopped = True
    assert feed.reconnections >= 1
    assert all(earlier < later for earlier, later in pairwise(times_s))
    assert "s3cret" not in caplog.text


def test_a_wrong_rtsp_password_is_named(camera, ramp):
    stream = open_source(camera.start(ramp).url.replace("s3cret", "wr0ng"))
    with pytest.raises(ConnectionError, match="401") as failure:
        next(stream.pictures())
    assert "wr0ng" not in str(failure.value)


def test_a_decoder_that_falls_behind_skips_ahead(camera, ramp, monkeypatch):
    monkeypatch.setattr(sources, "BEHIND_S", 0.3)
    feed = Feed(open_source(camera.start(ramp).url))
    monkeypatch.setattr(sources, "upright_grey", lambda *_: time.sleep(0.15) or np.zeros((48, 64), np.uint8))
    frames = iter(feed)
    next(time_s for time_s, _ in frames if feed.source.skipped >= 20 or time_s > 60)
    until_picture(frames)
    frames.close()
    assert feed.dropped >= feed.source.skipped >= 20


def serve_mjpeg(handler, count):
    handler.send_response(200)
    handler.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
    handler.end_headers()
    for n in range(count):
        jpeg = cv2.imencode(".jpg", np.full((48, 64, 3), 8 * n, np.uint8))[1].tobytes()
        handler.wfile.write(b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg))
        handler.wfile.write(jpeg + b"\r\n")
        time.sleep(0.03)


def test_an_http_camera_that_hangs_up_is_called_again():
    with WebServer(functools.partial(serve_mjpeg, count=30)) as server:
        feed = Feed(open_source(f"http://{server.address}/video"))
        levels = []
        for time_s, grey in feed:
            levels += [] if grey is None else [level(grey)]
            feed.stopped = (feed.reconnections > 0 and 29 in levels) or time_s > 60
    assert feed.reconnections > 0
    assert 29 in levels


def test_a_file_served_over_http_plays_at_its_own_pace_and_ends(ramp):
    def serve(handler):
        handler.send_response(200)
        handler.send_header("Content-Length", str(ramp.stat().st_size))
        handler.end_headers()
        handler.wfile.write(ramp.read_bytes())

    with WebServer(serve) as server:
        feed = Feed(open_source(f"http://{server.address}/ramp.mp4"))
        times_s = [time_s for time_s, grey in feed if grey is not None]
    assert len(times_s) + feed.dropped == 30
    assert times_s[-1] >= 29 / 30
