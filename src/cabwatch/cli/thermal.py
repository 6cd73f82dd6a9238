"""`cabwatch thermal track`, `segment` and `convert`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, echo

from cabwatch.cli.groups import thermal
from cabwatch.cli.options import Config, Out
from cabwatch.cli.terminal import plain, shown
from cabwatch.errors import CabwatchError
from cabwatch.thermal.settings import BreathUnit, Clustering, Finder, Method, Palette, Unit

Image = Annotated[Path, Argument(metavar="IMAGE", help="FLIR JPEG, TIFF, PNG, .mat, .npy or a table.")]
UnitOption = Annotated[Unit | None, Option(help="What the numbers are, for files that do not say.")]
PaletteOption = Annotated[
    Palette | None,
    Option(help="The false colours, if not recognised. paper: green for the nose, blue for the forehead."),
]
ClassesOption = Annotated[int | None, Option(help="Number of classes, 8 by default.")]
Seed = Annotated[int | None, Option(help="For the methods that draw random numbers.")]


@thermal.command()
def track(
    images: Annotated[
        list[Path], Argument(metavar="IMAGE...", help="The sober baseline, then later pictures.")
    ],
    out: Out,
    breath: Annotated[Path | None, Option(metavar="FILE", help="A table of breath readings.")] = None,
    breath_unit: Annotated[
        BreathUnit | None, Option(help="Their unit, if the table does not state it.")
    ] = None,
    boxes: Annotated[
        Path | None, Option(metavar="FILE", help="Your own regions: a table of region, x, y, width, height.")
    ] = None,
    finder: Annotated[Finder | None, Option(help="How faces are found, network by default.")] = None,
    method: Annotated[
        Method | None,
        Option(help="paper clusters each picture afresh with the bee colony, and reads colour by channel."),
    ] = None,
    clustering: Annotated[Clustering | None, Option(help="Another clustering than the method's.")] = None,
    classes: ClassesOption = None,
    seed: Seed = None,
    unit: UnitOption = None,
    palette: PaletteOption = None,
    config: Config = None,
) -> None:
    """Show how one person's nose and forehead change from a sober baseline."""
    from cabwatch.settings import load_settings
    from cabwatch.thermal import tracking

    chosen = {"method": method, "clustering": clustering, "classes": classes, "finder": finder}
    settings = load_settings(
        config, thermal=chosen | {"unit": unit, "palette": palette, "search": {"seed": seed}}
    )
    if (out / "thermal.csv").resolve() in [path.resolve() for path in (*images, breath, boxes) if path]:
        raise CabwatchError(f"{out / 'thermal.csv'}: this would overwrite an input; choose another --out")
    result = tracking.track(
        images, settings.thermal, boxes=boxes, breath=breath, breath_unit=breath_unit, vision=settings.vision
    )
    result.save(out)
    for row in result.rows:
        cold, hot = (row[name] for name in ("nose_cold_share", "forehead_hot_share"))
        shares = ["not measured" if share is None else f"{share:.1%}" for share in (cold, hot)]
        echo(f"{plain(row['image'])}: coldest nose class {shares[0]}, hottest forehead class {shares[1]}")
    for note in result.notes:
        echo(plain(note))
    echo(f"A change is no proof of alcohol. Report: {shown(out / 'report.html')}")


@thermal.command()
def segment(
    image: Image,
    method: Annotated[
        Clustering | None, Option(help="exact by default. paper is the modified bee colony, then K-means.")
    ] = None,
    classes: ClassesOption = None,
    region: Annotated[
        Literal["whole", "nose", "forehead", "mouth"], Option(help="The part of the picture to divide.")
    ] = "whole",
    out: Annotated[
        Path | None, Option("--out", "-o", metavar="DIR", help="Also save the classes here.")
    ] = None,
    sources: Annotated[
        int | None, Option(help="Food sources, particles or individuals; 100 by default.")
    ] = None,
    iterations: Annotated[int | None, Option(help="Iterations of a search, 100 by default.")] = None,
    seed: Seed = None,
    unit: UnitOption = None,
    palette: PaletteOption = None,
    config: Config = None,
) -> None:
    """Divide the first page of one picture into classes, and print them as CSV."""
    from cabwatch.settings import load_settings
    from cabwatch.thermal import clustering, report, series

    search = {"sources": sources, "iterations": iterations, "seed": seed}
    loaded = load_settings(
        config, thermal={"classes": classes, "unit": unit, "palette": palette, "search": search}
    )
    settings, method = loaded.thermal, method or loaded.thermal.chosen_clustering
    picture = series.open_image(image, settings)
    plane = picture.pages[0]
    if region != "whole":
        patches = series.load_series([picture], None, settings, loaded.vision)[0].patches
        if region not in patches:
            raise CabwatchError(f"{image}: the {region} is outside the picture")
        plane = patches[region].values[0]
    found = clustering.segment(plane, settings.classes, method, settings.search)
    columns = report.class_columns(found)
    for row in (columns, *zip(*columns.values(), strict=True)):
        echo(",".join("" if cell is None else str(cell) for cell in row))
    if out:
        report.save_classes(found, out, image.name, method, picture.scale)


@thermal.command()
def convert(
    image: Image,
    out: Annotated[Path, Option("--out", "-o", metavar="FILE", help="A name ending in .npy, .csv or .tif.")],
    unit: UnitOption = None,
    palette: PaletteOption = None,
) -> None:
    """Save a picture's temperatures in degrees Celsius."""
    import numpy as np

    from cabwatch.thermal import reading

    picture = reading.convert(image, out, unit, palette)
    meaning = "degrees Celsius" if picture.scale == "degrees" else f"({picture.scale}, not temperatures)"
    size = f"{picture.pages.shape[2]}x{picture.pages.shape[1]}"
    echo(f"{out}: {size}, {np.nanmin(picture.pages):.1f} to {np.nanmax(picture.pages):.1f} {meaning}")
