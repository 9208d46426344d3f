"""Models fitted from vectors to THINGS's human data: ours, and those that follow the code of Hansen 2022.

Every object passed in has a vector.
"""

import warnings
from collections.abc import Callable, Iterator, Sequence
from itertools import product

import numpy as np

from staticlookup._maths.linalg import Array, unit
from staticlookup._maths.rsa import (
    choice_probabilities,
    pair_mean_statistic,
    rsa_bootstrap,
    rsa_contributions,
    upper_triangle,
)
from staticlookup._maths.statistics import Statistic, mean_of, mean_statistic, pearson, spearman_statistic

FOLDS = 5
_INNER_FOLDS = 3
_RIDGE_PENALTIES = np.geomspace(1e-3, 1e2, 11)
# Pairs of L2 and L1 penalties on standardised data, in an order that suits warm starts.
_NET_PENALTIES = list(product((3.0, 0.3, 0.03), (0.1, 0.05, 0.025, 0.012, 0.006, 0.003)))
_NET_TOLERANCE = 2e-4
_NET_ITERATIONS = 500

_DIMENSION_FOLDS = 2
_L1_SHARE = 0.5
# The thesis asks scikit-learn for a path of one penalty, and gets its weakest: this share of the one that zeroes all.
_PENALTY_SHARE = 1e-3
# An object that has one of these and no broader category is left out.
_SUBCATEGORIES = ("bird", "clothing accessory", "dessert", "drink", "fruit", "insect", "vegetable")


def assign_folds(count: int, folds: int = FOLDS) -> Array:
    """Each object's fold. Assign them before dropping unknown objects, so that all tables meet the same folds."""
    return np.random.default_rng(0).permutation(count) % folds


def _splits(folds: Array) -> Iterator[tuple[Array, Array]]:
    for fold in np.unique(folds):
        yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)


def over_folds(folds: Array, statistic_of: Callable[[Array], Statistic]) -> Statistic:
    """The mean over folds of a statistic that is given the positions of a fold's objects."""

    def within(test: Array) -> Statistic:
        statistic = statistic_of(test)
        return lambda weights: statistic(weights[:, test])

    return mean_of([within(test) for _, test in _splits(folds)])


def fold_rsa_statistic(model: Array, human: Array, folds: Array) -> Statistic:
    return over_folds(folds, lambda test: rsa_bootstrap(model[np.ix_(test, test)], human[np.ix_(test, test)]))


def reweighted_similarity(vectors: Array, human: Array, folds: Array) -> Array:
    """Feature-reweighted RSA (Kaniuth and Hebart 2022): a dot product with a weight to each dimension, fitted by
    ridge regression on the pairs of the other folds. Only pairs within a fold are filled in; the rest are NaN."""
    vectors = vectors.astype(np.float64)
    predicted = np.full(human.shape, np.nan)
    for train, test in _splits(folds):
        fits = np.zeros(len(_RIDGE_PENALTIES))
        for inner, held in _splits(assign_folds(len(train), _INNER_FOLDS)):
            rows, wanted = vectors[train[held]], upper_triangle(human[np.ix_(train[held], train[held])])
            weights = pair_ridge(vectors[train[inner]], human[np.ix_(train[inner], train[inner])], _RIDGE_PENALTIES)
            fits += [pearson(upper_triangle(rows * each @ rows.T), wanted) for each in weights]
        [best] = pair_ridge(vectors[train], human[np.ix_(train, train)], _RIDGE_PENALTIES[[fits.argmax()]])
        predicted[np.ix_(test, test)] = vectors[test] * best @ vectors[test].T
    return predicted


def pair_ridge(vectors: Array, similarity: Array, penalties: Array) -> Array:
    """For each penalty, the ridge weights from the standardised products `vectors[i] * vectors[j]` to
    `similarity[i, j]`. Sums over pairs follow from sums over objects, so the pairs are never listed."""
    pairs = len(vectors) * (len(vectors) - 1)
    squares = vectors**2
    mean = (vectors.sum(axis=0) ** 2 - squares.sum(axis=0)) / pairs
    covariance = ((vectors.T @ vectors) ** 2 - squares.T @ squares) / pairs - np.outer(mean, mean)
    target = similarity - upper_triangle(similarity).mean(dtype=np.float64)
    np.fill_diagonal(target, 0)
    moments = np.vecdot(vectors.T, (target @ vectors).T) / pairs
    spread = np.sqrt(covariance.diagonal().clip(0))
    spread[spread <= 1e-6 * np.abs(mean)] = np.inf
    variances, axes = np.linalg.eigh(covariance / np.outer(spread, spread))
    return np.asarray((moments / spread) @ axes / (variances + penalties[:, None]) @ axes.T / spread)


def predict_dimensions(vectors: Array, dimensions: Array, folds: Array) -> Array:
    """Each dimension by an elastic net (Zou and Hastie 2005), with penalties chosen by inner cross-validation."""
    predicted = np.empty(dimensions.shape)
    for train, test in _splits(folds):
        errors = np.zeros((len(_NET_PENALTIES), dimensions.shape[1]))
        for inner, held in _splits(assign_folds(len(train), _INNER_FOLDS)):
            guesses = elastic_nets(
                vectors[train[inner]], dimensions[train[inner]], vectors[train[held]], _NET_PENALTIES
            )
            errors += ((guesses - dimensions[train[held]]) ** 2).sum(axis=1)
        guesses = elastic_nets(vectors[train], dimensions[train], vectors[test], _NET_PENALTIES)
        predicted[test] = guesses[errors.argmin(axis=0), :, np.arange(dimensions.shape[1])].T
    return predicted


def elastic_nets(x: Array, y: Array, unseen: Array, penalties: list[tuple[float, float]]) -> Array:
    """Predictions for `unseen` under each pair of L2 and L1 penalties.

    ADMM (Boyd et al. 2011) fits all the columns of `y` in one matrix product a step, where coordinate descent would
    take them one by one.
    """
    x_mean, y_mean = x.mean(axis=0), y.mean(axis=0)
    x_spread, y_spread = (np.where(spread > 1e-9, spread, 1) for spread in (x.std(axis=0), y.std(axis=0)))
    x, unseen = (((rows - x_mean) / x_spread).astype(np.float32) for rows in (x, unseen))
    moments = (x.T @ ((y - y_mean) / y_spread) / len(x)).astype(np.float32)
    gram = x.T @ x / len(x)
    sparse, dual = np.zeros_like(moments), np.zeros_like(moments)
    inverses, predictions = {}, []
    for l2, l1 in penalties:
        step = 0.5 + l2
        if l2 not in inverses:
            inverses[l2] = np.linalg.inv(gram + (l2 + step) * np.eye(len(gram), dtype=np.float32))
        for _ in range(_NET_ITERATIONS):
            dense = inverses[l2] @ (moments + step * (sparse - dual))
            pushed = 1.6 * dense - 0.6 * sparse + dual  # over-relaxed, which about halves the steps
            dual = pushed.clip(-l1 / step, l1 / step)
            previous, sparse = sparse, pushed - dual
            if max(np.abs(dense - sparse).max(), np.abs(sparse - previous).max()) < _NET_TOLERANCE:
                break
        predictions.append(unseen @ sparse * y_spread + y_mean)
    return np.array(predictions)


def explained_variance(predicted: Array, true: Array) -> Array:
    """R2 of each dimension."""
    return np.asarray(1 - ((predicted - true) ** 2).mean(axis=0) / true.var(axis=0))


# Hansen's (2022) four scores of predicted dimensions, each over the objects of one fold. A model that predicts one
# value throughout has found nothing, so its correlation counts as 0.


def r2_statistic(predicted: Array, true: Array, human: Array | None = None) -> Statistic:
    """To first order in the weights. Most dimensions are large for a few objects only, and a resample that missed
    those would divide by next to nothing."""
    each = explained_variance(predicted, true)
    influence = ((1 - each) * (true - true.mean(axis=0)) ** 2 - (predicted - true) ** 2) / true.var(axis=0)
    return mean_statistic((each + influence).mean(axis=1))


def c1_statistic(predicted: Array, true: Array, human: Array | None = None) -> Statistic:
    """The correlation of predicted with true values, averaged over dimensions."""
    each = [spearman_statistic(guess, actual) for guess, actual in zip(predicted.T, true.T, strict=True)]
    return lambda weights: np.nan_to_num([statistic(weights) for statistic in each]).mean(axis=0)


def c2_statistic(predicted: Array, true: Array, human: Array) -> Statistic:
    """RSA of the similarities that all the predicted dimensions imply."""
    return rsa_bootstrap(choice_probabilities(predicted), human)


def c3_statistic(predicted: Array, true: Array, human: Array) -> Statistic:
    """RSA of one predicted dimension's products with the true dimension's, averaged over dimensions."""
    total = np.zeros(human.shape)
    for guess, actual in zip(predicted.T, true.T, strict=True):
        total += np.nan_to_num(rsa_contributions(np.outer(guess, guess), np.outer(actual, actual)))
    return pair_mean_statistic(total / true.shape[1])


def predict_categories(vectors: Array, labels: Array, folds: Array) -> Array:
    """By scikit-learn's support vector classifier, with its default settings."""
    from sklearn.svm import SVC

    predicted = np.empty_like(labels)
    for train, test in _splits(folds):
        if len(set(labels[train])) == 1:
            predicted[test] = labels[train[0]]
            continue
        # The default kernel, worked out by BLAS in a fraction of the time that libsvm takes over it.
        lengths = np.vecdot(vectors, vectors)
        distances = lengths[:, None] + lengths[train] - 2 * vectors @ vectors[train].T
        kernel = np.exp(-distances / (vectors.shape[1] * vectors[train].var() or 1))
        predicted[test] = SVC(kernel="precomputed").fit(kernel[train], labels[train]).predict(kernel[test])
    return predicted


def reweighted_pearson(vectors: Array, human: Array) -> Statistic:
    """Feature-reweighted RSA on z-scored vectors, by Pearson's correlation within each of five folds."""
    folds = assign_folds(len(vectors))
    model = reweighted_similarity(unit(vectors - vectors.mean(axis=1, keepdims=True)), human, folds)

    def of_fold(test: Array) -> Statistic:
        x, y = (matrix[np.ix_(test, test)] for matrix in (model, human))
        x, y = ((each - upper_triangle(each).mean()) / upper_triangle(each).std() for each in (x, y))
        # The correlation plus each pair's influence on it, as in `rsa_contributions`.
        return pair_mean_statistic(np.triu(x * y + upper_triangle(x * y).mean() * (1 - (x**2 + y**2) / 2), 1))

    return over_folds(folds, of_fold)


def predict_as_the_thesis(vectors: Array, dimensions: Array, folds: Array) -> Array:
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
    folds = assign_folds(len(vectors), _DIMENSION_FOLDS)
    predicted = predict_as_the_thesis(vectors, dimensions, folds)

    def by_fold(score: Callable[[Array, Array], Statistic]) -> Statistic:
        return over_folds(folds, lambda test: score(predicted[test], dimensions[test]))

    return {
        "C1": by_fold(c1_statistic),
        "C2": by_fold(_c2_statistic),
        "R2": by_fold(r2_statistic),
        "C3": by_fold(_c3_statistic),
    }


def _c2_statistic(predicted: Array, true: Array) -> Statistic:
    return rsa_bootstrap(unit(predicted) @ unit(predicted).T, unit(true) @ unit(true).T)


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
        return np.asarray(cross_val_predict(SVC(kernel="precomputed"), kernel, labels, cv=FOLDS) == labels)
