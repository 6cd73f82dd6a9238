"""Which tone plays, with the test in the place of the sound device."""

import queue

import miniaudio
import pytest
from live_servers import wait_for

from cabwatch.errors import CabwatchError
from cabwatch.live import sound
from cabwatch.live.sound import Speaker, play_once, samples

ALL = 10**6


@pytest.fixture(autouse=True)
def no_device(monkeypatch):
    def fail():
        raise miniaudio.MiniaudioError("failed to init device", -1)

    monkeypatch.setattr(sound, "_open_device", fail)


@pytest.fixture
def rig(monkeypatch):
    """A speaker on which a microsleep has begun, and the function from which a device draws its sound."""
    takes = queue.SimpleQueue()
    monkeypatch.setattr(sound, "_play", takes.put)
    speaker = Speaker()
    speaker.play("microsleep")
    while (take := takes.get(timeout=90)).__self__ is not speaker:
        pass  # an earlier test's speaker may still ask for the device
    return speaker, take


def test_a_worse_tone_cuts_in_and_a_milder_one_does_not(rig):
    speaker, take = rig
    take(100)
    for kind in ("sleep", "cannot_see", "yawn"):
        speaker.play(kind)
    assert (take(ALL), take(ALL)) == (samples("sleep").tobytes(), b"")


def test_a_closure_sounds_until_the_eyes_open(rig):
    speaker, take = rig
    speaker.held = "microsleep"
    assert [take(ALL) for _ in range(3)] == [samples("microsleep").tobytes()] * 3
    speaker.held = "drowsy"
    assert take(ALL) == b""


def test_no_sound_device_is_said_aloud(caplog):
    Speaker().play("sleep")
    wait_for(lambda: "the sleep tone was not heard" in caplog.text)
    assert "will hear no alarm" in caplog.text
    with pytest.raises(CabwatchError, match="no sound device"):
        play_once("sleep")
