"""A word's weights on the English table's rows: what the lists say, blended with the predictions and cut to the few
that are stored. The resulting rows also decide which words are searchable."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array

from staticlookup._maths.linalg import Array, Floats, row_norms, unit
from staticlookup._store.read import StoredTable
from staticlookup_builder.languages.vocabulary import Word
from staticlookup_builder.lexicon.wordnet import is_offensive, load_wordnet

# These were chosen on Spanish Multi-SimLex.
_TAG_COUNT_POWER = 0.15
_ENGLISH_LEMMAS = 3
_LEMMA_WEIGHT = 0.8

_PREDICTION_WEIGHT = 0.7  # times its confidence; chosen on Spanish Multi-SimLex
_LEAST_CONFIDENCE = 0.02
_LEAST_LIKENESS, _RARE_READING = 0.4, 0.4
_FURTHER_ROWS = 10
_LEAST_FURTHER_WEIGHT = 2 / 63  # as a share of the largest
_MOST_SENSES = 200
# A sense is taken to be as common as it is in English, in several lists, and near the prediction.
_PRIOR_TAG_POWER, _PRIOR_NEARNESS = 0.5, 5.0
_LARGEST_PRIOR = 255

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
    def tag_counts(self) -> Array:
        """How often each synset was seen in English text."""
        synsets = {name: place for place, name in enumerate(self.table.part("synsets").keys)}
        counts = np.zeros(len(synsets))
        if "senses" in self.table.manifest.parts:
            senses = self.table.part("senses")
            if (prior := senses.numbers("prior")) is not None:
                for name, count in zip(senses.texts("synset") or (), prior.clip(0).tolist(), strict=False):
                    counts[synsets.get(name, 0)] += count * (name in synsets)
        return counts

    @cached_property
    def lemma_rows(self) -> list[list[int]]:
        """The words of each synset."""
        rows, synsets = self.row_of, self.table.part("synsets")
        lines = synsets.texts("lemmas") or [""] * len(synsets)
        return [[rows[lemma] for lemma in line.split("\t") if lemma in rows] for line in lines]

    def of_length_one(self, weights: csr_array) -> csr_array:
        """Scales each row of weights so that it gives a unit vector, or nothing."""
        lengths = row_norms(self.mixed(weights))
        return csr_array(weights.multiply(1 / np.where(lengths > 0, lengths, 1)[:, None]))

    def mixed(self, weights: csr_array) -> Floats:
        return np.asarray(weights @ self.vectors, dtype=np.float32)

    def weights(self, rows: Sequence[dict[int, float]]) -> csr_array:
        columns = np.array([column for row in rows for column in row], np.int64)
        values = np.array([value for row in rows for value in row.values()], np.float32)
        return csr_array((values, columns, np.cumsum([0, *map(len, rows)])), (len(rows), len(self.vectors)))


class Predictions(NamedTuple):
    weights: csr_array
    vectors: Floats  # that those weights give
    confidence: Floats  # the cosine that the best candidates are expected to have with the word's true row


def listed_weights(words: Sequence[Word], english: EnglishRows) -> csr_array:
    """A word's synsets, the English words that most of them share, and its translations."""
    first = len(english.keys)
    odds = (1 + english.tag_counts) ** _TAG_COUNT_POWER if any(word.senses for word in words) else ()
    synsets = [{first + each: lists * odds[each] for each, lists in word.senses.items()} for word in words]
    lemmas = [_shared_lemmas(word, english) for word in words]
    translations = [dict.fromkeys(word.english, 1.0) for word in words]
    by_synset, by_lemma, translated = map(english.of_length_one, map(english.weights, (synsets, lemmas, translations)))
    return english.of_length_one(by_synset + _LEMMA_WEIGHT * by_lemma + translated)


def _shared_lemmas(word: Word, english: EnglishRows) -> dict[int, float]:
    votes: Counter[int] = Counter()
    for synset, lists in word.senses.items():
        for row in (rows := english.lemma_rows[synset]):
            votes[row] += lists / len(rows)  # type: ignore[assignment]
    return dict(votes.most_common(min(_ENGLISH_LEMMAS, 1 + len(word.senses))))


def mix(
    words: Sequence[Word], listed: csr_array, predictions: Predictions, english: EnglishRows
) -> Iterator[tuple[Word, dict[int, float], list[int]]]:
    """Gives each word that has a row, in the order of storing. It keeps the weights of its synsets and of a few further
    rows, and the priors of those synsets."""
    weights = _blend(words, listed, predictions, english)
    for place in _searchable_first(words, weights, predictions.confidence, english).tolist():
        entries = slice(*weights.indptr[place : place + 2])
        if own := dict(zip(weights.indices[entries].tolist(), weights.data[entries].tolist(), strict=True)):
            least = _LEAST_FURTHER_WEIGHT * (max(own.values()) or 1)
            ranked = _ranked_senses(words[place], predictions.vectors[place], english)
            further = sorted((row for row in own if row not in ranked and own[row] >= least), key=lambda row: -own[row])
            kept = {row: own.get(row, 0) for row in [*ranked, *further[:_FURTHER_ROWS]]}
            yield words[place], kept, list(ranked.values())


def _blend(words: Sequence[Word], listed: csr_array, predictions: Predictions, english: EnglishRows) -> csr_array:
    """Adds the predictions to the lists' weights, and settles which listed words are mere inflections."""
    listed_rows, predicted = english.mixed(listed), predictions.vectors
    agreement = np.vecdot(listed_rows, predicted)
    # The lists give `la` a musical note, and `de` a letter. So common a word is what the teacher takes it for.
    is_function_word = np.array([word.is_function_word for word in words])
    list_weights = np.where(is_function_word, (2 * agreement - 0.4).clip(0.05, 1), 1)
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


def _ranked_senses(word: Word, prediction: Floats, english: EnglishRows) -> dict[int, int]:
    """The row of each synset, likeliest first, with a number that stands in for its tag count."""
    if len(word.senses) < 2:
        return {len(english.keys) + synset: 0 for synset in word.senses}
    synsets, lists = np.array(list(word.senses.items())).T
    rows = len(english.keys) + synsets
    odds = lists * (1 + english.tag_counts[synsets]) ** _PRIOR_TAG_POWER
    odds *= np.exp(_PRIOR_NEARNESS * (english.vectors[rows] @ prediction))
    counts = np.rint(odds / max(odds.min(), odds.max() / _LARGEST_PRIOR) - 1).clip(0)
    return {int(rows[each]): int(counts[each]) for each in np.argsort(-odds, kind="stable")[:_MOST_SENSES]}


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
