"""`Table.encode` as a sparse matrix over the word rows, so that it can be trained through."""

import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from staticlookup._arrays import Floats, unit
from staticlookup._format.data import TableData
from staticlookup._format.read import StoredTable
from staticlookup._format.write import write_table
from staticlookup._query.encode.terms import _inner_words
from staticlookup._query.matching import find_row
from staticlookup._table import Table
from staticlookup_builder.refine.space import blocks


class SentenceSums(NamedTuple):
    """Before it scales to unit length, `encode` gives `weights @ unit(word rows) + rest`."""

    weights: csr_array
    rest: Floats  # what phrases and words without a row add


def sentence_sums(data: TableData, texts: list[str]) -> SentenceSums:
    """The library's own encoder reads the texts, so that training sees what `encode` will."""
    parts = {name: part for name, part in data.parts.items() if name in ("words", "pieces", "forms")}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        write_table(Path(folder, "table"), TableData(parts, data.about))
        table = Table(StoredTable(Path(folder, "table")))
        weights, directions = _word_weights(table, texts), unit(parts["words"].matrix)
        rest = np.empty((len(texts), directions.shape[1]), np.float32)
        for block in blocks(len(texts)):
            rest[block] = table._encoder._totals(texts[block]) - weights[block] @ directions
    return SentenceSums(weights, rest)


def _word_weights(table: Table, texts: list[str]) -> csr_array:
    def rows_of_word(word: str) -> list[int]:
        if found := find_row(table._part, word):
            return [found[0]]
        inner = _inner_words(word)
        return [] if inner == [word] else [row for each in inner for row in rows_of_word(each)]

    @cache
    def rows_of_chunk(chunk: bytes) -> list[int]:
        return rows_of_word(table._encoder._memory._read(chunk)[0])

    rows, bounds = [], [0]
    for text in texts:
        for chunk in text.encode().split():
            rows += rows_of_chunk(chunk)
        bounds.append(len(rows))
    return csr_array((table._weights.of(np.array(rows, np.int64)), rows, bounds), (len(texts), len(table)))
