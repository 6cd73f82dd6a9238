"""From a file to a picture that knows its scale, and back to a file."""

from pathlib import Path
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from cabwatch.errors import CabwatchError
from cabwatch.files import atomic
from cabwatch.thermal.image import ZERO_CELSIUS_K, Scale, ThermalImage
from cabwatch.thermal.reading import palettes
from cabwatch.thermal.reading.arrays import Stored, read_stored, tiff_description
from cabwatch.thermal.settings import Palette, Unit

_TO_CELSIUS = {  # a factor and an offset
    "celsius": (1, 0),
    "kelvin": (1, -ZERO_CELSIUS_K),
    "centikelvin": (0.01, -ZERO_CELSIUS_K),
    "fahrenheit": (5 / 9, -32 * 5 / 9),
}
_NO_DATA = 1e30  # mapping software marks a missing pixel with the largest float


def read_image(
    path: Path | str, unit: Unit | None = None, palette: Palette | None = None, by_channel: bool = False
) -> ThermalImage:
    """Read any supported file. `unit` and `palette` are for files that do not state their own.

    With no palette named, that of a colour picture is recognised, or `by_channel` applies the paper's rule.
    """
    path = Path(path)
    for choice, kind in ((unit, Unit), (palette, Palette)):
        if choice not in (None, *get_args(kind)):
            raise CabwatchError(f"{choice!r} is not one of {', '.join(get_args(kind))}")
    try:
        stored = read_stored(path)
        values = stored.values if stored.values.ndim == 3 + stored.colour else stored.values[None]
        if values.dtype.kind not in "uif" or min(values.shape[1:3]) < 2:
            raise CabwatchError(f"not a picture: it holds {values.dtype} of the shape {stored.values.shape}")
        if stored.colour and not palettes.is_grey(values):
            return _from_colour(values, palette or ("paper" if by_channel else None), str(path))
        pages = _grey(values) if stored.colour else values
        return _from_numbers(Stored(pages, unit=stored.unit or unit), palette == "black-hot", str(path))
    except CabwatchError as error:
        raise CabwatchError(f"{path}: {str(error).removeprefix(f'{path}: ')}") from error
    except Exception as error:  # each decoder has its own exceptions for bad bytes
        if isinstance(error, OSError) and error.filename:
            raise CabwatchError(f"{path}: {error.strerror}") from error
        cause = " ".join(str(error).split()) or type(error).__name__
        raise CabwatchError(f"{path}: damaged or cut short ({cause})") from error


def convert(
    source: Path | str, out: Path | str, unit: Unit | None = None, palette: Palette | None = None
) -> ThermalImage:
    """Save a picture's degrees Celsius as .npy, .csv or .tif.

    A picture with no temperatures is refused, unless `unit` or `palette` shows that the caller knows that.
    """
    out, image = Path(out), read_image(source, unit, palette)
    kind, pages = out.suffix.lower(), image.pages.astype(np.float32)
    if kind not in (".npy", ".csv", ".tif", ".tiff"):
        raise CabwatchError(f"{out}: the name must end in .npy, .csv or .tif")
    if out.exists() and out.samefile(source):
        raise CabwatchError(f"{out}: this would overwrite the input")
    if image.scale != Scale.DEGREES and not (unit or palette):
        raise CabwatchError(
            f"{source}: holds no temperatures, only {image.scale.removesuffix('s')} values; give their "
            f"--unit if you know it, or --unit {image.scale} to save them as they are"
        )
    if kind == ".csv" and len(pages) > 1:
        raise CabwatchError(f"{source}: a table cannot hold its {len(pages)} pages; save as .npy or .tif")
    values = pages[0] if len(pages) == 1 else pages
    with atomic(out) as partial, partial.open("wb") as file:
        if kind == ".npy":
            np.save(file, values)
        elif kind == ".csv":
            np.savetxt(file, values, fmt="%.3f", delimiter=",")
        else:
            import tifffile

            description = tiff_description("celsius" if image.scale == Scale.DEGREES else image.scale)
            tifffile.imwrite(file, values, photometric="minisblack", description=description, metadata=None)
    return image


def _grey(pages: NDArray) -> NDArray[np.uint8]:
    return (pages.astype(np.float32) @ np.array([0.299, 0.587, 0.114], np.float32)).round().astype(np.uint8)


def _from_colour(pages: NDArray, palette: str | None, name: str) -> ThermalImage:
    if palette == "paper":
        return ThermalImage(
            _grey(pages), Scale.AUTO, name, {"nose": pages[..., 1], "forehead": pages[..., 2]}
        )
    if not (palette := palette or palettes.recognise(pages)):
        raise CabwatchError("a colour picture with no temperatures, in no known palette; see --palette")
    return ThermalImage(palettes.levels(pages, palette), Scale.AUTO, name)


def _from_numbers(stored: Stored, inverted: bool, name: str) -> ThermalImage:
    pages = stored.values.astype(stored.values.dtype.newbyteorder("="), copy=False)
    if pages.dtype.kind == "f":
        with np.errstate(all="ignore"):
            pages = pages.astype(np.float32)
        pages[~(np.abs(pages) < _NO_DATA)] = np.nan
        if np.isnan(pages).all(axis=(1, 2)).any():
            raise CabwatchError("a page holds no measured pixel")
    unit = stored.unit or _guess_unit(pages[0])
    if unit in _TO_CELSIUS:
        factor, offset = _TO_CELSIUS[unit]
        return ThermalImage(pages.astype(np.float32, copy=False) * factor + offset, Scale.DEGREES, name)
    return ThermalImage(
        pages.max(where=pages == pages, initial=0) - pages if inverted else pages, Scale(unit), name
    )


def _guess_unit(page: NDArray) -> str:
    """Temperatures have fractions and lie near a room's. A stretched picture fills its type's range."""
    values = page[np.isfinite(page)]
    low, high = float(values.min()), float(values.max())
    stretched = any(0 <= low <= 0.02 * top and 0.95 * top <= high <= top for top in (1, 255, 65535))
    if stretched or 0 <= low <= high <= 1:
        return "auto-scaled"
    if (values != values.round()).any():
        cool, middle = np.percentile(values, [5, 50])
        if middle < 150:
            return "celsius"
        if cool > 220 and middle < 400:
            return "kelvin"
    return "auto-scaled" if high <= 255 else "counts"
