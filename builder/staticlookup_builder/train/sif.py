"""The SIF encoder as a sparse matrix over the word rows, so that it can be trained through."""

import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from staticlookup._encode.word_rows import SifEncoder
from staticlookup._lookup import open_lexicon
from staticlookup._maths.linalg import Floats, unit
from staticlookup._store.data import TableData
from staticlookup._store.read import StoredTable
from staticlookup._store.write import write_table

_TEXTS_AT_ONCE = 4096


class TermWeights(NamedTuple):
    """Before it scales to unit length, `encode` gives `weights @ unit(word rows) + rest`, and hashed features."""

    weights: csr_array
    rest: Floats  # what the words without a row add


def term_weights(table: StoredTable, texts: list[str]) -> TermWeights:
    lexicon, words = open_lexicon(table), table.part("words")
    encoder = SifEncoder(lexicon, hashed=False)
    row_shares, directions = cache(encoder.terms.row_shares), unit(words.take(slice(None)))
    weights, rest = [], np.empty((len(texts), directions.shape[1]), np.float32)
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        block = slice(start, start + _TEXTS_AT_ONCE)
        counts, cached = encoder.count_terms(texts[block])
        entries = [(i, *share) for i in np.unique(counts.indices).tolist() for share in row_shares(cached.terms[i])]
        of_term, rows, shares = np.array(entries).reshape(-1, 3).T
        values = shares.astype(np.float32) * lexicon.weights.of(rows.astype(int).tolist())
        by_term = csr_array((values, (of_term.astype(int), rows.astype(int))), (counts.shape[1], len(words)))
        weights.append(counts @ by_term)
        rest[block] = counts @ cached.rows[: counts.shape[1]] - weights[-1] @ directions
    return TermWeights(vstack(weights, format="csr"), rest)


def sentence_sums(data: TableData, texts: list[str]) -> TermWeights:
    """Does the same for a table in memory. The library's own encoder reads the texts, and it needs a stored table."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        write_table(Path(folder, "table"), data.word_level(), compact=True)  # spares a search index
        return term_weights(StoredTable(Path(folder, "table")), texts)
