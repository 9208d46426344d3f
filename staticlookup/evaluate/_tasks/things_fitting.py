"""Models fitted from vectors to human data on objects, and their scores on held-out objects."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from staticlookup._maths.linalg import Array
from staticlookup._maths.rsa import choice_probabilities, rsa_bootstrap, rsa_contributions, upper_triangle
from staticlookup._maths.statistics import Statistic, pearson

_INNER_FOLDS = 3
_RIDGE_PENALTIES = np.geomspace(1e-3, 1e2, 11)
# Pairs of L2 and L1 penalties on standardised data, in an order that suits warm starts.
_NET_PENALTIES = list(product((3.0, 0.3, 0.03), (0.1, 0.05, 0.025, 0.012, 0.006, 0.003)))
_NET_TOLERANCE = 2e-4
_NET_ITERATIONS = 500


def among(matrix: Array, chosen: Array) -> Array:
    return np.asarray(matrix[np.ix_(chosen, chosen)])


@dataclass(frozen=True)
class Folds:
    """Cross-validation over objects, each of which has a vector."""

    of_objects: Array

    @classmethod
    def assign(cls, objects: int, folds: int = 5) -> "Folds":
        """Assign them before dropping unknown objects, so that all tables meet the same folds."""
        return cls(np.random.default_rng(0).permutation(objects) % folds)

    def __getitem__(self, chosen: Array) -> "Folds":
        return Folds(self.of_objects[chosen])

    def splits(self) -> Iterator[tuple[Array, Array]]:
        """Yields the positions of the training objects and of the held-out ones."""
        for fold in np.unique(self.of_objects):
            yield np.flatnonzero(self.of_objects != fold), np.flatnonzero(self.of_objects == fold)

    def mean(self, statistic_of: Callable[[Array], Statistic]) -> Statistic:
        """Returns the mean over folds of a statistic that is given the positions of a fold's objects."""
        each = [(statistic_of(test).weighted, test) for _, test in self.splits()]
        return Statistic(
            lambda weights: np.mean([score(weights[:, test]) for score, test in each], axis=0), len(self.of_objects)
        )

    def rsa(self, model: Array, human: Array) -> Statistic:
        return self.mean(lambda test: rsa_bootstrap(among(model, test), among(human, test)))

    def reweighted_similarity(self, vectors: Array, human: Array) -> Array:
        """Feature-reweighted RSA (Kaniuth and Hebart 2022): a dot product with a weight to each dimension, fitted by
        ridge regression on the pairs of the other folds. Only pairs within a fold are filled in; the rest are NaN."""
        vectors = vectors.astype(np.float64)
        predicted = np.full(human.shape, np.nan)
        for train, test in self.splits():
            fits = np.zeros(len(_RIDGE_PENALTIES))
            for inner, held in Folds.assign(len(train), _INNER_FOLDS).splits():
                rows, wanted = vectors[train[held]], upper_triangle(among(human, train[held]))
                weights = pair_ridge(vectors[train[inner]], among(human, train[inner]), _RIDGE_PENALTIES)
                fits += [pearson(upper_triangle(rows * each @ rows.T), wanted) for each in weights]
            [best] = pair_ridge(vectors[train], among(human, train), _RIDGE_PENALTIES[[fits.argmax()]])
            predicted[np.ix_(test, test)] = vectors[test] * best @ vectors[test].T
        return predicted

    def dimension_score(
        self,
        metric: str,
        predicted: Array,
        true: Array,
        human: Array,
        implied: Callable[[Array], Array] = choice_probabilities,
        along: Callable[[Array], Array] = lambda values: np.outer(values, values),
    ) -> Statistic:
        """Returns one of Hansen's (2022) scores of predicted dimensions: R2, C1, C2 or C3.

        C1 correlates predicted with true values. C2 is the RSA with `human` of the similarities that all the predicted
        dimensions have `implied`, and C3 that of the matrices `along` one predicted and one true dimension. C1 and C3
        are means over dimensions, where one that is predicted to be constant counts as 0.
        """

        def of_fold(test: Array) -> Statistic:
            if metric == "R2":
                return _r2_statistic(predicted[test], true[test])
            if metric == "C2":
                return rsa_bootstrap(implied(predicted[test]), among(human, test))
            columns = zip(predicted[test].T, true[test].T, strict=True)
            if metric == "C1":
                each = [Statistic.spearman(guess, actual).weighted for guess, actual in columns]
                return Statistic(lambda drawn: np.nan_to_num([score(drawn) for score in each]).mean(axis=0), len(test))
            total = sum(np.nan_to_num(rsa_contributions(along(guess), along(actual))) for guess, actual in columns)
            return Statistic.pair_mean(np.asarray(total) / true.shape[1])

        return self.mean(of_fold)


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


def predict_dimensions(vectors: Array, dimensions: Array, folds: Folds) -> Array:
    """Each dimension by an elastic net (Zou and Hastie 2005), with penalties chosen by inner cross-validation."""
    predicted = np.empty(dimensions.shape)
    for train, test in folds.splits():
        errors = np.zeros((len(_NET_PENALTIES), dimensions.shape[1]))
        for inner, held in Folds.assign(len(train), _INNER_FOLDS).splits():
            guesses = elastic_nets(vectors[train[inner]], dimensions[train[inner]], vectors[train[held]])
            errors += ((guesses - dimensions[train[held]]) ** 2).sum(axis=1)
        guesses = elastic_nets(vectors[train], dimensions[train], vectors[test])
        predicted[test] = guesses[errors.argmin(axis=0), :, np.arange(dimensions.shape[1])].T
    return predicted


def elastic_nets(x: Array, y: Array, unseen: Array, penalties: Sequence[tuple[float, float]] = _NET_PENALTIES) -> Array:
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


def _r2_statistic(predicted: Array, true: Array) -> Statistic:
    """To first order in the weights. Most dimensions are large for a few objects only, and a resample that missed
    those would divide by next to nothing."""
    each = explained_variance(predicted, true)
    influence = ((1 - each) * (true - true.mean(axis=0)) ** 2 - (predicted - true) ** 2) / true.var(axis=0)
    return Statistic.mean((each + influence).mean(axis=1))


def predict_categories(vectors: Array, labels: Array, folds: Folds) -> Array:
    """By scikit-learn's support vector classifier, with its default settings."""
    from sklearn.svm import SVC

    predicted = np.empty_like(labels)
    for train, test in folds.splits():
        if len(set(labels[train])) == 1:
            predicted[test] = labels[train[0]]
            continue
        # The default kernel, worked out by BLAS in a fraction of the time that libsvm takes over it.
        lengths = np.vecdot(vectors, vectors)
        distances = lengths[:, None] + lengths[train] - 2 * vectors @ vectors[train].T
        kernel = np.exp(-distances / (vectors.shape[1] * vectors[train].var() or 1))
        predicted[test] = SVC(kernel="precomputed").fit(kernel[train], labels[train]).predict(kernel[test])
    return predicted
