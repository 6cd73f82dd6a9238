import shutil

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from cabwatch.cli.app import app
from cabwatch.datasets.boxes import read_yolo
from cabwatch.datasets.masks import read_masks
from cabwatch.demo_drive import drive_frames
from cabwatch.errors import CabwatchError
from cabwatch.video import write_video
from cabwatch.vision import find_faces
from cabwatch.vision.crops import cut
from cabwatch.vision.networks import SHIPPED, load

torch = pytest.importorskip("torch")

from cabwatch.training import loop  # noqa: E402
from cabwatch.training.detector import Detector  # noqa: E402
from cabwatch.training.restore import restore  # noqa: E402
from cabwatch.training.segmenter import Segmenter  # noqa: E402
from cabwatch.training.synthesis.photos import Album  # noqa: E402
from cabwatch.training.tracker import Tracker  # noqa: E402


def save(path, picture):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), picture)


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """A user's labels: boxes of the eyes alone, and eye crops with masks."""
    folder = tmp_path_factory.mktemp("own")
    (folder / "boxes/labels").mkdir(parents=True)
    (folder / "boxes/classes.txt").write_text("Right Eye\r\nLEFT-EYE\r\n\r\n")
    for index, frame in enumerate(drive_frames([(1, 2)], 2, fps=2)):
        (face,) = find_faces(frame.grey)
        save(folder / f"boxes/images/{index}.v1.JPG", frame.grey)
        eyes = enumerate((face.right_eye, face.left_eye))
        lines = [f"{label} {x / 640} {y / 360} {48 / 640} {48 / 360}\n\n" for label, (x, y) in eyes]
        (folder / f"boxes/labels/{index}.v1.txt").write_text("".join(lines))
        save(folder / f"masks/images/{index}.jpg", cut(frame.grey, *face.left_eye, 64, 0, (90, 60)))
        mask = cv2.ellipse(np.zeros((60, 90), np.uint8), (45, 30), (22, 8), 0, 0, 360, int(index < 2), -1)
        save(folder / f"masks/masks/{index}.png", mask)
    return folder


def cabwatch(*words):
    result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


@pytest.mark.parametrize("task", [Detector, Segmenter])
def test_the_papers_size_has_about_5_8_million_parameters(task, own):
    network = task(own / ("boxes" if task is Detector else "masks"), "paper").network
    assert sum(p.numel() for p in network.parameters()) == pytest.approx(5.8e6, rel=0.03)


@pytest.mark.parametrize(
    ("make", "shape"),
    [
        (lambda own: Detector(own / "boxes"), (1, 192, 320)),
        (lambda own: Detector(own / "boxes", "paper"), (1, 160, 64)),
        (lambda own: Tracker(own), (3, 64, 64)),
        (lambda own: Segmenter(own / "masks"), (3, 32, 48)),
        (lambda own: Segmenter(own / "masks", "paper", cbam=False), (3, 64, 96)),
    ],
)
def test_onnx_and_pytorch_agree(make, shape, own, tmp_path):
    torch.manual_seed(0)
    task, pictures = make(own), np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    grey = torch.from_numpy(pictures)[:, None].float()
    with torch.no_grad():
        for _ in range(20):  # settle the batch norms, or every output is nearly constant
            task.network(torch.cat([grey, grey.flip(3)]))
        expected = task.finish(task.network.eval()(grey))
    task.export(task.network, tmp_path / "network.onnx")
    for found, wanted in zip(load(task.name, tmp_path / "network.onnx")(pictures), expected, strict=True):
        assert wanted.std() > 1e-3
        np.testing.assert_allclose(found, wanted, rtol=2e-3, atol=2e-3)


@pytest.mark.parametrize(
    "make", [lambda own: Detector(own / "boxes"), Tracker, lambda own: Segmenter(own / "masks")]
)
def test_a_restored_network_computes_what_its_file_does(make, own):
    task = make(own)
    size_wh = (48, 32) if task.name == "segmenter" else (64, 64)
    pictures = np.array([cv2.resize(frame.grey, size_wh) for frame in drive_frames([(1, 2)], 2, fps=2)])
    grey = torch.from_numpy(pictures)[:, None].float()
    restore(task.network, task.name, SHIPPED / f"{task.name}.onnx", grey)
    with torch.no_grad():
        found = task.finish(task.network.eval()(grey))
    for ours, theirs in zip(found, load(task.name, None)(pictures[:1]), strict=True):
        np.testing.assert_allclose(ours[:1], theirs, rtol=2e-3, atol=2e-3)


def test_a_few_steps_from_the_shipped_network_keep_what_it_knew(own, tmp_path):
    options = ("--steps", 10, "--start", "shipped", "--rate", 0.1)
    cabwatch("train", "segmenter", own / "masks", "--out", tmp_path, *options)
    write_video(tmp_path / "drive.mp4", drive_frames([(1.5, 3)], 4))
    network = ("--segmenter", tmp_path / "segmenter.onnx")
    assert "1 microsleep" in cabwatch("analyze", tmp_path / "drive.mp4", "--out", tmp_path / "out", *network)


@pytest.mark.parametrize(
    ("start", "options", "cause"),
    [
        ("shipped", {"size": "paper"}, "another size or shape"),
        ("shipped", {"cbam": False}, "another size or shape"),
        (SHIPPED / "tracker.onnx", {}, "not a segmenter"),
    ],
)
def test_a_wrong_network_to_start_from_is_named(own, tmp_path, start, options, cause):
    with pytest.raises(CabwatchError, match=cause):
        loop.train(lambda: Segmenter(own / "masks", **options), tmp_path, 1, start=start)


def test_a_run_that_is_killed_and_resumed_equals_an_unbroken_one(own, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_STEPS", 2)

    def kill(step, losses):
        raise KeyboardInterrupt

    def task():
        return Segmenter(own / "masks")

    with pytest.raises(KeyboardInterrupt):
        loop.train(task, tmp_path / "broken", 5, report=kill)
    resumed, unbroken = (loop.train(task, tmp_path / name, 5).read_bytes() for name in ("broken", "whole"))
    assert resumed == unbroken
    assert loop.train(task, tmp_path / "other", 5, seed=1).read_bytes() != unbroken
    with pytest.raises(CabwatchError, match="not a checkpoint of this network and size"):
        loop.train(lambda: Segmenter(own / "masks", cbam=False), tmp_path / "whole", 6)


def test_a_user_trains_on_their_own_labels_and_analyses_with_the_result(own, tmp_path):
    cabwatch("train", "segmenter", own / "masks", "--out", tmp_path, "--steps", 120)
    cabwatch("train", "detector", own / "boxes", "--out", tmp_path, "--steps", 100)
    networks = ["--segmenter", tmp_path / "segmenter.onnx", "--detector", tmp_path / "detector.onnx"]
    write_video(tmp_path / "drive.mp4", drive_frames([(1.5, 3)], 4))
    assert "1 microsleep" in cabwatch("analyze", tmp_path / "drive.mp4", "--out", tmp_path / "out", *networks)
    assert float(cabwatch("evaluate", "segmenter", own / "masks", *networks[:2]).split("|")[-4]) > 0.6
    assert "mAP" in cabwatch("evaluate", "detector", own / "boxes", *networks[2:])


def test_bad_labels_are_named(own, tmp_path):
    folder = shutil.copytree(own, tmp_path / "copy")
    (folder / "boxes/labels/0.v1.txt").write_text("0 320 180 48 48")
    with pytest.raises(CabwatchError, match=r"0\.v1\.txt, line 1"):
        read_yolo(folder / "boxes")
    (folder / "masks/masks/1.png").unlink()
    with pytest.raises(CabwatchError, match=r"1\.jpg: no mask"):
        read_masks(folder / "masks")


def test_the_shipped_recipes_run_on_the_real_photographs(data, tmp_path):
    album = Album(data / "train")
    for make in (Detector, Tracker, Segmenter):
        task = make(data / "train")
        task.album = album
        assert load(task.name, loop.train(lambda task=task: task, tmp_path, 2)).facts["role"] == task.name
    photo = album.faces[0]
    mirrored = photo.mirrored()
    assert mirrored.eye_width(0) == pytest.approx(photo.eye_width(1))
    assert mirrored.roll_deg == pytest.approx(-photo.roll_deg, abs=1e-3)
    np.testing.assert_allclose(mirrored.mirrored().points, photo.points, atol=1e-3)
