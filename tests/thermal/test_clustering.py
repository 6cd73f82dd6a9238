from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from skimage.filters import threshold_multiotsu

from cabwatch.errors import CabwatchError
from cabwatch.evaluation.thermal.comparison import least_variance_sum
from cabwatch.evaluation.thermal.synthetic import synthetic_face
from cabwatch.thermal import SearchSettings, read_image, segment
from cabwatch.thermal.clustering.colony import histogram_peaks
from cabwatch.thermal.clustering.histogram import Histogram
from cabwatch.thermal.clustering.search import Search
from cabwatch.thermal.settings import CLUSTERINGS

FACE = synthetic_face(0, (160, 120))[0]
BRIEF = SearchSettings(sources=12, iterations=8)


def squared_error(picture, labels):
    return sum(picture[labels == k].astype(float).var() * (labels == k).sum() for k in np.unique(labels))


def plain_optimum(picture, classes):
    """The least squared error, with every cut tried for every class."""
    values, counts = np.unique(picture - picture.mean(), return_counts=True)
    weight, total, squares = (np.r_[0, np.cumsum(counts * values**power)] for power in range(3))
    inside = weight - weight[:, None]
    errors = squares - squares[:, None] - (total - total[:, None]) ** 2 / np.maximum(inside, 1)
    errors[inside < 0] = np.inf
    least = errors[0]
    for _ in range(classes - 1):
        least = (least[:, None] + errors).min(axis=0)
    return least[-1]


def test_three_plain_groups():
    found = segment([[1, 2, 3], [10, 12, 50]], 3)
    assert found.labels.tolist() == [[0, 0, 0], [1, 1, 2]]
    assert found.centres == pytest.approx([2, 11, 50])
    assert found.edges == pytest.approx([6.5, 30.5])
    assert found.pixels.tolist() == [3, 2, 1]
    assert found.mean_squared_error == pytest.approx(4 / 6)


@given(arrays(np.uint8, (2, 5)), st.integers(2, 5))
def test_exact_equals_trying_every_partition(picture, classes):
    ordered = np.sort(picture.ravel()).astype(float)
    least = min(
        sum(part.var() * len(part) for part in np.split(ordered, cuts))
        for cuts in combinations(range(1, 10), classes - 1)
    )
    assert squared_error(picture, segment(picture, classes).labels) == pytest.approx(least, abs=1e-6)


SHAPES = {
    "bell": lambda random: random.normal(8000, 3, 700),
    "ramp": lambda random: np.arange(700.0),
    "long tail": lambda random: random.lognormal(0, 2, 700),
    "clumps": lambda random: random.normal(random.integers(0, 5, 700) ** 2, 0.05),
    "repeats": lambda random: np.repeat(random.random(400), random.geometric(0.1, 400) ** 2),
    "dead pixel": lambda random: np.r_[-9999, random.normal(34, 1, 700)],
}


@pytest.mark.parametrize("shape", SHAPES)
@given(seed=st.integers(0, 999), classes=st.integers(2, 12))
def test_narrowing_the_cuts_of_many_values_keeps_the_optimum(shape, seed, classes):
    picture = SHAPES[shape](np.random.default_rng(seed))[None]
    found = segment(picture, classes)
    assert len(found.centres) == classes
    assert squared_error(picture, found.labels) == pytest.approx(plain_optimum(picture, classes), rel=1e-6)


@pytest.mark.parametrize("method", CLUSTERINGS)
@pytest.mark.parametrize("picture", [FACE, FACE.astype(np.uint16) + 8000, FACE.astype(np.float32) / 17 + 20])
def test_each_method_reports_its_own_error_and_none_beats_the_optimum(method, picture):
    found = segment(picture, 8, method, BRIEF)
    assert found.mean_squared_error * picture.size == pytest.approx(squared_error(picture, found.labels))
    assert found.mean_squared_error >= segment(picture).mean_squared_error * (1 - 1e-9)
    assert (np.diff(found.centres) > 0).all()
    assert found.pixels.tolist() == np.bincount(found.labels.ravel()).tolist()


@pytest.mark.parametrize("method", CLUSTERINGS)
def test_each_method_finds_three_clear_bands_and_skips_missing_pixels(method):
    bands = np.repeat([[0], [1], [2]], 20, axis=0).repeat(30, axis=1)
    picture = np.random.default_rng(0).normal(bands * 5 + 25, 0.05)
    picture[0, 0], bands[0, 0] = np.nan, -1
    assert (segment(picture, 3, method).labels == bands).mean() > 0.97
    assert segment(picture, 3, method, BRIEF).labels[0, 0] == -1


@pytest.mark.parametrize("method", CLUSTERINGS)
def test_fewer_values_than_classes(method):
    assert segment(np.full((4, 4), 7.0), 8, method).labels.max() == 0
    assert segment(np.eye(4), 8, method).centres == pytest.approx([0, 1])


def test_otsu_is_as_good_as_scikit_images():
    theirs = np.digitize(FACE, threshold_multiotsu(FACE, 4), right=True)
    assert squared_error(FACE, segment(FACE, 4, "otsu").labels) <= squared_error(FACE, theirs) + 1e-6


@pytest.mark.parametrize("method", ["paper", "abc", "pso", "ga"])
def test_a_search_is_seeded_and_its_best_never_worsens(method):
    first, again, other = (
        segment(FACE, 8, method, SearchSettings(20, 30, seed=seed)).convergence for seed in (1, 1, 2)
    )
    assert first.best.tolist() == again.best.tolist() != other.best.tolist()
    assert len(first.best) == 30 and (np.diff(first.best) <= 0).all() and first.best[-1] < first.best[0]
    assert (first.mean >= first.best - 1e-9).all()


@pytest.mark.parametrize("seed", range(4))
def test_the_bee_colony_comes_within_a_percent_of_its_own_optimum(seed):
    picture = synthetic_face(seed, (160, 120))[0]
    reached = segment(picture, 8, "paper", SearchSettings(seed=seed)).convergence.best[-1]
    assert 1 - 1e-9 <= reached / least_variance_sum(picture, 8) <= 1.01


def test_the_bee_colony_comes_as_near_on_real_faces(data):
    for path in sorted(data.glob("eval/thermal/*/0_sober.tif"))[::3]:
        page = read_image(path).pages[0][:-6]
        assert segment(page, 8, "paper").convergence.best[-1] <= 1.01 * least_variance_sum(page, 8)


def test_the_colony_starts_from_the_tallest_peaks_and_scores_by_equation_8():
    histogram = Histogram(np.array([0, 50, 51, 52, 153, 255]), np.array([1, 8, 9, 8, 5, 1]))
    search = Search(histogram, 2, SearchSettings())
    assert histogram_peaks(search) == pytest.approx([0.2, 0.6])
    variances = np.var([0] + [50, 52] * 8 + [51] * 9) + np.var([153] * 5 + [255])
    assert search.cost(np.array([[0.2, 0.6]])) == pytest.approx([variances])


@pytest.mark.parametrize(
    "arguments", [(FACE, 1), (FACE, 33), (FACE, 8, "magic"), (FACE[0],), (np.full((3, 3), np.nan),)]
)
def test_bad_arguments(arguments):
    with pytest.raises(CabwatchError):
        segment(*arguments)
