"""Graded entailment: how far one word is a kind of another, in HyperLex."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np

from staticlookup._arrays import row_norms
from staticlookup._maths.rows import entailment_distance
from staticlookup._userfiles.rated_pairs import Pairs
from staticlookup.evaluate._evaluated_table import EvaluatedTable
from staticlookup.evaluate._results import Measure
from staticlookup.evaluate._tasks.pairs import measure_pairs, rated_measure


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
