"""From what the lists say and what was guessed to the few weights that are stored for each word."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array, diags_array

from staticlookup._arrays import Array, Floats
from staticlookup._format import LARGEST_WEIGHT, NO_LEMMA, Mixtures, table_digest
from staticlookup_builder.derive.language.guessing import Guesses
from staticlookup_builder.derive.language.listed import EnglishRows
from staticlookup_builder.derive.language.vocabulary import Word

_GUESS_WEIGHT = 0.7  # times its trust; chosen on Spanish Multi-SimLex
_LEAST_TRUST = 0.02
_LEAST_LIKENESS, _RARE_READING = 0.4, 0.4
_FURTHER_ROWS = 10
_MOST_SENSES = 200
# A sense is taken to be as common as it is in English, in several lists, and near the guess.
_PRIOR_TAG_POWER, _PRIOR_NEARNESS = 0.5, 5.0
_LARGEST_PRIOR = 255


def blend(
    words: Sequence[Word], listed: csr_array, guesses: Guesses, guessed: Floats, english: EnglishRows
) -> csr_array:
    """`guessed` are the rows of the guesses. Also settles which listed words are mere inflections."""
    listed_rows = english.mixed(listed)
    agreement = np.vecdot(listed_rows, guessed)
    # The lists give `la` a musical note, and `de` a letter. So common a word is what the teacher takes it for.
    is_function_word = np.array([word.is_function_word for word in words])
    heeded = np.where(is_function_word, (2 * agreement - 0.4).clip(0.05, 1), 1)
    lemmas = lemma_positions(words)
    # They also give `chiens` the police alone. Where the guess is nearer the lemma, the word is mostly its form.
    of_lemma = np.vecdot(listed_rows[lemmas], guessed)
    for place in np.flatnonzero((lemmas != NO_LEMMA) & (of_lemma > np.maximum(agreement, _LEAST_LIKENESS))).tolist():
        if words[place].is_own_word:
            words[place].is_own_word = words[place].is_offered = False
            heeded[place] = _RARE_READING
    trust = guesses.trust.clip(_LEAST_TRUST)
    own = diags_array(heeded) @ listed + diags_array(_GUESS_WEIGHT * trust) @ guesses.weights
    # A form takes in its lemma, and its lemma's lemma, unless it is a word in its own right.
    forms = np.flatnonzero((lemmas != NO_LEMMA) & np.array([not word.is_own_word for word in words]))
    inherit = csr_array((np.ones(len(forms)), (forms, lemmas[forms])), (len(words), len(words)))
    return csr_array(own + inherit @ (own + inherit @ own))


def lemma_positions(words: Sequence[Word]) -> Array:
    positions = {word.key: position for position, word in enumerate(words)}
    return np.array([positions.get(word.lemma or "", NO_LEMMA) for word in words], np.int64)


def as_mixtures(words: Sequence[Word], weights: csr_array, guessed: Floats, english: EnglishRows) -> Mixtures:
    rows: list[int] = []
    levels: list[int] = []
    priors: list[int] = []
    sizes, senses = [], []
    for word, start, end, guess in zip(words, weights.indptr, weights.indptr[1:], guessed, strict=False):
        own = dict(zip(weights.indices[start:end].tolist(), weights.data[start:end].tolist(), strict=True))
        scale = LARGEST_WEIGHT / (max(own.values(), default=0) or 1)
        ranked = _ranked_senses(word, guess, english)
        further = sorted((row for row in own if row not in ranked and own[row] * scale >= 2), key=lambda row: -own[row])
        kept = [*ranked, *further[:_FURTHER_ROWS]]
        rows += kept
        levels += [round(own.get(row, 0) * scale) for row in kept]
        priors += ranked.values()
        sizes.append(len(kept))
        senses.append(len(ranked))
    return Mixtures(
        np.frombuffer(table_digest(english.table.manifest).encode(), np.uint8),
        Mixtures.rarity_of(np.array([word.share for word in words])),
        np.array([not word.is_offered for word in words]),
        lemma_positions(words),
        *(np.array(column, np.int64) for column in (sizes, senses, rows, levels, priors)),
    )


def _ranked_senses(word: Word, guess: Floats, english: EnglishRows) -> dict[int, int]:
    """The row of each synset, likeliest first, with a number that stands in for its tag count."""
    if len(word.senses) < 2:
        return {len(english.keys) + synset: 0 for synset in word.senses}
    synsets, lists = np.array(list(word.senses.items())).T
    rows = len(english.keys) + synsets
    odds = lists * (1 + english.tag_counts[synsets]) ** _PRIOR_TAG_POWER
    odds *= np.exp(_PRIOR_NEARNESS * (english.vectors[rows] @ guess))
    counts = np.rint(odds / max(odds.min(), odds.max() / _LARGEST_PRIOR) - 1).clip(0)
    return {int(rows[each]): int(counts[each]) for each in np.argsort(-odds, kind="stable")[:_MOST_SENSES]}
