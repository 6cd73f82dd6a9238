"""Real servers on loopback that a test can stop and start, and a `cabwatch monitor` to point at them."""

import json
import os
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

LOOPBACK = "127.0.0.1"
PASSWORD = "s3cret:pass@word"
ESCAPED_PASSWORD = "s3cret%3Apass%40word"


def wait_for(condition, what="the condition", patience_s=90):
    """The first true value of `condition()`. The patience is only there to end a test that has failed."""
    deadline = time.monotonic() + patience_s
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what() if callable(what) else what}"
        time.sleep(0.05)
    return value


def program(name):
    path = shutil.which(name, path=f"{os.environ.get('PATH', '')}{os.pathsep}/usr/sbin")
    if not path:
        pytest.skip(f"{name} is not on the PATH")
    return path


def free_port():
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        return probe.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


def self_signed(folder):
    """One file with a key and its certificate for the loopback address."""
    path = folder / "server.pem"
    command = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext"
    arguments = [*command.split(), f"subjectAltName=IP:{LOOPBACK}", "-keyout", path, "-out", path]
    subprocess.run([program("openssl"), *arguments], check=True, capture_output=True)
    return path


class Program:
    """A child process that is killed when its block ends."""

    process = None

    def launch(self, *command, **options):
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(list(map(str, command)), **quiet | options)
        return self

    def stop(self, how=signal.SIGKILL):
        self.process.send_signal(how)
        return self.process.wait(90)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process:
            self.stop()


class Mosquitto(Program):
    """Needs a login, and keeps its subscribers' sessions across a stop by SIGTERM."""

    def __init__(self, folder, certificate=None):
        self.port = free_port()
        self.url = f"mqtt{'s' * bool(certificate)}://cab:{ESCAPED_PASSWORD}@{LOOPBACK}:{self.port}/fleet/7"
        logins = folder / "logins"
        subprocess.run([program("mosquitto_passwd"), "-b", "-c", logins, "cab", PASSWORD], check=True)
        self._config = folder / "mosquitto.conf"
        self._config.write_text(
            f"listener {self.port} {LOOPBACK}\nuser root\npassword_file {logins}\n"
            f"persistence true\npersistence_location {folder}/\n"
            + (f"certfile {certificate}\nkeyfile {certificate}\n" if certificate else "")
        )

    def start(self):
        self.launch(program("mosquitto"), "-c", self._config)
        wait_for(lambda: listens(self.port), "mosquitto")
        return self


class Subscriber:
    """The fleet's office: a lasting session on every topic of the broker."""

    def __init__(self, broker):
        paho = pytest.importorskip("paho.mqtt.client", reason="the mqtt extra is not installed")
        self.messages = []
        subscribed = threading.Event()
        self._client = client = paho.Client(paho.CallbackAPIVersion.VERSION2, "office", clean_session=False)
        client.username_pw_set("cab", PASSWORD)
        client.reconnect_delay_set(1, 1)
        client.on_connect = lambda *_: client.subscribe("#", qos=2)
        client.on_subscribe = lambda *_: subscribed.set()
        client.on_message = lambda _client, _data, message: self.messages.append(message)
        client.connect(LOOPBACK, broker.port)
        client.loop_start()
        wait_for(subscribed.is_set, "the subscription")

    def on(self, topic):
        return [json.loads(each.payload) for each in self.messages if each.topic == f"fleet/7/{topic}"]

    def close(self):
        self._client.disconnect()
        self._client.loop_stop()


class MediaMtx(Program):
    """An RTSP camera with a password, which shows a video file over and over."""

    def __init__(self, folder):
        self.port = free_port()
        self.url = f"rtsp://cab:s3cret%40word@{LOOPBACK}:{self.port}/cab"
        self._publisher = Program()
        self._config = folder / "mediamtx.yml"
        logins = [
            {"user": "any", "permissions": [{"action": "publish"}]},
            {"user": "cab", "pass": "s3cret@word", "permissions": [{"action": "read"}]},
        ]
        config = {
            **dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False),
            "rtspAddress": f"{LOOPBACK}:{self.port}",
            "rtspTransports": ["tcp"],
            "authInternalUsers": logins,
            "paths": {"cab": {}},
        }
        self._config.write_text(json.dumps(config))

    def start(self, video):
        self.launch(program("mediamtx"), self._config, cwd=self._config.parent)
        wait_for(lambda: listens(self.port), "mediamtx")
        self._publisher.__exit__()
        self._publisher.launch(
            *(program("ffmpeg"), "-re", "-stream_loop", "-1", "-i", video, "-c", "copy"),
            *("-f", "rtsp", "-rtsp_transport", "tcp", f"rtsp://{LOOPBACK}:{self.port}/cab"),
        )
        return self

    def __exit__(self, *_):
        self._publisher.__exit__()
        super().__exit__()


class WebServer:
    """Records each POST and answers with `status`, or never if that is None. `on_get(handler)` serves GET."""

    def __init__(self, on_get=None, certificate=None):
        self.status = 200
        self.posts = []  # path, headers, message, and the status that it got
        self.closing = threading.Event()
        owner = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body, status = self.rfile.read(int(self.headers["Content-Length"])), owner.status
                owner.posts.append((self.path, self.headers, json.loads(body), status))
                if status is None:
                    owner.closing.wait()
                    return
                self.send_response(status)
                self.send_header("Location", "/elsewhere")
                self.end_headers()

            def do_GET(self):
                on_get(self)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer((LOOPBACK, 0), Handler)
        self._server.handle_error = lambda *_: None
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.address = f"{LOOPBACK}:{self._server.server_port}"
        self.url = (
            f"http{'s' * bool(certificate)}://cab:{ESCAPED_PASSWORD}@{self.address}/hooks/s3cret?key=s3cret"
        )
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    @property
    def taken(self):
        return [message for _, _, message, status in self.posts if status == 200]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()


class Run(Program):
    """`cabwatch monitor --json`, silent unless asked, with its results and its output under `folder`."""

    def __init__(self, folder, *arguments, sound=False, env=None, **streams):
        self.out = folder / "results"
        self._stdout, self._stderr = folder / "stdout", folder / "stderr"
        command = [sys.executable, "-m", "cabwatch", "monitor", *arguments, "--json", "--out", self.out]
        own = {name: value for name, value in os.environ.items() if not name.startswith("CABWATCH_")}
        with self._stdout.open("w") as stdout, self._stderr.open("w") as stderr:
            streams = {"stdout": stdout, "stderr": stderr} | streams
            self.launch(*command, "--sound" if sound else "--no-sound", env=own | (env or {}), **streams)

    @property
    def alerts(self):
        return [json.loads(line) for line in self._stdout.read_text().split("\n")[:-1]]

    @property
    def log(self):
        return self._stderr.read_text()

    @property
    def folder(self):
        return max(path for path in self.out.iterdir() if not path.name.startswith("."))

    @property
    def summary(self):
        return json.loads((self.folder / "summary.json").read_text())

    def wait_for(self, condition):
        def met():
            ended = self.process.poll() is not None
            value = condition()
            assert value or not ended, f"the monitor ended early:\n{self.log}"
            return value

        return wait_for(met, lambda: f"the monitor:\n{self.log}\n{self.alerts}")

    def alert(self, kind, after_s=-1, cause=""):
        """Wait for the first such alert whose episode starts after `after_s` on the stream's clock."""

        def matches(alert):
            return alert["kind"] == kind and alert["start_s"] > after_s and cause in alert["cause"]

        return self.wait_for(lambda: next(filter(matches, self.alerts), None))

    def everything_written(self):
        """Its output, and the names and contents of its files."""
        paths = [self._stdout, self._stderr, *self.out.rglob("*")]
        return b"".join(path.name.encode() + (path.read_bytes() if path.is_file() else b"") for path in paths)
