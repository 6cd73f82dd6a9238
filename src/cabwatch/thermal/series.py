"""From a person's files to their regions. Only one whole picture is held at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cabwatch.errors import CabwatchError
from cabwatch.thermal.drawing import face_picture
from cabwatch.thermal.faces import find_landmarks
from cabwatch.thermal.image import Scale, ThermalImage
from cabwatch.thermal.patches import Patch, cut_patches
from cabwatch.thermal.reading import read_image
from cabwatch.thermal.regions import Layout, layout_of
from cabwatch.thermal.settings import ThermalSettings
from cabwatch.vision.settings import VisionSettings

Source = str | Path | ThermalImage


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


def load_series(
    sources: Sequence[Source],
    layouts: Sequence[Layout] | None,
    settings: ThermalSettings,
    vision: VisionSettings | None = None,
) -> list[Picture]:
    pictures: list[Picture] = []
    for index, source in enumerate(sources):
        image = open_image(source, settings)
        if layouts:
            layout, nose = layouts[index], layouts[index]["nose"][:2]
        elif face := find_landmarks(image.pages[0], settings.finder, vision):
            layout, nose = layout_of(face), (float(face.nose[0]), float(face.nose[1]))
        else:
            raise CabwatchError(
                f"{image.name}: no face found; if there is one, give its regions with --boxes"
            )
        try:
            patches = cut_patches(image, layout, pictures[0].layout if pictures else layout)
        except CabwatchError as error:
            raise CabwatchError(f"{image.name}: {error}") from error
        skipped = len(image.pages) - len(patches["nose"].values)
        notes = [f"{skipped} of the pages of {image.name} do not match its first, and were left out."]
        jpeg = face_picture(image.pages[0], layout)
        pictures.append(
            Picture(image.name, image.scale, layout, nose, patches, jpeg, notes if skipped else [])
        )
    return pictures
