"""Eye crops with masks: `images/` and `masks/` folders whose files share their names."""

from pathlib import Path

import numpy as np

from cabwatch.datasets.pictures import decode, picture_files
from cabwatch.errors import CabwatchError
from cabwatch.observations import Grey


def read_masks(folder: Path) -> list[tuple[Grey, Grey]]:
    """Each picture and its mask, 255 on the eye. Masks may be saved with 1 or 255 for the eye."""
    masks, pairs = picture_files(folder / "masks"), []
    for name, path in picture_files(folder / "images").items():
        if name not in masks:
            raise CabwatchError(f"{path}: no mask of the same name in {folder / 'masks'}")
        grey, mask = decode(path.read_bytes(), path), decode(masks[name].read_bytes(), masks[name])
        if grey.shape != mask.shape:
            raise CabwatchError(f"{masks[name]}: not the same size as its picture")
        pairs.append((grey, (mask > mask.max() // 2).astype(np.uint8) * np.uint8(255)))
    return pairs
