"""A small archive of generated video, on this machine and on a real Ray cluster."""

import contextlib
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl
import pytest
from browser import open_page
from polars.testing import assert_frame_equal
from recordings import cabwatch, events_of, summary_of, write_drive

from cabwatch import CabwatchError, analyze
from cabwatch.fleet import Batch, Options
from cabwatch.video import VideoFile

NAP = {"shut": [(2.5, 6)], "seconds": 7}
ODD = '=1+1 <b>"it\'s" #1 100%?'


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    root = tmp_path_factory.mktemp("videos")
    write_drive(root / "north" / "drive.mp4")
    write_drive(root / "south" / "drive.mp4", **NAP)
    write_drive(root / f"{ODD}.mp4", shut=[(0.5, 2)])
    (root / "north" / "empty.avi").touch()
    return root


@pytest.fixture(scope="module")
def local(videos, tmp_path_factory):
    out = tmp_path_factory.mktemp("local")
    return out, cabwatch("analyze", videos, "--out", out, "--jobs", 2)


def test_a_bad_file_is_listed_while_the_rest_finish(local):
    out, done = local
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "empty.avi: the file is empty" in done.stderr
    verdicts = [summary_of(out / name)["verdict"] for name in ("north/drive", "south/drive", ODD)]
    assert verdicts == ["awake", "drowsy", "drowsy"]


def test_a_clip_shows_its_event_and_what_led_to_it(local):
    folder = local[0] / "south" / "drive"
    (sleep,) = events_of(folder, "sleep")
    assert [path.name for path in (folder / "clips").iterdir()] == [Path(sleep["clip"]).name]
    (seen,) = analyze(folder / sleep["clip"]).episodes
    assert (seen.start_s, seen.end_s) == pytest.approx((2, 5.5), abs=0.3)


def test_each_clip_plays_and_each_report_opens(local):
    with open_page(local[0] / "index.html") as page:
        assert "empty.avi: the file is empty" in page.inner_text("#failures")
        for name in ("south/drive.mp4", f"{ODD}.mp4"):
            page.locator("#events").get_by_text(name).click()
            page.wait_for_function("document.querySelector('video').currentTime > 0.1")
        page.click("#viewer a")
        assert page.inner_text("h1") == f"{ODD}.mp4"


def test_without_clips_no_picture_is_left(videos, local, tmp_path):
    out = shutil.copytree(local[0] / "south", tmp_path / "out")
    list(Batch([videos / "south"], out, Options(clips=False)).run())
    assert not list(out.rglob("*.mp4"))
    assert "data:image" not in (out / "drive" / "report.html").read_text()
    assert len(events_of(out / "drive", "sleep")) == 1


def test_a_closure_carries_across_the_cut_between_files(tmp_path):
    write_drive(tmp_path / "truck" / "=part9.mp4", **NAP, part=slice(42))
    write_drive(tmp_path / "truck" / "=part10.mp4", **NAP, part=slice(42, None))
    (outcome,) = Batch([tmp_path / "truck"], tmp_path / "out", Options(trips=True)).run()
    (sleep,) = events_of(tmp_path / "out" / "truck", "microsleep", "sleep")
    assert (sleep["kind"], sleep["file"], outcome.summary["frames"]) == ("sleep", "'=part9.mp4", 70)
    assert (float(sleep["start_s"]), float(sleep["end_s"])) == pytest.approx((2.5, 6), abs=0.2)
    assert VideoFile(tmp_path / "out" / "truck" / sleep["clip"]).duration_s > 6


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def until(found, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := found()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


@pytest.fixture
def cluster():
    """The address of a Ray head on loopback, its session id, and the environment that keeps it there."""
    pytest.importorskip("ray")
    with tempfile.TemporaryDirectory(prefix="ray") as home:  # short, since it holds Unix sockets
        # Without this file, Ray asks the cloud providers' metadata hosts where it runs.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        quiet = {"HOME": home, "RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
        quiet["RAY_USAGE_STATS_REPORT_URL"] = "off"  # Ray otherwise reports that its reports are disabled
        token = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
        environment, port = os.environ | quiet | token | {"RAY_TMPDIR": home}, free_port()
        command = [
            sys.executable,
            "-m",
            "ray.scripts.scripts",
            "start",
            "--head",
            "--block",
            f"--port={port}",
        ]
        command += ["--node-ip-address=127.0.0.1", "--num-cpus=1", "--include-dashboard=false"]
        command += ["--disable-usage-stats", "--no-monitor", "--object-store-memory=80000000"]
        head = subprocess.Popen(command, env=environment, start_new_session=True, stdout=subprocess.DEVNULL)
        try:
            until(lambda: head.poll() is not None or Path(home, "ray", "ray_current_cluster").exists())
            assert head.poll() is None
            yield f"127.0.0.1:{port}", head.pid, environment
        finally:
            for pid in session(head.pid):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            head.wait()


def session(leader):
    """The command line of each process in the session that this test started."""
    members = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if os.getsid(int(folder.name)) == leader:
                members[int(folder.name)] = (folder / "cmdline").read_bytes()
    return members


@pytest.mark.skipif(sys.platform != "linux", reason="finds Ray's worker through /proc")
def test_ray_gives_the_local_results_though_a_worker_is_killed(videos, local, cluster, tmp_path):
    address, head, environment = cluster
    command = [sys.executable, "-m", "cabwatch", "analyze", videos, "--out", tmp_path, "--ray", address]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as run:
        workers = until(
            lambda: (
                run.poll() is not None or [p for p, line in session(head).items() if b"ray::_process" in line]
            )
        )
        assert run.poll() is None, run.stderr.read()
        os.kill(workers[0], signal.SIGKILL)
        assert "empty.avi: the file is empty" in run.communicate(timeout=300)[1]
    files = sorted(path.relative_to(local[0]) for path in local[0].rglob("*") if path.is_file())
    assert files == sorted(path.relative_to(tmp_path) for path in tmp_path.rglob("*") if path.is_file())
    for name in files:
        if name.suffix == ".parquet":
            assert_frame_equal(*(pl.read_parquet((out / name).read_bytes()) for out in (tmp_path, local[0])))
        else:
            assert (tmp_path / name).read_bytes() == (local[0] / name).read_bytes(), name


def test_a_cluster_that_is_not_there_is_an_error(videos, tmp_path):
    pytest.importorskip("ray")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for address, cause in [(f"127.0.0.1:{closed.getsockname()[1]}", "refused"), ("depot", "HOST:PORT")]:
            with pytest.raises(CabwatchError, match=f"cannot join the Ray cluster at {address}: .*{cause}"):
                list(Batch([videos], tmp_path).run(ray=address))
