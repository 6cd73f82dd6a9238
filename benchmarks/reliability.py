"""Wrong and missed sleep alarms on the cab clips, clean and spoiled, beside MediaPipe Face Mesh."""

import math
import tempfile
from pathlib import Path

import polars as pl

from benchmarks import peer
from benchmarks.timing import DATA, run
from cabwatch.evaluation.metrics import markdown_table
from cabwatch.evaluation.vision import clips
from cabwatch.evaluation.vision.spoiling import SPOILERS
from cabwatch.settings import Settings
from cabwatch.video import VideoFile, write_video

SHUT_RATIOS = (0.2, 0.15)  # the usual limit on the eye aspect ratio, and a stricter one


def _peer_alarms(table: Path, shut_ratio: float) -> bool:
    """The usual rule: the ratio stays under the limit for a second."""
    since_s = math.inf
    for time_s, ratio in pl.read_csv(table, schema={"time_s": pl.Float64, "ear": pl.Float64}).iter_rows():
        since_s = min(since_s, time_s) if ratio < shut_ratio else math.inf
        if time_s - since_s >= 1:
            return True
    return False


def main() -> None:
    other, rows = [peer.peer_python(), peer.__file__, "file"], []
    labelled = clips.read_clips(DATA / "eval" / "cab")
    with tempfile.TemporaryDirectory() as folder:
        spoiled, table = Path(folder, "clip.mp4"), Path(folder, "ratios.csv")
        for spoil in (None, *SPOILERS, "masked"):
            errors = []
            for clip in labelled:
                if spoil:
                    write_video(spoiled, clips.spoiled_frames(clip.video, spoil))
                video = spoiled if spoil else clip.video
                run([*other, video, table])
                ours = clips.Judged(clip, clips.run(VideoFile(video), Settings()))
                theirs = [_peer_alarms(table, ratio) != (clip.expected == "sleep") for ratio in SHUT_RATIOS]
                errors.append([not ours.alarm_is_right, *theirs])
            rows.append([spoil or "clean", *map(sum, zip(*errors, strict=True))])
    headings = [
        f"Of {len(labelled)} clips",
        "cabwatch",
        *(f"Face Mesh, ratio under {r}" for r in SHUT_RATIOS),
    ]
    print(markdown_table(headings, rows))


if __name__ == "__main__":
    main()
