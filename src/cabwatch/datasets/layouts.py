"""Telling a data set by its layout."""

from pathlib import Path

from cabwatch.datasets.dad import read_dad
from cabwatch.datasets.eyeblink import read_eyeblink
from cabwatch.datasets.frame_table import read_frame_table
from cabwatch.datasets.manifest import read_manifest
from cabwatch.datasets.nthu import read_nthu
from cabwatch.datasets.recording import Recording
from cabwatch.datasets.rldd import read_rldd
from cabwatch.datasets.yawdd import read_yawdd
from cabwatch.errors import CabwatchError

# DAD comes first because the others walk the whole tree, and it has millions of files.
_READERS = {
    "DAD": read_dad,
    "NTHU-DDD": read_nthu,
    "YawDD": read_yawdd,
    "UTA-RLDD": read_rldd,
    "Eyeblink": read_eyeblink,
    "videos beside a labels.csv": read_frame_table,
}


def read_dataset(path: Path) -> list[Recording]:
    """The recordings of a manifest, or of a folder that holds one of the published sets."""
    if path.is_file():
        return read_manifest(path)
    if not path.is_dir():
        raise CabwatchError(f"{path}: no such file or folder")
    for reader in _READERS.values():
        if recordings := reader(path):
            return recordings
    raise CabwatchError(f"{path}: not laid out like {', '.join(_READERS)}; list its videos in a manifest")
