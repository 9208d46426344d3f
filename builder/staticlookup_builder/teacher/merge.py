"""Statistics of rows that merge exactly, however the occurrences behind them were divided."""

from dataclasses import dataclass

import numpy as np

from staticlookup._arrays import Array, Floats
from staticlookup_builder.recipe import Aggregation
from staticlookup_builder.runtime.ragged import ranks

_COMBINE = {"mean": np.add, "min": np.minimum, "max": np.maximum}


@dataclass(frozen=True)
class RowStatistics:
    """The mean, minimum or maximum of `counts[i]` vectors in each row; zeros where there were none."""

    vectors: Floats
    counts: Array

    def __getitem__(self, chosen: slice | Array) -> "RowStatistics":
        return RowStatistics(self.vectors[chosen], self.counts[chosen])


class Accumulator:
    def __init__(self, rows: int, width: int, aggregation: Aggregation) -> None:
        self.values = np.zeros((rows, width), np.float32)
        self.counts = np.zeros(rows, np.int64)
        self._aggregation = aggregation

    def add(self, rows: Array, values: Floats, counts: Array) -> None:
        """`rows` are distinct; `values` are sums where the aggregation is the mean."""
        combined = _COMBINE[self._aggregation](self.values[rows], values)
        first = self.counts[rows] == 0
        combined[first] = values[first]
        self.values[rows] = combined
        self.counts[rows] += counts

    def finish(self) -> RowStatistics:
        if self._aggregation == "mean":
            self.values /= self.counts.clip(1).astype(np.float32)[:, None]
        return RowStatistics(self.values, self.counts)


def regroup(
    rows: RowStatistics, members: Array, groups: Array, count: int, aggregation: Aggregation = "mean"
) -> RowStatistics:
    """Rows as if the vectors behind each of `members` had counted towards its group."""
    present = rows.counts[members] > 0
    order = np.argsort(groups[present], kind="stable")
    members, groups = members[present][order], groups[present][order]
    turn = ranks(groups)
    total = Accumulator(count, rows.vectors.shape[1], aggregation)
    for number in range(turn.max(initial=-1) + 1):
        part = rows[members[turn == number]]
        weights = part.counts.astype(np.float32)[:, None] if aggregation == "mean" else np.float32(1)
        total.add(groups[turn == number], part.vectors * weights, part.counts)
    return total.finish()
