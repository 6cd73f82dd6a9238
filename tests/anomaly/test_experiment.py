"""The paper's chain, on a generated driver and with a tiny backbone."""

import json
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from recordings import cabwatch, write_drive

from cabwatch.anomaly import Scorer
from cabwatch.anomaly.clips import ClipShape
from cabwatch.anomaly.faces import FaceCrops
from cabwatch.anomaly.model import load_model
from cabwatch.anomaly.recipes import FACE, BackboneRecipe
from cabwatch.datasets import ANOMALY, NORMAL, UNLABELLED, read_dataset
from cabwatch.demo_drive import drive_frames
from cabwatch.engine import Engine
from cabwatch.errors import CabwatchError
from cabwatch.evaluation.autoencoder.rates import best_threshold, clip_labels, measure
from cabwatch.observations import unseen
from cabwatch.settings import load_settings

TINY = BackboneRecipe("test_resnet", "random", steps=30, batch=8)
SMALL = replace(FACE, hidden=8, steps=10)


def test_confidence_rates_label_clips():
    steps = np.array([[0] * normal + [1] * (6 - normal) for normal in range(7)] + [[0, 0, 1, 1, -1, -1]])
    a, n, u = ANOMALY, NORMAL, UNLABELLED
    assert clip_labels(steps, Fraction(1, 2), Fraction(1, 2)).tolist() == [a, a, a, n, n, n, n, u]
    assert clip_labels(steps, Fraction(2, 3), Fraction(1)).tolist() == [a, u, u, u, n, n, n, u]


def test_measures_on_paper():
    found = measure(np.array([1, 2, 3, 6]), np.array([2.5, 5]), threshold=2.2)
    assert found == pytest.approx(
        {"auc": 5 / 8, "accuracy": 4 / 6, "recall": 1, "precision": 0.5, "f1": 2 / 3}
    )
    assert set(measure(np.array([1.0]), np.array([]), 1).values()) == {None}


scores = st.lists(st.integers(0, 12), min_size=1).map(np.array)


@given(scores, scores)
def test_no_threshold_is_better_than_the_chosen_one(normal, anomalous):
    def gain(threshold):
        return (anomalous >= threshold).mean() - (normal >= threshold).mean()

    assert gain(best_threshold(normal, anomalous)) >= max(map(gain, range(14))) - 1e-9


def test_clahe_raises_the_contrast_of_a_dim_face():
    dim = np.random.default_rng(0).integers(20, 40, (300, 300), np.uint8)
    face = unseen([0])[0]
    face["face_x"], face["face_y"], face["face_height"], face["roll_deg"] = 150, 150, 200, 0
    off, paper, strong = (FaceCrops(clahe_limit=limit).cut(dim, face) for limit in (0, 5, 10))
    assert paper.shape == (224, 224) and 2 * off.std() < paper.std() < strong.std()


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    """One generated face stands for three people, so this tests the chain and not its accuracy."""
    pytest.importorskip("torch")
    folder = tmp_path_factory.mktemp("videos")
    rows = ["video,person,label,start_s,end_s"]
    for person, start in enumerate((1.0, 1.5, 2.0)):
        write_drive(folder / f"{person}.mp4", [(start, start + 1.5)], seconds=4)
        rows.append(f"{person}.mp4,{person},closed,{start},{start + 1.55}")
    (folder / "videos.csv").write_text("\n".join(rows))
    return folder / "videos.csv"


def experiment(manifest, cache, **changes):
    from cabwatch.evaluation.autoencoder.experiment import Experiment, Plan

    plan = Plan(FaceCrops(48), ClipShape(6, 0.1, 0.1), TINY, SMALL, compare_clahe=False)
    return Experiment(read_dataset(manifest), replace(plan, **changes), cache)


def test_one_command_gives_the_tables_and_a_model_that_analyze_takes(manifest, tmp_path):
    sizes = (
        "--size 48 --clip-frames 6 --rate 3 --stride 3 --tune-steps 30 --tune-batch 8 --hidden 8 --steps 10"
    )
    options = f"{sizes} --backbone test_resnet --weights random".split()
    done = cabwatch("evaluate", "autoencoder", manifest, "--out", tmp_path, *options)
    assert done.returncode == 0, done.stderr
    results = json.loads((tmp_path / "results.json").read_text())
    assert len(results["rates"]) == 9 and results["rates"][-1]["auc"] > 0.9
    assert [(row["limit"], row["grid"]) for row in results["clahe"]] == [
        (None, None), (5, 8), (5, 16), (10, 8), (10, 16),
    ]  # fmt: skip
    assert (tmp_path / "report.html").read_text().count("<svg") == 2

    frames = list(drive_frames([(2, 4)], 4, fps=10))
    settings = load_settings(anomaly={"model": tmp_path / "model.zip"})
    scores = Engine(settings).see(frames)[0]["anomaly"]
    assert scores[8:18].mean() < scores[30:].mean()
    with pytest.raises(CabwatchError, match="needs video"):
        Scorer(load_model(tmp_path / "model.zip")).update(np.zeros(1), np.ones(1))


def test_each_face_is_read_once_and_again_only_when_the_crops_change(manifest, tmp_path, monkeypatch):
    from cabwatch.training.autoencoder.backbone import Backbone

    counts, embed = [], Backbone.embed
    monkeypatch.setattr(
        Backbone, "embed", lambda self, crops: counts.append(len(crops)) or embed(self, crops)
    )
    backbone = replace(TINY, steps=2)
    first, model = experiment(manifest, tmp_path, backbone=backbone).run()
    again, model_again = experiment(manifest, tmp_path, backbone=backbone).run()
    assert first == again and model.weight_hash == model_again.weight_hash
    assert sum(counts) == sum(split["faces"] for split in first["splits"]) == 120
    experiment(manifest, tmp_path, backbone=backbone, crops=FaceCrops(48, 0)).run()
    assert sum(counts) == 240


def test_wrong_labels_and_splits_that_cannot_work_stop_before_training(manifest, tmp_path):
    write_drive(manifest.with_name("extra.mp4"), seconds=1)
    wrong = manifest.with_name("wrong.csv")
    wrong.write_text(manifest.read_text() + "\nextra.mp4,0,closed,30,40")
    with pytest.raises(CabwatchError, match=r"extra\.mp4: its labels run to 40"):
        experiment(wrong, tmp_path)
    assert len(experiment(wrong, tmp_path, skip_mismatched=True).skipped) == 1
    with pytest.raises(CabwatchError, match="train split has no normal clip"):
        experiment(manifest, tmp_path, shape=ClipShape(steps=100))


def test_fit_learns_faces_and_refits_them_from_its_own_file(tmp_path):
    pytest.importorskip("torch")
    from cabwatch.anomaly.fit import fit
    from cabwatch.video import write_video

    write_video(video := tmp_path / "drive.mp4", drive_frames([], 126, fps=3))
    model = fit([video], features="face", crops=FaceCrops(32), backbone=TINY, recipe=SMALL)
    model.save(tmp_path / "faces.zip")
    refitted = fit([video], base=tmp_path / "faces.zip")
    assert refitted.backbone == model.backbone and refitted.normal_error <= model.normal_error

    frames = list(drive_frames([], 40, fps=3))
    settings = load_settings(anomaly={"model": tmp_path / "faces.zip"})
    engine = Engine(settings)
    usual = np.concatenate([engine.see([frame])[0]["anomaly"] for frame in frames])
    assert np.nanmax(usual) < model.threshold
    for frame in frames:
        frame.grey[165:] = 0  # a scarf up to the eyes
    assert Engine(settings).see(frames)[0]["anomaly"][-1] > model.threshold
