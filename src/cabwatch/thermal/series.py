"""From a person's files to their regions."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cabwatch.errors import CabwatchError
from cabwatch.thermal.drawing import face_picture
from cabwatch.thermal.faces import find_landmarks
from cabwatch.thermal.image import Scale, ThermalImage
from cabwatch.thermal.matching import Sighting, match, sighting
from cabwatch.thermal.patches import Patch, cut_patches
from cabwatch.thermal.reading import read_image
from cabwatch.thermal.regions import Layout, layout_of
from cabwatch.thermal.settings import ThermalSettings
from cabwatch.vision.settings import VisionSettings

Source = str | Path | ThermalImage

_KEPT_BYTES = 2**22  # a larger file is read twice, so that a series of long bursts fits in memory


@dataclass(frozen=True, eq=False)
class Picture:
    name: str
    scale: Scale
    layout: Layout
    nose: tuple[float, float]  # its tip, or the centre of the user's box
    patches: dict[str, Patch]
    jpeg: bytes  # the face with its regions drawn
    notes: list[str]


def name_of(source: Source) -> str:
    return source.name if isinstance(source, ThermalImage) else str(source)


def open_image(source: Source, settings: ThermalSettings) -> ThermalImage:
    if isinstance(source, ThermalImage):
        return source
    return read_image(source, settings.unit, settings.palette, by_channel=settings.method == "paper")


def sight(image: ThermalImage, settings: ThermalSettings, vision: VisionSettings | None) -> Sighting | None:
    landmarks = find_landmarks(image.pages[0], settings.finder, vision)
    return sighting(image.pages[0], landmarks) if landmarks else None


def load_series(
    sources: Sequence[Source],
    layouts: Sequence[Layout] | None,
    settings: ThermalSettings,
    vision: VisionSettings | None = None,
) -> list[Picture]:
    """Each picture's regions: those given, or else found and matched across the series."""
    if layouts is None:
        sources, sightings = list(sources), []
        for index, source in enumerate(sources):
            image = open_image(source, settings)
            if not (seen := sight(image, settings, vision)):
                raise CabwatchError(f"{image.name}: no face found; if there is one, mark it with --boxes")
            sightings.append(seen)
            sources[index] = image if image.pages.nbytes <= _KEPT_BYTES else source
        faces = match(sightings)
        layouts, noses = [layout_of(face) for face in faces], [face.nose.tolist() for face in faces]
    else:
        noses = [layout["nose"][:2] for layout in layouts]
    return [
        _picture(open_image(source, settings), layout, layouts[0], (x, y))
        for source, layout, (x, y) in zip(sources, layouts, noses, strict=True)
    ]


def _picture(image: ThermalImage, layout: Layout, baseline: Layout, nose: tuple[float, float]) -> Picture:
    try:
        patches = cut_patches(image, layout, baseline)
    except CabwatchError as error:
        raise CabwatchError(f"{image.name}: {error}") from error
    notes = []
    if skipped := len(image.pages) - len(patches["nose"].values):
        notes.append(f"{skipped} of the pages of {image.name} do not match its first, and were left out.")
    return Picture(
        image.name, image.scale, layout, nose, patches, face_picture(image.pages[0], layout), notes
    )
