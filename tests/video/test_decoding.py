"""Two decoders that take turns give what one gives."""

import threading

import av
import numpy as np
import pytest
from recordings import ffmpeg

from cabwatch.video import VideoFile, stretches


def film(path, x264="keyint=30", *options, size="96x64"):
    source = ("-f", "lavfi", "-i", f"testsrc2=s={size}:d=5:r=30", "-pix_fmt", "yuv420p")
    ffmpeg(*source, "-c:v", "libx264", "-x264-params", f"scenecut=0:{x264}", *options, path)
    return path


def count_stretches(path):
    with av.open(path) as container:
        stream = container.streams.video[0]
        numbers = stretches.Stretches(stream.cctx.extradata)
        return len({numbers.number(packet) for packet in container.demux(stream) if packet.size})


def assert_same_on_one_core_and_two(path, torn=0):
    one, two = VideoFile(path, threads=1), VideoFile(path, threads=2)
    pairs = list(zip(one, two, strict=True))
    assert all(a.time_s == b.time_s for a, b in pairs)
    assert sum(not np.array_equal(a.grey, b.grey) for a, b in pairs) <= torn
    assert (one.notes, one.end_s) == (two.notes, two.end_s)
    return len(pairs)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "h264", "flv"])
@pytest.mark.parametrize(
    ("x264", "count"),
    [
        ("keyint=30", 5),
        ("keyint=1", 7),
        ("keyint=40:bframes=5:b-adapt=0:repeat-headers=1:slices=2", 4),
        ("keyint=30:open-gop=1:b-adapt=0", 1),
        ("keyint=30:intra-refresh=1", 1),
    ],
)
def test_only_a_picture_that_nothing_looks_behind_starts_a_stretch(tmp_path, suffix, x264, count):
    path = film(tmp_path / f"v.{suffix}", x264)
    assert count_stretches(path) == count
    assert assert_same_on_one_core_and_two(path) == 150


def test_a_trimmed_and_rotated_copy(tmp_path):
    whole = film(tmp_path / "whole.mp4")
    ffmpeg("-ss", 0.5, "-i", whole, "-c", "copy", "-metadata:s:v", "rotate=90", tmp_path / "v.mp4")
    assert assert_same_on_one_core_and_two(tmp_path / "v.mp4") == 135
    assert {frame.grey.shape for frame in VideoFile(tmp_path / "v.mp4")} == {(96, 64)}


@pytest.mark.parametrize("suffix", ["ts", "mp4"])
def test_a_camera_that_changes_its_settings_midway(tmp_path, suffix):
    parts = [film(tmp_path / "a.ts"), film(tmp_path / "b.ts", "keyint=30:cabac=0", size="128x96")]
    (tmp_path / "list.txt").write_text("".join(f"file {part.name}\n" for part in [*parts, parts[0]]))
    ffmpeg("-f", "concat", "-i", tmp_path / "list.txt", "-c", "copy", tmp_path / f"v.{suffix}")
    assert count_stretches(tmp_path / f"v.{suffix}") == 5
    assert assert_same_on_one_core_and_two(tmp_path / f"v.{suffix}") == 450


def test_a_short_stretch_after_a_long_one_joins_the_next(tmp_path):
    path = film(tmp_path / "v.mp4", "keyint=200", "-force_key_frames", "2.5,3.5,4.5")
    assert count_stretches(path) == 3


def test_after_a_very_long_stretch_one_decoder_takes_the_rest(tmp_path, monkeypatch):
    monkeypatch.setattr(stretches, "_LONGEST", 40)
    path = film(tmp_path / "v.mp4", "keyint=90", "-force_key_frames", 1)
    assert count_stretches(path) == 2
    assert assert_same_on_one_core_and_two(path) == 150


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
@pytest.mark.parametrize("tenths", [3, 5, 7, 9])
def test_a_file_cut_short_in_either_decoders_stretch(tmp_path, suffix, tenths):
    path = film(tmp_path / f"v.{suffix}", "keyint=30", "-movflags", "faststart")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * tenths // 10])
    # A transport stream hands over its torn last frame, which FFmpeg fills in from whatever it holds.
    assert 10 < assert_same_on_one_core_and_two(path, torn=suffix == "ts") < 150


@pytest.mark.parametrize("seed", range(8))
def test_damage_loses_no_later_frame(tmp_path, seed):
    path = film(tmp_path / "v.mp4", "keyint=30", "-movflags", "faststart")
    last, data, random = (
        list(VideoFile(path))[-30:],
        bytearray(path.read_bytes()),
        np.random.default_rng(seed),
    )
    at = int(len(data) * random.uniform(0.2, 0.6))
    data[at : at + 1500] = random.bytes(1500)
    path.write_bytes(data)
    video = VideoFile(path, threads=2)
    found = list(video)[-30:]
    assert all(
        a.time_s == b.time_s and np.array_equal(a.grey, b.grey) for a, b in zip(found, last, strict=True)
    )
    assert "damaged" in video.notes[0]


def test_stopping_early_ends_both_decoders(tmp_path):
    frames = iter(VideoFile(film(tmp_path / "v.mp4"), threads=2))
    next(frames)
    assert sum(thread.name.startswith("decode") for thread in threading.enumerate()) == 2
    frames.close()
    assert not any(thread.name.startswith("decode") for thread in threading.enumerate())
