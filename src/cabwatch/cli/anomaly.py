"""`cabwatch anomaly fit`, and training and evaluating the autoencoder."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from cabwatch.cli.groups import anomaly, evaluate, train
from cabwatch.cli.options import Config, Driver, Out
from cabwatch.errors import CabwatchError, needs_extra
from cabwatch.progress import progress_bar

ModelOut = Annotated[
    Path, Option("--out", "-o", metavar="FILE", dir_okay=False, help="The model file to write.")
]
SleepData = Annotated[Path, Argument(help="Holds eyelids.parquet and reactions.csv.")]
Steps = Annotated[int | None, Option(min=1, help="Batches to train the autoencoder on.")]
Seed = Annotated[int, Option(min=0, max=2**32, help="Seeds everything that is drawn at random.")]
Size = Annotated[int, Option(help="Side of the face crops in pixels.")]
ClaheLimit = Annotated[float, Option(help="CLAHE's contrast limit; 0 turns it off.")]
ClaheGrid = Annotated[int, Option(help="CLAHE's tiles along each side.")]
BackboneName = Annotated[str, Option(metavar="NAME", help="One of timm's ResNets.")]
BackboneWeights = Annotated[
    str, Option(metavar="FROM", help="imagenet (downloaded from Hugging Face), random, or a weights file.")
]


@anomaly.command()
def fit(
    inputs: Annotated[
        list[Path],
        Argument(
            metavar="VIDEO...", help="Awake driving: videos, folders of them, or tables that score reads."
        ),
    ],
    out: ModelOut,
    features: Annotated[
        Literal["signal", "face"] | None,
        Option(help="signal, the default, is eye openness. face is the paper's ResNet features, and slow."),
    ] = None,
    false_alarm_rate: Annotated[float, Option(help="The share of such driving to flag.")] = 0.01,
    base: Annotated[
        Path | None, Option(metavar="FILE", help="The model to start from. Default: the shipped one.")
    ] = None,
    driver: Driver = None,
    config: Config = None,
    size: Size = 224,
    clahe_limit: ClaheLimit = 5.0,
    clahe_grid: ClaheGrid = 8,
    backbone: BackboneName = "resnet34.a1_in1k",
    weights: BackboneWeights = "imagenet",
    steps: Steps = None,
) -> None:
    """Adapt the anomaly model to one driver or one fleet. Options from --size on are for face features."""
    from cabwatch.anomaly.faces import FaceCrops
    from cabwatch.anomaly.fit import fit
    from cabwatch.anomaly.model import check_destination
    from cabwatch.anomaly.recipes import FACE, BackboneRecipe
    from cabwatch.fleet.inputs import find_recordings
    from cabwatch.settings import load_settings
    from cabwatch.video import VIDEO_SUFFIXES

    settings = load_settings(config, vision={"driver": driver})
    check_destination(out)
    found = find_recordings(inputs, out, VIDEO_SUFFIXES, trips=False)
    if found.failures:
        raise CabwatchError(found.failures[0])
    with progress_bar("Reading the footage") as advance:
        model = fit(
            [recording.origin for recording in found.recordings],
            settings,
            base=base,
            features=features,
            false_alarm_rate=false_alarm_rate,
            crops=FaceCrops(size, clahe_limit, clahe_grid),
            backbone=BackboneRecipe(backbone, weights),
            recipe=replace(FACE, steps=steps or FACE.steps),
            advance=advance,
        )
    model.save(out)
    if asleep_s := model.notes["asleep_s"]:
        print(f"Left out {asleep_s} s in or beside a microsleep or worse.")
    print(f"Fitted on {model.notes['awake_s']} s of awake driving; the threshold is {model.threshold:.4g}.")
    print(f"Use it with: --anomaly-model {out}")


@train.command("anomaly")
def train_anomaly(folder: SleepData, out: ModelOut, steps: Steps = None, seed: Seed = 0) -> None:
    """Train the signal autoencoder on the rested, normal minutes of vigilance tests."""
    from cabwatch.anomaly.model import check_destination
    from cabwatch.anomaly.recipes import SIGNAL
    from cabwatch.evaluation.sleep_loss import read_tests

    with needs_extra("train"):
        from cabwatch.training.autoencoder.rested import train_signal_model
    check_destination(out)
    model = train_signal_model(read_tests(folder), replace(SIGNAL, steps=steps or SIGNAL.steps, seed=seed))
    model.save(out)
    print(f"Trained on {model.notes['awake_s']} s; the threshold is {model.threshold:.4g}.")


@evaluate.command("anomaly")
def evaluate_anomaly(
    folder: SleepData,
    folds: Annotated[int, Option(min=2, help="Groups of people; a model is trained without each.")] = 4,
    steps: Steps = None,
    seed: Seed = 0,
) -> None:
    """The anomaly score against reaction times after sleep loss, cross-validated by person."""
    from cabwatch.anomaly.recipes import SIGNAL
    from cabwatch.evaluation.anomaly import cross_validate
    from cabwatch.evaluation.sleep_loss import read_tests

    with needs_extra("train"):
        from cabwatch.training.autoencoder.rested import train_signal_model
    recipe = replace(SIGNAL, steps=steps or SIGNAL.steps, seed=seed)
    print(cross_validate(read_tests(folder), lambda tests: train_signal_model(tests, recipe), folds))


@evaluate.command()
def anomaly_fit(folder: SleepData) -> None:
    """The false alarms on new footage after `anomaly fit`, beside the rate that was asked for."""
    from cabwatch.anomaly.model import load_model
    from cabwatch.evaluation.anomaly import false_alarms_after_fit
    from cabwatch.evaluation.sleep_loss import read_tests

    print(false_alarms_after_fit(read_tests(folder), load_model()))


@evaluate.command()
def autoencoder(
    dataset: Annotated[
        Path, Argument(help="A manifest, or the folder of NTHU-DDD, DAD, YawDD, UTA-RLDD or Eyeblink videos.")
    ],
    out: Out,
    cache: Annotated[
        Path | None, Option(metavar="DIR", help="Keeps tracks, backbones and features. Default: in --out.")
    ] = None,
    size: Size = 224,
    clahe_limit: ClaheLimit = 5.0,
    clahe_grid: ClaheGrid = 8,
    compare_clahe: Annotated[
        bool, Option(help="Repeat the chain for the paper's other CLAHE settings.")
    ] = True,
    clip_frames: Annotated[int, Option(help="Frames in a clip.")] = 48,
    rate: Annotated[float, Option(help="From one frame of a clip to the next, in 30ths of a second.")] = 2,
    stride: Annotated[float, Option(help="From one clip to the next, in 30ths of a second.")] = 23,
    backbone: BackboneName = "resnet34.a1_in1k",
    weights: BackboneWeights = "imagenet",
    tune_steps: Annotated[int, Option(min=0, help="Batches to fine-tune the backbone on.")] = 2000,
    tune_batch: Annotated[int, Option(min=2, help="Faces in each.")] = 128,
    frozen_stages: Annotated[int, Option(min=0, max=3, help="Early stages to leave untuned.")] = 0,
    hidden: Annotated[int, Option(min=1, max=4096, help="Units in each LSTM layer.")] = 256,
    steps: Steps = None,
    seed: Seed = 0,
    skip_mismatched: Annotated[
        bool, Option("--skip-mismatched", help="Leave out videos whose labels do not match.")
    ] = False,
    driver: Driver = None,
    config: Config = None,
) -> None:
    """The paper's experiment: ResNet features of faces, and an LSTM autoencoder trained on normal clips."""
    from cabwatch.anomaly.clips import ClipShape
    from cabwatch.anomaly.faces import FaceCrops
    from cabwatch.anomaly.recipes import PAPER, BackboneRecipe
    from cabwatch.datasets import read_dataset
    from cabwatch.evaluation.autoencoder.report import save_results, tables
    from cabwatch.evaluation.metrics import markdown_table
    from cabwatch.settings import load_settings

    with needs_extra("train"):
        from cabwatch.evaluation.autoencoder.experiment import Experiment, Plan
    plan = Plan(
        FaceCrops(size, clahe_limit, clahe_grid),
        ClipShape(clip_frames, rate / 30, stride / 30),
        BackboneRecipe(backbone, weights, tune_steps, tune_batch, frozen_stages, seed),
        replace(PAPER, hidden=hidden, steps=steps or PAPER.steps, seed=seed),
        load_settings(config, vision={"driver": driver}).vision,
        compare_clahe,
        skip_mismatched,
        seed,
    )
    out.mkdir(parents=True, exist_ok=True)
    results, model = Experiment(read_dataset(dataset), plan, cache or out / "cache").run()
    save_results(results, out)
    model.save(out / "model.zip")
    for title, (headings, *rows) in tables(results).items():
        print(f"{title}\n\n{markdown_table(headings, rows)}\n")
    for cause in results["skipped"]:
        print(f"Left out: {cause}")
    print(f"Histograms: {out / 'report.html'}")
