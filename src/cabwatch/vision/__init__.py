"""From grey pictures to measures of the driver's face and eyes."""

from cabwatch.vision.faces import Face, find_faces
from cabwatch.vision.observer import Observer
from cabwatch.vision.settings import VisionSettings

__all__ = ["Face", "Observer", "VisionSettings", "find_faces"]
