import base64
import json
import signal
import time
from itertools import islice

import pytest
from live_servers import ESCAPED_PASSWORD, PASSWORD, Mosquitto, WebServer, self_signed, wait_for

from cabwatch.errors import CabwatchError
from cabwatch.events import Alert, Event
from cabwatch.live.delivery import Courier
from cabwatch.live.journal import ALERTS, Journal, message
from cabwatch.live.webhook import Webhook
from cabwatch.live.workers import back_off


def alert(start_s):
    return message(Alert("microsleep", start_s, start_s + 1, "eyes shut for 1.0 s"), "camera 0")


def starts(messages):
    return [each["start_s"] for each in messages]


def stored(outbox):
    return starts(json.loads(path.read_text()) for path in sorted(outbox.glob("*/*.json")))


@pytest.fixture
def mqtt():
    """Starts a connection, and closes it after the test."""
    pytest.importorskip("paho.mqtt.client", reason="the mqtt extra is not installed")
    from cabwatch.live.mqtt import Broker

    opened = []

    def connect(url):
        opened.append(Broker(url))
        opened[-1].start(lambda: {"frames": 7})
        return opened[-1]

    yield connect
    for connection in opened:
        connection.close(time.monotonic())


def test_pauses_double_and_then_stay():
    assert list(islice(back_off(), 7)) == [0.25, 0.5, 1, 2, 4, 4, 4]


def test_a_webhook_gets_the_alert_its_id_and_the_login(tmp_path, service):
    body = alert(1)
    Courier(Webhook(service.url), tmp_path).post(body)
    path, headers, received, _ = wait_for(lambda: service.posts)[0]
    assert (path, received) == ("/hooks/s3cret?key=s3cret", json.loads(body))
    assert headers["Idempotency-Key"] == received["id"]
    assert base64.b64decode(headers["Authorization"].removeprefix("Basic ")).decode() == f"cab:{PASSWORD}"


@pytest.mark.parametrize("status", [503, 401, 302])
def test_alerts_wait_on_disk_through_an_outage_and_arrive_in_order(tmp_path, service, status, caplog):
    service.status = status
    courier = Courier(Webhook(service.url), tmp_path)
    for start_s in range(3):
        courier.post(alert(start_s))
    wait_for(lambda: len(service.posts) > 1)
    assert stored(tmp_path) == [0, 1, 2]
    service.status = 200
    wait_for(lambda: not courier.waiting)
    assert (starts(service.taken), stored(tmp_path)) == ([0, 1, 2], [])
    assert {path for path, *_ in service.posts} == {"/hooks/s3cret?key=s3cret"}
    assert f"HTTP {status}" in caplog.text
    assert "s3cret" not in caplog.text


def test_one_refused_alert_does_not_block_the_rest(tmp_path, service):
    courier = Courier(Webhook(service.url), tmp_path)
    for start_s, service.status in enumerate([422, 200]):
        courier.post(alert(start_s))
        wait_for(lambda: not courier.waiting)
    assert starts(service.taken) == [1]


def test_left_over_alerts_go_only_where_they_were_bound(tmp_path, service):
    service.status = None
    Courier(Webhook(service.url), tmp_path).post(alert(1))
    wait_for(lambda: service.posts)
    assert Courier(Webhook(f"http://{service.address}/other"), tmp_path).waiting == 0
    service.status = 200
    Courier(Webhook(service.url.replace(ESCAPED_PASSWORD, "mended")), tmp_path)
    assert starts(wait_for(lambda: service.taken)) == [1]


def test_an_alert_is_in_the_journal_before_it_is_sent(tmp_path, service):
    service.status = None
    journal = Journal(tmp_path, [Courier(Webhook(service.url), tmp_path / "outbox")])
    journal.add_alert(alert(1))
    received = wait_for(lambda: service.posts)[0][2]
    assert json.loads((tmp_path / ALERTS).read_text()) == received


def test_a_failed_disk_stops_no_delivery(tmp_path, service, caplog):
    folder = tmp_path / "card"
    folder.mkdir()
    journal = Journal(folder, [Courier(Webhook(service.url), folder / "outbox")])
    folder.rename(tmp_path / "pulled out")
    folder.write_text("not a folder")
    journal.add_events([Event("blink", 0, 0.2, "eyes shut for 0.2 s")])
    for start_s in range(2):
        journal.add_alert(alert(start_s))
    wait_for(lambda: len(service.taken) == 2)
    assert caplog.text.count("cannot write") == 1


def test_mqtt_alerts_outlast_a_broker_restart(tmp_path, broker, office, mqtt, caplog):
    courier = Courier(mqtt(broker.url), tmp_path / "outbox")
    courier.post(alert(0))
    wait_for(lambda: office.on("alerts") and not courier.waiting)
    broker.stop(signal.SIGTERM)
    for start_s in (1, 2):
        courier.post(alert(start_s))
    wait_for(lambda: "alerts wait on disk" in caplog.text)
    assert stored(tmp_path / "outbox") == [1, 2]
    broker.start()
    wait_for(lambda: 2 in starts(office.on("alerts")) and not courier.waiting)
    assert list(dict.fromkeys(starts(office.on("alerts")))) == [0, 1, 2]
    assert {each.qos for each in office.messages} == {1}


def test_an_alert_in_flight_when_the_broker_dies_is_sent_again(tmp_path, broker, office, mqtt):
    courier = Courier(mqtt(broker.url), tmp_path / "outbox")
    wait_for(lambda: office.on("status"))
    broker.process.send_signal(signal.SIGSTOP)
    courier.post(alert(1))
    assert (courier.waiting, stored(tmp_path / "outbox")) == (1, [1])
    broker.stop(signal.SIGKILL)
    broker.start()
    wait_for(lambda: not courier.waiting)
    assert stored(tmp_path / "outbox") == []


@pytest.mark.parametrize("trusted", [True, False])
def test_tls_delivers_only_to_a_trusted_certificate(tmp_path, mqtt, monkeypatch, caplog, trusted):
    certificate = self_signed(tmp_path)
    if trusted:
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with Mosquitto(tmp_path, certificate) as broker, WebServer(certificate=certificate) as service:
        destinations = [mqtt(broker.start().url), Webhook(service.url)]
        couriers = [Courier(destination, tmp_path / "outbox") for destination in destinations]
        for courier in couriers:
            courier.post(alert(1))
        if trusted:
            wait_for(lambda: not any(courier.waiting for courier in couriers))
        else:
            wait_for(lambda: caplog.text.count("certificate verify failed") == 2)
        assert (len(service.taken), len(stored(tmp_path / "outbox"))) == ((1, 0) if trusted else (0, 2))


def test_the_heartbeat_goes_on_until_the_goodbye(broker, office, mqtt, monkeypatch):
    monkeypatch.setattr("cabwatch.live.mqtt.HEARTBEAT_S", 0.05)
    connection = mqtt(broker.url)
    wait_for(lambda: office.on("status").count({"state": "online", "frames": 7}) >= 3)
    connection.close(time.monotonic() + 60)
    wait_for(lambda: office.on("status")[-1]["state"] == "stopped")


def test_a_wrong_mqtt_password_is_named_and_loses_nothing(tmp_path, broker, mqtt, caplog):
    courier = Courier(mqtt(broker.url.replace("s3cret", "wr0ng")), tmp_path / "outbox")
    courier.post(alert(1))
    wait_for(lambda: "not authorized" in caplog.text)
    assert stored(tmp_path / "outbox") == [1]
    assert "wr0ng" not in caplog.text


@pytest.mark.parametrize("topic", ["fleet/+", "fleet/#", "fleet/%23"])
def test_a_wildcard_topic_is_refused(broker, mqtt, topic):
    with pytest.raises(CabwatchError, match="wildcards"):
        mqtt(broker.url.replace("fleet/7", topic))
