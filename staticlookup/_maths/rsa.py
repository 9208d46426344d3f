"""Comparing similarity matrices (RSA; Kriegeskorte et al. 2008), with the jackknife and Mantel's (1967) test.

A condensed matrix is its upper triangle, as by SciPy's `squareform`, and NaN marks a pair that has no value.

Pairs that share an object are not independent, so the jackknife leaves out objects, to first order. Like the bootstrap
it then counts each pair's own noise under both its objects (Efron and Stein 1981), so that part is taken off once.
The bootstrap's interval is therefore too wide. It serves only for fitted measures and for the thesis protocol.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from staticlookup._maths.linalg import Array, Floats, blocks, fit_spectrum, unit
from staticlookup._maths.statistics import Estimate, Statistic

_FEWEST_OBJECTS = 4
_RERANKED_UP_TO = 100
_NOTHING_LEFT = 1e-7  # of a standard deviation, once the controls are out
_STRIP_ROWS = 64  # so that a strip stays in cache, and little of the lower triangle is read
_ROUNDING = 1e-6
_BLOCK_OBJECTS = 32  # so that the rows being summed stay in cache


def upper_triangle(matrix: Array) -> Array:
    return np.asarray(matrix[~np.tri(len(matrix), dtype=bool)])


def rsa(model: Array, human: Array) -> float:
    """Spearman's correlation of two similarity matrices over their distinct pairs."""
    return Statistic.spearman(upper_triangle(model), upper_triangle(human)).score


class Agreement(NamedTuple):
    """`influence` is the slope of `score` in each pair's weight. `score` is NaN where either side does not vary."""

    score: float
    influence: Array

    def less(self, other: "Agreement") -> "Agreement":
        return Agreement(self.score - other.score, self.influence - other.influence)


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


class Uncertain(NamedTuple):
    """The mean of the participants' `scores`, its standard error, and the degrees of freedom of that."""

    score: float
    error: float
    freedom: float
    scores: list[float]


def jackknife(participants: Iterable[Agreement], objects: int) -> Uncertain:
    ends = np.triu_indices(objects, 1)
    scores, own_variances, total = [], [], np.zeros(len(ends[0]))
    for score, influence in participants:
        scores.append(score)
        own_variances.append(_over_objects(influence, ends, objects))
        total += influence
    count = len(scores)
    shared = _over_objects(total / count, ends, objects)
    # Objects can only add to the variance that independent pairs would have.
    of_objects = max(shared, float(total @ total) / count**2)
    if count == 1:
        return Uncertain(scores[0], of_objects**0.5, objects - 1, scores)
    # Participants' scores differ by their noise on these objects too, which `shared` already holds.
    between, noise = np.var(scores, ddof=1) / count, (np.mean(own_variances) - shared) / (count - 1)
    variance = of_objects + max(0.0, between - max(noise, 0.0))
    spread = of_objects**2 / (objects - 1) + (variance - of_objects) ** 2 / (count - 1)
    freedom = variance**2 / spread if spread else objects - 1  # Satterthwaite's
    return Uncertain(float(np.mean(scores)), float(variance**0.5), float(freedom), scores)


def correlation_interval(found: Uncertain) -> Estimate:
    """95%, symmetric on Fisher's scale."""
    if abs(found.score) > 1 - 1e-12:
        return Estimate(found.score, found.score, found.score)
    centre, reach = np.arctanh(found.score), _reach(found) / (1 - found.score**2)
    return Estimate(found.score, float(np.tanh(centre - reach)), float(np.tanh(centre + reach)))


def difference_test(found: Uncertain) -> tuple[Estimate, float]:
    """The 95% interval of a difference, and the two-sided p of none."""
    from scipy.stats import t

    estimate = Estimate(found.score, found.score - _reach(found), found.score + _reach(found))
    if not found.error:
        return estimate, float(found.score == 0)
    return estimate, float(2 * t.sf(abs(found.score) / found.error, found.freedom))


def _reach(found: Uncertain) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(found.freedom, 0.975) * found.error)


def _over_objects(influence: Array, ends: tuple[Array, ...], objects: int) -> float:
    """The unbiased variance of a U-statistic of pairs (Hoeffding 1948), which may fall below zero."""
    of_each = np.bincount(ends[0], influence, objects) + np.bincount(ends[1], influence, objects)
    return float(of_each @ of_each - influence @ influence) * objects * (objects - 1) / ((objects - 2) * (objects - 3))


class RsaJackknife:
    """Spearman's correlation of two square similarity matrices, with the jackknife's interval and paired test."""

    def __init__(self, model: Array, human: Array) -> None:
        self.items = len(model)
        x, y = (Partialled(upper_triangle(matrix), [], ranked=True) for matrix in (model, human))
        self._agreement = _agreement(x, y, [])

    def estimate(self) -> Estimate:
        if not self._has_interval(self._agreement):
            return Estimate(self._agreement.score, np.nan, np.nan)
        return correlation_interval(jackknife([self._agreement], self.items))

    def paired_test(self, second: "RsaJackknife") -> tuple[Estimate, float]:
        """`second` less this one, over the same objects."""
        gap = second._agreement.less(self._agreement)
        if not self._has_interval(gap):
            return Estimate(gap.score, np.nan, np.nan), np.nan
        return difference_test(jackknife([gap], self.items))

    def _has_interval(self, agreement: Agreement) -> bool:
        return self.items >= _FEWEST_OBJECTS and not np.isnan(agreement.score)


def permutation_p(model: Array, people: Array, controls: Array, ranked: bool, permutations: int, seed: int) -> float:
    """The share of shuffles, counting the true order as one, that agree with `people` at least as well as it does.

    What the controls leave of the model is shuffled, and they are then partialled out again, which holds the test's
    level when they are correlated with it (Dekker, Krackhardt and Snijders 2007). Nothing is ranked twice, so a
    shuffle costs one pass over the pairs.
    """
    from scipy.linalg import orth
    from scipy.spatial.distance import squareform

    target = np.mean([_left_of(person, controls, ranked) for person in people], axis=0)
    is_known = ~np.isnan(controls).any(axis=0)
    shuffled = squareform(_left_of(np.where(is_known, model, np.nan), controls, ranked)).astype(np.float32)
    axes = np.zeros((len(controls), len(model)))
    for axis, control in zip(axes, controls, strict=True):
        axis[is_known] = Variable(control[is_known], ranked).values
    probes = [target, *(orth(axes.T).T if len(axes) else ())]
    uppers = np.array([np.triu(squareform(probe)) for probe in probes], np.float32)
    strips = [
        (rows, uppers[:, rows, rows.start :].reshape(len(probes), -1)) for rows in blocks(len(shuffled), _STRIP_ROWS)
    ]

    def statistic(order: Array) -> float:
        products = np.zeros(len(probes))
        for rows, strip in strips:
            products += strip @ shuffled[order[rows]].take(order[rows.start :], axis=1).ravel()
        return float(products[0] / np.sqrt(max(1 - float(products[1:] @ products[1:]), _ROUNDING)))

    random = np.random.default_rng(seed)
    observed = statistic(np.arange(len(shuffled))) - _ROUNDING
    as_good = sum(statistic(random.permutation(len(shuffled))) >= observed for _ in range(permutations))
    return (as_good + 1) / (permutations + 1)


def _left_of(matrix: Array, controls: Array, ranked: bool) -> Array:
    """Of length 1, with zeros for the pairs that have no value."""
    known, left = ~np.isnan(matrix), np.zeros(len(matrix))
    variables = [Variable(control[known], ranked) for control in controls]
    left[known] = Partialled(matrix[known], variables, ranked).values / np.sqrt(known.sum())
    return left


def rsa_bootstrap(model: Array, human: Array) -> Statistic:
    """The RSA of two square matrices as a function of how often each object was drawn."""
    if len(model) > _RERANKED_UP_TO:
        return Statistic.pair_mean(rsa_contributions(model, human))
    first, second = np.triu_indices(len(model), 1)
    over_pairs = Statistic.spearman(model[first, second], human[first, second]).weighted
    return Statistic(lambda weights: over_pairs(weights[:, first] * weights[:, second]), len(model))


def rsa_contributions(model: Array, human: Array) -> Array:
    """RSA plus each pair's influence on it. A weighted mean of these is, to first order, the RSA of a resample,
    which saves ranking millions of pairs again for each."""
    x, y = (Variable(upper_triangle(matrix), ranked=True) for matrix in (model, human))
    contributions = np.zeros(model.shape)
    if x.values.any() and y.values.any():
        # A pair counts through its own ranks, and by raising the ranks of all the pairs above it.
        shifts = np.asarray(x.through_ranks(y.values) + y.through_ranks(x.values))
        contributions[~np.tri(len(model), dtype=bool)] = x.values * y.values + shifts - shifts.mean()
    else:
        contributions[~np.tri(len(model), dtype=bool)] = np.nan
    return contributions


def with_spectrum(vectors: Array, power: float) -> Floats:
    """Unit rows; with a `power` other than 1, centred and with their singular values raised to it. Zero stays zero."""
    rows = unit(vectors)
    if power != 1 and (present := rows.any(axis=1)).any():
        rows[present] = unit(fit_spectrum(rows[present], power=power)(rows[present]))
    return rows


def choice_probabilities(embedding: Array) -> Floats:
    """For each pair, the chance that it is kept together in a triplet, averaged over every third object, where a
    pair is chosen by the softmax of dot products (Hebart et al. 2020)."""
    count = len(embedding)
    appeal = np.exp(embedding @ embedding.T, dtype=np.float32)
    rivals = appeal.copy()
    np.fill_diagonal(rivals, np.inf)  # so that neither object of a pair counts as the third
    sums = np.zeros_like(appeal)
    ones = np.ones(count, np.float32)
    for start in range(0, count, _BLOCK_OBJECTS):
        block = slice(start, start + _BLOCK_OBJECTS)
        totals = np.empty_like(rivals[block])
        for i in range(min(block.stop, count)):
            np.add(rivals[block], rivals[i], out=totals)
            totals += appeal[i, block, None]
            sums[i, block] = np.reciprocal(totals, out=totals) @ ones
    upper = np.triu(appeal * sums, 1) / max(count - 2, 1)
    return np.asarray(upper + upper.T + np.eye(count), dtype=np.float32)


def odd_one_out_hits(similarity: Array, triplets: Array, choices: Array) -> Array:
    """For each triplet, how many people left out the object that is not in the closest pair. Ties share the credit."""
    a, b, c = triplets.T
    without_each = np.stack([similarity[b, c], similarity[a, c], similarity[a, b]], axis=1)
    picked = without_each == without_each.max(axis=1, keepdims=True)
    return np.asarray((choices * picked).sum(axis=1) / picked.sum(axis=1))
