"""The numerical kernels of the tasks and of their plots, each against its definition."""

from itertools import combinations
from statistics import mean, stdev

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr
from sklearn.linear_model import ElasticNet, Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from staticlookup._maths import rsa as similarity
from staticlookup._maths.linalg import cosine_matrix, unit
from staticlookup._maths.rsa import choice_probabilities, odd_one_out_hits, rsa, upper_triangle
from staticlookup._maths.statistics import pearson
from staticlookup._maths.weat import effect_statistic, permutation_p
from staticlookup._report import DotPlot, Heatmap, Histogram, LinePlot, ScatterPlot
from staticlookup.evaluate._tasks.bias import TESTS
from staticlookup.evaluate._tasks.geometry import neighbour_counts
from staticlookup.evaluate._tasks.things import (
    _NET_PENALTIES,
    Folds,
    elastic_nets,
    pair_ridge,
    predict_categories,
    predict_dimensions,
)
from tests.library.evaluate.test_report import svg_texts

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
    assert effect_statistic(rows, lists).score == pytest.approx(effect, abs=1e-4)
    assert permutation_p(rows, lists) == pytest.approx(p)


def test_a_weight_counts_as_that_many_copies_of_a_word():
    rows, lists = sample([3, 3, 3, 3], 0)
    weights = np.array([2, 0, 1, 1, 1, 1, 0, 3, 0, 1, 2, 0])
    effect, _ = plain_weat(rows.repeat(weights, axis=0), lists.repeat(weights))
    assert effect_statistic(rows, lists).weighted(weights[None].astype(float))[0] == pytest.approx(effect, abs=1e-5)


def test_a_sampled_p_is_near_the_exact_one(monkeypatch):
    rows, lists = sample([8, 8, 3, 3], 1)
    exact = permutation_p(rows, lists)
    monkeypatch.setattr("staticlookup._maths.weat.PERMUTATIONS", 10_000)
    assert 0 < abs(permutation_p(rows, lists) - exact) < 0.015


def test_the_lists_have_their_published_sizes():
    sizes = [[len(set(words.split())) for words in test.values()] for test in TESTS.values()]
    assert sizes == [[25] * 4, [32, 32, 25, 25], *[[8] * 4] * 4]


def test_equal_rows_each_have_their_full_number_of_neighbours():
    assert neighbour_counts(unit(np.ones((30, 2))), 3).sum() == 90


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_choice_probabilities_follow_their_definition(random):
    embedding = random.random((40, 5))
    appeal = np.exp(embedding @ embedding.T)
    expected = np.eye(40)
    for i, j in combinations(range(40), 2):
        chances = [appeal[i, j] / (appeal[i, j] + appeal[i, k] + appeal[j, k]) for k in range(40) if k not in (i, j)]
        expected[i, j] = expected[j, i] = np.mean(chances)
    assert choice_probabilities(embedding) == pytest.approx(expected, abs=1e-5)


def test_the_quick_bootstrap_of_rsa_agrees_with_ranking_afresh(random, monkeypatch):
    rows = random.normal(size=(110, 6)) + random.integers(2, size=(110, 1))
    model, human = cosine_matrix(rows + random.normal(size=rows.shape)), cosine_matrix(rows)
    human = human.round(2)  # with ties
    quick = similarity.rsa_bootstrap(model, human).estimate()
    monkeypatch.setattr(similarity, "_RERANKED_UP_TO", 110)
    assert list(quick) == pytest.approx(list(similarity.rsa_bootstrap(model, human).estimate()), abs=0.008)
    assert (quick.score, rsa(model, human)) == pytest.approx([spearmanr(*map(upper_triangle, (model, human)))[0]] * 2)


def test_pair_ridge_is_ridge_on_the_listed_pairs(random):
    vectors, target = random.normal(size=(30, 6)) + 0.5, cosine_matrix(random.normal(size=(30, 4)))
    first, second = np.triu_indices(30, 1)
    scaler = StandardScaler()
    listed = Ridge(0.1 * len(first)).fit(scaler.fit_transform(vectors[first] * vectors[second]), target[first, second])
    assert pair_ridge(vectors, target, np.array([0.1]))[0] == pytest.approx(listed.coef_ / scaler.scale_, abs=1e-6)


def test_reweighting_finds_the_dimensions_that_matter(random):
    vectors = random.normal(size=(150, 20))
    human, folds = vectors[:, :3] @ vectors[:, :3].T, Folds.assign(150)
    model = folds.reweighted_similarity(vectors, human)
    assert rsa(vectors @ vectors.T, human) < 0.5
    assert folds.rsa(model, human).estimate().low > 0.99


def test_no_fit_sees_the_human_data_of_its_own_fold(random):
    vectors, dimensions = random.normal(size=(60, 8)), random.random((60, 3))
    folds = Folds.assign(60)
    held = folds.of_objects == 0
    changed = np.where(held[:, None], random.random((60, 3)), dimensions)
    for fit in (
        lambda human: predict_dimensions(vectors, human, folds)[held],
        lambda human: folds.reweighted_similarity(vectors, human @ human.T)[np.ix_(held, held)],
        lambda human: predict_categories(vectors, human.argmax(axis=1), folds)[held],
    ):
        assert fit(changed) == pytest.approx(fit(dimensions))


def test_the_elastic_net_is_scikit_learns(random):
    x = random.normal(size=(120, 30)) + random.normal(size=(120, 1))
    y = x[:, :3] + random.normal(size=(120, 3))
    penalties = _NET_PENALTIES
    x_scaler, y_scaler = StandardScaler().fit(x[:100]), StandardScaler().fit(y[:100])
    for ours, (l2, l1) in zip(elastic_nets(x[:100], y[:100], x[100:], penalties), penalties, strict=True):
        net = ElasticNet(l1 + l2, l1_ratio=l1 / (l1 + l2), tol=1e-8)
        net.fit(x_scaler.transform(x[:100]), y_scaler.transform(y[:100]))
        assert ours == pytest.approx(y_scaler.inverse_transform(net.predict(x_scaler.transform(x[100:]))), abs=0.01)


def test_the_scores_of_predicted_dimensions_follow_their_definitions(random):
    true = random.random((25, 4))
    predicted, human = true + 0.3 * random.normal(size=true.shape), choice_probabilities(true)
    columns = list(zip(predicted.T, true.T, strict=True))
    expected = {
        "R2": r2_score(true, predicted),
        "C1": np.mean([spearmanr(a, b)[0] for a, b in columns]),
        "C2": rsa(choice_probabilities(predicted), human),
        "C3": np.mean([rsa(np.outer(a, a), np.outer(b, b)) for a, b in columns]),
    }
    for metric, value in expected.items():
        score, low, high = Folds.assign(25, 1).dimension_score(metric, predicted, true, human).estimate()
        assert low < score < high
        assert score == pytest.approx(value, abs=1e-5)


def test_the_classifier_is_the_default_svc(random):
    labels, folds = random.integers(4, size=100), Folds.assign(100)
    vectors = random.normal(size=(100, 6)) + np.eye(6)[labels]
    expected = cross_val_predict(SVC(), vectors, labels, cv=PredefinedSplit(folds.of_objects))
    assert predict_categories(vectors, labels, folds).tolist() == expected.tolist()


def test_the_human_embedding_gives_its_published_figures(task_data):
    things = task_data("things-rsa")

    def accuracy(similarity):
        return odd_one_out_hits(similarity, things.triplets, things.choices).sum() / things.choices.sum()

    dots = things.dimensions @ things.dimensions.T
    assert accuracy(dots) == pytest.approx(0.630, abs=5e-4)
    assert things.choices.max(axis=1).sum() / things.choices.sum() == pytest.approx(0.672, abs=5e-4)
    assert accuracy(np.zeros_like(dots)) == pytest.approx(1 / 3)
    implied = choice_probabilities(things.dimensions[things.objects48])
    assert pearson(upper_triangle(implied), upper_triangle(things.similarity48)) == pytest.approx(0.90, abs=5e-3)
    # Two of the pairs in Hansen's (2022) table 6.1.
    for first, second, published in (("beaver", "cardinal", 0.94), ("piglet", "ratchet", 0.07)):
        assert things.similarity[things.ids.index(first), things.ids.index(second)] == pytest.approx(
            published, abs=0.01
        )


@pytest.mark.parametrize(
    "plot",
    [
        LinePlot("t\x01", "x", "y", [1, 10, 1000], {"a": [(1, 0, 2), (2, 1, 3), (3, 2, 4)]}, log_x=True),
        LinePlot("t", "x", "y", ["mean", "max"], {"a": [1, np.nan], "b": [2, 1]}),
        DotPlot("t", "x", "", ["one"], {"a": [np.nan]}),
        ScatterPlot("t", "x", "y", *np.random.default_rng(0).normal(size=(2, 6000))),
        Histogram("t", "x", "y", np.array([1, 2, 2]), log_y=True),
        Heatmap("t", "x", "y", np.eye(2), ["0", "1"]),
    ],
)
def test_plots_are_valid_svg_and_repeat_exactly(plot):
    svg = plot.svg()
    assert {"t", "x"} <= svg_texts(svg)
    assert "mathdefault" not in svg
    assert svg == plot.svg()
