"""The tasks of `Table.encode`: sentence similarity, and classification by the nearest example."""

import csv
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from staticlookup._files.pairs import Pairs
from staticlookup._maths.linalg import Array
from staticlookup._maths.statistics import Statistic
from staticlookup._report import Grid
from staticlookup._search.exact import nearest_rows
from staticlookup.evaluate._datasets import split_lines
from staticlookup.evaluate._evaluated_table import EvaluatedTable
from staticlookup.evaluate._results import Measure, accuracy_measure
from staticlookup.evaluate._tasks.pairs import rated_measure

_DEV_STRIDE = 5
_MISSES_SHOWN = 10


class Year(NamedTuple):
    pairs: Pairs
    sources: Array  # the name of each pair's file, such as `headlines`


def read_sts(path: Path) -> Pairs:
    with path.open(encoding="utf-8", newline="") as file:
        first, second, ratings = zip(*csv.reader(file), strict=True)
    return Pairs(first, second, np.array(ratings, dtype=np.float64), ())


def read_sts_year(*paths: Path) -> Year:
    # Most pairs of 2015 were never rated.
    rows = [(path.name.partition(".")[0], *cells) for path in paths for cells in split_lines(path) if cells[0]]
    sources, ratings, first, second = zip(*rows, strict=True)
    return Year(Pairs(first, second, np.array(ratings, dtype=np.float64), ()), np.array(sources))


def _by_sentences(pairs: Pairs, evaluated: EvaluatedTable) -> tuple[Array, Measure]:
    first, second = evaluated.encode(pairs.first), evaluated.encode(pairs.second)
    cosines, covered = np.vecdot(first.vectors, second.vectors), first.known & second.known
    return cosines, replace(rated_measure(pairs, cosines, covered, covered, evaluated), unknown="encode")


def measure_sts(pairs: Pairs, evaluated: EvaluatedTable) -> Iterator[Measure]:
    yield _by_sentences(pairs, evaluated)[1]


def measure_sts_year(year: Year, evaluated: EvaluatedTable) -> Iterator[Measure]:
    """One correlation over all the year's pairs, with the mean of its sources' own correlations beside it."""
    cosines, measure = _by_sentences(year.pairs, evaluated)
    members = {str(source): measure.scored & (year.sources == source) for source in np.unique(year.sources)}
    scores = {name: Statistic.spearman(cosines[own], year.pairs.ratings[own]).score for name, own in members.items()}
    rows = [(source, int(members[source].sum()), score) for source, score in scores.items() if np.isfinite(score)]
    yield replace(
        measure,
        beside={**measure.beside, "mean of sources": float(np.mean(list(scores.values())))},
        details=[*measure.details, Grid(("Source", "Pairs", "Spearman"), rows, "By source")] if rows else [],
    )


class Labelled(NamedTuple):
    text: str
    label: str


class Split(NamedTuple):
    examples: list[Labelled]
    questions: list[Labelled]


def read_test_split(train: Path, test: Path) -> Split:
    return Split(_read_labelled(train), _read_labelled(test))


def read_dev_split(train: Path) -> Split:
    """Every fifth row is a question. The rows are grouped by label, so each label gives its share."""
    examples = _read_labelled(train)
    questions = examples[::_DEV_STRIDE]
    del examples[::_DEV_STRIDE]
    return Split(examples, questions)


def _read_labelled(path: Path) -> list[Labelled]:
    with path.open(encoding="utf-8", newline="") as file:
        return [Labelled(row["text"], row["category"]) for row in csv.DictReader(file)]


def measure_nearest(split: Split, evaluated: EvaluatedTable) -> Iterator[Measure]:
    examples, questions = (evaluated.encode([each.text for each in side]) for side in split)
    nearest = [split.examples[i] for i in nearest_rows(questions.vectors, examples.vectors, 1)[0][:, 0]]
    is_same = np.array([asked.label == found.label for asked, found in zip(split.questions, nearest, strict=True)])
    wrong = np.flatnonzero(questions.known & ~is_same)
    misses = [(*split.questions[i], *nearest[i]) for i in wrong[:: len(wrong) // _MISSES_SHOWN or 1][:_MISSES_SHOWN]]
    yield replace(
        accuracy_measure(is_same & questions.known, questions.known, evaluated.scored(questions.known)),
        unknown="encode",
        details=[Grid(("Text", "Label", "Nearest example", "Its label"), misses, "Some misses")] if misses else [],
    )
