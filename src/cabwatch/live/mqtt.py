"""Alerts to an MQTT broker, with a heartbeat and a last will."""

import json
import logging
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from cabwatch.errors import CabwatchError, needs_extra
from cabwatch.live.urls import Address
from cabwatch.live.workers import spawn

with needs_extra("mqtt"):
    import paho.mqtt.client as paho
    from paho.mqtt.enums import CallbackAPIVersion

log = logging.getLogger(__name__)

HEARTBEAT_S = 5.0
KEEPALIVE_S = 10  # the broker sends the will after one and a half times this in silence


class Broker:
    """Publishes at QoS 1: alerts on PREFIX/alerts, and the state, retained, on PREFIX/status."""

    def __init__(self, url: str) -> None:
        self.address = Address.parse(url, "MQTT", ("mqtt", "mqtts"))
        self._prefix = unquote(self.address.parts.path).strip("/") or f"cabwatch/{socket.gethostname()}"
        if "#" in self.address.url.rpartition("@")[2] or set(self._prefix) & set("+#\0"):
            raise CabwatchError("the topic in the MQTT URL must not hold the wildcards + and #")
        self._connected = threading.Event()
        self._reported = False
        self._closing = False
        self._client = paho.Client(CallbackAPIVersion.VERSION2)

    def start(self, status: Callable[[], dict[str, Any]]) -> None:
        self._status = status
        client, secure = self._client, self.address.parts.scheme == "mqtts"
        if secure:
            client.tls_set()
        if login := self.address.login:
            client.username_pw_set(*login)
        client.will_set(f"{self._prefix}/status", json.dumps({"state": "offline"}), qos=1, retain=True)
        client.on_connect = lambda _client, _data, _flags, reason, _properties: self._on_answer(reason)
        client.on_connect_fail = lambda *_: self._on_down(f"no connection ({sys.exception()})")
        client.on_disconnect = lambda *_: self._on_down("connection lost")
        client.reconnect_delay_set(1, 4)
        port = self.address.parts.port or (8883 if secure else 1883)
        client.connect_async(self.address.host, port, KEEPALIVE_S)
        client.loop_start()
        spawn(self._keep_beating, "heartbeat")

    def send(self, body: bytes) -> None:
        """Return once the broker has the alert. The client itself sends it again after a reconnection."""
        self._connected.wait()
        message = self._client.publish(f"{self._prefix}/alerts", body, qos=1)
        try:
            message.wait_for_publish()
        except RuntimeError as error:
            raise ConnectionError("connection lost") from error

    def close(self, deadline: float) -> None:
        self._closing = True
        if self._connected.is_set():
            with suppress(RuntimeError):
                self._publish_status("stopped").wait_for_publish(max(deadline - time.monotonic(), 0))
        self._client.disconnect()

    def _publish_status(self, state: str) -> paho.MQTTMessageInfo:
        body = json.dumps({"state": state, **self._status()})
        return self._client.publish(f"{self._prefix}/status", body, qos=1, retain=True)

    def _keep_beating(self) -> None:
        while not self._closing:
            if self._connected.is_set():
                self._publish_status("online")
            time.sleep(HEARTBEAT_S)

    def _on_answer(self, reason: Any) -> None:
        if reason.is_failure:
            self._on_down(str(reason).lower())
            return
        log.info("%s: connected", self.address)
        self._reported = False
        self._publish_status("online")
        self._connected.set()

    def _on_down(self, cause: str) -> None:
        self._connected.clear()
        if not (self._reported or self._closing):
            log.warning("%s: %s; alerts wait on disk", self.address, cause)
        self._reported = True
