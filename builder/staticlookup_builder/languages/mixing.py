"""A word's weights on the English table's rows: what the lists say, blended with the predictions and cut to the few
that are stored. The resulting rows also decide which words are searchable."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist
from scipy.sparse import csr_array, diags_array

from staticlookup._maths.linalg import Array, Floats, blocks, row_norms, unit
from staticlookup._store.read import StoredTable
from staticlookup._text.pipeline import ENGLISH
from staticlookup_builder.languages.senses import EnglishUse, english_use, sense_shares
from staticlookup_builder.languages.vocabulary import Word
from staticlookup_builder.lexicon.wordnet import is_offensive, load_wordnet

# These were chosen on Spanish Multi-SimLex.
_SENSE_POWER = 0.3
_ENGLISH_LEMMAS = 4
_LEMMA_WEIGHT = 0.9

_PREDICTION_WEIGHT = 0.9  # times its confidence; chosen on Spanish Multi-SimLex
_LEAST_CONFIDENCE = 0.02
_LEAST_LIKENESS, _RARE_READING = 0.4, 0.4
_EXPLAINED_SHARE = 0.15
_FURTHER_ROWS = 10
_LEAST_FURTHER_WEIGHT = 2 / 63  # as a share of the largest
_MOST_SENSES = 200
_LARGEST_PRIOR = 255

_LOOKALIKE = 0.75
_ECHO, _SUPPORT = (0.5, 0.8), (0.25, 0.4)  # the cosines over which doubt sets in, and ends

_LEAST_SEARCHABLE_CONFIDENCE = 0.5
_COMMONER_IN_ENGLISH, _SAME_MEANING = 10, 0.45
_SHORTEST_STEM, _SAME_WORD = 5, 0.85
_OFFENSIVE_SHARE = 0.4  # of a word's senses


class EnglishRows:
    """The rows that a language's are mixed from, each of length 1: the words, and then any synsets."""

    def __init__(self, table: StoredTable) -> None:
        self.table = table
        self.words = table.part("words")
        self.keys = list(self.words.keys)
        self.row_of = {key: row for row, key in enumerate(self.keys)}
        parts = [table.part(name) for name in ("words", "synsets") if name in table.manifest.parts]
        self.vectors = np.concatenate([unit(part.take_checked(slice(None))) for part in parts])

    @cached_property
    def use(self) -> EnglishUse:
        return english_use(self.table, self.row_of)

    def of_length_one(self, weights: csr_array) -> csr_array:
        """Scales each row of weights so that it gives a unit vector, or nothing."""
        lengths = row_norms(self.mixed(weights))
        return csr_array(weights.multiply(1 / np.where(lengths > 0, lengths, 1)[:, None]))

    def mixed(self, weights: csr_array) -> Floats:
        return np.asarray(weights @ self.vectors, dtype=np.float32)

    def weights(self, rows: Sequence[Mapping[int, float]]) -> csr_array:
        columns = np.array([column for row in rows for column in row], np.int64)
        values = np.array([value for row in rows for value in row.values()], np.float32)
        return csr_array((values, columns, np.cumsum([0, *map(len, rows)])), (len(rows), len(self.vectors)))


class Predictions(NamedTuple):
    weights: csr_array
    vectors: Floats  # that those weights give
    confidence: Floats  # the cosine that the best candidates are expected to have with the word's true row


class Mixture(NamedTuple):
    word: Word
    weights: dict[int, float]  # by English row, its synsets first
    priors: list[int]


def _senses(words: Sequence[Word], english: EnglishRows, predicted: Floats | None = None) -> csr_array:
    """The share of each word's uses that each synset has. A synset near the word's `predicted` row has more."""
    lists = english.weights([word.senses for word in words])
    lists.resize(len(words), len(english.use.shares))
    nearness = 0 if predicted is None else _cosines(lists, predicted, english.vectors[len(english.keys) :])
    return sense_shares(lists, np.array([word.share for word in words]), english.use.shares, nearness)


def listed_weights(words: Sequence[Word], english: EnglishRows) -> csr_array:
    """A word's synsets, the English words that best stand for them, and its translations."""
    spread = _senses(words, english).power(_SENSE_POWER).astype(np.float32)
    lemmas = _largest(csr_array(spread @ english.use.words).astype(np.float32), _ENGLISH_LEMMAS)
    lemmas.resize(len(words), len(english.vectors))
    synsets = csr_array((spread.data, spread.indices + len(english.keys), spread.indptr), lemmas.shape)
    translations = english.weights([dict.fromkeys(word.english, 1.0) for word in words])
    by_synset, by_lemma, translated = map(english.of_length_one, (synsets, lemmas, translations))
    return english.of_length_one(by_synset + _LEMMA_WEIGHT * by_lemma + translated)


def _owners(weights: csr_array) -> Array:
    return np.repeat(np.arange(weights.shape[0]), np.diff(weights.indptr))


def _largest(weights: csr_array, count: int) -> csr_array:
    owners = _owners(weights)
    order = np.lexsort((-weights.data, owners))
    kept = order[np.arange(len(order)) - weights.indptr[owners] < count]
    return csr_array((weights.data[kept], (owners[kept], weights.indices[kept])), weights.shape)


def _cosines(pairs: csr_array, left: Floats, right: Floats) -> Floats:
    """One for each entry of `pairs`, between its row of `left` and its column of `right`."""
    owners, cosines = _owners(pairs), np.zeros(pairs.nnz, np.float32)
    for block in blocks(pairs.nnz):
        cosines[block] = np.vecdot(left[owners[block]], right[pairs.indices[block]])
    return cosines


def mix(words: Sequence[Word], listed: csr_array, predictions: Predictions, english: EnglishRows) -> Iterator[Mixture]:
    """Gives each word that has a row, in the order of storing. It keeps the weights of its synsets and of a few further
    rows, and the priors of those synsets."""
    trust = _trust(words, english.mixed(listed), predictions, english)
    senses = _senses(words, english, predictions.vectors * trust[:, None])
    predictions = predictions._replace(confidence=predictions.confidence * trust)
    weights = _blend(words, listed, senses, predictions, english)
    has_own = (np.diff(listed.indptr) > 0) | (np.diff(predictions.weights.indptr) > 0)
    has_terms = {word.key for word in compress(words, has_own)}
    for place in _searchable_first(words, weights, predictions.confidence, english).tolist():
        word, own = words[place], _row(weights, place)
        if word.key not in has_terms and word.lemma in has_terms:
            yield Mixture(word, {}, [])  # it has its lemma's row
        elif own:
            least = _LEAST_FURTHER_WEIGHT * (max(own.values()) or 1)
            ranked = {len(english.keys) + synset: prior for synset, prior in _priors(_row(senses, place)).items()}
            further = sorted((row for row in own if row not in ranked and own[row] >= least), key=lambda row: -own[row])
            kept = {row: own.get(row, 0) for row in [*ranked, *further[:_FURTHER_ROWS]]}
            yield Mixture(word, kept, list(ranked.values()))


def _row(weights: csr_array, place: int) -> dict[int, float]:
    entries = slice(*weights.indptr[place : place + 2])
    return dict(zip(weights.indices[entries].tolist(), weights.data[entries].tolist(), strict=True))


def _trust(words: Sequence[Word], listed: Floats, predictions: Predictions, english: EnglishRows) -> Floats:
    """From 0 to 1. The teacher takes Italian `cane` for a stick. A prediction is such a false friend if it is near an
    English word that is spelt like the word, and far from what the lists say of the word or its lemma."""
    lemmas = lemma_positions(words)
    homographs = (english.row_of.get(word.key.lower()) for word in words)
    same = english.weights([{} if row is None else {row: 1} for row in homographs])
    pairs = csr_array((predictions.weights + same)[:, : len(english.keys)])
    owners = _owners(pairs)
    ours = np.array([ENGLISH.root(word.key) for word in words], object)[owners]
    theirs = [english.keys[row].lower() for row in pairs.indices.tolist()]
    is_alike = cpdist(ours, theirs, scorer=Indel.normalized_similarity) >= _LOOKALIKE
    pairs = csr_array((np.ones(is_alike.sum()), (owners[is_alike], pairs.indices[is_alike])), pairs.shape)
    of_lemma = listed[lemmas] * (lemmas >= 0)[:, None]
    support = np.maximum(*(_cosines(pairs, rows, english.vectors) for rows in (listed, of_lemma)))
    echo = _cosines(pairs, predictions.vectors, english.vectors)
    doubt = np.zeros(len(words), np.float32)
    np.maximum.at(doubt, _owners(pairs), _between(echo, *_ECHO) * (1 - _between(support, *_SUPPORT)))
    return np.asarray(1 - doubt * (listed.any(axis=1) | of_lemma.any(axis=1)))


def _between(values: Floats, low: float, high: float) -> Floats:
    return ((values - low) / (high - low)).clip(0, 1)


def _blend(
    words: Sequence[Word], listed: csr_array, senses: csr_array, predictions: Predictions, english: EnglishRows
) -> csr_array:
    """Adds the predictions to the lists' weights, and settles which listed words are mere inflections."""
    listed_rows, predicted = english.mixed(listed), predictions.vectors
    agreement = np.vecdot(listed_rows, predicted)
    # The lists give `la` a musical note, and `de` a letter. So common a word is what the teacher takes it for,
    # unless its synsets are common enough to account for it, as those of `dos` are.
    explained = (senses @ english.use.shares) / np.array([word.share or 1 for word in words]) / _EXPLAINED_SHARE
    is_function_word = np.array([word.is_function_word for word in words])
    list_weights = np.where(is_function_word, np.maximum(2 * agreement - 0.4, explained).clip(0.05, 1), 1)
    lemmas = lemma_positions(words)
    # They also give `chiens` the police alone. Where the prediction is nearer the lemma, the word is mostly its form.
    of_lemma = np.vecdot(listed_rows[lemmas], predicted)
    for place in np.flatnonzero((lemmas >= 0) & (of_lemma > np.maximum(agreement, _LEAST_LIKENESS))).tolist():
        if words[place].is_own_word:
            words[place].is_own_word = words[place].is_searchable = False
            list_weights[place] = _RARE_READING
    confidence = predictions.confidence.clip(_LEAST_CONFIDENCE)
    own = diags_array(list_weights) @ listed + diags_array(_PREDICTION_WEIGHT * confidence) @ predictions.weights
    # A form takes in its lemma, and its lemma's lemma, unless it is a word in its own right.
    forms = np.flatnonzero((lemmas >= 0) & np.array([not word.is_own_word for word in words]))
    inherit = csr_array((np.ones(len(forms)), (forms, lemmas[forms])), (len(words), len(words)))
    return csr_array(own + inherit @ (own + inherit @ own))


def lemma_positions(words: Sequence[Word]) -> Array:
    positions = {word.key: position for position, word in enumerate(words)}
    return np.array([positions.get(word.lemma or "", -1) for word in words], np.int64)


def _priors(shares: dict[int, float]) -> dict[int, int]:
    """Each synset, likeliest first, with a number that stands in for its tag count."""
    ranked = sorted(shares, key=lambda synset: -shares[synset])[:_MOST_SENSES]
    least = max(shares[ranked[-1]], shares[ranked[0]] / _LARGEST_PRIOR) if ranked else 1
    return {synset: max(round(shares[synset] / least - 1), 0) for synset in ranked}


def _searchable_first(words: Sequence[Word], weights: csr_array, confidence: Floats, english: EnglishRows) -> Array:
    """Hides offensive, uncertain and repeated words. Gives the order of the rows: searchable first, then commonest."""
    offensive = set()
    if any(word.senses for word in words):
        synsets, names = load_wordnet().synsets, enumerate(english.table.part("synsets").keys)
        offensive = {place for place, name in names if name in synsets and is_offensive(synsets[name])}
    for word, own in zip(words, confidence.tolist(), strict=True):
        if word.senses:
            offending = sum(lists for synset, lists in word.senses.items() if synset in offensive)
            word.is_searchable &= offending < _OFFENSIVE_SHARE * word.senses.total()
        elif not word.english:
            word.is_searchable &= own >= _LEAST_SEARCHABLE_CONFIDENCE
    vectors = unit(english.mixed(weights))
    for word in [*_english_words(words, vectors, english), *_missed_forms(words, vectors)]:
        word.is_searchable = False
    return np.lexsort(([-word.share for word in words], [not word.is_searchable for word in words]))


def _english_words(words: Sequence[Word], vectors: Floats, english: EnglishRows) -> Iterator[Word]:
    """Lists and dictionaries hold some, such as `drive`. They mean what they do in English, and are far rarer."""
    import wordfreq

    shares, rows = wordfreq.get_frequency_dict("en"), english.row_of
    places = [
        place
        for place, word in enumerate(words)
        if word.key.lower() in rows and shares.get(word.key.lower(), 0) > _COMMONER_IN_ENGLISH * max(word.share, 1e-7)
    ]
    same = english.vectors[[rows[words[place].key.lower()] for place in places]]
    cosines = np.vecdot(vectors[places], same)
    return (words[place] for place, cosine in zip(places, cosines, strict=True) if cosine > _SAME_MEANING)


def _missed_forms(words: Sequence[Word], vectors: Floats) -> Iterator[Word]:
    """Inflections that the lemmatiser took for lemmas: no list has them, and they mean what their start does."""
    searchable = {word.key.lower(): place for place, word in reversed(list(enumerate(words))) if word.is_searchable}
    for place, word in enumerate(words):
        if word.is_searchable and not word.is_listed and len(word.key) > _SHORTEST_STEM:
            stems = (searchable.get(word.key.lower()[:-ending]) for ending in (1, 2))
            if any(stem is not None and vectors[stem] @ vectors[place] > _SAME_WORD for stem in stems):
                yield word
