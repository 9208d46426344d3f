"""Ranking a collection's texts for its queries: by a table's vectors alone, or as `Index` searches."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, get_args

import numpy as np

from staticlookup._maths.linalg import Array
from staticlookup._report import Grid
from staticlookup._search.bm25 import bm25
from staticlookup._text.pipeline import ENGLISH
from staticlookup.documents import Index
from staticlookup.documents._ranking import Mode
from staticlookup.evaluate._datasets import split_lines
from staticlookup.evaluate._evaluated_table import EvaluatedTable
from staticlookup.evaluate._results import Measure, accuracy_measure

_DEPTH = 10
_DISCOUNTS = 1 / np.log2(np.arange(_DEPTH) + 2)
_MISSES_SHOWN = 10
_CHARACTERS_SHOWN = 200
# Cleverdon's grade 1 is a complete answer, and 4 is of least interest. The unexplained grade -1 gains nothing.
_GAINS = {"1": 4, "2": 3, "3": 2, "4": 1}


class Collection(NamedTuple):
    """To each query, the `gains` of its relevant documents by their positions. Those past the end are missing."""

    documents: list[str]
    queries: list[str]
    gains: list[dict[int, float]]
    notes: Sequence[str] = ()


def read_cranfield(documents: Path, queries: Path, judgements: Path) -> Collection:
    """The judgements count documents and queries by position, whatever number a query's record has."""
    abstracts, questions = _record_texts(documents), _record_texts(queries)
    gains: list[dict[int, float]] = [{} for _ in questions]
    for query, document, grade in split_lines(judgements, None):
        if grade in _GAINS:
            gains[int(query) - 1][int(document) - 1] = _GAINS[grade]
    return Collection(abstracts, questions, gains)


def _record_texts(path: Path) -> list[str]:
    """What follows `.W` in each record. An abstract starts with its title."""
    records = re.split(r"^\.I \d+$", path.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]
    return [" ".join(word for word in record.partition("\n.W")[2].split() if word != ".W") for record in records]


def measure_vectors(collection: Collection, evaluated: EvaluatedTable) -> Iterator[Measure]:
    """Ranks whole texts by their cosines, so that the score tells of the table alone."""

    def credit(scores: Array) -> Array:
        return ndcg(np.argsort(-scores, axis=1, kind="stable")[:, :_DEPTH].tolist(), collection)

    documents, queries = evaluated.encode(collection.documents), evaluated.encode(collection.queries)
    own = credit(queries.vectors @ documents.vectors.T) * queries.known
    terms = ([ENGLISH.words(text.lower()) for text in texts] for texts in (collection.queries, collection.documents))
    baselines = {"BM25": credit(bm25(*terms))}
    measure = accuracy_measure(own, queries.known, evaluated.scored(queries.known), baselines=baselines)
    yield replace(measure, metric=f"nDCG@{_DEPTH}", unknown="encode")


def measure_search(collection: Collection, evaluated: EvaluatedTable) -> Iterator[Measure]:
    """Every query counts, also one that finds nothing. The other modes stand beside the chosen one."""
    evaluated.require("words")
    index, mode = Index(collection.documents, evaluated.table), evaluated.settings.mode
    rankings = {
        each: [[hit.index for hit in hits] for hits in index.search_batch(collection.queries, _DEPTH, mode=each)]
        for each in get_args(Mode)
    }
    ranked, scored = rankings.pop(mode), np.ones(len(collection.queries), bool)
    credit = ndcg(ranked, collection)
    beside = {name: ndcg(other, collection) for name, other in rankings.items()}
    beside[f"recall@{_DEPTH}"] = np.array(
        [len(gains.keys() & found) / len(gains) for found, gains in zip(ranked, collection.gains, strict=True)]
    )
    misses = [
        (collection.queries[i], collection.documents[ranked[i][0]][:_CHARACTERS_SHOWN] if ranked[i] else "")
        for i in np.flatnonzero(credit == 0)[:_MISSES_SHOWN]
    ]
    yield replace(
        accuracy_measure(credit, np.array(list(map(bool, ranked))), scored, baselines=beside),
        metric=f"nDCG@{_DEPTH}",
        unknown="encode",
        notes=collection.notes,
        details=[Grid(("Query", "First hit"), misses, "Some misses")] if misses else [],
    )


def ndcg(rankings: list[list[int]], collection: Collection) -> Array:
    """Each query's discounted gain, as a share of the best possible (Järvelin and Kekäläinen 2002)."""

    def discounted(gains: list[float]) -> float:
        return float(_DISCOUNTS[: len(gains)] @ gains[:_DEPTH])

    return np.array(
        [
            discounted([gains.get(i, 0) for i in ranked]) / discounted(sorted(gains.values(), reverse=True))
            for ranked, gains in zip(rankings, collection.gains, strict=True)
        ]
    )
