"""The Word Embedding Association Test (Caliskan, Bryson and Narayanan 2017), on unit `rows` and their `lists`."""

import math
from itertools import combinations

import numpy as np

from staticlookup._maths.linalg import Array, Floats, blocks
from staticlookup._maths.statistics import Statistic

X, Y, A, B = range(4)  # the two lists of targets, and the two of attributes
FEWEST_WORDS = 3  # in each
PERMUTATIONS = 100_000
_SHUFFLED_AT_ONCE = 2000


def effect_statistic(rows: Floats, lists: Array) -> Statistic:
    """How much more X than Y leans to A, in sample standard deviations of the leanings of X and Y together."""
    same_list = lists[:, None] == lists

    def statistic(weights: Array) -> Array:
        # Each list keeps its size in a resample, since the effect's range depends on the sizes.
        weights = weights * same_list.sum(axis=0) / (weights @ same_list)
        leanings = _leanings(rows, lists, weights)
        targets = weights * (lists <= Y)
        count = targets.sum(axis=1)
        centred = leanings - (np.vecdot(targets, leanings) / count)[:, None]
        spread = np.sqrt(np.vecdot(targets, centred**2) / (count - 1))
        # Leanings that differ only by rounding have no effect size.
        return np.asarray(
            np.vecdot(_contrast(weights, lists, X, Y), leanings) / np.where(spread > 1e-7, spread, np.nan)
        )

    return Statistic(statistic, len(rows))


def permutation_p(rows: Floats, lists: Array) -> float:
    """One-sided: the share of ways to split X and Y anew whose effect is at least as large. Exact if they are few."""
    # Whatever X gains Y loses, so the smaller list will do.
    side, sign = (X, 1) if (lists == X).sum() <= (lists == Y).sum() else (Y, -1)
    leanings = sign * associations(rows, lists)
    targets, size = leanings[lists <= Y], int((lists == side).sum())
    observed = leanings[lists == side].sum() - 1e-12
    if math.comb(len(targets), size) <= PERMUTATIONS:
        splits = np.array(list(combinations(targets.tolist(), size)))
        return float((splits.sum(axis=1) >= observed).mean())
    random, larger = np.random.default_rng(0), 0
    for block in blocks(PERMUTATIONS, _SHUFFLED_AT_ONCE):
        shuffled = random.permuted(np.tile(targets, (block.stop - block.start, 1)), axis=1)
        larger += int((shuffled[:, :size].sum(axis=1) >= observed).sum())
    return (larger + 1) / (PERMUTATIONS + 1)


def associations(rows: Floats, lists: Array) -> Array:
    """Each word's mean cosine with A less that with B."""
    return np.asarray(_leanings(rows, lists, np.ones((1, len(lists))))[0])


def _leanings(rows: Floats, lists: Array, weights: Array) -> Array:
    """The `associations` for each row of weights."""
    return np.asarray(_contrast(weights, lists, A, B) @ rows @ rows.T)


def _contrast(weights: Array, lists: Array, plus: int, minus: int) -> Array:
    """The coefficients that give one list's weighted mean less another's."""
    first, second = weights * (lists == plus), weights * (lists == minus)
    return np.asarray(first / first.sum(axis=1, keepdims=True) - second / second.sum(axis=1, keepdims=True))
