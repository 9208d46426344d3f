"""Graded similarity of words in use: Usim, which sets a word against itself, and CoSimLex."""

import re
from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np

from staticlookup._arrays import Array, Floats, unit
from staticlookup._maths.statistics import uncentred_statistic
from staticlookup._userfiles.rated_pairs import Pairs
from staticlookup.evaluate._evaluated_table import EvaluatedTable
from staticlookup.evaluate._results import Measure
from staticlookup.evaluate._tasks.pairs import rated_measure
from staticlookup.evaluate._tasks.sense_similarity import PairsInContext, Sides, similarities_in_context
from staticlookup.evaluate._tasks.uses import Use, unmarked, use_among_tokens


def read_usim(path: Path) -> PairsInContext:
    """Two lines to a pair, each with its rating."""
    rows = [line.split("\t") for line in path.read_text(encoding="utf-8").split("\n") if line]
    uses = [use_among_tokens(sentence, int(position)) for sentence, position, _, _ in rows]
    lemmas, pos = zip(*(row[3].split()[0].split(".") for row in rows[::2]), strict=True)
    ratings = np.array([float(row[2]) for row in rows[::2]])
    return PairsInContext(
        Pairs(lemmas, lemmas, ratings, ()),
        list(zip(pos, pos, strict=True)),
        list(zip(uses[::2], uses[1::2], strict=True)),
    )


def read_cosimlex(path: Path) -> PairsInContext:
    """Each pair of words twice running, once for each of its contexts."""
    first, second, ratings, uses = [], [], [], []
    for line in path.read_text(encoding="utf-8").rstrip("\n").split("\n")[1:]:
        cells = line.split("\t")
        for context, rating in zip(cells[2:4], cells[4:6], strict=True):
            first.append(cells[0])
            second.append(cells[1])
            ratings.append(float(rating))
            uses.append(_in_order(cells[:2], *unmarked(context, re.compile("</?strong>"))))
    return PairsInContext(Pairs(first, second, np.array(ratings), ()), [(None, None)] * len(uses), uses)


def _in_order(words: list[str], one: Use, other: Use) -> tuple[Use, Use]:
    """The text has the two words in either order, and may inflect them."""

    def agreement(uses: tuple[Use, Use]) -> float:
        return sum(SequenceMatcher(None, word, use.word.lower()).ratio() for word, use in zip(words, uses, strict=True))

    return max((one, other), (other, one), key=agreement)


def measure_usim(data: PairsInContext, evaluated: EvaluatedTable) -> Iterator[Measure]:
    lemmas = np.unique(data.pairs.first, return_inverse=True)[1]
    for _, measure in _each_way(data, evaluated):
        yield measure.resampling(lemmas)


def measure_cosimlex(data: PairsInContext, evaluated: EvaluatedTable) -> Iterator[Measure]:
    """The ratings themselves, which is the set's second part; and its first, the change between two contexts."""
    for similarities, measure in _each_way(data, evaluated):
        yield measure.resampling(np.arange(len(data.pairs)) // 2)
        yield _of_changes(measure, similarities, data.pairs.ratings)


def _of_changes(measure: Measure, similarities: Array, ratings: Array) -> Measure:
    predicted, rated = (np.diff(values.reshape(-1, 2)).ravel() for values in (similarities, ratings))
    return replace(
        measure,
        metric=measure.metric.replace("Spearman", "uncentred Pearson"),
        statistic=lambda chosen: uncentred_statistic(predicted[chosen], rated[chosen]),
        covered=measure.covered[::2],
        scored=measure.scored[::2],
        suffix=f"-change{measure.suffix}",
        beside={},
        notes=(),
        details=(),
    )


def _each_way(data: PairsInContext, evaluated: EvaluatedTable) -> Iterator[tuple[Array, Measure]]:
    """By the senses if the table has them, and by the words with their contexts."""
    if evaluated.has("senses"):
        sides = Sides(data.pairs, evaluated)
        average, _ = similarities_in_context(data, sides, evaluated)
        yield average, replace(sides.measure(average, "AvgSimC"), ends=None)
    first, second = evaluated.rows(data.pairs.first), evaluated.rows(data.pairs.second)

    def in_context(words: Floats, side: int) -> Floats:
        return unit(words + evaluated.encode([uses[side].surroundings for uses in data.uses]).vectors)

    found = first.found & second.found
    cosines = np.vecdot(in_context(first.vectors, 0), in_context(second.vectors, 1)) * found
    measure = rated_measure(
        data.pairs, cosines, first.known & second.known, evaluated.scored(found), evaluated.settings.unknown
    )
    yield cosines, replace(measure, suffix="-context", details=[]) if evaluated.has("senses") else measure
