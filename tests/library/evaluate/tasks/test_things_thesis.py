"""The thesis's fitted measures, each against the library calls that define it."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import pearsonr, spearmanr, zscore
from sklearn.linear_model import ElasticNetCV
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC

from staticlookup._maths.linalg import unit
from staticlookup._maths.rsa import upper_triangle
from staticlookup._maths.statistics import estimate
from staticlookup.evaluate._tasks import things_fitting

RANDOM = np.random.default_rng(0)
VECTORS = RANDOM.normal(size=(220, 8)) + 0.5
DIMENSIONS = (VECTORS @ RANDOM.normal(size=(8, 3)) + RANDOM.normal(size=(220, 3))).clip(0) + RANDOM.random((220, 3))


def score(statistic):
    return statistic(np.ones((1, len(VECTORS))))[0]


def test_the_penalty_is_the_weakest_of_scikit_learns_path():
    folds = things_fitting.assign_folds(len(VECTORS), 2)
    x, y = VECTORS[folds == 0], DIMENSIONS[folds == 0, 1]
    net = ElasticNetCV(fit_intercept=False).fit(x, y)
    net = ElasticNetCV(alphas=[net.alphas_.min()], fit_intercept=False).fit(x, y)
    predicted = things_fitting.predict_dimensions(VECTORS, DIMENSIONS, folds)[folds == 1, 1]
    assert predicted == pytest.approx(net.predict(VECTORS[folds == 1]).clip(0), abs=1e-3)
    assert (predicted == 0).any()


def test_c2_compares_cosines_and_c3_distances():
    folds = things_fitting.assign_folds(len(VECTORS), 2)
    predicted, c2, c3 = things_fitting.predict_dimensions(VECTORS, DIMENSIONS, folds), [], []
    for guess, true in ((predicted[folds == fold], DIMENSIONS[folds == fold]) for fold in (0, 1)):
        c2.append(spearmanr(*(upper_triangle(unit(rows) @ unit(rows).T) for rows in (guess, true))).statistic)
        c3 += [spearmanr(pdist(guess[:, [i]]), pdist(true[:, [i]])).statistic for i in range(3)]
    scores = things_fitting.dimension_scores(VECTORS, DIMENSIONS)
    assert (score(scores["C2"]), score(scores["C3"])) == pytest.approx((np.mean(c2), np.mean(c3)), abs=1e-4)


def test_reweighting_is_scored_by_pearson_and_resampled_to_first_order():
    human, folds = DIMENSIONS @ DIMENSIONS.T, things_fitting.assign_folds(len(VECTORS))
    model = things_fitting.reweighted_similarity(zscore(VECTORS, axis=1), human, folds)

    def plain(chosen):
        within = [np.ix_(own, own) for own in (chosen & (folds == fold) for fold in range(5))]
        return np.mean([pearsonr(upper_triangle(model[own]), upper_triangle(human[own])).statistic for own in within])

    statistic, fewer = things_fitting.reweighted_pearson(VECTORS, human), np.arange(len(VECTORS)) >= 5
    found = estimate(statistic, len(VECTORS))
    assert found.low < found.score == pytest.approx(plain(folds >= 0), abs=1e-4)
    assert statistic(fewer[None] * 1.0)[0] - found.score == pytest.approx(plain(fewer) - found.score, rel=0.25)


def test_categories_are_a_linear_svc_on_the_labels_as_written():
    labels = np.array(["animal", "animal, bird", "tool"])[DIMENSIONS.argmax(axis=1)]
    expected = cross_val_score(SVC(kernel="linear"), VECTORS, labels).mean()
    assert things_fitting.category_hits(VECTORS, labels).mean() == pytest.approx(expected)
    assert things_fitting.has_category(["animal, bird", "bird", "", "tool"]).tolist() == [True, False, False, True]
