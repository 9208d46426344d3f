"""Comparing sets of vectors, and the agreement of similarity matrices (RSA; Kriegeskorte et al. 2008)."""

import math
from collections.abc import Callable

import numpy as np

from staticlookup._arrays import Array, Floats, unit
from staticlookup._errors import InputError
from staticlookup._maths.spectrum import fit_spectrum
from staticlookup._maths.statistics import Statistic, spearman, spearman_statistic

_BLOCK_OBJECTS = 32  # so that the rows being summed stay in cache
_RERANKED_UP_TO = 100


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


def with_spectrum(vectors: Array, power: float) -> Floats:
    """Unit rows; with a `power` other than 1, centred and with their singular values raised to it. Zero stays zero."""
    rows = unit(vectors)
    if power != 1 and (present := rows.any(axis=1)).any():
        rows[present] = unit(fit_spectrum(rows[present], power=power)(rows[present]))
    return rows


def upper_triangle(matrix: Array) -> Array:
    return np.asarray(matrix[~np.tri(len(matrix), dtype=bool)])


def rsa(model: Array, human: Array) -> float:
    """Spearman's correlation of two similarity matrices over their distinct pairs."""
    return spearman(upper_triangle(model), upper_triangle(human))


def rsa_statistic(model: Array, human: Array) -> Statistic:
    """Resamples objects, since pairs that share one are not independent."""
    if len(model) > _RERANKED_UP_TO:
        return pair_mean_statistic(rsa_contributions(model, human))
    first, second = np.triu_indices(len(model), 1)
    over_pairs = spearman_statistic(model[first, second], human[first, second])
    return lambda weights: over_pairs(weights[:, first] * weights[:, second])


def rsa_contributions(model: Array, human: Array) -> Array:
    """RSA plus each pair's influence on it. A weighted mean of these is, to first order, the RSA of a resample,
    which saves ranking millions of pairs again for each."""
    (x, above_x), (y, above_y) = _standard_ranks(upper_triangle(model)), _standard_ranks(upper_triangle(human))
    product = x * y
    # A pair counts through its own ranks, and by raising the ranks of all the pairs above it.
    shifts = above_x(y) + above_y(x)
    matrix = np.zeros(model.shape)
    if len(product):
        matrix[~np.tri(len(model), dtype=bool)] = product + shifts - shifts.mean()
    return matrix


def pair_mean_statistic(contributions: Array) -> Statistic:
    """The mean of an upper triangle, given weights for the objects."""
    count = len(contributions)
    mean = contributions.sum() / (count * (count - 1) / 2) if count > 1 else np.nan
    deviations = np.triu(contributions - mean, 1).astype(np.float32)

    def statistic(weights: Array) -> Array:
        pairs = (weights.sum(axis=1) ** 2 - (weights**2).sum(axis=1)) / 2
        return np.asarray(mean + np.vecdot(weights.astype(np.float32) @ deviations, weights) / pairs).clip(-1, 1)

    return statistic


def _standard_ranks(values: Array) -> tuple[Array, Callable[[Array], Array]]:
    """Ranks with mean 0 and variance 1, and a function that sums, on their scale, what lies above each value."""
    _, tie, sizes = np.unique(values, return_inverse=True, return_counts=True)
    ranks = (sizes.cumsum() - sizes / 2 - len(values) / 2)[tie]
    spread = ranks.std() if len(sizes) > 1 else np.nan

    def above(other: Array) -> Array:
        sums = np.bincount(tie, other)
        return np.asarray((sums.sum() - sums.cumsum() + sums / 2)[tie] / spread)

    return ranks / spread, above


def odd_one_out_hits(similarity: Array, triplets: Array, choices: Array) -> Array:
    """For each triplet, how many people left out the object that is not in the closest pair. Ties share the credit."""
    a, b, c = triplets.T
    without_each = np.stack([similarity[b, c], similarity[a, c], similarity[a, b]], axis=1)
    picked = without_each == without_each.max(axis=1, keepdims=True)
    return np.asarray((choices * picked).sum(axis=1) / picked.sum(axis=1))


def cosine_matrix(vectors: Floats, power: float | None = None) -> Floats:
    """With `power`, the rows' directions are first centred, and their singular values raised to it."""
    directions = unit(vectors)
    if power is not None:
        if not (math.isfinite(power) and power >= 0):
            raise InputError(f"power should be 0 or more, found {power}")
        if len(vectors) < 3:
            raise InputError(f"a spectrum power needs at least 3 items to be fitted on, found {len(vectors)}")
        directions = unit(fit_spectrum(directions, power=power)(directions))
    matrix: Floats = directions @ directions.T
    np.fill_diagonal(matrix, directions.any(axis=1))
    return matrix.clip(-1, 1, out=matrix)


def movers_distance(first: Floats, first_counts: Array, second: Floats, second_counts: Array) -> float:
    """The least Euclidean distance over which one bag of words moves onto another (Kusner et al. 2015)."""
    from scipy import sparse
    from scipy.optimize import linprog
    from scipy.spatial.distance import cdist

    rows, columns = len(first), len(second)
    sent = sparse.kron(sparse.eye(rows), np.ones((1, columns)))
    received = sparse.kron(np.ones((1, rows)), sparse.eye(columns))
    shares = np.concatenate([first_counts / first_counts.sum(), second_counts / second_counts.sum()])
    return float(linprog(cdist(first, second).ravel(), A_eq=sparse.vstack([sent, received]), b_eq=shares).fun)
