import http.client
import json
import re
import shutil
import signal
import socket

import cv2
import numpy as np
import pytest
from browser import open_page
from live_servers import LOOPBACK, Run

from cabwatch.live.page import TRACE_S, Page


@pytest.fixture
def page():
    page = Page(LOOPBACK, 0, "camera 0", lambda: {"eyes": "open"})
    yield page
    page.close()


def get(page, path, **headers):
    connection = http.client.HTTPConnection(*page.server_address, timeout=60)
    connection.request("GET", path, headers=headers)
    with connection.getresponse() as answer:
        return answer.status, answer.read()


def test_the_picture_is_the_newest_and_is_gone_with_the_camera(page):
    for level in (50, 200):
        page.show(level, np.full((1080, 1920), level, np.uint8), 1.0)
    picture = cv2.imdecode(np.frombuffer(get(page, "/picture.jpg")[1], np.uint8), cv2.IMREAD_GRAYSCALE)
    assert (picture.shape, picture.mean()) == ((360, 640), pytest.approx(200, abs=2))
    page.show(201, None, None)
    assert get(page, "/picture.jpg")[0] == 404


def test_the_trace_keeps_only_its_window(page):
    for time_s in range(100):
        page.show(time_s, None, None if time_s == 99 else 0.5)
    trace = json.loads(get(page, "/status.json")[1])["trace"]
    assert (trace[0], trace[-1]) == ([99 - TRACE_S, 0.5], [99, None])


@pytest.mark.parametrize(
    ("host", "status"), [("localhost:8765", 200), ("[::1]", 200), ("other.invalid", 403)]
)
def test_only_this_computers_own_names_open_a_loopback_page(page, host, status):
    assert get(page, "/status.json", Host=host)[0] == status


def test_a_viewer_who_hangs_holds_up_nobody(page):
    with socket.create_connection(page.server_address) as hung:
        hung.sendall(b"GET / HT")
        assert get(page, "/")[0] == 200


def test_chromium_shows_the_picture_the_trace_and_the_alarm(tmp_path, nap, camera):
    with open_page("data:,") as tab, Run(tmp_path, camera.start(nap).url, "--serve", "--port", "0") as run:
        tab.set_default_timeout(90_000)
        tab.goto(run.wait_for(lambda: re.search(r"live page at (http://127\.0\.0\.1:\d+/)\n", run.log))[1])
        tab.wait_for_selector("#alarm.microsleep:has-text('eyes shut for')")
        tab.wait_for_selector("#alarm:not(.microsleep)")
        tab.wait_for_selector("#picture:visible")
        assert tab.get_attribute("#trace", "d").count("L") > 5
        assert "s3cret" not in tab.content()
        camera.stop()
        tab.wait_for_selector("#alarm.cannot_see:has-text('lost')")
        tab.wait_for_selector("#blank:visible")
        assert run.stop(signal.SIGTERM) == 0
        tab.wait_for_selector("#alarm:has-text('not monitoring')")


def test_markup_in_a_file_name_stays_text(tmp_path, sleeper):
    name = "<img src=x onerror=alert(1)>'\".mp4"
    video = shutil.copy(sleeper, tmp_path / name)
    with open_page("data:,") as tab, Run(tmp_path, video, "--serve", "--port", "0") as run:
        tab.goto(run.wait_for(lambda: re.search(r"live page at (\S+)\n", run.log))[1])
        assert tab.inner_text("h1") == name
        run.wait_for(lambda: tab.evaluate("document.getElementById('picture').naturalWidth"))
