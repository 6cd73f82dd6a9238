import subprocess
import sys
from itertools import groupby, pairwise

import numpy as np
import pytest
from live_servers import Program, Run, program, wait_for

from cabwatch.events import SEVERITY
from cabwatch.live.sound import RATE_HZ, TONES, samples

WINDOW = RATE_HZ // 50


def pitch_hz(sound):
    return np.abs(np.fft.rfft(sound * np.hanning(len(sound)), RATE_HZ)).argmax()


class Cab:
    """A sound server of the test's own, whose loudspeaker is a file."""

    def __init__(self, folder):
        self.env = {
            "PULSE_SERVER": f"unix:{folder}/socket",
            "HOME": str(folder),
            "XDG_RUNTIME_DIR": str(folder),
        }
        self.recording = folder / "heard.raw"

    def heard(self):
        """The pitches of the steady beeps so far."""
        raw = self.recording.read_bytes()
        windows = np.frombuffer(raw[: len(raw) // (2 * WINDOW) * 2 * WINDOW], np.int16).reshape(-1, WINDOW)
        pitches = [int(round(pitch_hz(window), -1)) if window.std() > 2000 else 0 for window in windows]
        return [pitch for pitch, run in groupby(pitches) if pitch and len(list(run)) > 1]


@pytest.fixture
def cab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cab")
    cab = Cab(folder)
    with Program() as server, Program() as ear, cab.recording.open("wb") as recording:
        server.launch(
            *(program("pulseaudio"), "-n", "--exit-idle-time=-1", "--disable-shm"),
            *("-L", f"module-null-sink sink_name=cab rate={RATE_HZ} channels=1 norewinds=1"),
            *("-L", f"module-native-protocol-unix auth-anonymous=1 socket={folder}/socket"),
            env=cab.env,
        )
        wait_for((folder / "socket").exists, "pulseaudio")
        arguments = ["-d", "cab.monitor", f"--rate={RATE_HZ}", "--channels=1", "--latency-msec=50"]
        ear.launch(program("parec"), *arguments, env=cab.env, stdout=recording)
        wait_for(lambda: cab.recording.stat().st_size, "the recording")
        yield cab


def test_worse_levels_are_louder():
    assert list(TONES) == sorted(TONES, key=SEVERITY.get)
    peaks = [np.abs(samples(kind)).max() for kind in TONES]
    assert all(softer < louder for softer, louder in pairwise(peaks))


def test_longer_closures_are_higher_and_quicker():
    for milder, worse in pairwise(["microsleep", "sleep", "unresponsive"]):
        assert pitch_hz(samples(worse)) > 1.2 * pitch_hz(samples(milder))
        assert TONES[worse].beep_s + TONES[worse].gap_s < TONES[milder].beep_s + TONES[milder].gap_s


def test_the_sound_test_plays_every_tone(cab):
    command = [sys.executable, "-m", "cabwatch", "monitor", "--test-sound"]
    printed = subprocess.run(command, env=cab.env, capture_output=True, text=True, check=True).stdout
    assert printed.split() == list(TONES)
    pitches = {pitch for tone in TONES.values() for pitch in tone.pitches_hz}
    wait_for(lambda: pitches <= set(cab.heard()), cab.heard)


def test_a_sleeper_hears_the_tone_rise_and_go_on(tmp_path, cab, sleeper):
    with Run(tmp_path, sleeper, sound=True, env=cab.env) as run:
        run.alert("unresponsive")
        one_round = TONES["unresponsive"].pitches_hz.count(2400)
        wait_for(lambda: cab.heard().count(2400) > 2 * one_round, cab.heard)
    heard = cab.heard()
    assert heard.index(1000) < heard.index(1400) < heard.index(1800)
