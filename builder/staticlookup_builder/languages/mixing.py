"""From the lists and the predictions to the few weights that are stored for each word, and which words are hidden."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import csr_array, diags_array

from staticlookup._maths.linalg import Array, Floats, unit
from staticlookup_builder.languages.guessing import Guesses
from staticlookup_builder.languages.listed import EnglishRows
from staticlookup_builder.languages.vocabulary import Word
from staticlookup_builder.lexicon.wordnet import is_offensive, load_wordnet

_GUESS_WEIGHT = 0.7  # times its trust; chosen on Spanish Multi-SimLex
_LEAST_TRUST = 0.02
_LEAST_LIKENESS, _RARE_READING = 0.4, 0.4
_FURTHER_ROWS = 10
_LEAST_FURTHER_WEIGHT = 2 / 63  # as a share of the largest
_MOST_SENSES = 200
# A sense is taken to be as common as it is in English, in several lists, and near the guess.
_PRIOR_TAG_POWER, _PRIOR_NEARNESS = 0.5, 5.0
_LARGEST_PRIOR = 255

_LEAST_SEARCHABLE_TRUST = 0.5
_COMMONER_IN_ENGLISH, _SAME_MEANING = 10, 0.45
_SHORTEST_STEM, _SAME_WORD = 5, 0.85
_OFFENSIVE_SHARE = 0.4  # of a word's senses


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
    for place in np.flatnonzero((lemmas >= 0) & (of_lemma > np.maximum(agreement, _LEAST_LIKENESS))).tolist():
        if words[place].is_own_word:
            words[place].is_own_word = words[place].is_offered = False
            heeded[place] = _RARE_READING
    trust = guesses.trust.clip(_LEAST_TRUST)
    own = diags_array(heeded) @ listed + diags_array(_GUESS_WEIGHT * trust) @ guesses.weights
    # A form takes in its lemma, and its lemma's lemma, unless it is a word in its own right.
    forms = np.flatnonzero((lemmas >= 0) & np.array([not word.is_own_word for word in words]))
    inherit = csr_array((np.ones(len(forms)), (forms, lemmas[forms])), (len(words), len(words)))
    return csr_array(own + inherit @ (own + inherit @ own))


def lemma_positions(words: Sequence[Word]) -> Array:
    positions = {word.key: position for position, word in enumerate(words)}
    return np.array([positions.get(word.lemma or "", -1) for word in words], np.int64)


def kept_weights(
    words: Sequence[Word], weights: csr_array, guessed: Floats, english: EnglishRows
) -> tuple[list[dict[int, float]], list[list[int]]]:
    """For each word, the weights of its synsets and of a few further rows, and the priors of those synsets."""
    kept, priors = [], []
    for word, start, end, guess in zip(words, weights.indptr, weights.indptr[1:], guessed, strict=False):
        own = dict(zip(weights.indices[start:end].tolist(), weights.data[start:end].tolist(), strict=True))
        least = _LEAST_FURTHER_WEIGHT * (max(own.values(), default=0) or 1)
        ranked = _ranked_senses(word, guess, english)
        further = sorted((row for row in own if row not in ranked and own[row] >= least), key=lambda row: -own[row])
        kept.append({row: own.get(row, 0) for row in [*ranked, *further[:_FURTHER_ROWS]]})
        priors.append(list(ranked.values()))
    return kept, priors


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


def offered_first(words: Sequence[Word], weights: csr_array, trust: Floats, english: EnglishRows) -> Array:
    """Withdraws such words, and gives the order of the rows: the offered ones, commonest first, and then the others."""
    offensive = _offensive_synsets(english) if any(word.senses for word in words) else set()
    for word, own in zip(words, trust.tolist(), strict=True):
        if word.senses:
            marked = sum(lists for synset, lists in word.senses.items() if synset in offensive)
            word.is_offered &= marked < _OFFENSIVE_SHARE * word.senses.total()
        elif not word.english:
            word.is_offered &= own >= _LEAST_SEARCHABLE_TRUST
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
