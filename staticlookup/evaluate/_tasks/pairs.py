"""Rated pairs of words: Spearman's correlation with people's ratings of similarity, or of entailment in HyperLex."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np

from staticlookup._files.pairs import Pairs
from staticlookup._maths.linalg import Array, Floats, entailment_distance, row_norms, unit
from staticlookup._maths.statistics import Estimate, centred_ranks, estimate, pearson, spearman_statistic
from staticlookup._report.blocks import Block, Grid, ScatterPlot
from staticlookup.evaluate._evaluated_table import EvaluatedTable, FoundRows
from staticlookup.evaluate._results import Measure

_BLOCK_PAIRS = 4096
_WORST_SHOWN = 10


def pair_cosines(pairs: Pairs, words: Sequence[str], vectors: Array) -> Floats:
    """The cosine of each pair, given a row of `vectors` to each of `words`; NaN where a word is not among them."""
    first, second = _positions(pairs, words)
    known = np.flatnonzero((first >= 0) & (second >= 0))
    cosines = np.full(len(pairs), np.nan, np.float32)
    for start in range(0, len(known), _BLOCK_PAIRS):
        chosen = known[start : start + _BLOCK_PAIRS]
        cosines[chosen] = np.vecdot(unit(vectors[first[chosen]]), unit(vectors[second[chosen]]))
    return cosines


def score_pairs(pairs: Pairs, words: Sequence[str], vectors: Array) -> tuple[Estimate, int]:
    """Spearman's correlation over the pairs that `words` cover, and how many those are."""
    cosines = pair_cosines(pairs, words, vectors)
    covered = ~np.isnan(cosines)
    statistic = spearman_statistic(cosines[covered], pairs.ratings[covered])
    return estimate(statistic, int(covered.sum()), word_numbers(pairs)[covered]), int(covered.sum())


def word_numbers(pairs: Pairs) -> Array:
    """Of each pair's two words, so that pairs that share one are not taken for independent."""
    return np.stack(_positions(pairs, pairs.words), axis=1)


def worst_pairs(pairs: Pairs, cosines: Array, count: int = _WORST_SHOWN) -> Grid:
    """The pairs whose rank by cosine lies furthest from their rank by rating. NaN cosines are left out."""
    known = np.flatnonzero(~np.isnan(cosines))
    gaps = np.abs(centred_ranks(cosines[known]) - centred_ranks(pairs.ratings[known]))
    worst = known[np.argsort(-gaps, kind="stable")[:count]]
    rows = [(pairs.first[i], pairs.second[i], float(pairs.ratings[i]), float(cosines[i])) for i in worst]
    return Grid("Ranked worst", ("First", "Second", "Rating", "Cosine"), rows)


def rated_measure(pairs: Pairs, cosines: Array, covered: Array, scored: Array, unknown: str) -> Measure:
    """The measure of any task that sets similarities against ratings."""
    # A word with itself gives 1 only up to rounding, which must not break the tie.
    cosines = np.where(cosines > 1 - 1e-6, 1, cosines)
    details: list[Block] = []
    if scored.any():
        details = [
            ScatterPlot("Model against people", "human rating", "cosine", pairs.ratings[scored], cosines[scored]),
            worst_pairs(pairs, np.where(scored, cosines, np.nan)),
        ]
    return Measure(
        "Spearman",
        lambda chosen: spearman_statistic(cosines[chosen], pairs.ratings[chosen]),
        covered,
        scored,
        unknown,
        beside={"Pearson": pearson(cosines[scored].astype(np.float64), pairs.ratings[scored])},
        details=details,
    )


def measure_pairs(pairs: Pairs, evaluated: EvaluatedTable) -> Iterator[Measure]:
    yield measure_rows(pairs, evaluated.rows(pairs.words), evaluated)


def measure_rows(pairs: Pairs, rows: FoundRows, evaluated: EvaluatedTable) -> Measure:
    """`rows` are those of `pairs.words`."""
    words = pairs.words
    first, second = _positions(pairs, words)
    covered, found = rows.known[first] & rows.known[second], rows.found[first] & rows.found[second]
    cosines = pair_cosines(pairs, words, rows.vectors)
    measure = rated_measure(pairs, cosines, covered, evaluated.scored(found), evaluated.settings.unknown)
    if missing := [word for word, known in zip(words, rows.known, strict=True) if not known]:
        listing = f"Unknown words ({len(missing):,}): {', '.join(missing[:30])}{', …' if len(missing) > 30 else ''}"
        measure = replace(measure, details=[*measure.details, listing])
    return replace(measure, ends=np.stack([first, second], axis=1))


def _positions(pairs: Pairs, words: Sequence[str]) -> tuple[Array, Array]:
    index = {word: position for position, word in enumerate(words)}
    first, second = (np.array([index.get(word, -1) for word in side], np.intp) for side in (pairs.first, pairs.second))
    return first, second


def read_hyperlex(*paths: Path) -> Pairs:
    rows = [line.split() for path in paths for line in path.read_text(encoding="utf-8").splitlines()[1:] if line]
    first, second, pos = ([row[column] for row in rows] for column in range(3))
    return Pairs(first, second, np.array([float(row[4]) for row in rows]), pos)


def measure_entailment(pairs: Pairs, evaluated: EvaluatedTable) -> Iterator[Measure]:
    """By LEAR's distance, in which the longer vector is the more general word; and by the cosine alone."""
    [by_cosine] = measure_pairs(pairs, evaluated)
    words = evaluated.part("words")
    sides, found = [], np.ones(len(pairs), bool)
    for side in (pairs.first, pairs.second):
        rows = evaluated.rows(side)
        lengths = np.ones(len(pairs), np.float32)
        lengths[rows.known] = row_norms(words.take([evaluated.position(word) for word in compress(side, rows.known)]))
        # The length of a vector that `lookup` made up says nothing, so the cosine alone decides.
        lengths[~by_cosine.covered] = 1
        sides.append(rows.vectors * lengths[:, None])
        found &= rows.found
    # Halved, since scores are taken for cosines, which end at 1.
    scores = np.where(found, (1 - entailment_distance(*sides)) / 2, 0)
    measure = rated_measure(pairs, scores, by_cosine.covered, by_cosine.scored, by_cosine.unknown)
    yield replace(measure, metric="directed Spearman", ends=by_cosine.ends, details=[])
    yield replace(by_cosine, suffix="-cosine")
