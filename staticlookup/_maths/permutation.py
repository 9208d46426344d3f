"""Mantel's (1967) test of two similarity matrices, which shuffles the objects of one."""

import numpy as np

from staticlookup._arrays import Array
from staticlookup._maths.agreement import Partialled, Variable
from staticlookup._maths.rows import blocks

_STRIP_ROWS = 64  # so that a strip stays in cache, and little of the lower triangle is read
_ROUNDING = 1e-6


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
