"""The experiment's costly steps, kept on disk under a digest of everything they depend on."""

import hashlib
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cabwatch.anomaly.clips import Floats
from cabwatch.anomaly.faces import Embed, FaceCrops
from cabwatch.datasets import Recording
from cabwatch.files import atomic
from cabwatch.observations import Grey, Observations
from cabwatch.video import read_ahead
from cabwatch.vision import Observer
from cabwatch.vision.settings import VisionSettings

FORMAT_VERSION = 1
BATCH = 32


def digest(*parts: object) -> str:
    """Of values whose text says all about them, and of bytes."""
    return hashlib.sha256(repr((FORMAT_VERSION, parts)).encode()).hexdigest()[:32]


class Track:
    """Where the face is in each frame of a recording. Its other arrays have a row for each face found."""

    def __init__(self, recording: Recording, vision: VisionSettings, folder: Path) -> None:
        self.recording, self._folder = recording, folder
        observer, stat = Observer(vision), recording.path.stat()
        source = (recording.path.resolve(), stat.st_size, stat.st_mtime_ns)
        self.key = digest(source, vision.driver, observer.weight_hashes)
        observations: Observations = _kept(
            folder / f"faces-{self.key}.npy",
            lambda: np.concatenate([observer.observe(block) for block in read_ahead(recording.frames())]),
        )
        self.first_s, self.last_s = observations["time_s"][[0, -1]]
        self.frame_count = len(observations)
        self._frames = np.flatnonzero(np.isfinite(observations["face_height"]))
        self._faces = observations[self._frames]
        self.times_s = self._faces["time_s"].copy()
        self.labels = recording.labels_at(observations["time_s"])[self._frames]

    def crops(self, crops: FaceCrops, rows: NDArray[np.intp]) -> Iterator[Grey]:
        """The pictures of these rows, in order. They are cut afresh: kept, they would fill a disk."""
        faces = dict(zip(self._frames[rows].tolist(), self._faces[rows], strict=True))
        if faces:
            for number, frame in enumerate(islice(self.recording.frames(), max(faces) + 1)):
                if number in faces:
                    yield crops.cut(frame.grey, faces[number])

    def features(self, crops: FaceCrops, embed: Embed, backbone_key: str) -> Floats:
        """Each face goes through the backbone once, however many clips hold it."""

        def compute() -> NDArray:
            pictures = self.crops(crops, np.arange(len(self._faces)))
            batches = iter(lambda: list(islice(pictures, BATCH)), [])
            return np.concatenate([embed(np.stack(batch)).astype(np.float16) for batch in batches])

        return _kept(self._folder / f"features-{digest(self.key, crops, backbone_key)}.npy", compute)


def _kept(path: Path, compute: Callable[[], NDArray]) -> NDArray:
    if not path.exists():
        with atomic(path) as partial:
            np.save(partial, compute(), allow_pickle=False)
    return np.load(path, allow_pickle=False)
