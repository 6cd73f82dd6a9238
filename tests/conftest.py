import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # as cabwatch does, for tests that import ONNX Runtime first
os.environ["OMP_NUM_THREADS"] = "1"  # PyTorch's threads spin against each other on a busy machine

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings, which is not part of the project."""
    folder = Path(os.environ.get("CABWATCH_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("real data not found: set CABWATCH_DATA")
    return folder
