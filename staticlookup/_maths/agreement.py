"""The correlation of two similarity matrices with others partialled out, and each pair's influence on it.

Matrices are condensed, as by SciPy's `squareform`, and NaN marks a pair that has no value.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from staticlookup._arrays import Array

_NOTHING_LEFT = 1e-7  # of a standard deviation, once the controls are out


class Agreement(NamedTuple):
    """`influence` is the slope of `score` in each pair's weight. `score` is NaN where either side does not vary."""

    score: float
    influence: Array


class Variable:
    """A matrix as it enters a correlation: its values or their ranks, with mean 0 and variance 1."""

    def __init__(self, raw: Array, ranked: bool) -> None:
        self._ties: Array | None = None
        values = raw.astype(np.float64)
        if ranked:
            _, self._ties, sizes = np.unique(values, return_inverse=True, return_counts=True)
            values = (sizes.cumsum() - sizes / 2)[self._ties]
        self._spread = values.std() if len(values) and np.ptp(values) else np.inf
        self.values = (values - values.sum() / max(len(values), 1)) / self._spread

    def through_ranks(self, slopes: Array) -> Array | float:
        """More weight on a pair raises the rank of each pair above it, which moves a score by that pair's slope."""
        if self._ties is None:
            return 0.0
        sums = np.bincount(self._ties, slopes)
        return np.asarray((sums.sum() - sums.cumsum() + sums / 2)[self._ties] / self._spread)


class Partialled:
    """What is left of a matrix, over some of its pairs, once the controls are regressed out."""

    def __init__(self, raw: Array, controls: Sequence[Variable], ranked: bool) -> None:
        self.variable = Variable(raw, ranked)
        basis = np.array([control.values for control in controls]).reshape(len(controls), len(raw))
        self.weights = np.linalg.pinv(basis @ basis.T, hermitian=True, rtol=1e-10) @ (basis @ self.variable.values)
        left = self.variable.values - self.weights @ basis
        spread = left.std() if len(left) else 0
        self.spread = spread if spread > _NOTHING_LEFT else np.nan
        self.values = left / self.spread


def agreements(model: Array, people: Array, controls: Array, ranked: bool) -> Iterator[Agreement]:
    """Of the model with each row of `people`, over the pairs that the row has."""
    last = None
    for person in people:
        rated = ~np.isnan(person)
        if last is None or not np.array_equal(rated, last):
            last, variables = rated, [Variable(control[rated], ranked) for control in controls]
            x = Partialled(model[rated], variables, ranked)
        influence = np.zeros(len(person))
        score, influence[rated] = _agreement(x, Partialled(person[rated], variables, ranked), variables)
        yield Agreement(score, influence)


def noise_ceiling(people: Array, controls: Array, ranked: bool) -> tuple[float, float]:
    """How well each participant agrees with the mean of the others, and with that of all (Nili et al. 2014)."""
    total, counts = np.zeros(people.shape[1]), (~np.isnan(people)).sum(axis=0)
    for person in people:
        total += _poolable(person, ranked)

    def with_group(person: Array, sums: Array, sizes: Array) -> float:
        shared = (sizes > 0) & ~np.isnan(person)
        variables = [Variable(control[shared], ranked) for control in controls]
        # Rounding would otherwise break the ties among means of ranks.
        group = (sums[shared] / sizes[shared]).round(12)
        first, second = (Partialled(values, variables, ranked) for values in (group, person[shared]))
        return float(first.values @ second.values / shared.sum()) if shared.any() else np.nan

    lower = [with_group(person, total - _poolable(person, ranked), counts - ~np.isnan(person)) for person in people]
    upper = [with_group(person, total, counts) for person in people]
    return float(np.mean(lower)), float(np.mean(upper))


def _poolable(person: Array, ranked: bool) -> Array:
    """On a scale that all participants share, however many pairs each rated. Zero where there is no value."""
    from scipy.stats import rankdata, zscore

    rated, values = ~np.isnan(person), np.zeros(len(person))
    given = person[rated].astype(np.float64)
    values[rated] = (rankdata(given) - 0.5) / len(given) if ranked else zscore(given)
    return values


def _agreement(x: Partialled, y: Partialled, controls: Sequence[Variable]) -> Agreement:
    count = len(x.values)
    if np.isnan(x.spread) or np.isnan(y.spread):
        return Agreement(np.nan, np.zeros(count))
    score = float(np.clip(x.values @ y.values / count, -1, 1))
    influence = x.values * y.values - score * (x.values**2 + y.values**2) / 2
    x_slopes, y_slopes = (y.values - score * x.values) / x.spread, (x.values - score * y.values) / y.spread
    influence += x.variable.through_ranks(x_slopes) + y.variable.through_ranks(y_slopes)
    for control, x_weight, y_weight in zip(controls, x.weights, y.weights, strict=True):
        influence -= control.through_ranks(x_weight * x_slopes + y_weight * y_slopes)
    return Agreement(score, (influence - influence.mean()) / count)
