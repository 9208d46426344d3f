"""The synsets whose definitions mention a word. They say what it has to do with, as its own say what it is."""

from functools import cache

import numpy as np
from scipy.sparse import csr_array

from staticlookup._arrays import Array
from staticlookup._format import TableData
from staticlookup._lookup import RowFinder, lemmas_by_form, pos_of_synset
from staticlookup._text import names_and_words
from staticlookup_builder.lexicon.wordnet import WordNet
from staticlookup_builder.refine.lexical.left_out import LeftOut

_HALF_WEIGHT_MENTIONS = 5


def mention_links(data: TableData, wordnet: WordNet, own: csr_array, left_out: LeftOut) -> csr_array:
    """From each word to the mean of the synsets that mention it.

    `own` has each word's shares in its own synsets. A word counts only as far as it is no verb, since verbs turn up in
    definitions of anything.
    """
    keys, names = data.parts["words"].keys, data.parts["synsets"].keys
    weights = own @ np.array([pos_of_synset(name) != "v" for name in names], np.float32)
    found = _mentions(data, wordnet, weights > 0)
    held = [left_out.removes([keys[row]], wordnet.lemmas_of(names[synset])) for row, synset in found if left_out]
    rows, synsets = np.delete(np.array(found, np.int64).reshape(-1, 2), np.flatnonzero(held), axis=0).T
    shares = weights / (np.bincount(rows, minlength=len(keys)) + _HALF_WEIGHT_MENTIONS)
    return csr_array((shares[rows].astype(np.float32), (rows, synsets)), own.shape)


def _mentions(data: TableData, wordnet: WordNet, wanted: Array) -> list[tuple[int, int]]:
    find, lemmas = RowFinder(data.parts["words"].keys), lemmas_by_form(data)

    @cache
    def rows_of(term: str) -> list[int]:
        return [row for row in map(find, (term, *lemmas(term))) if row is not None and wanted[row]]

    return [
        (row, number)
        for number, name in enumerate(data.parts["synsets"].keys)
        if name in wordnet.synsets
        for row in {row for term in names_and_words(wordnet.synsets[name].definition) for row in rows_of(term)}
    ]
