"""Files as cameras write them. The ffmpeg program makes them, and is the oracle for what a player shows."""

import gc
import threading
import weakref
from itertools import pairwise

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from recordings import ffmpeg

from cabwatch.errors import CabwatchError
from cabwatch.observations import Frame
from cabwatch.video import Trip, VideoFile, read_ahead, upright_grey, write_video
from cabwatch.video.file import _Clock

TENTHS = np.arange(20) / 10


def pattern(path, *options, size="96x64", seconds=2):
    ffmpeg("-f", "lavfi", "-i", f"testsrc=s={size}:d={seconds}:r=10", "-pix_fmt", "yuv420p", *options, path)
    return path


def times(video):
    return [frame.time_s for frame in video]


def first(path):
    return next(iter(VideoFile(path))).grey


def alike(a, b):
    return a.shape == b.shape and np.corrcoef(a.ravel(), b.ravel())[0, 1] > 0.95


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return pattern(tmp_path_factory.mktemp("video") / "plain.mp4", "-movflags", "faststart")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("b-frames.avi", "-c:v libx264"),
        ("no-time-stamps.h264", ""),
        ("late-start.ts", "-output_ts_offset 5000"),
        ("late-start.mp4", "-output_ts_offset 7"),
        ("late-start.mkv", "-output_ts_offset 7"),
        ("grey.mkv", "-c:v ffv1 -pix_fmt gray"),
        ("grey16.nut", "-c:v rawvideo -pix_fmt gray16be"),
        ("ten-bit.mp4", "-pix_fmt yuv420p10le"),
        ("rgb.avi", "-c:v rawvideo -pix_fmt bgr24"),
        ("packed.avi", "-c:v rawvideo -pix_fmt yuyv422"),
        ("palette.mov", "-c:v png -pix_fmt pal8"),
        ("motion-jpeg.avi", "-c:v mjpeg -pix_fmt yuvj422p"),
        ("100% concat:what?.webm", ""),
    ],
)
def test_any_format_gives_the_same_pictures_and_times(tmp_path, plain, name, options):
    video = VideoFile(pattern(tmp_path / name, *options.split()))
    frames = list(video)
    assert times(frames) == pytest.approx(TENTHS, abs=1e-3)
    assert frames[0].grey.dtype == np.uint8
    assert alike(frames[0].grey, first(plain))
    assert frames[0].grey.mean() == pytest.approx(first(plain).mean(), abs=12)
    assert video.notes == []


def test_odd_sizes_are_kept(tmp_path):
    assert first(pattern(tmp_path / "odd.mkv", "-c:v", "ffv1", size="97x65")).shape == (65, 97)


def test_wide_pixels_are_made_square(tmp_path, plain):
    assert first(pattern(tmp_path / "wide.mp4", "-vf", "scale=48:64,setsar=2")).shape == first(plain).shape


def test_variable_rate_keeps_each_frames_time(tmp_path):
    wanted = [0, 0.033, 0.05, 0.4, 0.41, 2.0, 2.1]
    write_video(tmp_path / "v.mp4", (Frame(time, np.zeros((33, 47), np.uint8)) for time in wanted))
    video = VideoFile(tmp_path / "v.mp4")
    assert times(video) == pytest.approx(wanted, abs=1e-4)
    assert video.notes == []


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_display_rotation_and_mirroring_are_applied(tmp_path, plain, degrees, mirrored):
    with av.open(plain) as source, av.open(tmp_path / "turned.mp4", "w") as turned:
        stream = turned.add_stream_from_template(source.streams.video[0])
        stream.set_display_rotation(degrees, hflip=mirrored)
        for packet in source.demux(video=0):
            if packet.size:
                packet.stream = stream
                turned.mux(packet)
    ffmpeg("-i", tmp_path / "turned.mp4", "-frames:v", 2, "-c:v", "ffv1", tmp_path / "shown.nut")
    assert np.array_equal(first(tmp_path / "turned.mp4"), first(tmp_path / "shown.nut"))


def test_a_change_of_size_with_a_clock_that_starts_again(tmp_path):
    halves = [pattern(tmp_path / f"{size}.ts", "-c:v", "libx264", size=size) for size in ("96x64", "128x96")]
    (tmp_path / "both.ts").write_bytes(b"".join(half.read_bytes() for half in halves))
    frames = list(VideoFile(tmp_path / "both.ts"))
    assert [frame.grey.shape for frame in frames] == [(64, 96)] * 20 + [(96, 128)] * 20
    assert times(frames) == pytest.approx(np.arange(40) / 10, abs=1e-3)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi", "ts"])
def test_a_file_cut_short_gives_its_frames_and_says_so(tmp_path, suffix):
    path = pattern(tmp_path / f"cut.{suffix}", "-movflags", "faststart", seconds=10, size="320x240")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    video = VideoFile(path, threads=3)
    found = times(video)
    assert 30 < len(found) < 75
    assert found == times(VideoFile(path, threads=1))
    assert found[:20] == pytest.approx(TENTHS, abs=1e-3)
    assert len(video.notes) == 1
    assert "cut short" in video.notes[0]


def test_sound_that_outlasts_the_pictures_is_no_fault(tmp_path, plain):
    ffmpeg("-i", plain, "-f", "lavfi", "-i", "sine=d=5", "-c:v", "copy", tmp_path / "sound.mkv")
    video = VideoFile(tmp_path / "sound.mkv")
    assert len(times(video)) == 20
    assert video.notes == []


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("missing.mp4", lambda path: None, "no such file"),
        ("empty.mp4", lambda path: path.touch(), "empty"),
        ("words.mp4", lambda path: path.write_text("not a video\n" * 50), "not a video"),
        ("notes.txt", lambda path: path.write_text("not a video\n" * 500), "not a video"),
        ("sound.wav", lambda path: ffmpeg("-f", "lavfi", "-i", "sine=d=1", path), "no picture track"),
        ("still.jpg", lambda path: pattern(path, "-frames:v", 1, "-pix_fmt", "yuvj420p"), "a still picture"),
        ("no-index.mp4", lambda path: path.write_bytes(pattern(path).read_bytes()[:2000]), "cut short"),
    ],
)
def test_what_is_not_video_gets_one_line_with_name_and_cause(tmp_path, name, make, cause):
    make(tmp_path / name)
    with pytest.raises(CabwatchError, match=rf"^[^\n]*{name}: [^\n]*{cause}[^\n]*$"):
        list(VideoFile(tmp_path / name))


@pytest.mark.parametrize(
    ("name", "count"), [("000004M_FBN.avi", 95), ("bbaf2n.mpg", 75), ("face_noface.mov", 169)]
)
def test_real_files(data, name, count):
    video = VideoFile(data / "formats" / "video" / name)
    found = times(video)
    assert (len(found), found[0], video.notes) == (count, 0, [])
    assert all(a < b for a, b in pairwise(found))


@given(st.lists(st.none() | st.floats(-1e5, 1e5), min_size=1))
def test_times_rise_from_zero_whatever_the_stamps(stamps):
    clock = _Clock(0.04)
    found = [clock.tick(stamp) for stamp in stamps]
    assert found[0] == 0
    assert all(a < b for a, b in pairwise(found))


def test_grey_is_the_luma_plane_unchanged_and_outlives_its_frame():
    planes = np.random.default_rng(0).integers(0, 256, (75, 100), np.uint8)
    frame = av.VideoFrame.from_ndarray(planes, "yuv420p")
    grey = upright_grey(frame)
    assert (grey == planes[:50]).all() and grey.flags.owndata


def test_reading_ahead_holds_few_large_frames():
    alive, most = weakref.WeakValueDictionary(), 0

    def frames():
        nonlocal most
        for number in range(60):
            alive[number] = grey = np.empty((2160, 3840), np.uint8)
            most = max(most, len(alive))
            yield Frame(number, grey)

    gc.disable()
    try:
        assert [time for block in read_ahead(frames()) for time in times(block)] == list(range(60))
    finally:
        gc.enable()
    assert most <= 9


def test_stopping_early_ends_the_decoding_thread(plain):
    blocks = read_ahead(VideoFile(plain))
    next(blocks)
    blocks.close()
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("decode")]


def test_a_trip_runs_on_across_files_and_keeps_a_pause(tmp_path):
    starts = {"a": "08:00:00", "b": "08:00:03", "c": "08:01:00"}
    paths = [
        pattern(tmp_path / f"{name}.mp4", "-metadata", f"creation_time=2025-01-01T{start}Z")
        for name, start in starts.items()
    ]
    assert times(Trip(paths)) == pytest.approx([*TENTHS, *(2 + TENTHS), *(60 + TENTHS)], abs=1e-3)


def test_a_bad_file_in_a_trip_leaves_a_gap(tmp_path, plain):
    (tmp_path / "bad.mp4").touch()
    trip = Trip([plain, tmp_path / "bad.mp4", plain])
    assert times(trip)[20] == pytest.approx(62)
    assert list(trip.failures) == [tmp_path / "bad.mp4"]
