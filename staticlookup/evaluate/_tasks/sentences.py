"""Sentence similarity: the STS benchmark, by `Table.encode`."""

import csv
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from staticlookup._arrays import row_norms
from staticlookup._userfiles.rated_pairs import Pairs
from staticlookup.evaluate._evaluated_table import EvaluatedTable
from staticlookup.evaluate._results import Measure
from staticlookup.evaluate._tasks.pairs import rated_measure


def read_sts(path: Path) -> Pairs:
    with path.open(encoding="utf-8", newline="") as file:
        first, second, ratings = zip(*csv.reader(file), strict=True)
    return Pairs(first, second, np.array(ratings, dtype=np.float64), ())


def measure_sts(pairs: Pairs, evaluated: EvaluatedTable) -> Iterator[Measure]:
    """A pair is covered if both sentences get a vector. Their unknown words are left to `encode`."""
    first, second = evaluated.table.encode(pairs.first), evaluated.table.encode(pairs.second)
    covered = (row_norms(first) > 0) & (row_norms(second) > 0)
    yield rated_measure(pairs, np.vecdot(first, second), covered, evaluated.scored(covered), "encode")
