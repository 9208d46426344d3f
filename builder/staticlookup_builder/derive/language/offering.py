"""Keeping mere guesses, inflections, English words and slurs out of the lists of neighbours. They keep their rows."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import csr_array

from staticlookup._arrays import Array, Floats, unit
from staticlookup_builder.derive.language.listed import EnglishRows
from staticlookup_builder.derive.language.vocabulary import Word
from staticlookup_builder.lexicon.offence import is_offensive
from staticlookup_builder.lexicon.wordnet import load_wordnet

_LEAST_TRUST = 0.5
_COMMONER_IN_ENGLISH, _SAME_MEANING = 10, 0.45
_SHORTEST_STEM, _SAME_WORD = 5, 0.85
_OFFENSIVE_SHARE = 0.4  # of a word's senses


def offered_first(words: Sequence[Word], weights: csr_array, trust: Floats, english: EnglishRows) -> Array:
    """Withdraws such words, and gives the order of the rows: the offered ones, commonest first, and then the others."""
    offensive = _offensive_synsets(english) if any(word.senses for word in words) else set()
    for word, own in zip(words, trust.tolist(), strict=True):
        if word.senses:
            marked = sum(lists for synset, lists in word.senses.items() if synset in offensive)
            word.is_offered &= marked < _OFFENSIVE_SHARE * word.senses.total()
        elif not word.english:
            word.is_offered &= own >= _LEAST_TRUST
    vectors = unit(english.mixed(weights))
    for word in [*_english_words(words, vectors, english), *_unmarked_forms(words, vectors)]:
        word.is_offered = False
    return np.lexsort(([-word.share for word in words], [not word.is_offered for word in words]))


def _english_words(words: Sequence[Word], vectors: Floats, english: EnglishRows) -> Iterator[Word]:
    """Lists and dictionaries hold some, such as `drive`. They mean what they do in English, and are far rarer."""
    import wordfreq

    shares, rows = wordfreq.get_frequency_dict("en"), {key: row for row, key in enumerate(english.keys)}
    places = [
        place
        for place, word in enumerate(words)
        if word.key.lower() in rows and shares.get(word.key.lower(), 0) > _COMMONER_IN_ENGLISH * max(word.share, 1e-7)
    ]
    same = english.vectors[[rows[words[place].key.lower()] for place in places]]
    cosines = np.vecdot(vectors[places], same)
    return (words[place] for place, cosine in zip(places, cosines, strict=True) if cosine > _SAME_MEANING)


def _unmarked_forms(words: Sequence[Word], vectors: Floats) -> Iterator[Word]:
    """Inflections that the lemmatiser took for lemmas: no list has them, and they mean what their start does."""
    offered = {word.key.lower(): place for place, word in reversed(list(enumerate(words))) if word.is_offered}
    for place, word in enumerate(words):
        if word.is_offered and not word.is_listed and len(word.key) > _SHORTEST_STEM:
            stems = (offered.get(word.key.lower()[:-ending]) for ending in (1, 2))
            if any(stem is not None and vectors[stem] @ vectors[place] > _SAME_WORD for stem in stems):
                yield word


def _offensive_synsets(english: EnglishRows) -> set[int]:
    synsets = load_wordnet().synsets
    names = enumerate(english.table.part("synsets").keys)
    return {place for place, name in names if name in synsets and is_offensive(synsets[name])}
