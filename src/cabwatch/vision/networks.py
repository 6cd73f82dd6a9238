"""Loading the ONNX networks."""

import hashlib
from functools import lru_cache
from pathlib import Path

import onnxruntime
from numpy.typing import NDArray

from cabwatch.errors import CabwatchError
from cabwatch.observations import Grey

MODEL_FORMAT = "1"
SHIPPED = Path(__file__).parents[1] / "weights"


class Network:
    """A network on one thread: jobs and the decoder use the other cores better."""

    def __init__(self, role: str, path: Path) -> None:
        weights = path.read_bytes()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        try:
            self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise CabwatchError(f"{path}: not an ONNX model") from error
        self.facts = self._session.get_modelmeta().custom_metadata_map
        if self.facts.get("role") != role:
            raise CabwatchError(f"{path}: not a {role} made by `cabwatch train {role}`")
        if self.facts.get("format") != MODEL_FORMAT:
            raise CabwatchError(f"{path}: made by a newer cabwatch")
        self.hash = hashlib.sha256(weights).hexdigest()
        _, height, width = self._session.get_inputs()[0].shape
        self.size_wh: tuple[int, int] = (width, height)

    def __call__(self, pictures: Grey) -> list[NDArray]:
        return self._session.run(None, {"grey": pictures})


def shipped(role: str) -> Path:
    return SHIPPED / f"{role}.onnx"


def load(role: str, path: Path | None) -> Network:
    """The user's network or the shipped one, loaded once in a process for as long as its file is the same."""
    path = Path(path or shipped(role))
    return _load(role, path, path.stat().st_mtime_ns)


@lru_cache(maxsize=12)
def _load(role: str, path: Path, modified: int) -> Network:
    return Network(role, path)
