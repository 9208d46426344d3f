"""Encoding and tagging text in a language other than English, by its word rows and its lists of senses."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from staticlookup._forking import cached_property
from staticlookup._lookup.language import Language
from staticlookup._lookup.results import ScoredSense, Tag
from staticlookup._maths.linalg import Floats, unit
from staticlookup._tagging.tagger import nearness, rank_senses
from staticlookup._text.normalise import without_markup
from staticlookup._text.sentences import Token, sentences_in

_REMEMBERED = 20_000
_LONGEST_PHRASE = 4
_WORD_SHARE = 0.5  # of its words, which a phrase keeps
_LEAST_CONTENT_WEIGHT = 0.2  # that of a word that makes up a thousandth of all text, about
_REACH = 50


class Term(NamedTuple):
    row: int | None
    weight: float
    vector: Floats  # times the weight


class Reader:
    def __init__(self, language: Language) -> None:
        self._language = language
        self._words = language.part
        self._composer = language.composer
        self._weights = language.weights
        self._width = self._words.table.manifest.dimensions
        self._lemma = lru_cache(_REMEMBERED)(lambda word: language.lemma(word) or word)
        self._term = lru_cache(_REMEMBERED)(self._new_term)

    def encode(self, texts: list[str]) -> Floats:
        return np.array(list(map(self.encode_one, texts)), np.float32).reshape(len(texts), self._width)

    def encode_one(self, text: str) -> Floats:
        text, total = without_markup(text), np.zeros(self._width, np.float32)
        for words, phrase in self._groups(text, self._language.pipeline.tokens(text)):
            terms = [self._term(word.text) for word in words]
            for term in terms:
                total += term.vector if phrase is None else _WORD_SHARE * term.vector
            if phrase is not None:
                total += max(term.weight for term in terms) * self._words.take([phrase])[0]
        return unit(total)

    def guessed_words(self, text: str) -> list[str]:
        words = dict.fromkeys(word.text for word in self._language.pipeline.tokens(without_markup(text)))
        return [word for word in words if word[0].isalpha() and self._term(word).row is None]

    def rank(self, word: str, context: str, pos: str | None) -> list[ScoredSense]:
        senses = self._words.table.part("senses")
        around = [each.text for each in self._language.pipeline.tokens(context)]
        own = {root for part in self._language.pipeline.tokens(word) for root in self._language.roots(part.text)}
        is_own = np.array([not own.isdisjoint(self._language.roots(each)) for each in around], bool)
        weights = nearness(np.flatnonzero(is_own), len(around)) * ~is_own
        return rank_senses(senses, self._language.senses(word, pos), weights @ self._vectors(around))

    def tag(self, text: str) -> Iterator[Tag]:
        senses = self._words.table.part("senses")
        for start, end in _sentence_spans(text):
            sentence = text[start:end]
            words, place = self._language.pipeline.tokens(sentence), 0
            for group, phrase in self._groups(sentence, words):
                first, place = place, place + len(group)
                written = sentence[group[0].start : group[-1].end]
                key = written if phrase is None else self._words.keys[phrase]
                if not self._has_content(group) or not (positions := self._language.senses(key, None)):
                    continue
                low = max(0, first - _REACH)
                around = [word.text for word in words[low : place + _REACH]]
                weights = nearness(np.arange(first, place) - low, len(around))
                weights[first - low : place - low] = 0
                sense = rank_senses(senses, positions, weights @ self._vectors(around))[0]
                yield Tag(written, start + group[0].start, start + group[-1].end, sense)

    def _has_content(self, words: list[Token]) -> bool:
        return any(
            self._term(word.text).weight >= _LEAST_CONTENT_WEIGHT
            and word.text[0].isalpha()
            and (len(word.text) > 1 or self._language.pipeline.is_run(word.text))
            for word in words
        )

    def _vectors(self, words: list[str]) -> Floats:
        return np.array([self._term(word).vector for word in words], np.float32).reshape(len(words), self._width)

    def _groups(self, text: str, words: list[Token]) -> Iterator[tuple[list[Token], int | None]]:
        """Each word alone, or the words of the longest phrase that starts there, with its row."""
        start = 0
        while start < len(words):
            end, row = self._phrase_at(text, words, start) or (start + 1, None)
            yield words[start:end], row
            start = end

    def _phrase_at(self, text: str, words: list[Token], start: int) -> tuple[int, int] | None:
        """Its first word may be inflected, or all of them."""
        first = words[start]
        if not (openings := self._openings(first.text)):
            return None
        for end in range(min(start + _LONGEST_PHRASE, len(words)), start + 1, -1):
            rest = text[first.end : words[end - 1].end]
            phrases = [opening + rest for opening in openings]
            if rest.split() == (others := [word.text for word in words[start + 1 : end]]):
                phrases.append(" ".join([openings[-1], *map(self._lemma, others)]))
            for phrase in phrases:
                if (rows := self._language.variants(phrase)) and self._has_content(words[start:end]):
                    return end, rows[0]
        return None

    @cached_property
    def _openings(self) -> Callable[[str], list[str]]:
        fold = self._language.pipeline.fold
        firsts = {fold(key.partition(" ")[0]) for key in self._words.keys if " " in key}

        @lru_cache(_REMEMBERED)
        def openings(word: str) -> list[str]:
            forms = (self._language.pipeline.normal(word), self._language.lemma(word))
            return [form for form in forms if form and fold(form) in firsts]

        return openings

    def _new_term(self, word: str) -> Term:
        """A capital may only mark the start of a sentence, so the commonest case counts."""
        is_number = word[0].isdigit()
        if found := self._language.match(word):
            spellings = self._language.variants(word) if word[0].isupper() else []
            row = max([found[0], *spellings], key=self._language.share)
            lemma = self._words.keys.find(self._language.lemma(word) or "")
            weight = float(self._weights.of([row] if lemma is None else [row, lemma]).min())
            vector = weight * unit(self._words.take([row])[0])
            return Term(row, weight, vector + self._composer.arbitrary([word])[0] if is_number else vector)
        vector = self._composer.from_subwords([word])[0][0]
        return Term(None, 1, vector + self._composer.arbitrary([word])[0] if is_number or not vector.any() else vector)


def _sentence_spans(text: str) -> Iterator[tuple[int, int]]:
    return ((tokens[0].start, tokens[-1].end) for tokens in sentences_in(text))
