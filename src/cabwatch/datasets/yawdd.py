"""YawDD: the action is in the file name. The dashboard videos have none, and are left out."""

import re
from pathlib import Path

from cabwatch.datasets.recording import ANOMALY, NORMAL, Recording, SpanLabels, videos_in

_NAME = re.compile(r"(\d+)-(female|male)[a-z]*-((?:normal|talking|yawning|&)+)[-\d]*(?:\.avi)+")


def read_yawdd(folder: Path) -> list[Recording]:
    """A video with yawning is anomalous throughout. Men and women are numbered apart."""
    recordings = []
    for video in videos_in(folder):
        if name := _NAME.fullmatch(video.name.lower().replace(" ", "")):
            label = ANOMALY if "yawning" in name[3] else NORMAL
            recordings.append(Recording(video, f"{name[2]} {int(name[1])}", SpanLabels(rest=label)))
    return recordings
