import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

from benchmarks.pair_coverage import all_pairs, coverage
from staticlookup._maths import statistics
from staticlookup._maths.statistics import Statistic


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5), st.integers(0, 3)), min_size=2, max_size=20))
def test_weighted_spearman_is_scipys_on_the_resample(items):
    x, y, weights = np.array(items).T
    drawn = np.repeat(x, weights), np.repeat(y, weights)
    assume(all(len(set(side)) > 1 for side in drawn))
    assert Statistic.spearman(x, y).weighted(weights[None].astype(float))[0] == pytest.approx(
        stats.spearmanr(*drawn)[0]
    )


def test_the_interval_agrees_with_a_plain_bootstrap():
    random = np.random.default_rng(1)
    x = random.normal(size=150)
    y = x + random.normal(size=150)
    plain = [stats.spearmanr(x[drawn], y[drawn])[0] for drawn in random.integers(150, size=(1000, 150))]
    assert Statistic.spearman(x, y).estimate()[1:] == pytest.approx(np.percentile(plain, [2.5, 97.5]), abs=0.02)


@pytest.mark.parametrize(("x", "y"), [([], []), ([1], [2]), ([1, 1, 1], [1, 2, 3])])
def test_a_correlation_that_is_not_defined_is_nan(x, y):
    assert np.isnan(Statistic.spearman(np.array(x), np.array(y)).estimate()).all()


def test_pairing_finds_a_gain_far_smaller_than_either_interval():
    first = np.random.default_rng(0).normal(size=200)
    gain, p = Statistic.mean(first).paired_test(Statistic.mean(first + 0.01))
    assert gain == pytest.approx((0.01, 0.01, 0.01))
    assert p < 0.01
    assert Statistic.mean(first).paired_test(Statistic.mean(first)) == ((0, 0, 0), 1)


def test_the_paired_p_agrees_with_a_t_test():
    first, second = np.random.default_rng(3).normal(size=(2, 400))
    _, p = Statistic.mean(first).paired_test(Statistic.mean(second))
    assert p == pytest.approx(stats.ttest_rel(first, second).pvalue, abs=0.06)


def test_copies_in_a_cluster_do_not_narrow_the_interval():
    right = np.arange(40) % 2
    copied = Statistic.mean(np.repeat(right, 10)).clustered(np.repeat(np.arange(40), 10))
    assert copied.estimate() == Statistic.mean(right).estimate()


def test_pairs_that_share_objects_get_an_interval_that_holds_the_truth(monkeypatch):
    monkeypatch.setattr(statistics, "RESAMPLES", 200)
    by_pairs, by_objects = coverage(all_pairs(20), effect=1, studies=200)
    assert by_pairs < 0.75 and 0.9 <= by_objects <= 0.99


def test_rating_each_pair_again_does_not_narrow_the_interval():
    x, noise = np.random.default_rng(0).normal(size=(2, 50))
    once = Statistic.spearman(x, x + noise).estimate()
    again = np.tile(np.arange(50), 9)
    often = Statistic.spearman(x[again], (x + noise)[again], np.arange(100).reshape(50, 2)[again]).estimate()
    assert often.high - often.low > 0.9 * (once.high - once.low)
