"""BM25 (Robertson et al. 1994), with Lucene's inverse document frequency."""

import math
from collections.abc import Sequence

import numpy as np

from staticlookup._maths.linalg import Array

# The usual settings, k1 and b.
_SATURATION = 1.2
_LENGTH_WEIGHT = 0.75


def inverse_frequency(holders: int, texts: int) -> float:
    return math.log1p((texts - holders + 0.5) / (holders + 0.5))


def bm25(queries: Sequence[Sequence[str]], documents: Sequence[Sequence[str]]) -> Array:
    """A score for each query and document, both given as tokens. The result has a row to a query."""
    from scipy.sparse import csr_array

    terms = {term: number for number, term in enumerate(sorted(set().union(*queries)))}

    def counts(texts: Sequence[Sequence[str]]) -> csr_array:
        places = [(row, terms[token]) for row, text in enumerate(texts) for token in text if token in terms]
        return csr_array((np.ones(len(places)), np.array(places, np.intp).reshape(-1, 2).T), (len(texts), len(terms)))

    held, lengths = counts(documents), np.array([len(document) for document in documents])
    holders = np.bincount(held.indices, minlength=len(terms))
    rarity = np.log1p((len(documents) - holders + 0.5) / (holders + 0.5))
    damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * lengths * len(documents) / max(lengths.sum(), 1))
    held.data *= rarity[held.indices] * (_SATURATION + 1) / (held.data + damping.repeat(np.diff(held.indptr)))
    return np.asarray((counts(queries) @ held.T).toarray())
