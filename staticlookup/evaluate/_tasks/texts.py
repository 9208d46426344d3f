"""The tasks of `Table.encode`: sentence similarity, classification by the nearest example, and retrieval."""

import csv
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from staticlookup._files.pairs import Pairs
from staticlookup._maths.linalg import Array
from staticlookup._maths.statistics import Statistic
from staticlookup._report import Grid
from staticlookup._search.bm25 import bm25
from staticlookup._search.exact import nearest_rows
from staticlookup._text.pipeline import ENGLISH
from staticlookup.evaluate._datasets import split_lines
from staticlookup.evaluate._evaluated_table import EvaluatedTable
from staticlookup.evaluate._results import Measure, accuracy_measure
from staticlookup.evaluate._tasks.pairs import rated_measure

_DEV_STRIDE = 5
_MISSES_SHOWN = 10

_DEPTH = 10
# Cleverdon's grade 1 is a complete answer, and 4 is of least interest. The unexplained grade -1 gains nothing.
_GAINS = {"1": 4, "2": 3, "3": 2, "4": 1, "-1": 0}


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


class Collection(NamedTuple):
    documents: list[str]
    queries: list[str]
    gains: Array  # a row to a query, a column to a document


def read_cranfield(documents: Path, queries: Path, judgements: Path) -> Collection:
    """The judgements count documents and queries by position, whatever number a query's record has."""
    abstracts, questions = _record_texts(documents), _record_texts(queries)
    gains = np.zeros((len(questions), len(abstracts)))
    for query, document, grade in split_lines(judgements, None):
        gains[int(query) - 1, int(document) - 1] = _GAINS[grade]
    return Collection(abstracts, questions, gains)


def _record_texts(path: Path) -> list[str]:
    """What follows `.W` in each record. An abstract starts with its title."""
    records = re.split(r"^\.I \d+$", path.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]
    return [" ".join(word for word in record.partition("\n.W")[2].split() if word != ".W") for record in records]


def measure_retrieval(collection: Collection, evaluated: EvaluatedTable) -> Iterator[Measure]:
    documents, queries = evaluated.encode(collection.documents), evaluated.encode(collection.queries)
    credit = ndcg(queries.vectors @ documents.vectors.T, collection.gains) * queries.known
    terms = ([ENGLISH.words(text.lower()) for text in texts] for texts in (collection.queries, collection.documents))
    baselines = {"BM25": ndcg(bm25(*terms), collection.gains)}
    measure = accuracy_measure(credit, queries.known, evaluated.scored(queries.known), baselines=baselines)
    yield replace(measure, metric=f"nDCG@{_DEPTH}", unknown="encode")


def ndcg(scores: Array, gains: Array) -> Array:
    """Each query's discounted gain over its first ten documents, as a share of the best possible (Järvelin and
    Kekäläinen 2002)."""
    ranked = np.take_along_axis(gains, np.argsort(-scores, axis=1, kind="stable")[:, :_DEPTH], axis=1)
    ideal = -np.sort(-gains, axis=1)[:, :_DEPTH]
    discounts = 1 / np.log2(np.arange(ranked.shape[1]) + 2)
    return np.asarray(ranked @ discounts / (ideal @ discounts))
