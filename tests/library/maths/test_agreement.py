from itertools import permutations

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import pdist, squareform

import staticlookup
from benchmarks import rsa_coverage
from staticlookup import analysis
from staticlookup._maths.rsa import RsaJackknife, agreements, permutation_p
from tests.tables import noise, write_words


@pytest.mark.parametrize("ranked", [True, False])
@pytest.mark.parametrize("controls", [0, 2])
def test_influence_is_the_effect_of_counting_a_pair_again(ranked, controls):
    random = np.random.default_rng(0)
    model, person, *held = (random.normal(size=30) + random.normal(size=(2 + controls, 30))).round()

    def agreement(pairs):
        return next(agreements(model[pairs], person[None, pairs], np.reshape(held, (-1, 30))[:, pairs], ranked))

    once = np.arange(30)
    slopes = [300 * (agreement(np.r_[np.tile(once, 300), pair]).score - agreement(once).score) for pair in once]
    np.testing.assert_allclose(agreement(once).influence, slopes, atol=2e-4)


@pytest.mark.parametrize("design", rsa_coverage.DESIGNS, ids=lambda design: design.__name__)
def test_the_interval_holds_the_truth_about_95_times_in_100(design):
    true = rsa_coverage.truth(design, studies=20, count=160)
    assert 0.905 <= rsa_coverage.coverage(design, true, count=30, studies=300) <= 0.985


def test_p_is_that_of_trying_every_order():
    model, person = (pdist(np.random.default_rng(seed).normal(size=(6, 2))) for seed in (0, 3))
    square, ranks = squareform(stats.rankdata(model)), stats.rankdata(person)
    scores = np.array([squareform(square[np.ix_(order, order)]) @ ranks for order in permutations(range(6))])
    exact = np.mean(scores >= scores[0])
    assert 0.05 < exact < 0.95
    assert permutation_p(model, person[None], np.empty((0, 15)), True, 5000, 0) == pytest.approx(exact, abs=0.02)


def test_strips_of_a_large_matrix_give_the_p_of_the_plain_loop():
    model, person = (pdist(np.random.default_rng(seed).normal(size=(150, 3))) for seed in (0, 1))
    square, random = squareform(model), np.random.default_rng(7)
    orders = [random.permutation(150) for _ in range(99)]
    as_good = sum(squareform(square[np.ix_(order, order)]) @ person >= model @ person for order in orders)
    assert permutation_p(model, person[None], np.empty((0, len(model))), False, 99, 7) == (as_good + 1) / 100


def test_a_shared_control_does_not_pass_for_agreement():
    random, with_control, without = np.random.default_rng(0), [], []
    for seed in range(200):
        control, first, second = (pdist(random.normal(size=(15, 4))) for _ in range(3))
        model, people = control + first, (control + second)[None]
        with_control.append(permutation_p(model, people, control[None], False, 39, seed))
        without.append(permutation_p(model, people, np.empty((0, 105)), False, 19, seed))
    assert 0.015 <= np.mean(np.array(with_control) <= 0.05) <= 0.09
    assert np.mean(np.array(without) <= 0.05) > 0.7


def test_every_rsa_has_the_interval_of_the_analysis(tmp_path):
    vectors = noise(30, 8)
    table, human = staticlookup.load(write_words(tmp_path, vectors)), pdist(vectors + noise(30, 8, seed=1))
    analysed = analysis.rsa(squareform(human), list(table), table=table, permutations=9)
    found = RsaJackknife(table.similarity_matrix(list(table)), -squareform(human))
    assert found.estimate() == pytest.approx((analysed.score, analysed.low, analysed.high))
    assert found.paired_test(found) == ((0, 0, 0), 1)


@pytest.mark.parametrize("objects", range(4))
def test_too_few_objects_have_no_interval(objects):
    found = RsaJackknife(noise(objects, objects), noise(objects, objects, seed=1))
    assert np.isnan([*found.estimate()[1:], found.paired_test(found)[1]]).all()
