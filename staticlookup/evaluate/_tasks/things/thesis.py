"""The fitted THINGS measures as the code of Hansen 2022 takes them, where `fitting` follows its text or does better.

Every object passed in has a vector.
"""

import warnings
from collections.abc import Callable, Sequence

import numpy as np

from staticlookup._arrays import Array, unit
from staticlookup._maths.similarity import pair_mean_statistic, rsa_contributions, rsa_statistic, upper_triangle
from staticlookup._maths.statistics import Statistic
from staticlookup.evaluate._tasks.things import fitting

_DIMENSION_FOLDS = 2
_L1_SHARE = 0.5
# The thesis asks scikit-learn for a path of one penalty, and gets its weakest: this share of the one that zeroes all.
_PENALTY_SHARE = 1e-3
# An object that has one of these and no broader category is left out.
_SUBCATEGORIES = ("bird", "clothing accessory", "dessert", "drink", "fruit", "insect", "vegetable")


def reweighted_pearson(vectors: Array, human: Array) -> Statistic:
    """Feature-reweighted RSA on z-scored vectors, by Pearson's correlation within each of five folds."""
    folds = fitting.assign_folds(len(vectors))
    model = fitting.reweighted_similarity(unit(vectors - vectors.mean(axis=1, keepdims=True)), human, folds)

    def of_fold(test: Array) -> Statistic:
        x, y = (matrix[np.ix_(test, test)] for matrix in (model, human))
        x, y = ((each - upper_triangle(each).mean()) / upper_triangle(each).std() for each in (x, y))
        # The correlation plus each pair's influence on it, as in `rsa_contributions`.
        return pair_mean_statistic(np.triu(x * y + upper_triangle(x * y).mean() * (1 - (x**2 + y**2) / 2), 1))

    return fitting.over_folds(folds, of_fold)


def predict_dimensions(vectors: Array, dimensions: Array, folds: Array) -> Array:
    """By an elastic net on the vectors as they are, with no intercept, one penalty, and no prediction below zero."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import ElasticNet

    predicted = np.empty(dimensions.shape)
    for fold in np.unique(folds):
        x, y = (np.asfortranarray(each[folds != fold], np.float64) for each in (vectors, dimensions))
        penalties = _PENALTY_SHARE * np.abs(x.T @ y).max(axis=0) / (len(x) * _L1_SHARE)
        net = ElasticNet(l1_ratio=_L1_SHARE, fit_intercept=False, precompute=x.T @ x)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # the thesis's fits stop at 1,000 passes too
            for column, penalty in enumerate(penalties):
                net.set_params(alpha=penalty).fit(x, y[:, column])
                predicted[folds == fold, column] = net.predict(vectors[folds == fold])
    return predicted.clip(0)


def dimension_scores(vectors: Array, dimensions: Array) -> dict[str, Statistic]:
    """Table 6.4. C2 compares the cosines of predicted and true rows, and C3 the distances along each dimension."""
    folds = fitting.assign_folds(len(vectors), _DIMENSION_FOLDS)
    predicted = predict_dimensions(vectors, dimensions, folds)

    def by_fold(score: Callable[[Array, Array], Statistic]) -> Statistic:
        return fitting.over_folds(folds, lambda test: score(predicted[test], dimensions[test]))

    return {
        "C1": by_fold(fitting.c1_statistic),
        "C2": by_fold(_c2_statistic),
        "R2": by_fold(fitting.r2_statistic),
        "C3": by_fold(_c3_statistic),
    }


def _c2_statistic(predicted: Array, true: Array) -> Statistic:
    return rsa_statistic(unit(predicted) @ unit(predicted).T, unit(true) @ unit(true).T)


def _c3_statistic(predicted: Array, true: Array) -> Statistic:
    total = np.zeros((len(true), len(true)))
    for columns in zip(predicted.T, true.T, strict=True):
        total += np.nan_to_num(rsa_contributions(*(np.abs(each[:, None] - each) for each in columns)))
    return pair_mean_statistic(total / true.shape[1])


def has_category(top_down: Sequence[str]) -> Array:
    return np.array([label not in ("", *_SUBCATEGORIES) for label in top_down])


def category_hits(vectors: Array, labels: Array) -> Array:
    """Figure 6.20: whether a linear SVC gives each held-out object its label. `animal, bird` is a label of its own."""
    from sklearn.model_selection import cross_val_predict
    from sklearn.svm import SVC

    kernel = vectors.astype(np.float64) @ vectors.T
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")  # some labels have a single object
        return np.asarray(cross_val_predict(SVC(kernel="precomputed"), kernel, labels, cv=fitting.FOLDS) == labels)
