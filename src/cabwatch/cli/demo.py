"""`demo`: the main job on a generated drive."""

from pathlib import Path

from cabwatch.cli.groups import app
from cabwatch.cli.options import Out
from cabwatch.cli.terminal import describe, shown
from cabwatch.progress import progress_bar

_NOTE = "This drive is generated: a portrait animated to blink, then fall asleep. It is not real footage."


@app.command()
def demo(out: Out = Path("results")) -> None:
    """Analyse a generated drive. It needs no input and no network."""
    from cabwatch.analysis import analyze
    from cabwatch.demo_drive import demo_frames
    from cabwatch.outputs.result import REPORT
    from cabwatch.video import write_video

    print(_NOTE)
    folder = out / "demo"
    video = folder / "generated-drive.mp4"
    write_video(video, demo_frames(), crf=18)
    with progress_bar("Analysing") as advance:
        result = analyze(video, progress=advance)
    result.summary["generated"] = True
    result.summary["notes"].append(_NOTE)
    result.save(folder)
    print(describe(result.summary))
    print(f"Report: {shown(folder / REPORT)}")
