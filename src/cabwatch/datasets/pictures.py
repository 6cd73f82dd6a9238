"""Labelled stills: picture files, or Parquet files with the encoded picture in the column `image`."""

from pathlib import Path

import cv2
import numpy as np
import polars as pl

from cabwatch.errors import CabwatchError
from cabwatch.observations import Grey


def decode(encoded: bytes, name: object = "a stored picture") -> Grey:
    grey = cv2.imdecode(np.frombuffer(encoded, np.uint8), cv2.IMREAD_GRAYSCALE) if encoded else None
    if grey is None:
        raise CabwatchError(f"{name}: not a picture that can be read")
    return np.asarray(grey, np.uint8)


def read_pictures(path: Path, *columns: str) -> pl.DataFrame:
    try:
        table = pl.read_parquet(path, glob=False)
    except pl.exceptions.PolarsError as error:
        raise CabwatchError(f"{path}: not a Parquet file") from error
    if missing := [name for name in ("image", *columns) if name not in table.columns]:
        raise CabwatchError(f"{path}: no column named {', '.join(missing)}")
    return table


def picture_files(folder: Path) -> dict[Path, Path]:
    """The pictures under a folder, by their relative path without its suffix."""
    suffixes = {".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
    paths = sorted(p for p in folder.rglob("[!.]*") if p.suffix.lower() in suffixes)
    if not paths:
        raise CabwatchError(f"{folder}: no pictures found")
    return {path.relative_to(folder).with_suffix(""): path for path in paths}
