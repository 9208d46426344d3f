"""Scores as functions of item weights, so that one bootstrap (Efron 1979) serves every task."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from staticlookup._maths.linalg import Array

RESAMPLES = 1000
_BLOCK_VALUES = 1 << 18
# In the limit it is 3, but with a few dozen objects that holds the truth only 92 times in 100.
_TIMES_COUNTED = 2.5

# Takes how often each item was drawn, one resample to a row, and gives a score to a row.
Statistic = Callable[[Array], Array]


class Estimate(NamedTuple):
    """A score and its 95% interval. Where the items do not define one, it is NaN."""

    score: float
    low: float
    high: float


class Unresampled(Protocol):
    """A score that has an interval and a test of its own, as RSA has the jackknife."""

    def estimate(self) -> Estimate: ...

    def paired_test(self, second: Any) -> tuple[Estimate, float]: ...


Score = Statistic | Unresampled


def estimate(statistic: Score, items: int, ends: Array | None = None) -> Estimate:
    """`ends` is for items that are pairs and may share objects: it numbers the two objects of each, a pair to a row."""
    if not callable(statistic):
        return statistic.estimate()
    score, resampled = _bootstrap(statistic, items, ends)
    return _interval(score, resampled)


def paired_test(first: Score, second: Score, items: int, ends: Array | None = None) -> tuple[Estimate, float]:
    """`second` less `first` over the same resamples of the same items, and the two-sided p of no difference."""
    if not callable(first):
        return first.paired_test(second)
    assert callable(second)
    difference, resampled = _bootstrap(lambda weights: second(weights) - first(weights), items, ends)
    if not len(resampled):
        return _interval(difference, resampled), np.nan
    tail = min((resampled <= 0).sum(), (resampled >= 0).sum())
    return _interval(difference, resampled), min(1.0, float(2 * (tail + 1) / (len(resampled) + 1)))


def _bootstrap(statistic: Statistic, items: int, ends: Array | None) -> tuple[float, Array]:
    with np.errstate(invalid="ignore", divide="ignore"):
        if not items or np.isnan(score := float(statistic(np.ones((1, items)))[0])):
            return np.nan, np.empty(0)
        if ends is None or not share_objects(ends):
            return score, _resample(statistic, items, items)
        return score, _resample_objects(statistic, ends, score)


def _resample(statistic: Statistic, units: int, items: int) -> Array:
    random = np.random.default_rng(0)
    step = max(1, _BLOCK_VALUES // items)
    blocks = []
    for start in range(0, RESAMPLES, step):
        rows = min(step, RESAMPLES - start)
        draws = random.integers(units, size=(rows, units)) + units * np.arange(rows)[:, None]
        weights = np.bincount(draws.ravel(), minlength=rows * units).reshape(rows, units)
        blocks.append(statistic(weights.astype(np.float64)))
    resampled = np.concatenate(blocks)
    return np.asarray(resampled[np.isfinite(resampled)])


def share_objects(ends: Array) -> bool:
    """Whether pairs are too entangled to pass for independent: an object is in three on average, or many recur."""
    distinct = len(np.unique(np.sort(ends, axis=1), axis=0))
    return 2 * len(ends) >= 3 * len(np.unique(ends)) or distinct < 0.9 * len(ends)


def _resample_objects(statistic: Statistic, ends: Array, score: float) -> Array:
    """A pair weighs the product of its two objects' draws (Owen 2007).

    That counts the objects' share of the variance once, but the pairs' own noise three times. So pairs are resampled
    too, and the spread is cut by the excess. The objects' share is uncertain, so Student's t widens it. What an object
    adds to a correlation is a product, with a kurtosis of up to 9, which leaves one degree of freedom to four objects.
    """
    from scipy.special import ndtri, stdtrit

    objects, ends = np.unique(ends, return_inverse=True)
    count, (first, second) = len(objects), np.sort(ends.reshape(-1, 2), axis=1).T
    pairs, pair = np.unique(first * count + second, return_inverse=True)  # one may be rated many times
    by_pairs = _resample(lambda drawn: statistic(drawn[:, pair]), len(pairs), len(pair))
    by_objects = _resample(lambda drawn: statistic(drawn[:, first] * drawn[:, second]), count, len(pair))
    if min(len(by_pairs), len(by_objects)) < 2 or not by_objects.var():
        return by_pairs
    of_objects = max(by_objects.var() - _TIMES_COUNTED * by_pairs.var(), 0)
    widening = stdtrit(max(count / 4, 2), 0.975) / ndtri(0.975)
    scale = np.sqrt((by_pairs.var() + of_objects * widening**2) / by_objects.var() * count / (count - 1))
    return np.asarray((score + (by_objects - score) * scale).clip(by_objects.min(), by_objects.max()))


def _interval(score: float, resampled: Array) -> Estimate:
    low, high = np.percentile(resampled, [2.5, 97.5]) if len(resampled) else (np.nan, np.nan)
    return Estimate(score, float(low), float(high))


def mean_statistic(values: Array, sizes: Array | None = None) -> Statistic:
    """The mean of `values`; with `sizes`, each item is the sum over a cluster of that many."""
    return lambda weights: weights @ values / (weights.sum(axis=1) if sizes is None else weights @ sizes)


def spearman_statistic(x: Array, y: Array) -> Statistic:
    """Each resample is ranked afresh, from one sort of the whole."""
    rank_x, rank_y = _ranker(x), _ranker(y)
    return lambda weights: _correlation(rank_x(weights), rank_y(weights), weights)


def uncentred_statistic(x: Array, y: Array) -> Statistic:
    """Pearson's correlation about zero, so that the signs must agree too."""
    return lambda weights: _correlation(x, y, weights)


def spearman(x: Array, y: Array) -> float:
    """Ties share their mean rank. NaN where either side is constant."""
    with np.errstate(invalid="ignore"):
        return float(spearman_statistic(x, y)(np.ones((1, len(x))))[0]) if len(x) else np.nan


def spearman_interval(x: Array, y: Array) -> Estimate:
    return estimate(spearman_statistic(x, y), len(x))


def pearson(x: Array, y: Array) -> float:
    with np.errstate(invalid="ignore"):
        return float(_correlation(x - x.mean(), y - y.mean(), np.ones(len(x)))) if len(x) else np.nan


def centred_ranks(values: Array) -> Array:
    return _ranker(values)(np.ones((1, len(values)))).ravel()


def _ranker(values: Array) -> Callable[[Array], Array]:
    """From weights to each item's rank in the resample, less the mean rank."""
    order = np.argsort(values)
    is_new = np.ones(len(values), bool)
    is_new[1:] = values[order][1:] != values[order][:-1]
    bounds = np.append(np.flatnonzero(is_new), len(values))
    tie = np.empty(len(values), np.intp)
    tie[order] = is_new.cumsum() - 1
    first, last = bounds[tie], bounds[tie + 1]

    def rank(weights: Array) -> Array:
        below = np.zeros((len(weights), len(values) + 1))
        np.cumsum(weights.take(order, axis=1), axis=1, out=below[:, 1:])
        return (below.take(first, axis=1) + below.take(last, axis=1) - below[:, -1:]) / 2

    return rank


def _correlation(x: Array, y: Array, weights: Array) -> Array:
    """Of values that are already centred."""
    xy, xx, yy = (np.einsum("...i,...i,...i->...", weights, a, b) for a, b in ((x, y), (x, x), (y, y)))
    return np.asarray(xy / np.sqrt(xx * yy)).clip(-1, 1)


def mean_of(statistics: Sequence[Statistic]) -> Statistic:
    return lambda weights: np.mean([statistic(weights) for statistic in statistics], axis=0)
