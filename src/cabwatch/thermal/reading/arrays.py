"""The numbers in a TIFF, PNG, JPEG, MATLAB, NumPy or text file. Each size is checked before decoding."""

import json
import math
import re
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from cabwatch.errors import CabwatchError
from cabwatch.thermal.image import MAX_PAGE_PIXELS, check_size
from cabwatch.thermal.reading import flir

TIFF_FORMAT = 1  # of the description that `convert` writes

_NUMERIC_CLASSES = {"double", "single", *(f"{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64))}
_STATED_UNITS = {"fahrenheit": r"°\s?F\b|\bdeg\.? ?F\b|fahrenheit", "kelvin": r"[\[(]K[\])]|kelvin"}


class Stored(NamedTuple):
    values: NDArray  # (height, width) or (pages, height, width); in colour, with a last axis of 3
    colour: bool = False
    unit: str | None = None  # when the file states it


def read_stored(path: Path) -> Stored:
    with path.open("rb") as file:
        head = file.read(2048)
    if not head:
        raise CabwatchError("the file is empty")
    if head.startswith((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")):
        return _tiff(path)
    if head.startswith((b"\x89PNG", b"\xff\xd8")) or path.suffix.lower() == ".bmp":
        return _picture(path)
    if head.startswith(b"\x93NUMPY"):
        return _numpy(path)
    if head.startswith(b"MATLAB 7.3"):
        return _matlab_hdf5(path)
    if head.startswith(b"MATLAB") or path.suffix.lower() == ".mat":
        return _matlab(path)
    if path.suffix.lower() in (".csv", ".tsv", ".txt", ".dat", ".asc"):
        return _text(path, head)
    raise CabwatchError("not a JPEG, TIFF, PNG, BMP, .mat or .npy file, or a table (.csv, .tsv, .txt)")


def tiff_description(unit: str) -> str:
    return json.dumps({"cabwatch_thermal": TIFF_FORMAT, "unit": unit})


def _tiff(path: Path) -> Stored:
    import tifffile

    tifffile.logger().disabled = True  # it would print what we report
    with tifffile.TiffFile(path) as tiff:
        first = tiff.pages.first
        colour = first.samplesperpixel >= 3 and first.dtype == np.uint8
        pages = [page.aspage() for page in tiff.pages if page and not page.aspage().is_reduced]
        tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
        if any(tiff.filehandle.read(4)):  # the last page links to nothing
            raise ValueError("its last pages are missing")
        if any(page.shape != first.shape for page in pages):
            raise CabwatchError("its pages differ in size")
        check_size((len(pages) * first.samplesperpixel, first.imagelength, first.imagewidth))
        stated = re.fullmatch(rf'{{"cabwatch_thermal": {TIFF_FORMAT}, "unit": "(.+)"}}', first.description)
        unit = stated[1] if stated else None
        if first.compression in tifffile.TIFF.DECOMPRESSORS and first.predictor in (1, 2):
            values = np.stack([page.asarray() for page in pages])
            values = np.moveaxis(values, 1, -1) if first.axes.startswith("S") else values
        else:
            values = _decode_with_opencv(path, len(pages))
        if first.photometric == tifffile.PHOTOMETRIC.PALETTE and values.ndim == 3:
            return Stored((np.asarray(first.colormap) >> 8).astype(np.uint8).T[values], colour=True)
    if colour:
        return Stored(values[..., :3], colour=True)
    if values.ndim == 4:  # some writers store a burst of three or four pages as the channels of one
        values = np.moveaxis(values, -1, 1).reshape(-1, *values.shape[1:3])
    return Stored(values, unit=unit)


def _decode_with_opencv(path: Path, count: int) -> NDArray:
    """LZW and the other compressions for which tifffile needs a large package of codecs."""
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    _, pages = cv2.imdecodemulti(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED, range=(0, count))
    if len(pages) != count:
        raise ValueError("its pages cannot be decoded")
    values = np.stack(pages)
    return values[..., 2::-1] if values.ndim == 4 else values


def _picture(path: Path) -> Stored:
    with warnings.catch_warnings(action="ignore"):  # Pillow warns of the sizes that are refused below
        try:
            picture = Image.open(path, formats=["JPEG", "PNG", "BMP"])
        except Image.DecompressionBombError as error:
            raise CabwatchError(f"over the limit of {MAX_PAGE_PIXELS:,} pixels a page") from error
    with picture:
        check_size(picture.size[::-1])
        if embedded := flir.embedded_file(picture):
            return Stored(flir.temperatures(embedded), unit="celsius")
        upright = ImageOps.exif_transpose(picture)
        if upright.mode in ("L", "I", "I;16", "F"):
            return Stored(np.asarray(upright))
        return Stored(np.asarray(upright.convert("RGB")), colour=True)


def _numpy(path: Path) -> Stored:
    mapped = np.load(path, mmap_mode="r", allow_pickle=False).squeeze()
    return _array(mapped, pages_last=mapped.ndim == 3 and mapped.shape[2] < min(16, *mapped.shape[:2]))


def _matlab(path: Path) -> Stored:
    from scipy.io import loadmat, whosmat

    name = _only_picture({name: shape for name, shape, kind in whosmat(path) if kind in _NUMERIC_CLASSES})
    return _array(loadmat(path, variable_names=[name], mat_dtype=True)[name], pages_last=True)


def _matlab_hdf5(path: Path) -> Stored:
    import h5py

    with h5py.File(path, "r") as file:
        # Links and external storage would read other files.
        own = {name: file[name] for name in file if isinstance(file.get(name, getlink=True), h5py.HardLink)}
        shapes = {
            name: item.shape[::-1]  # MATLAB stores columns first
            for name, item in own.items()
            if isinstance(item, h5py.Dataset)
            and item.dtype.kind in "uif"
            and not (item.external or item.is_virtual)
        }
        return _array(own[_only_picture(shapes)][()].T, pages_last=True)


def _only_picture(shapes: Mapping[str, tuple[int, ...]]) -> str:
    """The largest numeric variable. Camera software saves calibration values beside it."""
    sizes = {name: math.prod(shape) for name, shape in shapes.items() if len(shape) > 1 < min(shape[:2])}
    largest = [name for name, size in sizes.items() if size == max(sizes.values())]
    if not largest:
        raise CabwatchError("it holds no matrix of numbers outside a struct or cell")
    if len(largest) > 1:
        raise CabwatchError(f"it holds several pictures ({', '.join(largest[:5])}): save one a file")
    shape = shapes[largest[0]]
    check_size((*shape[2:], *shape[:2]))
    return largest[0]


def _array(values: NDArray, pages_last: bool) -> Stored:
    if values.ndim == 3 and values.shape[2] == 3 and values.dtype == np.uint8:
        check_size(values.shape[:2])
        return Stored(np.array(values), colour=True)
    if values.ndim not in (2, 3):
        raise CabwatchError(f"expected a picture or a stack of pictures, got the shape {values.shape}")
    if pages_last and values.ndim == 3:
        values = np.moveaxis(values, 2, 0)
    check_size(values.shape)
    return Stored(np.array(values, order="C"))


def _text(path: Path, head: bytes) -> Stored:
    from cabwatch.tables import read_matrix

    if path.stat().st_size > 16 * MAX_PAGE_PIXELS:
        raise CabwatchError(f"over the limit of {MAX_PAGE_PIXELS:,} pixels a page")
    values, text = read_matrix(path), head.decode(errors="replace")
    # A data frame saves the numbers of its columns and rows along with the values.
    if _counts_up(values[0]) or _counts_up(values[0, 1:]):
        values = values[1:]
    if _counts_up(values[:, 0]):
        values = values[:, 1:]
    check_size(values.shape)
    stated = (unit for unit, pattern in _STATED_UNITS.items() if re.search(pattern, text, re.IGNORECASE))
    return Stored(values, unit=next(stated, None))


def _counts_up(line: NDArray) -> bool:
    return len(line) > 3 and line[0] in (0, 1) and bool((np.diff(line) == 1).all())
