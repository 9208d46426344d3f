"""Sentence similarity: the STS benchmark and SemEval's yearly STS sets, by `Table.encode`."""

import csv
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from staticlookup._arrays import Array
from staticlookup._maths.statistics import spearman
from staticlookup._report.blocks import Grid
from staticlookup._userfiles.rated_pairs import Pairs
from staticlookup.evaluate._evaluated_table import EvaluatedTable
from staticlookup.evaluate._results import Measure
from staticlookup.evaluate._tasks.pairs import rated_measure


class Year(NamedTuple):
    pairs: Pairs
    sources: Array  # the name of each pair's file, such as `headlines`


def read_sts(path: Path) -> Pairs:
    with path.open(encoding="utf-8", newline="") as file:
        first, second, ratings = zip(*csv.reader(file), strict=True)
    return Pairs(first, second, np.array(ratings, dtype=np.float64), ())


def read_sts_year(*paths: Path) -> Year:
    rows = [
        (path.name.partition(".")[0], *line.split("\t"))
        for path in paths
        for line in path.read_text(encoding="utf-8").split("\n")
        if line and not line.startswith("\t")  # most pairs of 2015 were never rated
    ]
    sources, ratings, first, second = zip(*rows, strict=True)
    return Year(Pairs(first, second, np.array(ratings, dtype=np.float64), ()), np.array(sources))


def measure_sts(pairs: Pairs, evaluated: EvaluatedTable) -> Iterator[Measure]:
    cosines, covered = _cosines(pairs, evaluated)
    yield rated_measure(pairs, cosines, covered, evaluated.scored(covered), "encode")


def measure_sts_year(year: Year, evaluated: EvaluatedTable) -> Iterator[Measure]:
    """One correlation over all the year's pairs, with the mean of its sources' own correlations beside it."""
    cosines, covered = _cosines(year.pairs, evaluated)
    scored = evaluated.scored(covered)
    measure = rated_measure(year.pairs, cosines, covered, scored, "encode")
    members = {str(source): scored & (year.sources == source) for source in np.unique(year.sources)}
    scores = {source: spearman(cosines[chosen], year.pairs.ratings[chosen]) for source, chosen in members.items()}
    rows = [(source, int(members[source].sum()), score) for source, score in scores.items() if np.isfinite(score)]
    yield replace(
        measure,
        beside={**measure.beside, "mean of sources": float(np.mean(list(scores.values())))},
        details=[*measure.details, Grid("By source", ("Source", "Pairs", "Spearman"), rows)] if rows else [],
    )


def _cosines(pairs: Pairs, evaluated: EvaluatedTable) -> tuple[Array, Array]:
    """Each pair's cosine, and whether both of its sentences get a vector."""
    first, second = evaluated.encode(pairs.first), evaluated.encode(pairs.second)
    return np.vecdot(first.vectors, second.vectors), first.known & second.known
