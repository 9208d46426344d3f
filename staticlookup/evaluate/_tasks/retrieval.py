"""Retrieval: ranking documents for queries by `Table.encode`, with BM25 beside it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from staticlookup._arrays import Array
from staticlookup.evaluate._evaluated_table import EvaluatedTable
from staticlookup.evaluate._results import Measure, accuracy_measure

_DEPTH = 10
# BM25's usual settings, k1 and b.
_SATURATION = 1.2
_LENGTH_WEIGHT = 0.75
# Cleverdon's grade 1 is a complete answer, and 4 is of least interest. The unexplained grade -1 gains nothing.
_GAINS = {"1": 4, "2": 3, "3": 2, "4": 1, "-1": 0}


class Collection(NamedTuple):
    documents: list[str]
    queries: list[str]
    gains: Array  # a row to a query, a column to a document


def read_cranfield(documents: Path, queries: Path, judgements: Path) -> Collection:
    """The judgements count documents and queries by position, whatever number a query's record has."""
    abstracts, questions = _record_texts(documents), _record_texts(queries)
    gains = np.zeros((len(questions), len(abstracts)))
    for query, document, grade in map(str.split, judgements.read_text(encoding="utf-8").splitlines()):
        gains[int(query) - 1, int(document) - 1] = _GAINS[grade]
    return Collection(abstracts, questions, gains)


def _record_texts(path: Path) -> list[str]:
    """What follows `.W` in each record. An abstract starts with its title."""
    records = re.split(r"^\.I \d+$", path.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]
    return [" ".join(word for word in record.partition("\n.W")[2].split() if word != ".W") for record in records]


def measure_retrieval(collection: Collection, evaluated: EvaluatedTable) -> Iterator[Measure]:
    documents, queries = evaluated.encode(collection.documents), evaluated.encode(collection.queries)
    credit = ndcg(queries.vectors @ documents.vectors.T, collection.gains) * queries.known
    baselines = {"BM25": ndcg(bm25(collection.queries, collection.documents), collection.gains)}
    measure = accuracy_measure(credit, queries.known, evaluated.scored(queries.known), baselines=baselines)
    yield replace(measure, metric=f"nDCG@{_DEPTH}", unknown="encode")


def ndcg(scores: Array, gains: Array) -> Array:
    """Each query's discounted gain over its first ten documents, as a share of the best possible (Järvelin and
    Kekäläinen 2002)."""
    ranked = np.take_along_axis(gains, np.argsort(-scores, axis=1, kind="stable")[:, :_DEPTH], axis=1)
    ideal = -np.sort(-gains, axis=1)[:, :_DEPTH]
    discounts = 1 / np.log2(np.arange(ranked.shape[1]) + 2)
    return np.asarray(ranked @ discounts / (ideal @ discounts))


def bm25(queries: Sequence[str], documents: Sequence[str]) -> Array:
    """A score for each query and document (Robertson et al. 1994), with Lucene's inverse document frequency, and no
    stemming or stop list."""
    in_queries, in_documents = ([Counter(re.findall(r"\w+", t.lower())) for t in side] for side in (queries, documents))
    terms = sorted(set().union(*in_queries))
    asked, held = (np.array([[each[term] for term in terms] for each in side]) for side in (in_queries, in_documents))
    lengths = np.array([each.total() for each in in_documents])
    holders = np.count_nonzero(held, axis=0)
    rarity = np.log1p((len(documents) - holders + 0.5) / (holders + 0.5))
    damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * lengths / lengths.mean())
    return np.asarray((asked * rarity) @ (held * (_SATURATION + 1) / (held + damping[:, None])).T)
