"""Every expected value comes from SciPy 1.18 or NumPy, by the call that its test names."""

import pytest
from pytest import approx

from axtui.evals import estimates


@pytest.mark.parametrize(
    ("successes", "trials", "interval"),
    [(0, 10, (0, 0.277533)), (7, 10, (0.396778, 0.892209)), (10, 10, (0.722467, 1)), (81, 263, (0.255289, 0.36621))],
)
def test_wilson_matches_binomtest_proportion_ci(successes, trials, interval):
    assert estimates.wilson(successes / trials, trials) == approx(interval, abs=1e-6)


@pytest.mark.parametrize(
    ("wins", "losses", "p_value"),
    [(5, 0, 0.0625), (6, 0, 0.03125), (2, 12, 0.012939453125), (4, 4, 1), (10200, 9900, 0.03494341291275776)],
)
def test_the_sign_test_matches_binomtest(wins, losses, p_value):
    assert estimates.sign_test(wins, losses) == approx(p_value)


@pytest.mark.parametrize(
    ("attempts", "successes", "k", "at_least_one", "every_one"),
    [
        (10, 3, 1, 0.3, 0.3),
        (10, 3, 2, 0.5333333333333333, 0.06666666666666667),
        (10, 3, 5, 0.9166666666666666, 0),
        (10, 8, 3, 1, 0.4666666666666667),
        (200, 37, 10, 0.8773745673794602, 1.5515124900677956e-08),
        (5, 0, 5, 0, 0),
        (5, 5, 5, 1, 1),
    ],
)
def test_pass_k_matches_hypergeom(attempts, successes, k, at_least_one, every_one):
    assert estimates.pass_at_k(attempts, successes, k) == approx(at_least_one)
    assert estimates.pass_hat_k(attempts, successes, k) == approx(every_one)


@pytest.mark.parametrize(
    ("count", "interval"),
    [(5, None), (6, (1, 6)), (8, (1, 8)), (9, (2, 8)), (17, (5, 13)), (100, (40, 61)), (20001, (9862, 10140))],
)
def test_the_median_interval_matches_quantile_test(count, interval):
    assert estimates.median_interval(range(count, 0, -1)) == interval


@pytest.mark.parametrize(("count", "value"), [(20, 19), (21, 20), (40, 38), (101, 96)])
def test_p95_matches_quantile_by_inverted_cdf(count, value):
    assert estimates.p95(range(count, 0, -1)) == value


@pytest.mark.parametrize(
    ("wins", "losses", "pairs", "interval"),
    [(12, 2, 50, (0.0508917, 0.3337237)), (0, 0, 10, (-0.230984, 0.230984)), (0, 6, 6, (-1, -0.2916554))],
)
def test_the_difference_matches_norm_interval_with_one_more_win_and_loss(wins, losses, pairs, interval):
    assert estimates.difference_interval(wins, losses, pairs) == approx(interval, abs=1e-6)
