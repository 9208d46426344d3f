"""Counting the words around each term of a corpus."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from staticlookup._adapt.terms import Terms
from staticlookup._maths.linalg import Array

_WINDOW = 8  # content words on each side
_MOST_USES = 1_000  # of a term; they are drawn evenly from a larger corpus, which bounds the memory


def count_contexts(terms: Terms) -> csr_array:
    """Gives a row to each term, and a column to each word. A lemma stands for its forms, and a
    nearer word counts for more."""
    vocabulary, phrases, random = terms.vocabulary, terms.phrases, np.random.default_rng(0)
    words, chances = len(vocabulary), _MOST_USES / terms.uses.clip(1)
    counts = csr_array((len(terms), words), dtype=np.float32)
    for block in vocabulary.blocks():
        kept = np.flatnonzero(vocabulary.is_content[block] | (block == vocabulary.end))
        lemmas = vocabulary.lemmas[block[kept]]
        own = np.flatnonzero(lemmas < words)
        spans: list[tuple[Array, ...]] = [(lemmas[own], own, own + 1)]
        spans += [(words + each, *kept.searchsorted([at, at + length])) for each, at, length in phrases.places(block)]
        found, starts, ends = map(np.concatenate, zip(*spans, strict=True))
        drawn = random.random(len(found)) < chances[found]
        pairs = _pairs(np.append(lemmas, vocabulary.end), found[drawn], starts[drawn], ends[drawn])
        rows, columns, weights = map(np.concatenate, zip(*pairs, strict=True))
        counts += csr_array((weights, (rows.astype(np.int32), columns.astype(np.int32))), counts.shape)
    return counts


def _pairs(lemmas: Array, terms: Array, starts: Array, ends: Array) -> Iterator[tuple[Array, Array, Array]]:
    """`lemmas` ends with a text's end, where a window stops."""
    for step, first in ((-1, starts - 1), (1, ends)):
        owners, places = terms, first
        for distance in range(1, _WINDOW + 1):
            is_inside = lemmas[places] != lemmas[-1]
            owners, places = owners[is_inside], places[is_inside]
            yield owners, lemmas[places], np.full(len(owners), distance**-0.5, np.float32)
            places = places + step
