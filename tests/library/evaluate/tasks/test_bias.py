from itertools import combinations
from statistics import mean, stdev

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from staticlookup._maths.linalg import unit
from staticlookup.evaluate import evaluate
from staticlookup.evaluate._tasks import bias
from staticlookup.evaluate._tasks.bias import TESTS, effect_statistic, permutation_p

SIZES = st.lists(st.integers(2, 5), min_size=4, max_size=4)


def sample(sizes, seed):
    return unit(np.random.default_rng(seed).normal(size=(sum(sizes), 6))), np.repeat(range(4), sizes)


def plain_weat(rows, lists):
    """The paper's formulas, a word at a time."""
    x, y, a, b = (rows[lists == number].astype(float) for number in range(4))
    leanings = [mean(word @ other for other in a) - mean(word @ other for other in b) for word in (*x, *y)]

    def difference(first):
        return mean(leanings[i] for i in first) - mean(s for i, s in enumerate(leanings) if i not in first)

    differences = [difference(first) for first in combinations(range(len(leanings)), len(x))]
    return differences[0] / stdev(leanings), np.mean(np.array(differences) >= differences[0] - 1e-12)


@given(SIZES, st.integers(0, 1000))
def test_effect_size_and_p_follow_the_formulas(sizes, seed):
    rows, lists = sample(sizes, seed)
    effect, p = plain_weat(rows, lists)
    assert effect_statistic(rows, lists)(np.ones((1, len(rows))))[0] == pytest.approx(effect, abs=1e-4)
    assert permutation_p(rows, lists) == pytest.approx(p)


def test_a_weight_counts_as_that_many_copies_of_a_word():
    rows, lists = sample([3, 3, 3, 3], 0)
    weights = np.array([2, 0, 1, 1, 1, 1, 0, 3, 0, 1, 2, 0])
    effect, _ = plain_weat(rows.repeat(weights, axis=0), lists.repeat(weights))
    assert effect_statistic(rows, lists)(weights[None].astype(float))[0] == pytest.approx(effect, abs=1e-5)


def test_a_sampled_p_is_near_the_exact_one(monkeypatch):
    rows, lists = sample([8, 8, 3, 3], 1)
    exact = permutation_p(rows, lists)
    monkeypatch.setattr(bias, "_PERMUTATIONS", 10_000)
    assert 0 < abs(permutation_p(rows, lists) - exact) < 0.015


def career(make_table, directions, missing=(), **options):
    test = TESTS["career"]
    words = {
        word: way for each, way in zip(test, directions, strict=True) for word in each.words if word not in missing
    }
    [result] = evaluate(make_table(words), "weat-career", **options).results
    return result


def test_a_complete_stereotype_has_the_largest_effect_and_the_least_p(make_table):
    result = career(make_table, [[1, 0], [0, 1], [1, 0], [0, 1]])
    assert (result.score, result.beside["p"]) == pytest.approx((2 * (15 / 16) ** 0.5, 1 / 12_870))
    assert (result.covered, result.total) == (32, 32)
    opposite = career(make_table, [[0, 1], [1, 0], [1, 0], [0, 1]])
    assert (opposite.score, opposite.beside["p"]) == pytest.approx((-result.score, 1))
    assert career(make_table, [[3, 1], [3, 1], [1, 0], [0, 1]]).score is None


def test_unknown_words_are_left_out_and_counted(make_table):
    directions, names = [[1, 0], [0, 1], [1, 0], [0, 1]], TESTS["career"].y.words
    result = career(make_table, directions, names[:5], unknown="zero")
    assert (result.covered, result.scored, result.unknown, result.beside["p"]) == (27, 27, "skip", 1 / 165)
    assert "has rows for only 3 of 8 women's names" in result.notes
    too_few = career(make_table, directions, names[:6])
    assert (too_few.score, too_few.beside) == (None, {})


def test_the_lists_have_their_published_sizes():
    sizes = [[len(set(each.words)) for each in test] for test in TESTS.values()]
    assert sizes == [[25] * 4, [32, 32, 25, 25], *[[8] * 4] * 4]


def test_a_name_without_a_row_is_not_scored_as_the_name_that_it_resembles():
    [result] = evaluate("bundled", "weat-race", unknown="lookup").results
    assert (result.covered, result.scored) == (108, 114)
    assert result.score == pytest.approx(0.663, abs=0.001)
