"""The paper's comparison of clustering methods: under its noises, and at its sizes."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path

import cv2
import numpy as np
import polars as pl
from numpy.typing import NDArray
from skimage.util import random_noise

from cabwatch.errors import CabwatchError
from cabwatch.evaluation.thermal.similarity import LOWER_IS_BETTER, MEASURES, Gold
from cabwatch.observations import Grey
from cabwatch.thermal.clustering import segment
from cabwatch.thermal.clustering.histogram import Histogram
from cabwatch.thermal.reading import read_image
from cabwatch.thermal.reading.arrays import read_stored
from cabwatch.thermal.settings import CLUSTERINGS, MAX_CLASSES, SearchSettings

Example = tuple[Grey, NDArray]  # a picture and its gold mask
Condition = tuple[str, str]  # a size and a noise

SIZES = {"640x480": (640, 480), "500x500": (500, 500), "300x300": (300, 300), "50x50": (50, 50)}
NOISES: dict[str, dict] = {  # the paper's Tables 12 to 18
    "none": {},
    "Gaussian 0.05": {"mode": "gaussian", "var": 0.05},
    "Gaussian 0.8": {"mode": "gaussian", "var": 0.8},
    "salt and pepper 0.04": {"mode": "s&p", "amount": 0.04},
    "salt and pepper 0.9": {"mode": "s&p", "amount": 0.9},
    "multiplicative 0.03": {"mode": "speckle", "var": 0.03},
    "multiplicative 0.6": {"mode": "speckle", "var": 0.6},
}
EVERY_CONDITION = list(product(SIZES, NOISES))
PAPER_CONDITIONS = [(size, noise) for size, noise in EVERY_CONDITION if size == "640x480" or noise == "none"]


def read_examples(images: Path, masks: Path) -> list[Example]:
    """Pictures paired with masks by name. In a mask, each value or colour is a class."""
    pictures, golds = (
        {path.stem: path for path in sorted(folder.iterdir()) if path.is_file() and path.name[0] != "."}
        for folder in (images, masks)
    )
    if not pictures:
        raise CabwatchError(f"{images}: no pictures")
    if unpaired := sorted(set(pictures) ^ set(golds)):
        raise CabwatchError(f"{unpaired[0]} is in only one of {images} and {masks}")
    return [_example(path, golds[stem]) for stem, path in pictures.items()]


def _example(image: Path, mask: Path) -> Example:
    page, stored = read_image(image).pages[0], read_stored(mask)
    gold = stored.values.astype(np.int32) @ [1 << 16, 1 << 8, 1] if stored.colour else stored.values
    if gold.squeeze().shape != page.shape:
        raise CabwatchError(f"{mask}: its size is not that of {image}")
    values, labels = np.unique(gold, return_inverse=True)
    if not 2 <= len(values) <= MAX_CLASSES:
        raise CabwatchError(f"{mask}: {len(values)} classes, not 2 to {MAX_CLASSES}; save masks without loss")
    if page.dtype != np.uint8:  # the paper's noises and measures are set for 8 bits
        page = cv2.normalize(
            np.nan_to_num(page.astype(float), nan=np.nanmin(page)),
            np.empty(0),
            0,
            255,
            cv2.NORM_MINMAX,
            cv2.CV_8U,
        )
    return page, labels.reshape(page.shape).astype(np.uint8)


def compare(
    examples: Sequence[Example],
    conditions: Iterable[Condition] = PAPER_CONDITIONS,
    classes: int | None = None,
    seed: int = 0,
) -> Iterator[dict]:
    """A row for each condition, picture and method. `classes` defaults to the number in each gold mask."""
    for (size, noise), (index, (picture, mask)) in product(conditions, enumerate(examples)):
        clean = cv2.resize(picture, SIZES[size], interpolation=cv2.INTER_AREA)
        gold = Gold(clean, cv2.resize(mask, SIZES[size], interpolation=cv2.INTER_NEAREST_EXACT))
        seen = clean
        if NOISES[noise]:
            seen = (random_noise(clean, rng=seed + index, **NOISES[noise]) * 255).round().astype(np.uint8)
        for method in CLUSTERINGS:
            found = segment(seen, classes or len(np.unique(mask)), method, SearchSettings(seed=seed + index))
            row = {"size": size, "noise": noise, "picture": index, "method": method}
            yield row | gold.compare(found.labels, found.centres) | {"own_error": found.mean_squared_error}


def means(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.drop("picture").group_by("size", "noise", "method", maintain_order=True).mean()


def standing(table: pl.DataFrame, method: str = "paper") -> pl.DataFrame:
    """For each measure, in how many conditions a method is best alone, ties for best, or is beaten."""
    rows = []
    for measure in MEASURES:
        score = (pl.col(measure) * (-1 if measure in LOWER_IS_BETTER else 1)).round_sig_figs(3)
        own = pl.col("method") == method
        each = table.group_by("size", "noise").agg(
            own=score.filter(own).first(),
            other=score.filter(~own).max(),
            winner=pl.col("method").filter(~own).get(score.filter(~own).arg_max()),
        )
        beaten = each.filter(pl.col("own") < pl.col("other"))["winner"]
        tally = beaten.value_counts().sort("count", "winner", descending=[True, False])
        best = int((each["own"] > each["other"]).sum())
        rows.append(
            {"measure": measure, "best": best, "tied": len(each) - best - len(beaten), "beaten": len(beaten)}
            | {"by": ", ".join(f"{name} {count}" for name, count in tally.iter_rows())}
        )
    return pl.DataFrame(rows)


def least_variance_sum(picture: Grey, classes: int) -> float:
    """The optimum of the bee colony's own objective (equation 8), by dynamic programming over all cuts."""
    histogram = Histogram.of(picture)
    starts, stops = np.indices((len(histogram) + 1,) * 2)
    variances = np.where(starts <= stops, histogram.variances(np.stack([starts, stops], -1))[..., 0], np.inf)
    least = variances[0]
    for _ in range(classes - 1):
        least = (least[:, None] + variances).min(axis=0)
    return float(least[-1] * (255 / np.ptp(histogram.values)) ** 2)
