"""The published layouts, as small generated trees."""

import cv2
import numpy as np
import pytest

from cabwatch.datasets import ANOMALY, NORMAL, UNLABELLED, read_dataset, split_by_person
from cabwatch.datasets.eyeblink import read_tag
from cabwatch.errors import CabwatchError
from cabwatch.observations import Frame
from cabwatch.video import write_video


def put(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def labels(recording):
    return recording.labels_at(np.array([frame.time_s for frame in recording.frames()])).tolist()


def nthu(root):
    for person in [*range(1, 4), *range(5, 20)]:
        for scenario in ("glasses", "night_noglasses"):
            folder = root / "Training Dataset" / f"{person:03}" / scenario
            for clip, digit in (("sleepyCombination", "1"), ("nonsleepyCombination", "0")):
                put(folder / f"{clip}.avi")
                put(folder / f"{person:03}_{clip}_drowsiness.txt", digit * 100 + "\r\n")
                put(folder / f"{person:03}_{clip}_eye.txt", "2" * 100)
    for person in ("004", "022", "026", "030"):
        folder = root / "Evaluation Dataset" / person
        for video, text in (("nightnoglasses", "night_noglasses"), ("night_glasses", "nightglasses")):
            put(folder / f"{person}_{video}_mix.mp4")
            put(folder / f"{person}_{text}_mixing_drowsiness.txt", "0" * 60 + "1" * 40)
    return read_dataset(root)


def test_nthu_gives_the_papers_twelve_six_and_four_people(tmp_path):
    recordings = split_by_person(nthu(tmp_path))
    people = {s: {r.person for r in recordings if r.split == s} for s in ("train", "validation", "test")}
    assert [len(group) for group in people.values()] == [12, 6, 4]
    assert people["test"] == {"004", "022", "026", "030"}
    drowsy = {
        r.path.stem[-17:]: r.labels_at(np.arange(100) / 15).sum() for r in recordings if r.split == "test"
    }
    assert set(drowsy.values()) == {40}
    for recording in (r for r in recordings if r.split != "test"):
        assert recording.labels_at(np.arange(100) / 30).all() == (recording.path.stem == "sleepyCombination")


def test_nthu_labels_may_be_a_little_short_or_long_but_not_another_videos(tmp_path):
    recording = nthu(tmp_path)[0]
    assert recording.labels_at(np.arange(102) / 30)[-3:].tolist() == [ANOMALY, UNLABELLED, UNLABELLED]
    assert len(recording.labels_at(np.arange(98) / 30)) == 98
    with pytest.raises(CabwatchError, match=r"mix\.mp4: it has 200 frames but 100 labels"):
        recording.labels_at(np.arange(200) / 30)


def test_nthu_video_needs_readable_labels(tmp_path):
    put(tmp_path / "001/glasses/yawning.avi")
    with pytest.raises(CabwatchError, match=r"yawning\.avi: no _drowsiness\.txt"):
        read_dataset(tmp_path)
    put(tmp_path / "001/glasses/001_yawning_drowsiness.txt", "0012")
    with pytest.raises(CabwatchError, match="label 4 is '2'"):
        read_dataset(tmp_path)


def test_yawdd_names_are_untidy_and_a_person_is_sex_and_number(tmp_path):
    for name in (
        "Mirror/Female_mirror/1-FemaleNoGlasses-Normal.avi",
        "Mirror/Female_mirror/1-FemaleGlasses-Talking&yawning.avi.avi",
        "Mirror/Female_mirror/._1-FemaleNoGlasses-Normal.avi",
        "Mirror/Male_mirror Avi Videos/1-MaleGlassesBeard -Talking .AVI",
        "Mirror/Male_mirror Avi Videos/12-MaleNoGlassesmoustache-Yawning.avi",
        "Dash/Male/3-MaleGlasses.avi",
    ):
        put(tmp_path / name)
    assert sorted((r.person, r.labels.rest) for r in read_dataset(tmp_path)) == [
        ("female 1", NORMAL),
        ("female 1", ANOMALY),
        ("male 1", NORMAL),
        ("male 12", ANOMALY),
    ]


def test_rldd_keeps_alert_and_drowsy_videos_and_their_parts(tmp_path):
    for name in ("1_part1/01/0.mov", "1_part1/01/5.MOV", "1_part1/01/10.MOV", "3_part2/32/10_2.m4v"):
        put(tmp_path / f"Fold{name}")
    found = [(r.person, r.labels.rest) for r in read_dataset(tmp_path)]
    assert found == [("1", NORMAL), ("1", ANOMALY), ("32", ANOMALY)]


@pytest.mark.parametrize("separator, title", [(",", ""), (";", "DAD test labels\n\n")])
def test_dad_pictures_run_in_number_order_and_blank_cells_repeat(tmp_path, separator, title):
    for part in ("Tester1/normal_driving_1", "Tester1/drinking", "val01/rec1", "val01/rec2"):
        for view in ("front_IR", "top_IR"):
            (tmp_path / part / view).mkdir(parents=True)
            for number in range(12):
                cv2.imwrite(str(tmp_path / part / view / f"img_{number}.png"), np.full((8, 8), number, "u1"))
    rows = "val01,rec1,0.0,4.0,N\n,,5,11,A\n,,,,\n,rec2,0,9,N\n"
    put(tmp_path / "LABEL.csv", title + rows.replace(",", separator))

    drinking, normal, first, second = read_dataset(tmp_path)
    assert [frame.grey[0, 0] for frame in normal.frames()] == list(range(12))
    assert (labels(normal), labels(drinking)) == ([NORMAL] * 12, [ANOMALY] * 12)
    assert labels(first) == [NORMAL] * 5 + [ANOMALY] * 7
    assert labels(second) == [NORMAL] * 10 + [UNLABELLED] * 2
    assert (normal.split, second.split, second.person) == ("train", "test", "val01")

    put(tmp_path / "LABEL.csv", "val01,rec1,0,4,N\n,,5,eleven,A\n")
    with pytest.raises(CabwatchError, match="line 2"):
        read_dataset(tmp_path)


def eyeblink(folder, records):
    write_video(folder / "000007F_FBN.mp4", (Frame(n / 30, np.zeros((16, 16), "u1")) for n in range(8)))
    lines = [f"{record}:0:0:9:9:1:2:3:4:5:6:7:8" for record in records]
    put(folder / "000007F_FBN.tag", "\r\n".join(["#glasses: NO", "#start", *lines, "#end"]))
    return read_dataset(folder)[0]


def test_eyeblink_marks_shut_eyes_but_not_winks_or_hidden_ones(tmp_path):
    records = ["2:-1:X:X:X:X:X", "3:1:X:C:X:C:X", "4:1:N:C:X:X:N", "5:-1:X:C:X:X:X", "6:-1:X:X:N:X:N"]
    recording = eyeblink(tmp_path, records)
    assert recording.person == "000007F"
    assert labels(recording) == [-1, -1, NORMAL, ANOMALY, ANOMALY, NORMAL, -1, -1]


def test_eyeblink_tags_of_a_longer_video_and_broken_ones_are_refused(tmp_path):
    with pytest.raises(CabwatchError, match=r"labels run to 10\.0 s, but it ends at 0\.3 s"):
        labels(eyeblink(tmp_path, ["299:-1:X:X:X:X:X"]))
    with pytest.raises(CabwatchError, match="line 3 is not a record"):
        eyeblink(tmp_path, ["2:-1:X:X:X"])


def test_a_frame_table_may_leave_frames_out_but_not_run_past_the_video(tmp_path):
    put(tmp_path / "labels.csv", "Clip;Subject;Frame;Closed\na.mp4;4;1;0\na.mp4;4;2;1\nb.mp4;5;90;1\n")
    first, second = read_dataset(tmp_path)
    assert (first.person, first.labels_at(np.arange(9) / 30).tolist()) == ("4", [-1, 0, 1] + [-1] * 6)
    with pytest.raises(CabwatchError, match="9 frames but 91 labels"):
        second.labels_at(np.arange(9) / 30)
    put(tmp_path / "labels.csv", "clip;subject;frame;closed\na.mp4;4;1.200;0\n")
    with pytest.raises(CabwatchError, match="whole frame number"):
        read_dataset(tmp_path)


def test_real_zju_frame_numbers_count_packets(data):
    (recording,) = read_dataset(data / "formats" / "video")
    assert set(read_tag(recording.path.with_suffix(".tag"))["blink_id"]) == {-1, 1, 2}
    times_s = np.array([frame.time_s for frame in recording.frames()])
    shut_s = times_s[recording.labels_at(times_s) == ANOMALY]
    # Packets 42 to 54 and 104 to 111, which lie 6 and 9 empty packets into the file.
    assert len(times_s) == 95
    assert (shut_s[[0, -1]] * 30.016).round().tolist() == [48, 120]


def test_an_unknown_layout_points_to_the_manifest(tmp_path):
    put(tmp_path / "drive.mp4")
    with pytest.raises(CabwatchError, match="list its videos in a manifest"):
        read_dataset(tmp_path)
