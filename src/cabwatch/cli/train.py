"""`cabwatch train` for the networks that see."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from cabwatch.cli.groups import train
from cabwatch.errors import needs_extra

if TYPE_CHECKING:
    from cabwatch.training.loop import Task

Data = Annotated[Path, typer.Argument(exists=True, file_okay=False, help="Folder of labelled pictures.")]
Out = Annotated[
    Path, typer.Option(help="Folder for the ONNX file and the checkpoint that a run resumes from.")
]
Steps = Annotated[int, typer.Option(min=1, help="Batches to train on in all.")]
Seed = Annotated[int, typer.Option(min=0, help="Seeds the first weights and every batch.")]
Size = Annotated[Literal["slim", "paper"], typer.Option(help="As shipped, or about 5.8 M parameters.")]
Rate = Annotated[
    float,
    typer.Option(min=0.001, max=10, help="Scales the learning rate: 0.1 suits a short run from --start."),
]
Start = Annotated[
    str | None,
    typer.Option(metavar="shipped|FILE", help="Go on from the shipped network, or from an ONNX file."),
]


def _run(
    make_task: "Callable[[], Task]", out: Path, steps: int, seed: int, start: str | None, rate: float
) -> None:
    from cabwatch.training import loop

    def report(step: int, losses: dict[str, float]) -> None:
        typer.echo(f"step {step}/{steps}  " + "  ".join(f"{name} {v:.3f}" for name, v in losses.items()))

    typer.echo(loop.train(make_task, out, steps, seed, report, start, rate))


@train.command()
def detector(
    data: Data,
    out: Out,
    size: Size = "slim",
    steps: Steps = 25000,
    seed: Seed = 0,
    start: Start = None,
    rate: Rate = 1.0,
) -> None:
    """Train YOLOv4-tiny to find faces and eyes."""
    with needs_extra("train"):
        from cabwatch.training.detector import Detector
    _run(lambda: Detector(data, size), out, steps, seed, start, rate)


@train.command()
def tracker(
    data: Data, out: Out, steps: Steps = 51000, seed: Seed = 0, start: Start = None, rate: Rate = 1.0
) -> None:
    """Train the face tracker."""
    with needs_extra("train"):
        from cabwatch.training.tracker import Tracker
    _run(lambda: Tracker(data), out, steps, seed, start, rate)


@train.command()
def segmenter(
    data: Data,
    out: Out,
    size: Size = "slim",
    cbam: Annotated[bool, typer.Option(help="Attention on the low and high features.")] = True,
    imagenet: Annotated[
        bool,
        typer.Option("--imagenet", help="Download timm's MobileNetV2 and start the paper's size from it."),
    ] = False,
    steps: Steps = 62000,
    seed: Seed = 0,
    start: Start = None,
    rate: Rate = 1.0,
) -> None:
    """Train IDLN to outline an eye, and tell closed and hidden."""
    if imagenet and size != "paper":
        raise typer.BadParameter("--imagenet needs --size paper")
    with needs_extra("train"):
        from cabwatch.training.segmenter import Segmenter
    _run(lambda: Segmenter(data, size, cbam, imagenet), out, steps, seed, start, rate)
