"""A corpus's words: how they are spelt, which rows they have, and which are forms of one another."""

import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from staticlookup._adapt.corpus import END, Corpus, read_tokens
from staticlookup._lookup.lexicon import WordLexicon
from staticlookup._maths.linalg import Array
from staticlookup._store.data import POS_BITS

_MOST_WORDS = 30_000
_LEAST_COUNT = 2
_USUAL_SPELLING = 0.15  # as a share of the word's uses
_FUNCTION_WEIGHT, _GRAMMAR_WEIGHT = 0.2, 0.9  # as smooth inverse frequencies; the second is of a word with no senses
_LEMMA_SHARE = 0.1  # `bearing` is no form of `bear` in a corpus that seldom has the latter
_ENDINGS = [
    (re.compile(ending), stem)
    for ending, stem in {
        "(..+[^su])s": r"\1",
        "(..+(?:[sxz]|[cs]h))es": r"\1",
        "(..+)ie[sd]": r"\1y",
        "(...+)(?:ed|ing)": r"\1",
        "(..+[^e])(?:ed|ing)": r"\1e",
        r"(..+(.))\2(?:ed|ing)": r"\1",
    }.items()
]


class Word(NamedTuple):
    text: str  # in lower case
    spellings: list[str]  # the usual ones, commonest first
    row: int | None  # in the table, of it or else of its lemma


class Vocabulary:
    """The commonest words, in that order. A word's number is its place; `other` stands for any token that is none of
    them, and `end` for a text's end."""

    def __init__(self, corpus: Corpus, lexicon: WordLexicon) -> None:
        self.corpus, self._lexicon = corpus, lexicon
        groups, counts = defaultdict(list), corpus.counts.tolist()
        for number in np.argsort(-corpus.counts, kind="stable")[: np.count_nonzero(corpus.counts)].tolist():
            groups[corpus.spellings[number].lower()].append(number)
        totals = {text: sum(map(counts.__getitem__, numbers)) for text, numbers in groups.items()}
        texts = sorted((text for text in totals if totals[text] >= _LEAST_COUNT), key=lambda text: -totals[text])
        self.numbers = {text: number for number, text in enumerate(texts[:_MOST_WORDS])}
        self.other, self.end = len(self.numbers), len(self.numbers) + 1
        self.counts: Array = np.array([totals[text] for text in self.numbers], np.int64)
        self._of_spelling = np.full(len(counts), self.other, np.int32)
        self._of_spelling[END] = self.end
        self.words = []
        for text, number in self.numbers.items():
            self._of_spelling[own := groups[text]] = number
            usual = [each for each in own if counts[each] >= _USUAL_SPELLING * totals[text]] or own[:1]
            self.words.append(self._word(text, [corpus.spellings[each] for each in usual]))
        self.weights = np.ones(len(self), np.float32)
        if known := {number: word.row for number, word in enumerate(self.words) if word.row is not None}:
            self.weights[list(known)] = lexicon.weights.by_frequency(list(known.values()))
        bits = [None if word.row is None else lexicon.part.number_at("pos", word.row) for word in self.words]
        self.may_be_noun = np.array([not own or bool(own & POS_BITS["n"]) for own in bits], bool)
        self.is_content = np.array([*map(self._has_content, self.words, self.weights.tolist(), bits), False, False])
        self.lemmas = np.array([*map(self._lemma, range(len(self))), self.other, self.end], np.int32)

    def __len__(self) -> int:
        return len(self.numbers)

    def blocks(self) -> "map[Array]":
        """Gives the corpus as the numbers of its words."""
        return map(self._of_spelling.take, self.corpus.blocks())

    def numbers_in(self, text: str) -> tuple[int, ...]:
        return tuple(self.numbers.get(token.decode().lower(), self.other) for token in read_tokens(text, self._lexicon))

    def _word(self, text: str, spellings: list[str]) -> Word:
        return Word(text, spellings, self._lexicon.find(spellings[0]))

    def _has_content(self, word: Word, weight: float, pos: int | None) -> bool:
        pipeline = self._lexicon.pipeline
        if "'" in word.text or not pipeline.content_words(word.text):
            return False
        return weight >= (_GRAMMAR_WEIGHT if pos == 0 else _FUNCTION_WEIGHT)

    def _lemma(self, number: int) -> int:
        """The table knows no forms of a word that it lacks, so English's are found by rule."""
        text, lemmas = self.words[number].text, self._lexicon.lemmas(self.words[number].text)
        found = [lemma.lower() for _, lemma in lemmas]
        if (
            self._lexicon.lists_forms
            and (written := self.words[number].spellings[0]) != text
            and written in self._lexicon.keys
        ):
            return number  # `Fed` is no form of `feed`
        if not found and self._lexicon.lists_forms and text.endswith(("s", "ed", "ing")):
            row = self.words[number].row
            if row is None or not self._lexicon.part.number_at("pos", row):
                found = [match.expand(stem) for rule, stem in _ENDINGS if (match := rule.fullmatch(text))]
        best = min((self.numbers[each] for each in found if each in self.numbers), default=number)
        is_likely = self.counts[best] >= _LEMMA_SHARE * self.counts[number]
        return best if is_likely and self.is_content[best] and self.is_content[number] else number
