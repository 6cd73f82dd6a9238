"""`cabwatch monitor` as a process, against real servers."""

import contextlib
import json
import os
import pty
import re
import select
import signal
import subprocess
import sys

import polars as pl
import pytest
from live_servers import LOOPBACK, Run, wait_for

import cabwatch

RESULT = {"frames.parquet", "events.csv", "summary.json", "report.html"}


def journal(folder):
    return [json.loads(line) for line in (folder / "alerts.jsonl").read_text().splitlines()]


def ids(messages):
    """In order, each once: delivery may repeat a message."""
    return list(dict.fromkeys(each["id"] for each in messages))


def test_a_file_ends_with_the_result_folder_of_analyze(tmp_path, nap):
    with Run(tmp_path, nap) as run:
        assert run.process.wait(120) == 0
    assert run.folder.name == "nap"
    assert {path.name for path in run.folder.iterdir()} == RESULT | {"alerts.jsonl"}
    assert journal(run.folder) == run.alerts
    assert run.alert("microsleep")["start_s"] == pytest.approx(1, abs=0.5)
    recorded, frames = cabwatch.analyze(nap), pl.read_parquet(run.folder / "frames.parquet")
    assert frames.schema == recorded.frames.schema
    assert len(frames) + run.summary["live"]["frames_dropped"] == len(recorded.frames)
    assert set(run.summary) >= set(recorded.summary)
    assert run.summary["verdict"] == "drowsy"


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_the_closure_under_way_though_every_output_is_stuck(
    tmp_path, sleeper, broker, service, how
):
    service.status = None
    broker.process.send_signal(signal.SIGSTOP)
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    with contextlib.suppress(BlockingIOError):
        while True:
            os.write(writer, b"x" * 4096)
    os.set_blocking(writer, True)
    outputs = ["--mqtt", broker.url, "--webhook", service.url]
    with Run(tmp_path, sleeper, *outputs, stdout=writer, stderr=writer) as run:
        run.wait_for(lambda: service.posts and "sleep" in [each["kind"] for each in journal(run.folder)])
        run.process.send_signal(how)
        assert run.stop(how) == 0
    os.close(reader), os.close(writer)
    assert {path.name for path in run.folder.iterdir()} >= RESULT
    assert run.summary["counts"]["sleep"] + run.summary["counts"]["unresponsive"] == 1
    assert run.summary["monitored_s"] + run.summary["unmonitored_s"] < 19
    assert len(list(run.out.glob(".outbox/*/*.json"))) == 2 * len(journal(run.folder))


def test_a_kill_loses_no_event_and_the_next_run_delivers(tmp_path, sleeper, nap, broker, office, service):
    service.status = 503
    with Run(tmp_path, sleeper, "--mqtt", broker.url, "--webhook", service.url) as killed:
        killed.alert("sleep")
        printed = killed.alerts
        killed.wait_for(lambda: ids(office.on("alerts"))[: len(printed)] == ids(printed))
        killed.wait_for(lambda: len(list(killed.out.glob(".outbox/*/*.json"))) >= len(printed))
        killed.stop(signal.SIGKILL)
    folder = killed.folder
    kept = journal(folder)
    assert kept[: len(printed)] == printed
    assert "microsleep" in pl.read_csv(folder / "events.csv")["kind"]
    wait_for(lambda: office.on("status")[-1] == {"state": "offline"}, "the last will")

    service.status = 200
    with Run(tmp_path, sleeper, "--webhook", service.url) as again:
        again.wait_for(lambda: ids(service.taken)[: len(printed)] == ids(printed))
        assert again.stop(signal.SIGTERM) == 0
    assert (again.folder.name, journal(folder)) == ("sleeper-2", kept)


def test_camera_and_broker_both_restart_mid_run(tmp_path, nap, camera, broker, office, service):
    secrets = {"CABWATCH_SOURCE": camera.start(nap).url, "CABWATCH_MQTT": broker.url}
    with Run(tmp_path, "--webhook", service.url, env=secrets) as run:
        first = run.alert("microsleep")
        run.wait_for(lambda: first in office.on("alerts"))
        broker.stop(signal.SIGTERM)
        camera.stop()
        lost = run.alert("cannot_see", first["start_s"], "lost")
        assert lost["raised_s"] - lost["start_s"] <= 10
        assert lost not in office.on("alerts")
        camera.start(nap)
        broker.start()
        later = run.alert("microsleep", lost["raised_s"])
        run.wait_for(lambda: later in office.on("alerts") and later in service.taken)
        assert run.stop(signal.SIGTERM) == 0
    so_far = ids(run.alerts[: run.alerts.index(later) + 1])
    assert ids(office.on("alerts"))[: len(so_far)] == ids(service.taken)[: len(so_far)] == so_far
    wait_for(lambda: office.on("status")[-1]["state"] == "stopped", "the goodbye")
    assert run.summary["live"]["reconnections"] >= 1
    assert run.summary["source"] == f"rtsp://{LOOPBACK}:{camera.port}"
    assert b"s3cret" not in run.everything_written() + b"".join(each.payload for each in office.messages)


def test_a_camera_that_never_comes_is_an_alarm_and_an_unknown_verdict(tmp_path):
    with Run(tmp_path, "/dev/cabwatch-test-no-such-camera") as run:
        assert run.alert("cannot_see", cause="lost")["raised_s"] <= 10
        assert run.stop(signal.SIGINT) == 0
    assert run.log.count("not connected") == 1
    assert (run.summary["verdict"], run.summary["monitored_s"]) == ("unknown", 0)


def test_a_terminal_gets_a_status_line_and_alerts_in_words(tmp_path, nap):
    screen, device = pty.openpty()
    command = [sys.executable, "-m", "cabwatch", "monitor", nap, "--no-sound"]
    shown = b""
    with subprocess.Popen(command, cwd=tmp_path, stdout=device, stderr=device) as process:
        while process.poll() is None:
            shown += os.read(screen, 4096) if select.select([screen], [], [], 0.1)[0] else b""
    os.close(screen), os.close(device)
    assert re.search(rb"\r\x1b\[K0:0\d  MICROSLEEP  eyes closed  openness 0\.\d\d .*dropped \d+", shown)
    assert re.search(rb"0:0\d  microsleep: eyes shut for 1\.\d s", shown)
    assert (tmp_path / "results/nap/summary.json").exists()


def test_nothing_uses_the_network_unless_asked(tmp_path, nap):
    script = (
        "import os, sys\n"
        "watched = ('socket.__new__', 'socket.getaddrinfo', 'socket.gethostbyname')\n"
        "sys.addaudithook(lambda event, _: event in watched and os._exit(9))\n"
        "from cabwatch.cli import main; main()"
    )
    done = subprocess.run([sys.executable, "-c", script, "monitor", nap, "--no-sound"], cwd=tmp_path)
    assert done.returncode == 0


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["missing.mp4"], "missing.mp4: no such file"),
        (["{nap}", "--mqtt", "cab:s3cret@127.0.0.1"], "mqtt"),
        (["{nap}", "--webhook", "http://cab:s3cret/x@127.0.0.1"], "%2F"),
        (["{nap}", "http://cab:s3cret@127.0.0.1:{busy}"], "one camera, stream or file"),
        (["{nap}", "--serve", "--port", "{busy}"], "cannot serve"),
    ],
    ids=["file", "mqtt", "webhook", "extra", "port"],
)
def test_a_mistake_is_explained_and_leaves_nothing(tmp_path, nap, service, arguments, complaint):
    busy = service.address.split(":")[1]
    with Run(tmp_path, *(each.format(nap=nap, busy=busy) for each in arguments)) as run:
        assert run.process.wait(120) != 0
    assert complaint in run.log
    assert "Traceback" not in run.log
    assert "s3cret" not in run.log
    assert not run.out.exists()
