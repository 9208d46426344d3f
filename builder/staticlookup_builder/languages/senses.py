"""How common each of a word's senses is, which the lists do not say.

People everywhere speak of dogs far more than of a gun's hammer. So a word's uses go mostly to the synsets that English
uses most, and no synset gets many more, from all its words, than it has in English. That is unbalanced optimal
transport (Chizat et al. 2018).
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from staticlookup._maths.linalg import Array, Floats
from staticlookup._store.read import StoredTable

_LEAST_SHARE = 1e-8
_UNSEEN_COUNT = 0.3  # added to each sense's tag count
_SHARE_TO_A_TAG, _MOST_RATIO, _MOST_UNTAGGED_SHARE = 2.5e-6, 4, 3e-5
_ROUNDS = 10
_NEARNESS = 5.0
# These were chosen on Spanish Multi-SimLex.
_LISTS_POWER, _USE_POWER = 3, 0.4
_BALANCE = 0.5  # at 1, a synset's English uses would be a strict limit
_WORD_POWER, _AMBIGUITY_POWER = 0.3, 0.5


class EnglishUse(NamedTuple):
    shares: Array  # of running text, for each synset
    words: csr_array  # how well each English word stands for each synset


def english_use(table: StoredTable, row_of: dict[str, int]) -> EnglishUse:
    """A word's frequency today is shared among its synsets by their tag counts."""
    import wordfreq

    synsets = table.optional_part("synsets")
    names = [] if synsets is None else list(synsets.keys)
    lines = [] if synsets is None else list(synsets.texts("lemmas") or ())
    members = [(place, lemma) for place, line in enumerate(lines) for lemma in line.split("\t")]
    owners = np.array([place for place, _ in members], np.int64)
    lemmas, counts = [lemma.lower() for _, lemma in members], _tag_counts(table)
    numbers: dict[str, int] = {}
    spellings = np.array([numbers.setdefault(lemma, len(numbers)) for lemma in lemmas], np.int64)
    odds = np.array([counts.get((lemma.lower(), names[place]), 0) for place, lemma in members]) + _UNSEEN_COUNT
    of_word, frequency = _normalised(odds, spellings), wordfreq.get_frequency_dict("en")
    tagged = np.bincount(spellings, odds - _UNSEEN_COUNT)[spellings] * _SHARE_TO_A_TAG
    # A phrase has only its tags to go by. And `he` is common, but was never tagged, so helium is not.
    shares = np.array([frequency.get(lemma, own) for lemma, own in zip(lemmas, tagged.tolist(), strict=True)])
    uses = of_word * np.minimum(shares + _LEAST_SHARE, _MOST_RATIO * tagged + _MOST_UNTAGGED_SHARE)
    rows = np.array([row_of.get(lemma, -1) for _, lemma in members], np.int64)
    held = rows >= 0
    # `can` is a common word for a toilet, but its row is about other things.
    fitness = _normalised((uses**_WORD_POWER * of_word**_AMBIGUITY_POWER)[held], owners[held])
    words = csr_array((fitness, (owners[held], rows[held])), (len(names), len(row_of)))
    return EnglishUse(np.bincount(owners, uses, len(names)) + _LEAST_SHARE / 10, words)


def _tag_counts(table: StoredTable) -> dict[tuple[str, str], float]:
    """By lemma and synset."""
    if (senses := table.optional_part("senses")) is None or (prior := senses.numbers("prior")) is None:
        return {}
    lemmas = (key.partition("%")[0].replace("_", " ").lower() for key in senses.keys)
    return dict(zip(zip(lemmas, senses.texts("synset") or (), strict=False), prior.clip(0).tolist(), strict=False))


def sense_shares(lists: csr_array, shares: Array, use: Array, nearness: Floats | float = 0) -> csr_array:
    """Gives the share of each word's uses that goes to each synset.

    `lists` counts the lists that give a word a synset, `shares` are the words' of running text, and `use` the
    synsets'. `nearness` has a cosine for each entry of `lists`: that of the synset and the word's predicted row.
    """
    owners, synsets = np.repeat(np.arange(lists.shape[0]), np.diff(lists.indptr)), lists.indices
    odds = lists.data**_LISTS_POWER * use[synsets] ** _USE_POWER * np.exp(_NEARNESS * nearness)
    scales, counted = np.ones(len(use)), shares[owners] + _LEAST_SHARE
    for _ in range(_ROUNDS):
        given = np.bincount(synsets, counted * _normalised(odds * scales[synsets], owners), len(use))
        # A synset that gets too little may have words that the lists lack, so it draws none from the others.
        scales = np.minimum(use * scales / np.maximum(given, _LEAST_SHARE**2), 1) ** _BALANCE
    return csr_array((_normalised(odds * scales[synsets], owners), synsets, lists.indptr), lists.shape)


def _normalised(values: Array, groups: Array) -> Array:
    return np.asarray(values / np.bincount(groups, values)[groups])
