"""Sentence rows for words that were added to a table after the others were trained."""

from dataclasses import replace

import numpy as np

from staticlookup._arrays import unit
from staticlookup._format import ENCODER, SentenceRows, TableData
from staticlookup._sentences import key_of, open_vocabulary, tokens_of
from staticlookup_builder.refine.sentences.keys import full_length

_WORD_SHARE = 0.5  # that a phrase keeps of its words


def with_sentence_rows(data: TableData, first_new: int) -> TableData:
    """Each word from that position on counts in `encode` by its own row, as much as a rare word does."""
    if ENCODER not in data.extras:
        return data
    words, stored = data.parts["words"], SentenceRows.from_tensors(data.extras[ENCODER])
    (keys, rows), vocabulary = stored.unpack(), open_vocabulary(stored)
    older, length, added = set(words.keys[:first_new]), full_length(rows), {}
    for word, vector in zip(words.keys[first_new:], unit(words.matrix[first_new:]) * length, strict=True):
        key = key_of(word)
        if b" " in key:
            added[key] = vector - (1 - _WORD_SHARE) * rows[vocabulary.rows(word)].sum(axis=0)
        elif key:
            added[tokens_of(word, accents=False)[0] if word.lower() in older else key] = vector
    kept = [row for row, key in enumerate(keys) if key not in added]
    extended = SentenceRows.of([*(keys[row] for row in kept), *added], np.vstack([rows[kept], *added.values()]))
    return replace(data, extras=data.extras | {ENCODER: extended.to_tensors()})
