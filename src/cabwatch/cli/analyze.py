"""`analyze` and `score`: recordings in, result folders out."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from cabwatch.cli.groups import app
from cabwatch.cli.options import AnomalyModel, Config, Detector, Driver, Method, Out, Segmenter, Tracker
from cabwatch.cli.terminal import run_batch
from cabwatch.errors import CabwatchError

if TYPE_CHECKING:
    from cabwatch.speed import SpeedLimit

Jobs = Annotated[int | None, Option("--jobs", "-j", min=1, metavar="N", help="Cores to use. Default: all.")]
Force = Annotated[bool, Option("--force", help="Also redo inputs whose result is up to date.")]
SpeedLog = Annotated[
    Path | None,
    Option(metavar="PATH", help="Speeds in CSV or GPX, or a folder of such logs named like the inputs."),
]
MinSpeed = Annotated[
    float | None, Option(metavar="KMH", help="Events below this speed are suppressed. Default: 10.")
]
SpeedOffset = Annotated[
    float | None, Option(metavar="SECONDS", help="How far into its speed log a recording starts.")
]


@app.command()
def analyze(
    inputs: Annotated[list[Path], Argument(metavar="INPUT...", help="Video files and folders.")],
    out: Out,
    driver: Driver = None,
    method: Method = None,
    config: Config = None,
    overlay: Annotated[
        bool, Option("--overlay", help="Also write a video with the eyes and their state drawn.")
    ] = False,
    clips: Annotated[
        bool | None,
        Option(help="Save a clip of each event, as is the default for several inputs; or no picture at all."),
    ] = None,
    trip: Annotated[bool, Option("--trip", help="Join each folder's files into one recording.")] = False,
    speed_log: SpeedLog = None,
    min_speed: MinSpeed = None,
    speed_offset: SpeedOffset = None,
    camera_utc_offset: Annotated[
        float | None,
        Option(metavar="HOURS", help="The camera's time zone, if it stamps files with local time."),
    ] = None,
    jobs: Jobs = None,
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Ray cluster.")] = None,
    force: Force = False,
    detector: Detector = None,
    tracker: Tracker = None,
    segmenter: Segmenter = None,
    anomaly_model: AnomalyModel = None,
) -> None:
    """Find sleep, drowsiness and distraction in cab video."""
    from cabwatch.fleet import Batch, Options
    from cabwatch.settings import load_settings

    settings = load_settings(
        config,
        vision={"driver": driver, "detector": detector, "tracker": tracker, "segmenter": segmenter},
        fatigue={"method": method},
        anomaly={"model": anomaly_model},
    )
    speed = _speed_limit(
        speed_log, min_kmh=min_speed, offset_s=speed_offset, camera_utc_offset_h=camera_utc_offset
    )
    options = Options(settings, trips=trip, overlay=overlay, clips=clips, speed=speed)
    run_batch(Batch(inputs, out, options), jobs, ray, force)


@app.command()
def score(
    tables: Annotated[
        list[Path],
        Argument(metavar="TABLE...", help="A saved frames.parquet, or a CSV of times and an eye signal."),
    ],
    out: Out,
    method: Method = None,
    config: Config = None,
    column: Annotated[
        str | None, Option(metavar="NAME", help="The eye signal. Names joined by commas are averaged.")
    ] = None,
    time_column: Annotated[str | None, Option(metavar="NAME", help="The column of times.")] = None,
    time_unit: Annotated[Literal["s", "ms", "us", "ns"] | None, Option(help="Default: seconds.")] = None,
    invert: Annotated[
        bool | None, Option(help="The signal rises as the eyes shut, like a blink score.")
    ] = None,
    open_level: Annotated[float | None, Option(help="The signal with the eyes normally open.")] = None,
    shut_level: Annotated[float | None, Option(help="The signal with the eyes shut.")] = None,
    speed_log: SpeedLog = None,
    min_speed: MinSpeed = None,
    speed_offset: SpeedOffset = None,
    jobs: Jobs = None,
    force: Force = False,
    anomaly_model: AnomalyModel = None,
) -> None:
    """Make the same decisions from saved measures, or from another tracker's eye signal."""
    from cabwatch.fleet import Batch, Options
    from cabwatch.settings import load_settings

    table = {
        "column": column,
        "time_column": time_column,
        "time_unit": time_unit,
        "invert": invert,
        "open_level": open_level,
        "shut_level": shut_level,
    }
    settings = load_settings(
        config, table=table, fatigue={"method": method}, anomaly={"model": anomaly_model}
    )
    speed = _speed_limit(speed_log, min_kmh=min_speed, offset_s=speed_offset)
    run_batch(Batch(tables, out, Options(settings, tables=True, speed=speed)), jobs, None, force)


def _speed_limit(log: Path | None, **values: float | None) -> "SpeedLimit | None":
    from cabwatch.speed import SpeedLimit

    given: dict = {name: value for name, value in values.items() if value is not None}
    if given and not log:
        raise CabwatchError("a minimum speed or an offset needs --speed-log")
    return SpeedLimit(log, **given) if log else None
