"""Taking out of a word's row what it owes to its spelling and not to its meaning."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import csr_array

from staticlookup._arrays import Array, Floats, row_norms, unit
from staticlookup._maths import blocks, fit_affine, spread_sample
from staticlookup_builder.teacher.merge import RowStatistics

_FITTED_ROWS = 25_000
_FEWEST_TO_FIT = 2_000
_PIECE_PENALTY = 2
_SWEEPS, _STEP = 4, 0.6
# Twins part fully from the first cosine down, and not at all from the second up: 'King' is a king.
_DIFFERENT, _ALIKE = 0.7, 0.9
_PARTING = 0.45


def remove_pieces(
    vectors: Floats, words: Sequence[str], pieces: list[list[int]], glosses: RowStatistics, weight: float
) -> None:
    """In place. A model that reads 'Cathar' as cat + har puts it near 'cat'.

    What the words with a piece have in common, beyond what their glosses explain, is that piece's doing. It is learned
    by ridge regression from the words that have glosses, and taken from every word that the model splits.
    """
    split = np.flatnonzero([word.isalnum() and len(ids) > 1 for word, ids in zip(words, pieces, strict=True)])
    known = np.flatnonzero(glosses.counts[split])
    if len(known) < _FEWEST_TO_FIT:
        return
    lengths = np.array([len(pieces[row]) for row in split])
    shares = np.repeat(lengths**-0.5, lengths).astype(np.float32)
    made_of = csr_array((shares, np.concatenate([pieces[row] for row in split]), np.append(0, lengths.cumsum())))

    meanings, rows, design = unit(glosses.vectors[split[known]]), vectors[split[known]], made_of[known]
    sample = spread_sample(len(known), _FITTED_ROWS)
    unexplained = rows - fit_affine(meanings[sample], rows[sample], penalty=0.01)(meanings)
    steps = _STEP / (design.power(2).sum(axis=0) + _PIECE_PENALTY).astype(np.float32)[:, None]
    effects = np.zeros((design.shape[1], vectors.shape[1]), np.float32)
    for _ in range(_SWEEPS):
        effects += steps * (design.T @ (unexplained - design @ effects) - _PIECE_PENALTY * effects)
    for block in blocks(len(split)):
        before = vectors[split[block]]
        vectors[split[block]] = unit(before - weight * (made_of[block] @ effects)) * row_norms(before)[:, None]


def trust_in_word_alone(words: Sequence[str], frequency: Array) -> Floats:
    """A model that ignores case has one idea of 'china' and 'China', and it is mostly of the commoner."""
    trust = np.ones(len(words), np.float32)
    for rows in _case_twins(words):
        trust[rows] = (frequency[rows] + 1) / (frequency[rows].max() + 1)
    return np.sqrt(trust)


def separate_case_variants(vectors: Floats, words: Sequence[str], frequency: Array) -> None:
    """In place, move words that differ in case and in meaning further apart, since their pieces draw them together.

    A word moves little for a much rarer twin: 'Berlin' owes nothing to the carriage.
    """
    for rows in _case_twins(words):
        own = unit(vectors[rows])
        parting = _PARTING * ((_ALIKE - own @ own.T) / (_ALIKE - _DIFFERENT)).clip(0, 1) / (len(rows) - 1)
        seen = frequency[rows] + 1
        parting *= np.sqrt(seen / seen[:, None]).clip(max=1).astype(np.float32)
        away = parting.sum(axis=1)[:, None] * own - parting @ own
        vectors[rows] = unit(own + away) * row_norms(vectors[rows])[:, None]


def _case_twins(words: Sequence[str]) -> Iterator[list[int]]:
    groups = defaultdict(list)
    for row, word in enumerate(words):
        groups[word.lower()].append(row)
    return (rows for rows in groups.values() if len(rows) > 1)
