"""What a table's senses say of a word before its context is seen."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from staticlookup._arrays import Array
from staticlookup._format.read import StoredPart
from staticlookup._lookup.columns import lemmas_of, optional_part, pos_of_sense, text_at
from staticlookup._lookup.matching import variant_rows
from staticlookup._lookup.senses import sense_positions
from staticlookup._text.folding import as_lemma, spaced

PARTS_OF_SPEECH = "nvar"
_REMEMBERED = 50_000


class Entry(NamedTuple):
    """A word's senses, with an item to each in the lists."""

    positions: list[int]
    lemmas: list[str]
    pos: list[str | None]
    is_name: list[bool]  # whether WordNet writes it with a capital
    uses: float  # in WordNet's tagged texts
    log_shares: dict[str, float]  # of each of its parts of speech, by those uses


def prior_weights(senses: StoredPart, positions: list[int]) -> Array:
    """One more than each sense's tag count."""
    prior = senses.numbers("prior")
    return np.ones(len(positions)) if prior is None else 1 + prior[positions].astype(np.float64).clip(0)


class Lexicon:
    def __init__(self, senses: StoredPart) -> None:
        self._senses = senses
        self.word = lru_cache(_REMEMBERED)(self._word)

    def phrase(self, text: str) -> Entry | None:
        """Only senses that WordNet also writes as several words: `river bank` is not `riverbank`."""
        if not (variant_rows(self._senses, text) or lemmas_of(self._senses.table, text)):
            return None  # as for nearly every run of words, and far quicker to tell
        entry, breaks = self.word(text), spaced(text).count(" ")
        kept = [i for i, lemma in zip(entry.positions, entry.lemmas, strict=True) if spaced(lemma).count(" ") == breaks]
        return self._entry(kept) if kept else None

    def _word(self, text: str) -> Entry:
        return self._entry(sense_positions(self._senses, text, None))

    def _entry(self, positions: list[int]) -> Entry:
        keys = [self._senses.keys[position] for position in positions]
        lemmas, pos = [key.rpartition("%")[0] for key in keys], list(map(pos_of_sense, keys))
        weights = prior_weights(self._senses, positions).tolist()
        totals = dict.fromkeys(filter(None, pos), 0.0)
        for letter, weight in zip(pos, weights, strict=True):
            if letter:
                totals[letter] += weight
        log_shares = {letter: math.log(total / sum(weights)) for letter, total in totals.items()}
        is_name = list(map(self._is_name, positions, lemmas))
        return Entry(positions, lemmas, pos, is_name, sum(weights) - len(weights), log_shares)

    def _is_name(self, position: int, lemma: str) -> bool:
        synsets = optional_part(self._senses.table, "synsets")
        if synsets is None or (synset := synsets.keys.find(text_at(self._senses, "synset", position))) is None:
            return False
        spellings = [each for each in text_at(synsets, "lemmas", synset).split("\t") if as_lemma(each) == lemma]
        return bool(spellings) and not any(each.islower() for each in spellings)
