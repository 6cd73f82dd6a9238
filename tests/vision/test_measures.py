from pathlib import Path

import numpy as np
import pytest

from cabwatch.errors import CabwatchError
from cabwatch.evaluation.vision.blinks import Labels, Tally, read_labels, tally
from cabwatch.evaluation.vision.clips import read_clips
from cabwatch.evaluation.vision.detection import average_precision, overlaps
from cabwatch.evaluation.vision.segmentation import mask_scores
from cabwatch.events import Event


def test_overlap_of_boxes_shifted_by_half():
    assert overlaps(np.array([0, 0, 2, 2.0]), np.array([[1, 0, 2, 2], [9, 9, 2, 2]])) == pytest.approx(
        [1 / 3, 0]
    )


def test_average_precision_counts_a_second_box_on_one_eye_as_false():
    true = np.array([[10, 10, 4, 4], [30, 10, 4, 4.0]])
    found = np.array([[10, 10, 4, 4, 0.9], [10, 10, 4, 4, 0.8], [30, 10, 4, 4, 0.7]])
    assert average_precision([found], [true]) == pytest.approx((6 + 5 * 2 / 3) / 11)
    assert average_precision([found[:1]], [true]) == pytest.approx(6 / 11)
    assert average_precision([found[:0]], [true]) == 0


def test_mask_scores_by_hand():
    found, true = np.array([1, 1, 0, 0, 0, 0], bool), np.array([0, 1, 1, 0, 0, 0], bool)
    assert mask_scores([(found, true)]) == pytest.approx((1 / 3, (1 / 3 + 3 / 5) / 2, (1 / 2 + 3 / 4) / 2))


def test_a_blink_is_matched_once_and_unlabelled_frames_do_not_count():
    ids = np.full(60, -1)
    ids[10:14], ids[40:44] = 1, 2
    spans = [(8, 9), (12, 14), (46, 48), (70, 72)]  # two frames early, again, three late, past the labels
    events = [Event("blink", start / 30, end / 30, "") for start, end in spans]
    assert tally(events, Labels(Path(), np.arange(60), ids), np.arange(90) / 30) == Tally(1, 2, 1)


@pytest.mark.parametrize("header", ["clip,frame,blink_id", "Clip,Frame,Blink ID", "CLIP,frame,blink-id"])
def test_blink_labels_are_read_however_their_header_is_spelled(tmp_path, header):
    (tmp_path / "labels.csv").write_text(f"{header}\na.mp4,0,-1\na.mp4,1,7\n")
    (labels,) = read_labels(tmp_path)
    assert (labels.frames.tolist(), labels.blink_ids.tolist()) == ([0, 1], [-1, 7])


@pytest.mark.parametrize("read", [read_labels, read_clips])
def test_labels_with_no_rows_are_refused(tmp_path, read):
    (tmp_path / "labels.csv").write_text("clip,expected,frame,blink_id\n")
    with pytest.raises(CabwatchError, match="lists no"):
        read(tmp_path)
