"""The uncertainty of a score over pairs, had other objects and other participants been drawn.

Pairs that share an object are not independent, so the jackknife leaves out objects, to first order. Like the bootstrap
it then counts each pair's own noise under both its objects (Efron and Stein 1981), so that part is taken off once.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from staticlookup._arrays import Array
from staticlookup._maths.agreement import Agreement
from staticlookup._maths.statistics import Estimate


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
