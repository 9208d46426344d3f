"""Scores as functions of item weights, so that one bootstrap (Efron 1979) serves every task."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from staticlookup._maths.linalg import Array

RESAMPLES = 1000
_BLOCK_VALUES = 1 << 18
# In the limit it is 3, but with a few dozen objects that holds the truth only 92 times in 100.
_TIMES_COUNTED = 2.5


class Estimate(NamedTuple):
    """A score and its 95% interval. Where the items do not define one, it is NaN."""

    score: float
    low: float
    high: float


class Score(Protocol):
    """A score of `items` things, with an interval and a test: by the bootstrap, or for RSA by the jackknife."""

    @property
    def items(self) -> int: ...

    def estimate(self) -> Estimate: ...

    def paired_test(self, second: Any) -> tuple[Estimate, float]: ...


@dataclass(frozen=True)
class Statistic:
    """`weighted` takes how often each item was drawn, one resample to a row, and gives a score to a row.

    `ends` is for items that are pairs and may share objects: it numbers the two objects of each, a pair to a row.
    """

    weighted: Callable[[Array], Array]
    items: int
    ends: Array | None = None

    @classmethod
    def mean(cls, values: Array, sizes: Array | None = None) -> "Statistic":
        """With `sizes`, each value is the sum over a cluster of that many."""
        return cls(
            lambda weights: weights @ values / (weights.sum(axis=1) if sizes is None else weights @ sizes), len(values)
        )

    @classmethod
    def pair_mean(cls, contributions: Array) -> "Statistic":
        """The mean of an upper triangle of correlations, whose items are the objects."""
        count = len(contributions)
        mean = contributions.sum() / (count * (count - 1) / 2) if count > 1 else np.nan
        deviations = np.triu(contributions - mean, 1).astype(np.float32)

        def weighted(weights: Array) -> Array:
            pairs = (weights.sum(axis=1) ** 2 - (weights**2).sum(axis=1)) / 2
            return np.asarray(mean + np.vecdot(weights.astype(np.float32) @ deviations, weights) / pairs).clip(-1, 1)

        return cls(weighted, count)

    @classmethod
    def spearman(cls, x: Array, y: Array, ends: Array | None = None) -> "Statistic":
        """Each resample is ranked afresh, from one sort of the whole. Ties share their mean rank."""
        rank_x, rank_y = _ranker(x), _ranker(y)
        return cls(lambda weights: _correlation(rank_x(weights), rank_y(weights), weights), len(x), ends)

    @classmethod
    def uncentred(cls, x: Array, y: Array) -> "Statistic":
        """Pearson's correlation about zero, so that the signs must agree too."""
        return cls(lambda weights: _correlation(x, y, weights), len(x))

    def clustered(self, labels: Array) -> "Statistic":
        """Returns the same score, with the items that share a label drawn together."""
        distinct, cluster = np.unique(labels, return_inverse=True)
        return Statistic(lambda weights: self.weighted(weights[:, cluster]), len(distinct))

    @property
    def score(self) -> float:
        """It is NaN where the items do not define one."""
        with np.errstate(invalid="ignore", divide="ignore"):
            return float(self.weighted(np.ones((1, self.items)))[0]) if self.items else np.nan

    @property
    def resamples_objects(self) -> bool:
        """Pairs cannot pass for independent if an object is in three of them on average, or many recur."""
        if self.ends is None:
            return False
        distinct = len(np.unique(np.sort(self.ends, axis=1), axis=0))
        return 2 * self.items >= 3 * len(np.unique(self.ends)) or distinct < 0.9 * self.items

    def estimate(self) -> Estimate:
        return self._bootstrap()[0]

    def paired_test(self, second: "Statistic") -> tuple[Estimate, float]:
        """Returns `second` less this one over the same resamples, and the two-sided p of no difference."""
        gap = Statistic(lambda weights: second.weighted(weights) - self.weighted(weights), self.items, self.ends)
        difference, resampled = gap._bootstrap()
        tail = min((resampled <= 0).sum(), (resampled >= 0).sum())
        return difference, min(1.0, float(2 * (tail + 1) / (len(resampled) + 1))) if len(resampled) else np.nan

    def _bootstrap(self) -> tuple[Estimate, Array]:
        with np.errstate(invalid="ignore", divide="ignore"):
            if np.isnan(score := self.score):
                resampled = np.empty(0)
            elif self.ends is not None and self.resamples_objects:
                resampled = _resample_objects(self.weighted, self.ends, score)
            else:
                resampled = _resample(self.weighted, self.items, self.items)
        low, high = np.percentile(resampled, [2.5, 97.5]) if len(resampled) else (np.nan, np.nan)
        return Estimate(score, float(low), float(high)), resampled


def _resample(statistic: Callable[[Array], Array], units: int, items: int) -> Array:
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


def _resample_objects(statistic: Callable[[Array], Array], ends: Array, score: float) -> Array:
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
