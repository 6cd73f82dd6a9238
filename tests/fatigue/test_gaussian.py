"""The eye-state paper's rule. Its tables are quoted as printed."""

import numpy as np
import pytest
from pytest import approx
from stories import Story, judge

from cabwatch.fatigue.gaussian import count_errors, fit_threshold, paper_score

# A row for each video, a column for each sigma from 0.1 to 1.
TABLE_2_NORMAL = np.array(
    [
        [1.159, 0.671, 0.551, 0.570, 0.647, 0.727, 0.790, 0.836, 0.870, 0.895],
        [0.519, 0.311, 0.238, 0.241, 0.319, 0.426, 0.529, 0.614, 0.681, 0.734],
        [0.305, 0.180, 0.149, 0.178, 0.273, 0.393, 0.503, 0.593, 0.665, 0.721],
        [0.151, 0.105, 0.110, 0.171, 0.284, 0.410, 0.522, 0.611, 0.681, 0.735],
        [4.103, 2.552, 2.045, 1.770, 1.580, 1.442, 1.343, 1.271, 1.219, 1.179],
        [2.113, 1.308, 1.088, 1.052, 1.060, 1.066, 1.065, 1.060, 1.054, 1.047],
        [4.371, 2.619, 2.047, 1.748, 1.560, 1.411, 1.314, 1.246, 1.197, 1.160],
        [3.279, 2.215, 1.942, 1.784, 1.636, 1.506, 1.402, 1.323, 1.163, 1.217],
        [2.887, 1.928, 1.598, 1.450, 1.359, 1.290, 1.235, 1.192, 1.158, 1.131],
        [1.998, 1.273, 1.083, 1.062, 1.071, 1.081, 1.079, 1.072, 1.064, 1.056],
    ]
)
TABLE_3_FATIGUE = np.array(
    [
        [4.925, 2.768, 2.061, 1.742, 1.553, 1.423, 1.331, 1.263, 1.214, 1.176],
        [6.254, 3.532, 2.543, 2.052, 1.756, 1.562, 1.429, 1.337, 1.269, 1.220],
        [4.873, 2.560, 1.843, 1.517, 1.346, 1.247, 1.188, 1.142, 1.113, 1.092],
        [7.417, 3.878, 2.732, 2.184, 1.856, 1.638, 1.487, 1.383, 1.307, 1.251],
        [7.857, 4.181, 2.941, 2.306, 1.920, 1.671, 1.504, 1.391, 1.310, 1.252],
        [8.292, 4.416, 3.126, 2.456, 2.038, 1.762, 1.576, 1.447, 1.356, 1.289],
        [7.583, 4.017, 2.817, 2.232, 1.882, 1.652, 1.496, 1.387, 1.310, 1.253],
        [10.578, 5.419, 3.649, 2.757, 2.227, 1.889, 1.666, 1.515, 1.408, 1.331],
        [8.752, 4.621, 3.183, 2.448, 2.010, 1.732, 1.548, 1.423, 1.335, 1.271],
        [7.572, 3.935, 2.729, 2.138, 1.791, 1.571, 1.427, 1.329, 1.261, 1.211],
    ]
)
TABLE_4_THRESHOLDS = [4.749, 2.624, 1.924, 1.593, 1.408, 1.295, 1.221, 1.172, 1.137, 1.111]
TABLE_4_ERRORS = [0, 1, 4, 4, 4, 4, 5, 5, 5, 5]
TABLE_5_NORMAL = [
    2.126, 1.288, 5.051, 4.130, 4.460, 0.603, 0.430, 8.276, 7.198,
    5.508, 1.295, 0.820, 0.589, 3.436, 0.067, 1.121, 0.827, 5.064,
]  # fmt: skip
TABLE_5_FATIGUE = [
    8.424, 7.942, 6.222, 6.848, 6.160, 6.222, 9.527, 10.150, 10.653,
    10.747, 8.249, 5.974, 8.251, 8.318, 9.274, 8.925, 6.949, 6.160,
]  # fmt: skip


@pytest.mark.parametrize("column", range(10))
def test_tables_2_and_3_give_table_4(column):
    normal, fatigue = TABLE_2_NORMAL[:, column].copy(), TABLE_3_FATIGUE[:, column]
    if column == 8:
        assert fit_threshold(normal, fatigue) == approx(1.132, abs=0.0006)
        normal[7] = 1.263  # printed as 1.163, between neighbours of 1.323 and 1.217
    threshold = fit_threshold(normal, fatigue)
    assert threshold == approx(TABLE_4_THRESHOLDS[column], abs=0.001)
    assert count_errors(normal, fatigue, threshold) == TABLE_4_ERRORS[column]


def test_table_5_has_34_of_36_right():
    threshold = fit_threshold([2.939], [8.707])
    assert threshold == approx(5.823)
    assert count_errors(TABLE_5_NORMAL, [], threshold) == 2
    assert count_errors([], TABLE_5_FATIGUE, threshold) == 0


def test_equations_1_to_4_on_paper():
    # Degrees 0, 1/2 and 1 against a ramp of 1/3, 2/3 and 1.
    expected = np.exp([0, -1, -4]).sum() / np.exp([-4 / 9, -16 / 9, -4]).sum()
    assert paper_score([10, 20, 30], sigma=0.5) == approx(expected)


def test_the_printed_rule_misses_a_microsleep_and_shut_eyes():
    assert paper_score([1] * 140 + [0] * 60) == approx(3.48, abs=0.005)
    assert paper_score(np.zeros(200)) == approx(0)


def test_the_printed_rule_takes_one_glitch_for_fatigue_and_the_default_does_not():
    rows = Story().hold(30).observations()
    rows["eye_opening"][400] *= 5
    printed = judge(rows, method="paper")
    assert printed.span("drowsy") == approx((400 / 30, 600 / 30))
    assert printed.readings["gesfd"][450] == approx(paper_score(rows["eye_opening"][251:451]))
    assert np.isnan(printed.readings["gesfd"][:199]).all()
    assert judge(rows).verdict == "awake"
