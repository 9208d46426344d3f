import sys
from itertools import combinations

import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn.linear_model import ElasticNet, Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from staticlookup import StaticLookupError
from staticlookup._maths import rsa as similarity
from staticlookup._maths.rsa import choice_probabilities, cosine_matrix, odd_one_out_hits, rsa, upper_triangle
from staticlookup._maths.statistics import estimate, pearson
from staticlookup._store.data import Part
from staticlookup.evaluate import evaluate
from staticlookup.evaluate._tasks import things_fitting
from staticlookup.evaluate._tasks.catalogue import load_task
from staticlookup_builder.lexicon.wordnet import load_wordnet


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def things(data_folder):
    return load_task("things-rsa")


@pytest.fixture(scope="module")
def human_table(things, make_table):
    """The human dimensions as synset vectors for 300 objects, and noise for their words and for one word more."""
    chosen = [i for i, name in enumerate(things.synsets) if name and things.synsets.count(name) == 1]
    chosen = [i for i in chosen if things.words.count(things.words[i]) == 1][:300]
    words = [things.words[i] for i in [*chosen, things.synsets.index("")]]
    noise = np.random.default_rng(0).normal(size=(len(words), 49))
    return make_table(
        dict(zip(words, noise, strict=True)),
        synsets=Part([things.synsets[i] for i in chosen], things.dimensions[chosen]),
        senses=Part([things.sense_keys[i] for i in chosen[:50]], things.dimensions[chosen[:50]]),
    )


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
    quick = estimate(similarity.rsa_bootstrap(model, human), 110)
    monkeypatch.setattr(similarity, "_RERANKED_UP_TO", 110)
    assert list(quick) == pytest.approx(list(estimate(similarity.rsa_bootstrap(model, human), 110)), abs=0.008)
    assert (quick.score, rsa(model, human)) == pytest.approx([spearmanr(*map(upper_triangle, (model, human)))[0]] * 2)


def test_pair_ridge_is_ridge_on_the_listed_pairs(random):
    vectors, target = random.normal(size=(30, 6)) + 0.5, cosine_matrix(random.normal(size=(30, 4)))
    first, second = np.triu_indices(30, 1)
    scaler = StandardScaler()
    listed = Ridge(0.1 * len(first)).fit(scaler.fit_transform(vectors[first] * vectors[second]), target[first, second])
    assert things_fitting.pair_ridge(vectors, target, np.array([0.1]))[0] == pytest.approx(
        listed.coef_ / scaler.scale_, abs=1e-6
    )


def test_reweighting_finds_the_dimensions_that_matter(random):
    vectors = random.normal(size=(150, 20))
    human, folds = vectors[:, :3] @ vectors[:, :3].T, things_fitting.assign_folds(150)
    model = things_fitting.reweighted_similarity(vectors, human, folds)
    assert rsa(vectors @ vectors.T, human) < 0.5
    assert estimate(things_fitting.fold_rsa_statistic(model, human, folds), 150).low > 0.99


def test_no_fit_sees_the_human_data_of_its_own_fold(random):
    vectors, dimensions = random.normal(size=(60, 8)), random.random((60, 3))
    folds = things_fitting.assign_folds(60)
    held = folds == 0
    changed = np.where(held[:, None], random.random((60, 3)), dimensions)
    for fit in (
        lambda human: things_fitting.predict_dimensions(vectors, human, folds)[held],
        lambda human: things_fitting.reweighted_similarity(vectors, human @ human.T, folds)[np.ix_(held, held)],
        lambda human: things_fitting.predict_categories(vectors, human.argmax(axis=1), folds)[held],
    ):
        assert fit(changed) == pytest.approx(fit(dimensions))


def test_the_elastic_net_is_scikit_learns(random):
    x = random.normal(size=(120, 30)) + random.normal(size=(120, 1))
    y = x[:, :3] + random.normal(size=(120, 3))
    penalties = things_fitting._NET_PENALTIES
    x_scaler, y_scaler = StandardScaler().fit(x[:100]), StandardScaler().fit(y[:100])
    for ours, (l2, l1) in zip(
        things_fitting.elastic_nets(x[:100], y[:100], x[100:], penalties), penalties, strict=True
    ):
        net = ElasticNet(l1 + l2, l1_ratio=l1 / (l1 + l2), tol=1e-8)
        net.fit(x_scaler.transform(x[:100]), y_scaler.transform(y[:100]))
        assert ours == pytest.approx(y_scaler.inverse_transform(net.predict(x_scaler.transform(x[100:]))), abs=0.01)


def test_the_scores_of_predicted_dimensions_follow_their_definitions(random):
    true = random.random((25, 4))
    predicted, human = true + 0.3 * random.normal(size=true.shape), choice_probabilities(true)
    columns = list(zip(predicted.T, true.T, strict=True))
    expected = {
        things_fitting.r2_statistic: r2_score(true, predicted),
        things_fitting.c1_statistic: np.mean([spearmanr(a, b)[0] for a, b in columns]),
        things_fitting.c2_statistic: rsa(choice_probabilities(predicted), human),
        things_fitting.c3_statistic: np.mean([rsa(np.outer(a, a), np.outer(b, b)) for a, b in columns]),
    }
    for statistic, value in expected.items():
        score, low, high = estimate(statistic(predicted, true, human), 25)
        assert low < score < high
        assert score == pytest.approx(value, abs=1e-5)


def test_the_classifier_is_the_default_svc(random):
    labels, folds = random.integers(4, size=100), things_fitting.assign_folds(100)
    vectors = random.normal(size=(100, 6)) + np.eye(6)[labels]
    expected = cross_val_predict(SVC(), vectors, labels, cv=PredefinedSplit(folds))
    assert things_fitting.predict_categories(vectors, labels, folds).tolist() == expected.tolist()


def test_the_human_embedding_gives_its_published_figures(things):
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


def test_each_objects_synset_is_that_of_its_sense_key(things):
    senses = load_wordnet().senses
    assert things.synsets == [senses[key].synset if key else "" for key in things.sense_keys]


def test_each_level_is_scored_by_its_own_keys(human_table):
    results = {result.task: result for result in evaluate(human_table, "things-rsa").results}
    assert {task: (result.level, result.covered) for task, result in results.items()} == {
        "things-rsa": ("mixed", 301),
        "things-rsa-word": ("word", 301),
        "things-rsa-sense": ("sense", 50),
        "things-rsa-synset": ("synset", 300),
    }
    assert abs(results["things-rsa-word"].score) < 0.05
    assert results["things-rsa-synset"].score > results["things-rsa"].score > 0.8


def test_the_spectrum_option_changes_the_score_and_says_so(human_table):
    plain, whitened = (evaluate(human_table, "things-rsa", level="synset", spectrum=p).results[0] for p in (1, 0))
    assert whitened.score < plain.score - 0.3
    assert (plain.notes, whitened.notes) == ((), ("spectrum power 0, fitted on the objects",))


def test_the_spectrum_task_is_rsa_at_power_2_and_the_first_level_whatever_the_option(human_table):
    [task] = evaluate(human_table, "things-spectrum", spectrum=0).results
    [option] = evaluate(human_table, "things-rsa", level="mixed", spectrum=2).results
    assert (task.score, task.level, task.notes) == (option.score, "mixed", option.notes)


def test_every_measure_runs_on_a_table(human_table):
    results = {result.task: result for result in evaluate(human_table, "things", level="synset").results}
    for name in ("reweighted", "dimensions", "dimensions-c1", "dimensions-c2", "dimensions-c3", "categories"):
        assert results[f"things-{name}"].score > 0.6
        assert results[f"things-{name}"].fitted_to == ("human-judgements",)
    assert results["things-categories"].total == 992 + 303
    assert (results["things-odd-one-out"].total, results["things-48"].total) == (20_000, 48)


def test_what_cannot_be_fitted_says_why(human_table, monkeypatch):
    with pytest.raises(StaticLookupError, match="covers 50 of the objects, and fitting takes 100"):
        evaluate(human_table, "things-reweighted", level="sense")
    monkeypatch.setitem(sys.modules, "sklearn.svm", None)
    with pytest.raises(StaticLookupError, match=r"pip install 'staticlookup\[eval\]'"):
        evaluate(human_table, "things-categories")
