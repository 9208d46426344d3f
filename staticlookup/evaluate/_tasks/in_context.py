"""The cosine of two words' vectors from `in_context`, against people's judgements of the two uses."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from staticlookup._errors import UnknownKeyError
from staticlookup._files.pairs import Pairs
from staticlookup._maths.linalg import Array
from staticlookup.evaluate._evaluated_table import EvaluatedTable
from staticlookup.evaluate._results import Measure, accuracy_measure
from staticlookup.evaluate._tasks.pairs import rated_measure
from staticlookup.evaluate._tasks.senses import WIC_NOTE, PairsInContext, Use, WordInContext, by_cluster, read_wic

_FITTED_CASES = 1000  # of WiC's training set, which are plenty for one threshold


def read_raw_c(path: Path) -> PairsInContext:
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))

    def use(row: dict[str, str], column: str) -> Use:
        start = row[column].lower().rindex(row["string"])
        return Use(row[column], start, start + len(row["string"]))

    words = [row["word"] for row in rows]
    pairs = Pairs(words, words, np.array([float(row["mean_relatedness"]) for row in rows]), ())
    uses = [(use(row, "sentence1"), use(row, "sentence2")) for row in rows]
    return PairsInContext(pairs, [(None, None)] * len(rows), uses)


def _cosines(uses: Sequence[Sequence[Use]], evaluated: EvaluatedTable) -> tuple[Array, Array, Array]:
    """Also tells which pairs have rows of their own, and which have vectors. The table is given each word as it is
    written, and no part of speech."""
    first, second = (evaluated.rows([pair[side].word for pair in uses], any_case=True) for side in (0, 1))
    cosines, found = np.zeros(len(uses)), first.found & second.found
    for i in np.flatnonzero(found).tolist():
        with suppress(UnknownKeyError):
            cosines[i] = np.dot(*(evaluated.table.in_context(use.word, use.text) for use in uses[i]))
    return cosines, first.known & second.known, found


def measure_rated(data: PairsInContext, evaluated: EvaluatedTable) -> Iterator[Measure]:
    measure = rated_measure(data.pairs, *_cosines(data.uses, evaluated), evaluated)
    yield by_cluster(measure, np.unique(data.pairs.first, return_inverse=True)[1])


def read_wic_splits(*paths: Path) -> tuple[list[WordInContext], list[WordInContext]]:
    return read_wic(*paths[:2])[:_FITTED_CASES], read_wic(*paths[2:])


def measure_wic(
    splits: tuple[list[WordInContext], list[WordInContext]], evaluated: EvaluatedTable
) -> Iterator[Measure]:
    """Two uses mean the same if their cosine is over the median of the training pairs, half of which do."""
    (training, _, has_vectors), (cosines, covered, found) = (
        _cosines([case.uses for case in cases], evaluated) for cases in splits
    )
    threshold = np.median(training[has_vectors]) if has_vectors.any() else 0
    right = found & ((cosines > threshold) == [case.is_same for case in splits[1]])
    measure = accuracy_measure(right, covered, evaluated.scored(found))
    yield replace(measure, unknown=evaluated.settings.unknown, notes=[WIC_NOTE])
