"""Alerts to a web service, one POST each."""

import base64
import http.client
import json
from collections.abc import Callable
from contextlib import closing
from typing import Any
from urllib.parse import quote

from cabwatch.live.delivery import Refused
from cabwatch.live.urls import Address

TIMEOUT_S = 10.0
# Answers about one message. Any other failure, a wrong login or path too, is an outage that can be mended.
REFUSALS = (400, 409, 413, 422)


class Webhook:
    """Follows no redirect: that would drop the body, or hand it and the login to another host."""

    def __init__(self, url: str) -> None:
        self.address = Address.parse(url, "webhook", ("http", "https"))
        parts = self.address.parts
        target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
        self._target = quote(target, safe="%/?:@!$&'()*+,;=")
        self._headers = {"Content-Type": "application/json", "User-Agent": "cabwatch"}
        if login := self.address.login:
            self._headers["Authorization"] = f"Basic {base64.b64encode(':'.join(login).encode()).decode()}"

    def start(self, status: Callable[[], dict[str, Any]]) -> None:
        """There is no standing connection."""

    def send(self, body: bytes) -> None:
        secure = self.address.parts.scheme == "https"
        connect = http.client.HTTPSConnection if secure else http.client.HTTPConnection
        port = self.address.parts.port or connect.default_port
        headers = {**self._headers, "Idempotency-Key": json.loads(body)["id"]}
        try:
            with closing(connect(self.address.host, port, timeout=TIMEOUT_S)) as connection:
                connection.request("POST", self._target, body, headers)
                status = connection.getresponse().status
        except http.client.HTTPException as error:
            raise ConnectionError("no valid answer") from error
        if status in REFUSALS:
            raise Refused(f"HTTP {status}")
        if not 200 <= status < 300:
            raise ConnectionError(f"HTTP {status}")

    def close(self, deadline: float) -> None:
        """There is no standing connection."""
