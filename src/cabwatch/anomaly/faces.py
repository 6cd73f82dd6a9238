"""The pictures that the paper's backbone reads: the tracked face, levelled, square and equalised."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from cabwatch.anomaly.clips import LAG_S, Floats, Times
from cabwatch.errors import CabwatchError
from cabwatch.observations import Frame, Grey, Observations

Embed = Callable[[Grey], Floats]  # (frames, size, size) crops to (frames, features)

WIDTH_IN_FACE_HEIGHTS = 1.1


@dataclass(frozen=True)
class FaceCrops:
    """The defaults are the paper's."""

    size: int = 224
    clahe_limit: float = 5.0  # 0 turns CLAHE off
    clahe_grid: int = 8

    def __post_init__(self) -> None:
        if not (32 <= self.size <= 1024 and 0 <= self.clahe_limit <= 256 and 1 <= self.clahe_grid <= 32):
            raise CabwatchError(
                "face crops need a size of 32 to 1024, a CLAHE limit of 0 to 256 and a grid of 1 to 32"
            )

    def cut(self, grey: Grey, face: np.void) -> Grey:
        """The crop of the face in one row of observations."""
        import cv2  # here, because scoring a table needs no OpenCV

        from cabwatch.vision.crops import cut

        width = WIDTH_IN_FACE_HEIGHTS * face["face_height"]
        crop = cut(grey, face["face_x"], face["face_y"], width, face["roll_deg"], (self.size, self.size))
        if not self.clahe_limit:
            return crop
        return np.asarray(cv2.createCLAHE(self.clahe_limit, (self.clahe_grid, self.clahe_grid)).apply(crop))


class FaceFeatures:
    """Features of one recording's faces. The backbone is costly, so it reads one face for each clip step."""

    def __init__(self, crops: FaceCrops, embed: Embed, step_s: float) -> None:
        self._crops, self._embed, self._step_s = crops, embed, step_s
        self._step = -np.inf

    def of(self, frames: Sequence[Frame], observations: Observations) -> tuple[Times, list[Floats]]:
        """The times of the next faces that are due, and for each a (1, features) array."""
        times_s, features = [], []
        for frame, face in zip(frames, observations, strict=True):
            step = (face["time_s"] + LAG_S) // self._step_s
            if step > self._step and np.isfinite(face["face_height"]):
                self._step = step
                times_s.append(face["time_s"])
                features.append(self._embed(self._crops.cut(frame.grey, face)[None]))
        return np.array(times_s), features
