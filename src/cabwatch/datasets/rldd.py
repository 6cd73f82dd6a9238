"""UTA-RLDD: for each person, videos named 0 (alert), 5 (low vigilance) and 10 (drowsy)."""

import re
from pathlib import Path

from cabwatch.datasets.recording import ANOMALY, NORMAL, Recording, SpanLabels, videos_in


def read_rldd(folder: Path) -> list[Recording]:
    """Low vigilance is neither normal nor drowsy, and is left out."""
    recordings = []
    for video in videos_in(folder):
        name = re.fullmatch(r"(0|10)(?:_\d+)?", video.stem.strip())
        if name and re.search(r"/fold\d_part\d/\d+$", video.absolute().parent.as_posix().lower()):
            label = NORMAL if name[1] == "0" else ANOMALY
            recordings.append(
                Recording(video, str(int(video.absolute().parent.name)), SpanLabels(rest=label))
            )
    return recordings
