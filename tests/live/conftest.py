import pytest
from live_servers import MediaMtx, Mosquitto, Subscriber, WebServer

from cabwatch.live.delivery import Courier
from cabwatch.video import write_video


@pytest.fixture(autouse=True)
def no_courier_outlives_its_test(monkeypatch):
    """Or it would keep calling a port that is no longer the test's own."""
    couriers, make = [], Courier.__init__
    monkeypatch.setattr(Courier, "__init__", lambda self, *args: make(self, *args) or couriers.append(self))
    yield
    for courier in couriers:
        courier.close(0)


@pytest.fixture
def broker(tmp_path):
    pytest.importorskip("paho.mqtt.client", reason="the mqtt extra is not installed")
    with Mosquitto(tmp_path) as broker:
        yield broker.start()


@pytest.fixture
def office(broker):
    subscriber = Subscriber(broker)
    yield subscriber
    subscriber.close()


@pytest.fixture
def service():
    with WebServer() as server:
        yield server


@pytest.fixture
def camera(tmp_path):
    with MediaMtx(tmp_path) as server:
        yield server


def _drive(tmp_path_factory, name, shut, seconds):
    from cabwatch.demo_drive import drive_frames

    path = tmp_path_factory.mktemp("drives") / name
    write_video(path, drive_frames(shut, seconds, fps=15))
    return path


@pytest.fixture(scope="session")
def nap(tmp_path_factory):
    """Four seconds, with the eyes shut from 1 s to 3 s."""
    return _drive(tmp_path_factory, "nap.mp4", [(1, 3)], 4)


@pytest.fixture(scope="session")
def sleeper(tmp_path_factory):
    """A short nap, and then sleep from 4 s to the end at 20 s."""
    return _drive(tmp_path_factory, "sleeper.mp4", [(1, 3), (4, 21)], 20)
