import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage import data

from cabwatch.live.freeze import FROZEN_AFTER_S, FreezeWatch
from cabwatch.video import upright_grey

SCENE = data.camera()[:240, 100:420]


def frozen_times(pictures, fps=30):
    watch = FreezeWatch()
    return [n / fps for n, grey in enumerate(pictures) if watch.is_frozen(grey, n / fps)]


def with_sensor_noise(count):
    noise = np.random.default_rng(0).integers(0, 2, (count, *SCENE.shape), np.uint8)
    return list(SCENE // 2 + noise)


@given(st.integers(5, 60))
def test_a_repeated_picture_is_frozen_after_the_same_time_at_any_rate(fps):
    assert frozen_times([SCENE] * 5 * fps, fps)[0] == pytest.approx(FROZEN_AFTER_S, abs=2 / fps)


def test_a_still_scene_with_sensor_noise_is_not_frozen():
    assert frozen_times(with_sensor_noise(200)) == []


def test_a_camera_that_sends_each_frame_twice_is_not_frozen():
    assert frozen_times(grey for grey in with_sensor_noise(100) for _ in range(2)) == []


def test_a_freeze_ends_with_the_first_movement():
    assert frozen_times([SCENE] * 150 + [np.roll(SCENE, 2, axis=1)] * 30)[-1] == 149 / 30


def test_one_buffer_that_the_caller_fills_again_and_again_is_not_frozen():
    buffer = np.empty((120, 160), np.uint8)
    assert (
        frozen_times(np.copyto(buffer, grey[:120, :160]) or buffer for grey in with_sensor_noise(150)) == []
    )


@pytest.mark.parametrize("rate", [{"crf": "30"}, {"b": "300k"}])
@pytest.mark.parametrize("key_every", [15, 60])
def test_a_freeze_before_the_encoder_is_found_in_time(rate, key_every):
    encoder, decoder = av.CodecContext.create("libx264", "w"), av.CodecContext.create("h264", "r")
    encoder.height, encoder.width = SCENE.shape
    encoder.pix_fmt, encoder.framerate = "yuv420p", 30
    encoder.options = {"preset": "veryfast", "tune": "zerolatency", "g": str(key_every), **rate}
    pictures = []
    for n in range(300):
        frame = av.VideoFrame.from_ndarray(np.roll(SCENE, min(n, 30), axis=1), "gray").reformat(
            format="yuv420p"
        )
        pictures += [
            upright_grey(each) for packet in encoder.encode(frame) for each in decoder.decode(packet)
        ]
    times_s = frozen_times(pictures)
    assert 1 + FROZEN_AFTER_S - 0.1 <= times_s[0] <= 1 + 5
    assert len(times_s) == 300 - round(times_s[0] * 30)
