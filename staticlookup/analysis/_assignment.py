"""Optimal matching without replacement (Rosenbaum 1989), where it is slow to learn whether a candidate is allowed."""

from collections.abc import Callable

import numpy as np

from staticlookup._maths.linalg import Array

WELL_BALANCED = 0.1  # in standard deviations

_BARRED = 1e9
_ROUNDS = 12
_FEWEST_TO_BALANCE = 8


def matched(
    wanted: Array, offered: Array, within: Array, possible: Array, allows: Callable[[int], Array], each: int
) -> Array:
    """Gives `each` different rows of `offered` to a row of `wanted`, and -1 where none is left.

    The sum of squared differences is least, in units of each column's standard deviation. If the means then differ, the
    pairs give way until they agree. A pair differs by no more than `within`, and is among the `possible`. `allows`
    has the last word on which rows of `wanted` may have a row of `offered`.
    """
    scales = np.concatenate([wanted, offered]).std(axis=0)
    scales[scales == 0] = 1
    costs = np.empty((len(wanted) * each, len(offered)))
    for own, stimulus, is_possible in zip(np.split(costs, len(wanted)), wanted, possible, strict=True):
        gaps = abs(offered - stimulus)
        own[:] = np.where(is_possible & (gaps <= within + 1e-9).all(axis=1), ((gaps / scales) ** 2).sum(axis=1), np.inf)
    assignment = _Assignment(costs, allows, each)
    best, least = assignment.solve(), np.inf
    chosen = best
    for _ in range(_ROUNDS):
        stimuli, controls = wanted[(chosen >= 0).any(axis=1)], offered[chosen[chosen >= 0]]
        if len(stimuli) < _FEWEST_TO_BALANCE:
            break
        gaps = abs(standardised_difference(stimuli, controls))
        if gaps @ gaps < least:
            best, least = chosen, float(gaps @ gaps)
        if (gaps <= WELL_BALANCED).all():
            return chosen
        # This is the same as aiming past every stimulus by the gap between the means.
        costs += offered / scales @ (2 * (controls.mean(axis=0) - stimuli.mean(axis=0)) / scales)
        chosen = assignment.solve()
    return best


def standardised_difference(first: Array, second: Array) -> Array:
    """The difference of the columns' means, over the root of their mean variance (Rosenbaum and Rubin 1985)."""
    gap = first.mean(axis=0) - second.mean(axis=0)
    spread = np.sqrt((first.var(axis=0, ddof=1) + second.var(axis=0, ddof=1)) / 2)
    return np.asarray(np.where(np.isclose(gap, 0), 0, gap / np.where(spread > 1e-12, spread, np.nan)))


class _Assignment:
    """A candidate counts as allowed until it is checked, so a solution whose candidates are all checked is the best."""

    def __init__(self, costs: Array, allows: Callable[[int], Array], each: int) -> None:
        self._allows, self._each, self._is_checked = allows, each, np.zeros(costs.shape[1], bool)
        # It is worse for a stimulus to go without its first control than for another to go without its second.
        self._barred = np.tile(_BARRED * np.arange(each + 1, 1, -1), len(costs) // each)
        self.costs = np.minimum(costs, self._barred[:, None], out=costs)

    def solve(self) -> Array:
        from scipy.optimize import linear_sum_assignment

        while True:
            rows, columns = linear_sum_assignment(self.costs)
            is_allowed = self.costs[rows, columns] < _BARRED
            if not len(unsure := rows[is_allowed & ~self._is_checked[columns]]):
                chosen = np.full(len(self.costs), -1)
                chosen[rows[is_allowed]] = columns[is_allowed]
                return chosen.reshape(-1, self._each)
            for row in unsure:
                self._check_nearest(self.costs[row])

    def _check_nearest(self, costs: Array) -> None:
        unchecked = np.flatnonzero(~self._is_checked & (costs < _BARRED))
        for column in unchecked[np.argsort(costs[unchecked], kind="stable")].tolist():
            self._is_checked[column] = True
            refused = ~self._allows(column).repeat(self._each)
            self.costs[refused, column] = self._barred[refused]
            if costs[column] < _BARRED:
                return
