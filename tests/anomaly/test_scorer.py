"""The shipped model, in driver stories."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cabwatch.anomaly import AnomalySettings, load_scorer
from cabwatch.anomaly.clips import ClipShape, cut_clips
from cabwatch.evaluation.metrics import auc
from cabwatch.evaluation.sleep_loss import read_tests
from cabwatch.fatigue import FatigueSettings, Rules

THRESHOLD = load_scorer(AnomalySettings()).threshold


def drive(seconds, *spells, fps=30):
    """Times and openness of a driver who blinks every 3.7 s. A spell is (start, end, openness)."""
    times = np.arange(round(seconds * fps)) / fps
    openness = np.minimum(np.abs(times % 3.7 - 2) / 0.14, 1)
    openness += np.random.default_rng(0).normal(0, 0.04, len(times))
    for start, end, level in spells:
        openness[(times >= start) & (times < end)] = level
    return times, openness.astype(np.float32)


def score(times, openness):
    return load_scorer(AnomalySettings()).update(times, openness)


@pytest.mark.parametrize(
    "spells",
    [
        [],
        [(0, 120, 1.0)],
        [(0, 120, 1.4)],
        [(start, start + 1, 0.5) for start in range(3, 120, 10)],
        [(20, 50, np.nan), *((start, start + 0.4, np.nan) for start in range(50, 120))],
    ],
    ids=["blinks", "stares", "wide-eyed", "glances down", "often unseen"],
)
def test_an_awake_driver_is_normal(spells):
    assert np.nanmax(score(*drive(120, *spells))) < THRESHOLD


def test_a_slow_blink_in_a_short_clip_is_normal():
    assert np.nanmax(score(*drive(6, (1, 1.7, 0), (3, 5, 0.4)))) < THRESHOLD


@pytest.mark.parametrize("level, within_s", [(0.0, 8), (0.2, 12), (0.5, 30)])
def test_flat_shut_or_drooping_lids_are_anomalous_and_stay_so(level, within_s):
    times, openness = drive(150, (0, 150, level))
    assert (score(times, openness)[times > within_s] > THRESHOLD).all()


def test_repeated_long_closures_are_anomalous_and_then_forgotten():
    times, openness = drive(200, *((start, start + 1, 0) for start in range(60, 120, 7)))
    scores = score(times, openness)
    assert scores[59 * 30] < THRESHOLD < scores[119 * 30]
    assert scores[190 * 30] == pytest.approx(score(*drive(200))[190 * 30])


@pytest.mark.parametrize("spells", [[], [(start, start + 0.8, 0) for start in range(5, 70, 6)]])
@pytest.mark.parametrize("fps", [10, 12.5, 25, 60])
def test_frame_rate_makes_little_difference(fps, spells):
    assert score(*drive(70, *spells, fps=fps))[-1] == pytest.approx(score(*drive(70, *spells))[-1], abs=0.02)


def test_unseen_eyes_have_no_score_and_a_long_pause_leaves_no_trace():
    times, openness = drive(40, (0, 10, 0), (10, 20, np.nan))
    times[times >= 20] += 1e9
    scores = score(times, openness)
    assert np.isnan(scores[:30]).all() and np.isnan(scores[16 * 30 : 21 * 30]).all()
    assert scores[9 * 30] > THRESHOLD > scores[24 * 30 :].max()


rows = st.lists(
    st.tuples(
        st.sampled_from([0.033, 0.033, 0.1, 0.2, 0.0, -0.02, 0.9]),
        st.sampled_from([1.0, 1.0, 0.5, 0.0, np.nan]),
        st.integers(1, 30),
    ),
    min_size=3,
    max_size=20,
)


@given(rows, st.lists(st.integers(0, 400), max_size=12))
def test_blocks_and_the_future_make_no_difference(runs, cuts):
    steps, levels, counts = zip(*runs, strict=True)
    times, openness = np.cumsum(np.repeat(steps, counts)), np.repeat(levels, counts).astype(np.float32)
    for edges in (sorted(cuts), range(len(times))):
        scorer = load_scorer(AnomalySettings())
        parts = map(scorer.update, np.split(times, edges), np.split(openness, edges))
        np.testing.assert_array_equal(np.concatenate(list(parts)), score(times, openness))


def test_clips_of_video_at_30_frames_a_second_are_the_papers():
    times, shape = (np.arange(141) / 30).round(3), ClipShape()
    clips = cut_clips(times, shape.ends(times[0], times[-1]), shape)
    assert clips.rows.tolist() == [list(range(first, first + 96, 2)) for first in (0, 23, 46)]


def test_real_slow_minutes_score_higher(data):
    """The shipped model has seen these people rested. `cabwatch evaluate anomaly` holds them out."""
    tests = read_tests(data / "eval" / "sleep_deprivation")
    scores = [
        test.at_moments(Rules(FatigueSettings(), load_scorer(AnomalySettings())).update(test.observations)[0])
        for test in tests
    ]
    assert auc(np.concatenate(scores)["anomaly"], np.concatenate([test.slow for test in tests])) >= 0.874
