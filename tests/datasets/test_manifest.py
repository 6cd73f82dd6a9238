from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cabwatch.datasets import Recording, read_dataset, split_by_person
from cabwatch.datasets.recording import SpanLabels
from cabwatch.errors import CabwatchError

TIMES_S = np.arange(8) / 2


@pytest.fixture
def manifest(tmp_path):
    (tmp_path / "day").mkdir()
    for name in ("a.mp4", "b.mp4", "day/c.mp4"):
        (tmp_path / name).touch()

    def read(text):
        (tmp_path / "videos.csv").write_text(text, "utf-8")
        return read_dataset(tmp_path / "videos.csv")

    return read


@pytest.mark.parametrize(
    "text",
    [
        "video,person,label,start_s,end_s\na.mp4,ann,normal,,\nb.mp4,bo,drowsy,1,2.5\n"
        "day/c.mp4,bo,normal,0,1\nday/c.mp4,bo,drowsy,3,4\n",
        "Night shift\n\nVideo;Person;Label;Start_s;End_s\r\na.mp4;Ann;Awake;;\r\n;;;;\r\n"
        "b.mp4; BO ;1;1,0;2,5\r\n"
        "day\\c.mp4;Bo;0;0;1\r\nday\\c.mp4;bo;Anomaly;3;4\r\n",
    ],
)
def test_whole_videos_and_stretches_however_the_table_was_saved(manifest, text):
    assert [(r.path.name, r.person, r.labels_at(TIMES_S).tolist()) for r in manifest(text)] == [
        ("a.mp4", "ann", [0] * 8),
        ("b.mp4", "bo", [0, 0, 1, 1, 1, 0, 0, 0]),
        ("c.mp4", "bo", [0, 0, -1, -1, -1, -1, 1, 1]),
    ]


def test_a_label_may_name_a_file_of_frame_labels(manifest, tmp_path):
    (tmp_path / "a.txt").write_text("00110000")
    (recording,) = manifest("video,person,label\na.mp4,7,a.txt\n")
    assert (recording.person, recording.labels_at(TIMES_S).tolist()) == ("7", [0, 0, 1, 1, 0, 0, 0, 0])


@pytest.mark.parametrize(
    "rows, message",
    [
        ("gone.mp4,ann,normal,,,", r"gone\.mp4, which is not there"),
        ("a.mp4,ann,sleepyish,,,", "label 'sleepyish'"),
        ("a.mp4,,normal,,,", "row 1 needs a video, a person and a label"),
        ("a.mp4,ann,drowsy,3,2,", "from 3 to 2 s"),
        ("a.mp4,ann,drowsy,3,,", "from 3 to nan s"),
        ("a.mp4,ann,drowsy,0,3,\na.mp4,ann,drowsy,1,2,\na.mp4,ann,normal,2.5,4,", r"both .* at 2\.5 s"),
        ("a.mp4,ann,drowsy,,,\n./a.mp4,bo,drowsy,,,", "two people"),
        ("a.mp4,ann,drowsy,,,holdout", "split 'holdout'"),
        ("a.mp4,ann,drowsy,0,1,train\na.mp4,ann,drowsy,2,3,test", "ann in two splits"),
        ("a.mp4,ann,normal,,,train\nb.mp4,Ann,drowsy,,,test", "ann is in two splits, train and test"),
        ("a.mp4,Zo\u00eb,normal,,,train\nb.mp4,Zoe\u0308,drowsy,,,test", "is in two splits"),
        ("a.mp4,ann,normal,,,\nb.mp4,bo,drowsy,,,", "nobody is left for the train split"),
    ],
)
def test_faults_are_named(manifest, rows, message):
    with pytest.raises(CabwatchError, match=message):
        split_by_person(manifest(f"video,person,label,start_s,end_s,split\n{rows}\n"))


def test_times_under_another_name_are_not_dropped(manifest):
    with pytest.raises(CabwatchError, match="start_s or end_s"):
        manifest("video,person,label,start,end\na.mp4,ann,drowsy,1,2\n")


def test_labels_past_the_end_of_the_video_are_refused(manifest):
    (recording,) = manifest("video,person,label,start_s,end_s\na.mp4,ann,drowsy,50,60\n")
    with pytest.raises(CabwatchError, match=r"a\.mp4: its labels run to 60\.0 s, but it ends at 4\.0 s"):
        recording.labels_at(TIMES_S)


@given(st.lists(st.integers(0, 30)).map(lambda people: [0, 1, 2, *people]), st.integers(0, 9))
def test_every_split_has_people_and_nobody_is_in_two(people, seed):
    recordings = split_by_person([Recording(Path("v"), str(p), SpanLabels()) for p in people], seed)
    assert {r.split for r in recordings} == {"train", "validation", "test"}
    assert len({(r.person, r.split) for r in recordings}) == len(set(people))
