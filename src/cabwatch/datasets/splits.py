"""Dividing people, never videos, between training, validation and test."""

import random
from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

from cabwatch.datasets.recording import Recording, Split
from cabwatch.errors import CabwatchError


def split_by_person(recordings: Sequence[Recording], seed: int = 0) -> list[Recording]:
    """The recordings, each with its split. Prescribed splits stand, and missing ones are drawn from training.

    The shares are those of the paper's 12, 6 and 4 people.
    """
    splits: dict[str, Split] = {}
    for recording in recordings:
        if recording.split and splits.setdefault(recording.person, recording.split) != recording.split:
            raise CabwatchError(
                f"person {recording.person} is in two splits, {splits[recording.person]} and "
                f"{recording.split} ({recording.path})"
            )
    people = sorted({recording.person for recording in recordings})
    # People with no prescribed split are drawn first.
    random.Random(seed).shuffle(people)
    pool = sorted(
        (person for person in people if splits.get(person, "train") == "train"), key=splits.__contains__
    )
    shares: dict[Split, float] = {"test": 4 / 22, "validation": 6 / 18}
    for split, share in shares.items():
        if split not in splits.values():
            count = max(1, round(share * len(pool)))
            splits |= dict.fromkeys(pool[:count], split)
            pool = pool[count:]
    splits |= dict.fromkeys(pool, "train")
    for split in get_args(Split):
        if split not in splits.values():
            raise CabwatchError(f"nobody is left for the {split} split among these {len(people)} people")
    return [replace(recording, split=splits[recording.person]) for recording in recordings]
