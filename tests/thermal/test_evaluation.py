import cv2
import numpy as np
import polars as pl
import pytest
from skimage import data

from cabwatch.errors import CabwatchError
from cabwatch.evaluation.thermal import comparison
from cabwatch.evaluation.thermal.similarity import MEASURES, Gold, features, fsim
from cabwatch.evaluation.thermal.synthetic import synthetic_face
from cabwatch.thermal.settings import CLUSTERINGS


def test_the_gold_mask_itself_scores_perfectly():
    picture, mask = synthetic_face(0, (64, 48))
    means = np.array([picture[mask == k].mean() for k in range(8)])
    scores = Gold(picture, mask * 30).compare(mask.astype(np.int8), means)
    assert scores == pytest.approx(dict(zip(MEASURES, (1, 1, 0, 0, np.inf, 1, 1), strict=True)), abs=1e-6)


def test_measures_of_an_unrelated_split():
    halves = np.indices((8, 8)) // 4
    scores = Gold(halves[0] * 100, halves[0]).compare(halves[1], np.array([0, 100]))
    same_in_both, apart_in_both = 4 * 16 * 15 / 2, 2 * 16 * 16
    assert scores["rand_index"] == pytest.approx((same_in_both + apart_in_both) / (64 * 63 / 2))
    assert [scores[name] for name in ("correlation", "vi", "mse")] == pytest.approx([0, 2, 5000])
    assert scores["psnr"] == pytest.approx(10 * np.log10(255**2 / 5000))


def test_fsim_agrees_with_the_piq_library():
    picture = data.camera().astype(np.float32)
    assert fsim(features(picture), features(picture // 32 * 32)) == pytest.approx(0.90816, abs=1e-4)
    assert fsim(features(picture), features(cv2.blur(picture, (7, 7)))) == pytest.approx(0.88229, abs=1e-4)


def test_noise_lowers_every_methods_score():
    conditions = [("50x50", noise) for noise in ("none", "Gaussian 0.05")]
    rows = pl.DataFrame(comparison.compare([synthetic_face(0, (100, 100))], conditions))
    clean, noisy = comparison.means(rows).partition_by("noise")
    assert clean["method"].to_list() == list(CLUSTERINGS)
    assert (clean["psnr"] > noisy["psnr"]).all()
    assert noisy["own_error"].min() == pytest.approx(noisy["own_error"][0])


def test_standing_says_where_the_bee_colony_loses():
    scores = {("a", "paper"): 2, ("a", "exact"): 1, ("b", "paper"): 1, ("b", "exact"): 1}
    table = pl.DataFrame(
        {"size": size, "noise": "none", "method": method} | dict.fromkeys(MEASURES, float(score))
        for (size, method), score in scores.items()
    )
    standing = {row[0]: row[1:] for row in comparison.standing(table).rows()}
    assert standing["ssim"] == (1, 1, 0, "") and standing["mse"] == (0, 1, 1, "exact 1")


def test_a_users_pictures_are_paired_with_their_masks(tmp_path):
    picture, mask = synthetic_face(0, (64, 48))
    images, masks = tmp_path / "images", tmp_path / "masks"
    images.mkdir(), masks.mkdir()
    np.save(images / "a.npy", picture / 20 + 22.5)
    cv2.imwrite(masks / "a.png", np.dstack([mask * 30, mask * 0, mask * 0]))
    ((read, gold),) = comparison.read_examples(images, masks)
    assert np.corrcoef(read.ravel(), picture.ravel())[0, 1] > 0.999 and (gold == mask).all()
    cv2.imwrite(masks / "a.png", mask[1:])
    with pytest.raises(CabwatchError, match="its size"):
        comparison.read_examples(images, masks)
    cv2.imwrite(masks / "b.png", mask)
    with pytest.raises(CabwatchError, match="b is in only one"):
        comparison.read_examples(images, masks)
