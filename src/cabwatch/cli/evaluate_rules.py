"""`cabwatch evaluate drowsiness` and `cabwatch evaluate gaussian`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from cabwatch.cli.groups import evaluate
from cabwatch.cli.options import AnomalyModel, Config, Driver
from cabwatch.progress import with_progress


@evaluate.command()
def drowsiness(
    folder: Annotated[Path, Argument(help="Holds eyelids.parquet and reactions.csv.")],
    config: Config = None,
    anomaly_model: AnomalyModel = None,
) -> None:
    """The drowsiness score against reaction times after sleep loss, beside simpler scores."""
    from cabwatch.anomaly import load_scorer
    from cabwatch.evaluation.drowsiness import evaluate, score_test
    from cabwatch.evaluation.sleep_loss import read_tests
    from cabwatch.settings import load_settings

    settings = load_settings(config, fatigue={"method": "default"}, anomaly={"model": anomaly_model})
    tests = with_progress(read_tests(folder), "Scoring")
    print(evaluate([score_test(test, settings.fatigue, load_scorer(settings.anomaly)) for test in tests]))


@evaluate.command()
def gaussian(
    dataset: Annotated[
        Path,
        Argument(help="A data set's folder, or a manifest (video, person, label) of videos or eye tables."),
    ],
    config: Config = None,
    driver: Driver = None,
) -> None:
    """Fit the threshold of the paper's Gaussian rule, for each sigma from 0.1 to 1."""
    from cabwatch.datasets import read_dataset
    from cabwatch.evaluation.gaussian import clips_of, describe, sweep
    from cabwatch.settings import load_settings

    settings = load_settings(config, vision={"driver": driver})
    recordings = with_progress(read_dataset(dataset), "Measuring")
    clips = [clip for recording in recordings for clip in clips_of(recording, settings)]
    print(describe(clips, sweep(clips)))
