"""Choosing among a word's senses by its context, for one word or for all the content words of a text."""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np

from staticlookup._lookup.lexicon import WordLexicon
from staticlookup._lookup.results import ScoredSense, Tag
from staticlookup._lookup.senses import describe_senses
from staticlookup._maths.linalg import Array, Floats, unit
from staticlookup._store.read import StoredPart
from staticlookup._tagging.pos import NO_CONTENT, Entry, Lexicon, Sentence, english_grammar, prior_weights
from staticlookup._text.sentences import sentences_in, tokens_in
from staticlookup._text.tokens import has_word, split_words

# Each is set against the log of the tag count, and was chosen on the dev sets of benchmarks/tagging.py.
_CONTEXT_WEIGHT = 10.0
_GRAMMAR_WEIGHT = 2.0
_WRONG_CASE = 2.0  # what a sense loses if it is a name and the word has no capital, or the other way round
_REACH = 50  # in tokens, so that a text without stops costs no more than any other
_REMEMBERED = 50_000
_NO_CONTENT_KEYS = ("be%2", "not%")  # WordNet has these senses, but they are those of function words


class Disambiguator:
    """`total` adds up the vectors of words, each times a weight."""

    def __init__(self, words: WordLexicon, total: Callable[[list[str], Array], Floats]) -> None:
        self._words = words
        self._senses = words.table.part("senses")
        self._total = total
        self._lexicon = Lexicon(words)
        self._roots = lru_cache(_REMEMBERED)(words.roots)

    def rank(self, word: str, context: str, pos: str | None) -> list[ScoredSense]:
        if not (positions := self._words.senses(word, pos)):
            return []
        around = _words(context)
        evidence = self._evidence(positions, word, around, None)
        if pos is None and (uses := list(self._uses(word, context))):
            entry = self._lexicon.word(word)
            evidence += np.logaddexp.reduce([_form_evidence(sentence, span, entry) for sentence, span in uses])
        return _scored(self._senses, positions, evidence)

    def tag(self, text: str) -> Iterator[Tag]:
        for sentence in self._sentences(text):
            words = _words_by_token(sentence)
            for span, entry in self._content(sentence):
                before = [word for each in words[max(0, span.start - _REACH) : span.start] for word in each]
                own = [word for i in span for word in words[i]]
                after = [word for each in words[span.stop : span.stop + _REACH] for word in each]
                places = np.arange(len(own)) + len(before)
                evidence = self._evidence(entry.positions, sentence.text(span), before + own + after, places)
                [sense] = _scored(self._senses, entry.positions, evidence + _form_evidence(sentence, span, entry), 1)
                start, end = sentence.tokens[span.start].start, sentence.tokens[span.stop - 1].end
                if not sense.key.startswith(_NO_CONTENT_KEYS):
                    yield Tag(text[start:end], start, end, sense)

    def _sentences(self, text: str) -> Iterator[Sentence]:
        return (Sentence(tokens, self._lexicon, english_grammar().common) for tokens in sentences_in(text))

    def _content(self, sentence: Sentence) -> Iterator[tuple[range, Entry]]:
        """The phrases, and the content words outside them."""
        grammar, start = english_grammar(), 0
        while start < len(sentence.tokens):
            phrases = (
                each for each in sentence.phrases_at(start) if grammar.is_phrase(sentence.phrase_features(*each))
            )
            alone = range(start, start + 1)
            span, entry = next(phrases, None) or (alone, self._lexicon.word(sentence.text(alone)))
            if len(span) > 1 or _is_content_word(sentence, span, entry):
                yield span, entry
            start = span.stop

    def _uses(self, word: str, context: str) -> Iterator[tuple[Sentence, range]]:
        """Where `word` or an inflection stands among other words."""
        wanted = [self._roots(token.text) for token in tokens_in(word) if has_word(token.text)]
        for sentence in self._sentences(context) if wanted else ():
            if sum(has_word(token.text) for token in sentence.tokens) > len(wanted):
                found = [self._roots(token.text) for token in sentence.tokens]
                for start in range(len(found) - len(wanted) + 1):
                    if all(own & found[i] for i, own in enumerate(wanted, start)):
                        yield sentence, range(start, start + len(wanted))

    def _evidence(self, positions: list[int], word: str, around: list[str], places: Array | None) -> Array:
        """`word` is at `places` among the words `around`, or else wherever it occurs. It counts for nothing itself,
        since its vector would favour the commonest sense a second time."""
        own = {root for part in split_words(word) for root in self._roots(part)}
        is_own = np.array([not own.isdisjoint(self._roots(each)) for each in around], bool)
        weights = nearness(np.flatnonzero(is_own) if places is None else places, len(around)) * ~is_own
        return _meaning_evidence(self._senses, positions, self._total(around, weights))


def rank_senses(senses: StoredPart, positions: list[int], context: Floats) -> list[ScoredSense]:
    """Best first, where the context is a vector and no sentence."""
    if not positions:
        return []
    return _scored(senses, positions, _meaning_evidence(senses, positions, context))


def _meaning_evidence(senses: StoredPart, positions: list[int], context: Floats) -> Array:
    """From how common each sense is, and its cosine with `context`."""
    cosines = unit(senses.take(positions)) @ unit(context)
    return np.asarray(_CONTEXT_WEIGHT * cosines + np.log(prior_weights(senses, positions)))


def _scored(senses: StoredPart, positions: list[int], evidence: Array, count: int | None = None) -> list[ScoredSense]:
    """The best `count`. A tie goes to the earlier sense."""
    shares = np.exp(evidence - np.logaddexp.reduce(evidence))
    order = np.argsort(-shares, kind="stable")[:count]
    described = describe_senses(senses, [positions[i] for i in order])
    return [ScoredSense(**vars(sense), score=float(shares[i])) for i, sense in zip(order, described, strict=True)]


def _words(text: str) -> list[str]:
    return list(filter(has_word, split_words(text)))


def _words_by_token(sentence: Sentence) -> list[list[str]]:
    """As `_words` has them, which leaves the `'s` of `dog's` in its word."""
    texts = [sentence.text(range(i, i + 1)) for i in range(len(sentence.tokens))]
    for i in range(1, len(texts)):
        if texts[i].startswith("'") and has_word(texts[i]):
            texts[i - 1 : i + 1] = texts[i - 1] + texts[i], ""
    return list(map(_words, texts))


def nearness(places: Array, count: int) -> Array:
    """For each of `count` words, one over the root of its distance from the nearest of `places`."""
    if not len(places):
        return np.ones(count)
    everywhere = np.arange(count)
    after = places.searchsorted(everywhere).clip(max=len(places) - 1)
    distances = np.minimum(abs(places[after] - everywhere), abs(places[(after - 1).clip(0)] - everywhere))
    return np.asarray(1 / np.sqrt(distances.clip(1)))


def _is_content_word(sentence: Sentence, span: range, entry: Entry) -> bool:
    text = sentence.text(span)
    if not entry.positions or len(text) < 2 or text[0] == "'" or not any(map(str.isalpha, text)):
        return False
    if not entry.log_shares:
        return True  # senses found by clustering, in any language
    return english_grammar().log_chances(sentence.word_features(span, entry))[NO_CONTENT] < math.log(0.5)


def _form_evidence(sentence: Sentence, span: range, entry: Entry) -> Array:
    """For each sense, what the neighbours say of its part of speech, in place of that part's share of the tag counts;
    and whether the word's case suits it."""
    chances = english_grammar().log_chances(sentence.word_features(span, entry))
    evidence = np.array([_GRAMMAR_WEIGHT * chances[pos] - entry.log_shares[pos] if pos else 0 for pos in entry.pos])
    if (has_capital := sentence.is_capitalised(span)) is None:
        return evidence
    return np.asarray(evidence - _WRONG_CASE * (np.array(entry.is_name) != has_capital))
