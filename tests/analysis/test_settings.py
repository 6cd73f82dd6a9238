import json
import re
from pathlib import Path

import pytest

from cabwatch import CabwatchError, Settings, load_settings


@pytest.fixture
def load(tmp_path):
    def load(text, **sections):
        (tmp_path / "cab.toml").write_text(text, encoding="utf-8")
        return load_settings(tmp_path / "cab.toml", **sections)

    return load


def test_no_file_and_an_empty_file_give_the_defaults(load):
    assert load("") == load_settings() == Settings()


def test_options_override_the_file_and_none_does_not(load):
    text = '\ufeff[vision]\r\ndriver = "left"\r\n[fatigue]\r\nmethod = "paper"\r\nsleep_s = 4\r\n'
    settings = load(text, vision={"driver": "right"}, fatigue={"method": None})
    assert (settings.vision.driver, settings.fatigue.method, settings.fatigue.sleep_s) == (
        "right",
        "paper",
        4,
    )


def test_paths_start_from_the_files_folder(load, tmp_path):
    (tmp_path / "mine.onnx").touch()
    settings = load('[vision]\ndetector = "mine.onnx"')
    assert settings.vision.detector == tmp_path / "mine.onnx"
    assert settings.as_dict()["vision"]["detector"] == str(tmp_path / "mine.onnx")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "[fatigue]\nmicrosleep = 2",
            "unknown setting fatigue.microsleep: did you mean fatigue.microsleep_s",
        ),
        ('driver = "left"', "unknown setting driver: did you mean vision.driver"),
        ("[Fatigue]", "did you mean fatigue"),
        ("[xyz]", "expected one of vision, fatigue, table, anomaly, thermal"),
        ("fatigue = 3", "fatigue is a section"),
        ('[fatigue]\nsleep_s = "3"', "fatigue.sleep_s = '3': expected float, got str"),
        ("[fatigue]\nsleep_s = true", "fatigue.sleep_s = True: expected float"),
        ("[fatigue]\npaper_frames = 2.5", "fatigue.paper_frames = 2.5: expected int"),
        ("[fatigue]\nsleep_s = nan", "fatigue.sleep_s = nan: expected a finite number"),
        ("[fatigue]\nwindow_s = -1", "window_s must be a number above 0"),
        ("[fatigue]\nmicrosleep_s = 5", "must rise"),
        ('[vision]\ndriver = "middle"', "expected one of 'auto', 'left', 'right'"),
        ('[table]\ntime_unit = "h"', "expected one of 's', 'ms'"),
        ('[anomaly]\nmodel = "gone.zip"', "anomaly.model: no such file"),
        ("[anomaly]\nmodel = 1", "anomaly.model = 1: expected str"),
        ("[fatigue]\nsleep_s = 3,5", "line 2"),
    ],
)
def test_a_mistake_is_named_with_its_file(load, text, message):
    with pytest.raises(CabwatchError) as caught:
        load(text)
    assert "cab.toml: " in str(caught.value)
    assert message in str(caught.value)


def test_a_missing_file(tmp_path):
    with pytest.raises(CabwatchError, match=r"gone\.toml: No such file"):
        load_settings(tmp_path / "gone.toml")


def test_the_manual_lists_every_setting_with_its_default():
    manual = (Path(__file__).parents[2] / "docs" / "settings.md").read_text()
    listed = dict(re.findall(r"(?m)^\| `(\w+)` \| (\S+) \|", manual))
    defaults = {key: value for section in Settings().as_dict().values() for key, value in section.items()}
    assert {key: json.loads(cell[1:-1]) if "`" in cell else None for key, cell in listed.items()} == defaults
