"""`cabwatch evaluate` for the networks that see."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from cabwatch.cli.groups import evaluate
from cabwatch.cli.options import Config, Detector, Segmenter, Tracker
from cabwatch.progress import with_progress

if TYPE_CHECKING:
    from cabwatch.settings import Settings


def _settings(config: Path | None, **networks: Path | None) -> "Settings":
    from cabwatch.settings import load_settings

    return load_settings(config, vision=networks)


@evaluate.command("detector")
def detection(
    data: Annotated[
        Path, Argument(exists=True, help="A folder of YOLO boxes, or a Parquet file of outlines.")
    ],
    detector: Detector = None,
    tracker: Tracker = None,
) -> None:
    """11-point average precision for the left and the right eye."""
    from cabwatch.evaluation.vision.detection import evaluate

    print(evaluate(data, _settings(None, detector=detector, tracker=tracker).vision))


@evaluate.command("segmenter")
def segmentation(
    data: Annotated[Path, Argument(exists=True, help="A folder of masks, or a Parquet file of outlines.")],
    segmenter: Segmenter = None,
) -> None:
    """Eye-class IoU, mIoU and mean pixel accuracy of the eye masks."""
    from cabwatch.evaluation.vision.segmentation import evaluate

    print(evaluate(data, _settings(None, segmenter=segmenter).vision))


@evaluate.command()
def blinks(
    folder: Annotated[
        Path, Argument(exists=True, file_okay=False, help="Videos with labels.csv or .tag files.")
    ],
    config: Config = None,
    segmenter: Segmenter = None,
) -> None:
    """Blink F1 through the whole pipeline."""
    from cabwatch.evaluation.vision.blinks import describe, measure, read_labels

    print(
        describe(
            measure(with_progress(read_labels(folder), "Analysing"), _settings(config, segmenter=segmenter))
        )
    )


@evaluate.command()
def clips(
    folder: Annotated[
        Path, Argument(exists=True, file_okay=False, help="Videos with labels.csv (clip, expected).")
    ],
    spoil: Annotated[
        Literal["mirrored", "darkened", "blurred", "compressed", "masked"] | None,
        Option(help="Make every frame harder first."),
    ] = None,
    config: Config = None,
    segmenter: Segmenter = None,
) -> None:
    """Missed sleepers and false alarms an hour, through the whole pipeline."""
    from cabwatch.evaluation.vision.clips import Judged, describe, read_clips, run, spoiled_frames

    settings, labelled = (
        _settings(config, segmenter=segmenter),
        with_progress(read_clips(folder), "Analysing"),
    )
    print(describe([Judged(clip, run(spoiled_frames(clip.video, spoil), settings)) for clip in labelled]))


@evaluate.command()
def conditions(
    table: Annotated[
        Path, Argument(exists=True, dir_okay=False, help="A Parquet file with image and condition.")
    ],
    config: Config = None,
    segmenter: Segmenter = None,
) -> None:
    """The eye state read from stills, for each condition."""
    from cabwatch.evaluation.vision.stills import by_condition

    print(by_condition(table, _settings(config, segmenter=segmenter)))


@evaluate.command()
def groups(
    folder: Annotated[Path, Argument(exists=True, file_okay=False, help="The training folder.")],
    config: Config = None,
    segmenter: Segmenter = None,
) -> None:
    """Errors for each group of people, and in near-infrared, on the validation splits."""
    from cabwatch.evaluation.vision.stills import by_group, infrared

    settings = _settings(config, segmenter=segmenter)
    print(by_group(folder, settings), infrared(folder, settings), sep="\n\n")
