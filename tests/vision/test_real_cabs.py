"""The whole pipeline on real recordings."""

import cv2
import numpy as np
import pytest
from recordings import ffmpeg
from stories import judge

import cabwatch
from cabwatch.evaluation.vision import blinks, clips
from cabwatch.events import SEVERITY
from cabwatch.observations import Frame
from cabwatch.video import VideoFile
from cabwatch.vision import Observer

SLEEPERS = ["night_woman_063_10_1.mp4", "indoor_man_sleep.mp4"]


def sleep_times(result):
    (event,) = [event for event in result.episodes if SEVERITY[event.kind] >= SEVERITY["microsleep"]]
    return event.start_s, event.end_s


def test_both_sleepers_alarm_and_nobody_else_does(data):
    judged = [
        clips.Judged(clip, cabwatch.analyze(clip.video)) for clip in clips.read_clips(data / "eval/cab")
    ]
    assert [one.clip.video.name for one in judged if not one.alarm_is_right] == []
    assert [one.result.verdict for one in judged if one.clip.expected == "no_face"] == ["unknown"]


def test_minutes_of_an_awake_drivers_habits_are_not_drowsy_without_long_closures(data):
    verdicts = []
    for clip in clips.read_clips(data / "eval/cab"):
        once = Observer().observe(list(VideoFile(clip.video)))
        looped = np.tile(once, 25)
        looped["time_s"] = np.arange(len(looped)) * np.diff(once["time_s"]).mean()
        outcome = judge(looped)
        if clip.expected == "awake" and "long_closure" not in outcome.kinds:
            verdicts.append(outcome.verdict)
    assert len(verdicts) >= 5
    assert set(verdicts) == {"awake"}


def test_blinks_are_found(data):
    assert blinks.measure(blinks.read_labels(data / "eval/blinks"), cabwatch.Settings()).f1 >= 0.97


def at_five_a_second(frames):
    return list({int(frame.time_s * 5 + 0.01): frame for frame in reversed(frames)}.values())[::-1]


def with_drops(frames):
    return [
        frame
        for frame, luck in zip(frames, np.random.default_rng(0).random(len(frames)), strict=True)
        if luck > 0.35
    ]


def darkened(frames):
    return [Frame(frame.time_s, frame.grey // 5) for frame in frames]


def tilted(frames):
    height, width = frames[0].grey.shape
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), -15, 0.9)
    return [Frame(frame.time_s, cv2.warpAffine(frame.grey, matrix, (width, height))) for frame in frames]


@pytest.fixture(scope="module", params=SLEEPERS)
def sleeper(request, data):
    video = data / "eval/cab" / request.param
    return video, list(VideoFile(video)), sleep_times(cabwatch.analyze(video))


@pytest.mark.parametrize("change", [at_five_a_second, with_drops, darkened, tilted])
def test_a_sleep_keeps_its_times(sleeper, change):
    _, frames, times = sleeper
    assert sleep_times(clips.run(change(frames), cabwatch.Settings())) == pytest.approx(times, abs=0.35)


def test_a_sleep_keeps_its_times_beside_a_passenger(sleeper, data):
    video, frames, times = sleeper
    driver_height = cabwatch.analyze(video).frames["face_height"].median()
    awake = data / "eval/cab/day_woman_driving.mp4"
    scale = 0.8 * driver_height / cabwatch.analyze(awake).frames["face_height"].median()
    passenger, height = list(VideoFile(awake)), frames[0].grey.shape[0]
    matrix, width = np.array([[scale, 0, 0], [0, scale, 0.0]]), int(350 * scale)
    both = [
        Frame(
            time_s,
            np.hstack([cv2.warpAffine(passenger[int(time_s * 25)].grey, matrix, (width, height)), grey]),
        )
        for time_s, grey in frames
    ]
    assert sleep_times(clips.run(both, cabwatch.Settings())) == pytest.approx(times, abs=0.35)


def test_a_sleep_keeps_its_times_in_a_phones_sideways_file(sleeper, tmp_path):
    video, _, times = sleeper
    ffmpeg("-i", video, "-vf", "transpose=clock", "-preset", "ultrafast", tmp_path / "sideways.mp4")
    ffmpeg(
        "-i", tmp_path / "sideways.mp4", "-c", "copy", "-metadata:s:v", "rotate=90", tmp_path / "phone.mp4"
    )
    assert sleep_times(cabwatch.analyze(tmp_path / "phone.mp4")) == pytest.approx(times, abs=0.35)


def test_an_old_avi_gives_its_frames_and_blinks(data):
    result = cabwatch.analyze(data / "formats/video/000004M_FBN.avi")
    assert (len(result.frames), result.summary["counts"]["blink"]) == (95, 2)
