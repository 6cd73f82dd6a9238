"""Labelled video data sets, each read into the same list of recordings."""

from cabwatch.datasets.layouts import read_dataset
from cabwatch.datasets.recording import ANOMALY, NORMAL, UNLABELLED, Recording
from cabwatch.datasets.splits import split_by_person

__all__ = ["ANOMALY", "NORMAL", "UNLABELLED", "Recording", "read_dataset", "split_by_person"]
