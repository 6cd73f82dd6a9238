import json

import numpy as np
import polars as pl
import pytest
import tifffile
from browser import open_page
from recordings import cabwatch
from thermal_faces import BOXES, PORTRAIT_NOSE, face, flir_file, flir_jpeg, picture, portrait, write_boxes

from cabwatch.thermal import ThermalSettings, track


def test_track_writes_a_row_for_each_picture(tmp_path):
    for name, cold in (("sober", 5), ("later1", 4), ("later2", 0)):
        tifffile.imwrite(tmp_path / f"{name}.tif", portrait(cold))
    (tmp_path / "breath.csv").write_text("image;mg/L\nsober;0\nlater1;0,2\nlater2;0,5")
    (tmp_path / "settings.toml").write_text("[thermal]\nclasses = 5")
    done = cabwatch(
        *("thermal", "track", "sober.tif", "later1.tif", "later2.tif", "--out", "result"),
        *("--breath", "breath.csv", "--config", "settings.toml"),
        cwd=tmp_path,
    )
    assert (done.returncode, done.stderr) == (0, "")
    table = pl.read_csv(tmp_path / "result/thermal.csv")
    assert table["image"].to_list() == ["sober.tif", "later1.tif", "later2.tif"]
    assert table["nose_cold_share"][0] > table["nose_cold_share"][2]
    assert table["forehead_hot_share"].null_count() == 0
    assert table["stage"].to_list() == [None, "euphoria", "hypnotic"]
    summary = json.loads((tmp_path / "result/summary.json").read_text())
    assert summary["format_version"] == 1 and len(summary["baseline_edges"]["nose"]) == 4


def test_a_damaged_picture_gives_one_line_and_no_result(tmp_path):
    np.save(tmp_path / "sober.npy", face())
    (tmp_path / "later.jpg").write_bytes(flir_jpeg(flir_file(face()))[:3000])
    boxes = write_boxes(tmp_path / "boxes.csv")
    done = cabwatch(
        "thermal", "track", "sober.npy", "later.jpg", "--boxes", boxes, "--out", "r", cwd=tmp_path
    )
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and "later.jpg: damaged" in done.stderr
    assert not (tmp_path / "r").exists()


def test_convert_and_then_segment(tmp_path):
    (tmp_path / "face.jpg").write_bytes(flir_jpeg(flir_file(face())))
    assert (
        "degrees Celsius" in cabwatch("thermal", "convert", "face.jpg", "--out", "a.tif", cwd=tmp_path).stdout
    )
    done = cabwatch(
        "thermal", "segment", "a.tif", "--method", "paper", "--classes", 3, "--out", "r", cwd=tmp_path
    )
    classes = pl.read_csv(done.stdout.encode())
    assert classes["centre"][0] == pytest.approx(22.25, abs=0.01)
    assert np.bincount(np.load(tmp_path / "r/labels.npy").ravel()).tolist() == classes["pixels"].to_list()
    assert len(pl.read_csv(tmp_path / "r/convergence.csv")) == 100


def test_evaluate_counts_a_missing_face_as_a_miss(tmp_path):
    pages = {"a_0": portrait(5), "a_1": portrait(0), "b_0": portrait(5), "b_1": np.full((99, 99), 21.5)}
    lines = ["file,eye_imgleft_x,eye_imgleft_y,eye_imgright_x,eye_imgright_y,nose_x,nose_y"]
    for name, page in pages.items():
        np.save(tmp_path / f"{name}.npy", page)
        lines.append(f"{name}.npy,84,81,127,84,{PORTRAIT_NOSE[0]},{PORTRAIT_NOSE[1]}")
    (tmp_path / "labels.csv").write_text("\n".join(lines))
    printed = cabwatch("evaluate", "thermal-series", tmp_path).stdout
    assert "2 people" in printed and printed.count("3 of 4 (75%)") == 2
    assert "1 of 2 (50%" in next(line for line in printed.splitlines() if line.startswith("| default"))


def test_the_report_in_a_browser(tmp_path):
    names = ["sober.tif", "<img src=x onerror=alert(1)>.tif", '=SUM(1,"2").tif', "last.tif"]
    series = [picture(face(step / 4), face(step / 4 + 0.05), name=name) for step, name in enumerate(names)]
    result = track(
        series, ThermalSettings("paper"), boxes=BOXES, breath=[0, 0.3, 0.6, 1.2], breath_unit="per-mille"
    )
    result.save(tmp_path)
    assert pl.read_csv(tmp_path / "thermal.csv")["image"][2] == f"'{names[2]}"
    with open_page(tmp_path / "report.html") as page:
        assert "cannot show that a person is drunk" in page.inner_text("#meaning")
        assert names[1] in page.inner_text("#pictures") and "hypnotic" in page.inner_text("#breath")
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        assert len(widths) == 4 * 5 and all(widths)
        assert page.locator("#trends figure").first.locator("circle").count() == 4
        assert page.locator("#convergence polyline").count() == 4
        assert "+0.75" in page.inner_text("#regions")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
