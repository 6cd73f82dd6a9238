import io
import json
import pickle
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from cabwatch.anomaly.model import SHIPPED, load_model
from cabwatch.errors import CabwatchError


def changed(path, name, content):
    with zipfile.ZipFile(SHIPPED) as source, zipfile.ZipFile(path, "w") as copy:
        for entry in source.namelist():
            old = source.read(entry)
            if entry == name and isinstance(content, dict):
                content = json.dumps(json.loads(old) | content)
            copy.writestr(entry, content if entry == name else old)
    return path


def test_the_shipped_model_is_small_and_survives_a_round_trip(tmp_path):
    assert SHIPPED.stat().st_size < 150_000
    load_model().save(tmp_path / "copy")
    assert load_model(tmp_path / "copy").weight_hash == load_model().weight_hash


def test_a_rewritten_file_is_read_again_and_has_another_hash(tmp_path):
    for threshold in (0.25, 0.35):
        replace(load_model(), threshold=threshold).save(tmp_path / "model")
        assert load_model(tmp_path / "model").threshold == threshold
    assert load_model(tmp_path / "model").weight_hash != load_model().weight_hash


def test_pickled_code_is_not_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    array = io.BytesIO()
    np.save(array, np.array([Trap()]), allow_pickle=True)
    (tmp_path / "bare").write_bytes(pickle.dumps(Trap()))
    for path in (tmp_path / "bare", changed(tmp_path / "inside", "readout.npy", array.getvalue())):
        with pytest.raises(CabwatchError, match="not an anomaly model"):
            load_model(path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("model.json", {"format_version": 2}, "version 2, and this cabwatch reads version 1"),
        ("model.json", {"threshold": float("nan")}, "not a number"),
        ("model.json", {"shape": {"steps": 7}}, "damaged"),
        ("model.json", {"shape": {"stride_s": 0}}, "a clip needs"),
        ("model.json", {"features": "face"}, "damaged"),
        ("model.json", "[]", "damaged"),
        ("autoencoder.onnx", "text", "damaged"),
        ("readout.npy", "", "damaged"),
    ],
)
def test_a_bad_file_gets_one_line_that_names_it(tmp_path, name, content, message):
    with pytest.raises(CabwatchError, match=rf"^.*bad\.zip: .*{message}.*$"):
        load_model(changed(tmp_path / "bad.zip", name, content))


def test_a_file_cut_short_is_refused(tmp_path):
    (tmp_path / "half").write_bytes(SHIPPED.read_bytes()[:60_000])
    with pytest.raises(CabwatchError, match="damaged"):
        load_model(tmp_path / "half")
