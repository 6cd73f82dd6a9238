"""`cabwatch evaluate thermal-clustering` and `cabwatch evaluate thermal-series`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from cabwatch.cli.groups import evaluate
from cabwatch.cli.options import Config
from cabwatch.errors import CabwatchError
from cabwatch.progress import progress_bar
from cabwatch.thermal.settings import Finder

if TYPE_CHECKING:
    import polars as pl

Rows = Annotated[Path | None, Option("--out", "-o", metavar="CSV", help="Also save the row of each picture.")]


@evaluate.command()
def thermal_clustering(
    images: Annotated[
        Path | None, Argument(help="A folder of pictures. Without it, faces are drawn.")
    ] = None,
    masks: Annotated[Path | None, Argument(help="Their gold masks, with the same names.")] = None,
    faces: Annotated[int, Option(min=1, max=1000, help="How many faces to draw.")] = 3,
    classes: Annotated[int | None, Option(help="By default, as many as each gold mask has.")] = None,
    every_pair: Annotated[bool, Option("--every-pair", help="Each noise at each size.")] = False,
    seed: Annotated[int, Option(min=0)] = 0,
    out: Rows = None,
) -> None:
    """The thermal paper's comparison of clustering methods, under its noises and at its sizes."""
    import polars as pl

    from cabwatch.evaluation.thermal import comparison
    from cabwatch.evaluation.thermal.synthetic import synthetic_face

    if images and masks:
        examples = comparison.read_examples(images, masks)
    elif images:
        raise CabwatchError(f"{images}: give the folder of gold masks too")
    else:
        examples = [synthetic_face(seed + index) for index in range(faces)]
    conditions = comparison.EVERY_CONDITION if every_pair else comparison.PAPER_CONDITIONS
    rows: list[dict] = []
    with progress_bar("Comparing") as advance:
        for done, condition in enumerate(conditions, 1):
            rows += comparison.compare(examples, [condition], classes, seed)
            advance(done / len(conditions))
    means = comparison.means(pl.DataFrame(rows))
    print(f"Means over {len(examples)} {'pictures' if images else 'synthetic faces'}.")
    for (size, noise), table in means.group_by("size", "noise", maintain_order=True):
        _show(f"{size}, noise: {noise}", table.drop("size", "noise"))
    _show(f"The paper's bee colony in these {len(conditions)} conditions", comparison.standing(means))
    _save(rows, out)


@evaluate.command()
def thermal_series(
    folders: Annotated[list[Path], Argument(help="Each has a labels.csv that lists its pictures.")],
    finder: Annotated[Finder | None, Option(help="How faces are found, network by default.")] = None,
    config: Config = None,
    out: Rows = None,
) -> None:
    """How well the nose is found in real series, and how often the classes change as the paper says."""
    import polars as pl

    from cabwatch.evaluation.thermal import series
    from cabwatch.settings import load_settings

    settings, everyone = load_settings(config, thermal={"finder": finder}), []
    for folder in folders:
        people = series.read_people(folder)
        rows: list[dict] = []
        with progress_bar("Tracking") as advance:
            for done, person in enumerate(people, 1):
                rows += series.follow(person, settings.thermal, settings.vision)
                advance(done / len(people))
        table = pl.DataFrame(rows, infer_schema_length=None).cast({pl.Null: pl.Float64})
        _show(f"{folder}: {len(people)} people", series.location_table(table))
        _show("Change from each person's first picture, with 95% intervals", series.change_table(table))
        everyone += rows
    _save(everyone, out)


def _show(title: str, table: "pl.DataFrame") -> None:
    from cabwatch.evaluation.metrics import markdown_table

    cells = [[f"{cell:.3f}" if isinstance(cell, float) else cell for cell in row] for row in table.rows()]
    print(f"\n{title}\n\n{markdown_table(table.columns, cells)}")


def _save(rows: list[dict], out: Path | None) -> None:
    from cabwatch.outputs.result import write_csv

    if out:
        write_csv(out, {name: [row[name] for row in rows] for name in rows[0]})
