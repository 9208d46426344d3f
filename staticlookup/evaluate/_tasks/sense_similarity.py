"""Similarity between senses (Reisinger and Mooney 2010): MaxSim on the pair sets, and SCWS in context."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from staticlookup._arrays import Array, Floats, unit
from staticlookup._lookup.results import Sense
from staticlookup._userfiles.rated_pairs import Pairs
from staticlookup.evaluate._evaluated_table import EvaluatedTable
from staticlookup.evaluate._results import Measure
from staticlookup.evaluate._tasks.pairs import measure_pairs, rated_measure, word_numbers
from staticlookup.evaluate._tasks.uses import Use, unmarked

_SCWS_TAG = re.compile("</?b> ?")


class PairsInContext(NamedTuple):
    pairs: Pairs
    pos: Sequence[tuple[str | None, str | None]]
    uses: Sequence[tuple[Use, Use]]


def read_scws(path: Path) -> PairsInContext:
    rows = [line.split("\t") for line in path.read_text(encoding="utf-8").split("\n") if line]
    return PairsInContext(
        Pairs([row[1] for row in rows], [row[3] for row in rows], np.array([float(row[7]) for row in rows]), ()),
        [(row[2], row[4]) for row in rows],
        [(unmarked(row[5], _SCWS_TAG)[0], unmarked(row[6], _SCWS_TAG)[0]) for row in rows],
    )


def measure_maxsim(pairs: Pairs, evaluated: EvaluatedTable) -> Iterator[Measure]:
    """The cosine of the two closest senses, within the pair's part of speech where the set gives one."""
    sides = Sides(pairs, evaluated)
    cosines = np.zeros(len(pairs))
    for i, pos in enumerate(pairs.pos):
        first, second = (
            sides.vectors(side, i, evaluated.table.senses_of(words[i], pos.lower() or None))
            for side, words in enumerate((pairs.first, pairs.second))
        )
        cosines[i] = (first @ second.T).max()
    yield sides.measure(cosines, "MaxSim")


def measure_scws(data: PairsInContext, evaluated: EvaluatedTable) -> Iterator[Measure]:
    pairs = data.pairs
    if evaluated.has("senses"):
        sides = Sides(pairs, evaluated)
        average, likeliest = similarities_in_context(data, sides, evaluated)
        yield sides.measure(average, "AvgSimC")
        yield replace(sides.measure(likeliest, "MaxSimC"), suffix="-maxsimc", details=[])
    [of_words] = measure_pairs(pairs, evaluated)
    yield replace(of_words, suffix="-word", details=[]) if evaluated.has("senses") else of_words


def similarities_in_context(data: PairsInContext, sides: "Sides", evaluated: EvaluatedTable) -> tuple[Array, Array]:
    """AvgSimC weighs every pair of senses by their shares in context; MaxSimC takes the likeliest of each."""
    pairs = data.pairs
    average, likeliest = np.zeros(len(pairs)), np.zeros(len(pairs))
    for i in range(len(pairs)):
        expected, best = [], []
        for side, words in enumerate((pairs.first, pairs.second)):
            senses = evaluated.table.disambiguate(words[i], data.uses[i][side].text, data.pos[i][side])
            vectors = sides.vectors(side, i, senses)
            expected.append(np.array([sense.score for sense in senses] or [1]) @ vectors)
            best.append(vectors[0])
        average[i], likeliest[i] = np.dot(*expected), np.dot(*best)
    return average, likeliest


class Sides:
    """The two words of each pair. One that has no senses stands in with its word vector."""

    def __init__(self, pairs: Pairs, evaluated: EvaluatedTable) -> None:
        self._pairs = pairs
        self._subject = evaluated
        if evaluated.has("words"):
            self._words = [evaluated.rows(words) for words in (pairs.first, pairs.second)]
        else:
            self._words = [evaluated.take("senses", [-1] * len(pairs))] * 2
        self._has_senses = np.zeros((2, len(pairs)), bool)

    def vectors(self, side: int, pair: int, senses: Sequence[Sense]) -> Floats:
        self._has_senses[side, pair] = bool(senses)
        return unit(np.array([sense.vector for sense in senses] or [self._words[side].vectors[pair]]))

    def measure(self, cosines: Array, method: str) -> Measure:
        covered = np.logical_and(*(self._has_senses | [rows.known for rows in self._words]))
        found = np.logical_and(*(self._has_senses | [rows.found for rows in self._words]))
        measure = rated_measure(
            self._pairs, cosines, covered, self._subject.scored(found), self._subject.settings.unknown
        )
        stand_ins = (found & ~self._has_senses.all(axis=0)).sum()
        notes = (
            [f"a word with no senses stands in with its word vector in {stand_ins:,} of the pairs"] if stand_ins else []
        )
        return replace(measure, metric=f"{method} Spearman", level="sense", notes=notes, ends=word_numbers(self._pairs))
