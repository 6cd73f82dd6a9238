"""An anomaly model and its file: a zip of JSON, ONNX graphs and one plain array. Nothing in it is pickled."""

import hashlib
import io
import json
import zipfile
import zlib
from dataclasses import asdict, dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from cabwatch.anomaly.clips import Clips, ClipShape, Floats
from cabwatch.anomaly.faces import FaceCrops
from cabwatch.errors import CabwatchError
from cabwatch.files import atomic

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parents[1] / "weights" / "anomaly.zip"
MAX_BYTES = 1_000_000_000  # unpacked; a model with ResNet-34 has 90 MB
BATCH = 256


@dataclass(frozen=True, eq=False)
class Model:
    """The autoencoder's output layer is kept out of its graph, so that NumPy alone can refit it."""

    autoencoder: bytes = field(repr=False)  # ONNX: clips -> the decoder's states, each ending in a 1
    readout: Floats = field(repr=False)  # states @ readout is the rebuilt clip
    shape: ClipShape
    window_s: float = 60.0  # a score covers the clips that ended this recently
    normal_error: float = 0.0  # the mean error of a normal clip, which stands in for unseen ones
    threshold: float = 1.0
    backbone: bytes | None = field(default=None, repr=False)  # ONNX: face crops -> features
    crops: FaceCrops | None = None  # what the backbone was trained on
    notes: dict[str, Any] = field(default_factory=dict)  # how it was made, for people to read

    @property
    def features(self) -> Literal["signal", "face"]:
        return "face" if self.backbone else "signal"

    @cached_property
    def window_clips(self) -> int:
        return max(1, round(self.window_s / self.shape.stride_s))

    @cached_property
    def weight_hash(self) -> str:
        """SHA-256 of everything that the scores and events depend on."""
        digest = hashlib.sha256()
        for content in self._entries(notes={}).values():
            digest.update(content)
        return digest.hexdigest()

    def embed(self, crops: NDArray[np.uint8]) -> Floats:
        """(frames, size, size) face crops to (frames, features)."""
        return _session(self.backbone).run(None, {"crops": crops})[0]

    def states(self, clips: Floats) -> Floats:
        return _session(self.autoencoder).run(None, {"clips": clips})[0]

    def errors(self, features: Floats, clips: Clips, batch: int = BATCH) -> NDArray[np.float64]:
        """For each clip, the mean squared distance between its seen steps and their reconstruction."""
        errors = np.empty(len(clips.rows))
        for start in range(0, len(errors), batch):
            part = slice(start, start + batch)
            inputs, seen = features[clips.rows[part]].astype(np.float32), clips.seen[part]
            rebuilt = (self.states(inputs) @ self.readout).reshape(inputs.shape)
            errors[part] = (np.square(rebuilt - inputs).sum(axis=2) * seen).sum(axis=1) / seen.sum(axis=1)
        return errors

    def save(self, path: Path) -> None:
        with atomic(path) as partial, zipfile.ZipFile(partial, "w") as archive:
            for name, content in self._entries(self.notes).items():
                archive.writestr(zipfile.ZipInfo(name), content)  # undated: equal models give equal files

    def _entries(self, notes: dict[str, Any]) -> dict[str, bytes]:
        about = {
            "format_version": FORMAT_VERSION,
            "features": self.features,
            "shape": asdict(self.shape),
            "window_s": self.window_s,
            "normal_error": self.normal_error,
            "threshold": self.threshold,
            "crops": self.crops and asdict(self.crops),
            "notes": notes,
        }
        readout = io.BytesIO()
        np.save(readout, self.readout, allow_pickle=False)
        return {
            "model.json": json.dumps(about, indent=2).encode(),
            "readout.npy": readout.getvalue(),
            "autoencoder.onnx": self.autoencoder,
            **({"backbone.onnx": self.backbone} if self.backbone else {}),
        }


def check_destination(path: Path) -> None:
    """Refuse to write a model over anything but a model, as a slip such as `--out *.mp4` would."""
    if path.exists() and path.stat().st_size:
        try:
            with zipfile.ZipFile(path) as archive:
                archive.getinfo("model.json")
        except (zipfile.BadZipFile, KeyError):
            raise CabwatchError(
                f"{path}: it exists and is not an anomaly model; choose another --out"
            ) from None


def load_model(path: Path | None = None) -> Model:
    """Read a model file, or the shipped model, and check that its parts fit together."""
    path = Path(path or SHIPPED)
    if not path.is_file():
        raise CabwatchError(f"{path}: no such anomaly model file")
    stat = path.stat()
    return _load(path, (stat.st_ino, stat.st_mtime_ns, stat.st_size))


@lru_cache(maxsize=2)
def _load(path: Path, _version_on_disk: tuple[int, ...]) -> Model:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                raise CabwatchError(f"it unpacks to more than {MAX_BYTES // 10**6} MB")
            model = _read(archive)
    except CabwatchError as error:
        raise CabwatchError(f"{path}: {error}") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise CabwatchError(f"{path}: not an anomaly model, or a damaged one ({error})") from None
    try:
        _try_out(model)
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise CabwatchError(f"{path}: a damaged anomaly model ({' '.join(str(error).split())})") from None
    return model


def _read(archive: zipfile.ZipFile) -> Model:
    about = json.loads(archive.read("model.json"))
    if about["format_version"] != FORMAT_VERSION:
        raise CabwatchError(
            f"its format is version {about['format_version']}, and this cabwatch reads version "
            f"{FORMAT_VERSION}: fit the model again"
        )
    faces = about["features"] == "face"
    return Model(
        autoencoder=archive.read("autoencoder.onnx"),
        readout=np.load(io.BytesIO(archive.read("readout.npy")), allow_pickle=False),
        shape=ClipShape(**about["shape"]),
        window_s=float(about["window_s"]),
        normal_error=float(about["normal_error"]),
        threshold=float(about["threshold"]),
        backbone=archive.read("backbone.onnx") if faces else None,
        crops=FaceCrops(**about["crops"]) if faces else None,
        notes=about["notes"],
    )


def _try_out(model: Model) -> None:
    """Score one blank clip, so that a bad file fails when it is opened and not in the middle of a drive."""
    features = np.ones((1, 1), np.float32)
    if model.crops:
        features = model.embed(np.zeros((1, model.crops.size, model.crops.size), np.uint8))
    rows = np.zeros((1, model.shape.steps), np.intp)
    error = model.errors(features, Clips(np.zeros(1), rows, rows == 0))[0]
    if not all(0 <= value < np.inf for value in (error, model.normal_error, model.threshold, model.window_s)):
        raise ValueError("a value is negative or not a number")


@lru_cache(maxsize=4)
def _session(graph: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
