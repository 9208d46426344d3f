"""`Table.encode` as a sparse matrix over the word rows, so that it can be trained through."""

import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from staticlookup._arrays import Floats, unit
from staticlookup._editing.write import write_table
from staticlookup._format.data import TableData
from staticlookup._format.read import StoredPart, StoredTable
from staticlookup._lookup.matching import find_row
from staticlookup._maths.rows import blocks
from staticlookup._sentences.terms import WORD_SHARE, _inner_words
from staticlookup._table import Table
from staticlookup._text.words import split_words


class SentenceSums(NamedTuple):
    """Before it scales to unit length, `encode` gives `weights @ unit(word rows) + rest`, and marks for numbers."""

    weights: csr_array
    rest: Floats  # what the words without a row add


def sentence_sums(data: TableData, texts: list[str]) -> SentenceSums:
    """The library's own encoder reads the texts, so that training sees what `encode` will."""
    parts = {name: part for name, part in data.parts.items() if name in ("words", "pieces", "forms")}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        write_table(Path(folder, "table"), TableData(parts, data.about), compact=True)  # spares a search index
        table = Table(StoredTable(Path(folder, "table")))
        weights, directions = _word_weights(table, texts), unit(parts["words"].matrix)
        rest = np.empty((len(texts), directions.shape[1]), np.float32)
        for block in blocks(len(texts)):
            rest[block] = table._plain_encoder._totals(texts[block]) - weights[block] @ directions
    return SentenceSums(weights, rest)


def _word_weights(table: Table, texts: list[str]) -> csr_array:
    """Texts are sums of terms, which are words or the rows of phrases, and terms are sums of rows."""
    read, phrases = cache(table._plain_encoder._cache._read), table._plain_encoder._phrases
    columns: dict[str | int, int] = {}
    found, bounds = [], [0]
    for text in texts:
        if chunks := text.encode().split():
            words, left, right = zip(*map(read, chunks), strict=True)
            terms: list[str | int] = list(words)
            for start, end, row in reversed(phrases.find_few(left, right)):
                terms[start:end] = [row]
            found += [columns.setdefault(term, len(columns)) for term in terms]
        bounds.append(len(found))
    counts = csr_array((np.ones(len(found), np.float32), found, bounds), (len(texts), len(columns)))
    entries = [(column, *entry) for term, column in columns.items() for entry in _rows_of(term, table._part)]
    of_term, rows, shares = np.array(entries).reshape(-1, 3).T
    weights = shares.astype(np.float32) * table._weights.of(rows.astype(int).tolist())
    return counts @ csr_array((weights, (of_term.astype(int), rows.astype(int))), (len(columns), len(table)))


def _rows_of(term: str | int, words: StoredPart) -> list[tuple[int, float]]:
    """Each row in a term with its share."""
    if not isinstance(term, str):
        apart = [(row, WORD_SHARE) for word in split_words(words.keys[term]) for row, _ in _rows_of(word, words)]
        return [(term, 1.0), *apart]
    if match := find_row(words, term):
        return [(match[0], 1.0)]
    inner = _inner_words(term)
    return [] if inner == [term] else [entry for word in inner for entry in _rows_of(word, words)]
