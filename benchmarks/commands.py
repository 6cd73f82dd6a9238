"""The other commands as whole processes, each on a usual input and on ten times as much."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import polars as pl
import tifffile

from benchmarks.thermal import write_in_degrees
from benchmarks.timing import CABWATCH, DATA, cab_video, run
from cabwatch.evaluation.metrics import markdown_table


def lid_table(folder: Path, minutes: int) -> Path:
    """Vigilance tests end to end, as one CSV at 30 rows a second."""
    rows, path = 1800 * minutes, folder / f"lids-{minutes}.csv"
    lids = pl.read_parquet(DATA / "eval" / "sleep_deprivation" / "eyelids.parquet")["eyelid_a_px"]
    pl.DataFrame({"time_s": np.arange(rows) / 30, "lid_px": lids[:rows]}).write_csv(path, float_precision=3)
    return path


def _cases(folder: Path, times: int) -> Iterator[tuple[str, str, list]]:
    out = ["--out", folder / f"out-{times}"]
    yield "analyze --overlay", "15 s of 854x480", ["analyze", cab_video(15 * times), "--overlay", *out]
    yield "score", "48 minutes of CSV", ["score", lid_table(folder, 48 * times), *out]
    fit = ["anomaly", "fit", lid_table(folder, 10 * times), "--out", folder / "own.zip"]
    yield "anomaly fit", "10 minutes of CSV", fit

    series = [folder / f"{number}.tif" for number in range(6 * times)]
    sources = sorted((DATA / "eval" / "thermal" / "s25").iterdir())
    for number, path in enumerate(series):
        write_in_degrees(sources[number % len(sources)], path)
    yield "thermal track", "6 pictures of 640x480", ["thermal", "track", *series, *out]
    picture, scale = folder / "one.tif", times**0.5
    tifffile.imwrite(picture, cv2.resize(tifffile.imread(series[0]), None, fx=scale, fy=scale))
    yield "thermal segment", "0.3 megapixels", ["thermal", "segment", picture, *out]
    yield (
        "thermal convert",
        "0.3 megapixels to CSV",
        ["thermal", "convert", picture, "--out", folder / "a.csv"],
    )


def main() -> None:
    rows: dict[str, list[str]] = {}
    with tempfile.TemporaryDirectory() as name:
        rows["demo"] = ["its own drive", str(run([CABWATCH, "demo", "--out", name])), ""]
        for times in (1, 10):
            for command, usual, arguments in _cases(Path(name), times):
                rows.setdefault(command, [usual]).append(str(run([CABWATCH, *arguments])))
    headings = ["Command", "Usual input", "Cost", "For ten times as much"]
    print(markdown_table(headings, [[f"`{command}`", *cells] for command, cells in rows.items()]))


if __name__ == "__main__":
    main()
