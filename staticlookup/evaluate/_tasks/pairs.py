"""Rated pairs of words: Spearman's correlation with people's ratings of similarity, or of entailment in HyperLex."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np

from staticlookup._files.pairs import Pairs
from staticlookup._maths.linalg import Array, blocks, entailment_distance, row_norms, unit
from staticlookup._maths.statistics import Statistic, centred_ranks, pearson
from staticlookup._report import Grid, ScatterPlot
from staticlookup.evaluate._datasets import split_lines
from staticlookup.evaluate._evaluated_table import EvaluatedTable, FoundRows
from staticlookup.evaluate._results import Measure

_WORST_SHOWN = 10


def word_numbers(pairs: Pairs) -> Array:
    """Returns the places of each pair's two words in `pairs.words`."""
    place = {word: number for number, word in enumerate(pairs.words)}
    return np.array([[place[word] for word in side] for side in (pairs.first, pairs.second)], np.intp).T


def against_people(pairs: Pairs, cosines: Array, title: str = "Model against people") -> tuple[ScatterPlot, Grid]:
    """Returns a plot of the cosines against the ratings, and the pairs whose two ranks lie furthest apart."""
    gaps = np.abs(centred_ranks(cosines) - centred_ranks(pairs.ratings))
    worst = np.argsort(-gaps, kind="stable")[:_WORST_SHOWN]
    rows = [(pairs.first[i], pairs.second[i], float(pairs.ratings[i]), float(cosines[i])) for i in worst]
    scatter = ScatterPlot(title, "human rating", "cosine", pairs.ratings, cosines)
    return scatter, Grid(("First", "Second", "Rating", "Cosine"), rows, "Ranked worst")


def rated_measure(
    pairs: Pairs, cosines: Array, covered: Array, found: Array, evaluated: EvaluatedTable, ends: Array | None = None
) -> Measure:
    """Sets similarities against ratings. With `ends`, pairs that share a word are not taken for independent."""
    # A word with itself gives 1 only up to rounding, which must not break the tie.
    cosines, scored = np.where(cosines > 1 - 1e-6, 1, cosines), evaluated.scored(found)

    def statistic(chosen: Array) -> Statistic:
        return Statistic.spearman(cosines[chosen], pairs.ratings[chosen], None if ends is None else ends[chosen])

    beside = {"Pearson": pearson(cosines[scored].astype(np.float64), pairs.ratings[scored])}
    details = against_people(pairs.select(scored), cosines[scored]) if scored.any() else ()
    return Measure("Spearman", statistic, covered, scored, evaluated.settings.unknown, beside=beside, details=details)


def measure_pairs(pairs: Pairs, evaluated: EvaluatedTable) -> Iterator[Measure]:
    yield measure_rows(pairs, evaluated.rows(pairs.words), evaluated)


def measure_rows(pairs: Pairs, rows: FoundRows, evaluated: EvaluatedTable) -> Measure:
    """`rows` are those of `pairs.words`."""
    ends = word_numbers(pairs)
    covered, found = (np.logical_and(*flags[ends.T]) for flags in (rows.known, rows.found))
    cosines = np.concatenate([np.vecdot(*unit(rows.vectors[ends[block].T])) for block in blocks(len(ends))])
    measure = rated_measure(pairs, cosines, covered, found, evaluated, ends)
    if missing := [word for word, known in zip(pairs.words, rows.known, strict=True) if not known]:
        listing = f"Unknown words ({len(missing):,}): {', '.join(missing[:30])}{', …' if len(missing) > 30 else ''}"
        measure = replace(measure, details=[*measure.details, listing])
    return measure


def read_hyperlex(*paths: Path) -> Pairs:
    rows = [row for path in paths for row in split_lines(path, None)[1:]]
    first, second, pos = ([row[column] for row in rows] for column in range(3))
    return Pairs(first, second, np.array([float(row[4]) for row in rows]), pos)


def measure_entailment(pairs: Pairs, evaluated: EvaluatedTable) -> Iterator[Measure]:
    """By LEAR's distance, in which the longer vector is the more general word; and by the cosine alone."""
    words, ends = pairs.words, word_numbers(pairs)
    rows, lengths = evaluated.rows(words), np.ones(len(words), np.float32)
    by_cosine = measure_rows(pairs, rows, evaluated)
    positions = [evaluated.position(word) for word in compress(words, rows.known)]
    lengths[rows.known] = row_norms(evaluated.part("words").take(positions))
    # The length of a vector that `lookup` made up says nothing, so the cosine alone decides.
    sides = rows.vectors[ends.T] * np.where(by_cosine.covered, lengths[ends.T], 1)[:, :, None]
    found = np.logical_and(*rows.found[ends.T])
    # Halved, since scores are taken for cosines, which end at 1.
    scores = np.where(found, (1 - entailment_distance(*sides)) / 2, 0)
    measure = rated_measure(pairs, scores, by_cosine.covered, found, evaluated, ends)
    yield replace(measure, metric="directed Spearman", details=[])
    yield replace(by_cosine, suffix="-cosine")
