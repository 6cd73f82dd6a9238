"""The live page and the small server behind it."""

import ipaddress
import json
import socket
import socketserver
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import urlsplit

import cv2

from cabwatch.errors import CabwatchError
from cabwatch.live.workers import spawn
from cabwatch.observations import Grey
from cabwatch.outputs.pages import render
from cabwatch.video.picture import shrink

TRACE_S = 30.0
PICTURE_SIDE = 640
_POLICY = (
    "default-src 'none'; img-src 'self' blob: data:; connect-src 'self'; "
    "script-src 'unsafe-inline'; style-src 'unsafe-inline'"
)


class Page(socketserver.ThreadingTCPServer):
    """Shows the newest picture and state. All of its work is done when asked, on the asker's own thread."""

    allow_reuse_address = True
    daemon_threads = True

    def __init__(self, host: str, port: int, source: str, status: Callable[[], dict[str, Any]]) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            super().__init__((host, port), _Request)
        except OSError as error:
            raise CabwatchError(
                f"cannot serve on {host} port {port}: {error.strerror} (see --host and --port)"
            ) from error
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{self.server_address[1]}/"
        self.is_private = _is_loopback(str(self.server_address[0]))
        self._html = render("live/templates/live.html", source=source, trace_s=TRACE_S).encode(
            errors="replace"
        )
        self._status = status
        self._grey: Grey | None = None
        self._trace: deque[tuple[float, float | None]] = deque()
        spawn(lambda: self.serve_forever(poll_interval=0.2), "page")

    def show(self, time_s: float, grey: Grey | None, openness: float | None) -> None:
        self._grey = grey
        self._trace.append((round(time_s, 2), None if openness is None else round(openness, 2)))
        while self._trace[0][0] < time_s - TRACE_S:
            self._trace.popleft()

    def close(self) -> None:
        self.shutdown()
        self.server_close()

    def content(self, path: str) -> tuple[str, bytes] | None:
        """The media type and body at a path."""
        if path == "/":
            return "text/html; charset=utf-8", self._html
        grey = self._grey
        if path == "/status.json":
            status = {**self._status(), "has_picture": grey is not None, "trace": list(self._trace)}
            return "application/json", json.dumps(status).encode()
        if path == "/picture.jpg" and grey is not None:
            jpeg = cv2.imencode(".jpg", shrink(grey, PICTURE_SIDE), (cv2.IMWRITE_JPEG_QUALITY, 70))[1]
            return "image/jpeg", jpeg.tobytes()
        return None


class _Request(BaseHTTPRequestHandler):
    server: Page
    timeout = 10

    def handle(self) -> None:
        with suppress(OSError):  # the viewer has left
            super().handle()

    def do_GET(self) -> None:
        # A web site can point its own name at 127.0.0.1, and would then be allowed to read the camera.
        if self.server.is_private and not _is_loopback(self._asked_host()):
            self.send_error(HTTPStatus.FORBIDDEN, "Open this page as localhost")
        elif content := self.server.content(self.path.partition("?")[0]):
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Type", content[0])
            self.send_header("Content-Length", str(len(content[1])))
            self.send_header("Cache-Control", "no-store")
            self.send_header("Content-Security-Policy", _POLICY)
            self.send_header("Cross-Origin-Resource-Policy", "same-origin")
            self.end_headers()
            self.wfile.write(content[1])
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def log_message(self, format: str, *args: Any) -> None:
        """Ten requests a second are no news."""

    def _asked_host(self) -> str:
        try:
            return urlsplit(f"//{self.headers.get('Host', '')}").hostname or ""
        except ValueError:
            return ""


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
