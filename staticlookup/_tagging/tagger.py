"""Choosing among a word's senses by its context, for one word or for all the content words of a text."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from staticlookup._encode.word_rows import LanguageWords, SifEncoder
from staticlookup._lookup.language import Language
from staticlookup._lookup.lexicon import WordLexicon
from staticlookup._lookup.results import ScoredSense, Tag
from staticlookup._lookup.senses import describe_senses
from staticlookup._maths.linalg import Array
from staticlookup._tagging.pos import Entry, Inventory, Sentence, english_grammar
from staticlookup._tagging.scorer import Context, Scorer
from staticlookup._text.mend import Span
from staticlookup._text.pipeline import ENGLISH
from staticlookup._text.tokens import Token, has_meaning, has_word

# Each is set against the log of the tag count, and was chosen on the dev sets of benchmarks/tagging.py.
_GRAMMAR_WEIGHT = 2.0
_WRONG_CASE = 2.0  # what a sense loses if it is a name and the word has no capital, or the other way round
_REACH = 50  # in tokens, so that a text without stops costs no more than any other
_REMEMBERED = 50_000
_LONGEST_ARTICLE = 3  # letters, or of a preposition
_NO_CONTENT_KEYS = ("be%2", "not%")  # WordNet has these senses, but they are those of function words


def open_tagger(words: WordLexicon) -> "Tagger":
    senses = words.table.part("senses")
    if isinstance(words, Language):
        encoder = LanguageWords(words)
        return LanguageTagger(words, Scorer(senses, encoder.weighted_total), encoder)
    return EnglishTagger(words, Scorer(senses, SifEncoder(words, hashed=False).weighted_total))


class Tagger(ABC):
    """It finds the words of a text that have senses, and ranks those senses by its `scorer`."""

    def __init__(self, words: WordLexicon, scorer: Scorer) -> None:
        self._words = words
        self._senses = words.table.part("senses")
        self._scorer = scorer
        self._roots = lru_cache(_REMEMBERED)(words.roots)

    def rank(self, word: str, context: str, pos: str | None) -> list[ScoredSense]:
        return self._rank(self._words.mend(word).text, self._words.mend(context).text, pos)

    def tag(self, text: str) -> Iterator[Tag]:
        mended = self._words.mend(text)
        senses = dict(self._tag(mended.text))
        for (start, end), sense in zip(mended.as_given(senses), senses.values(), strict=True):
            yield Tag(text[start:end], start, end, sense)

    @abstractmethod
    def _rank(self, word: str, context: str, pos: str | None) -> list[ScoredSense]: ...

    @abstractmethod
    def _tag(self, text: str) -> Iterator[tuple[Span, ScoredSense]]: ...

    def _context(self, word: str, around: list[str], places: Array | None = None) -> Context:
        """`word` is at `places` among the words `around`, or else wherever it occurs."""
        own = {root for part in self._words.pipeline.words(word) for root in self._roots(part)}
        is_own = np.array([not own.isdisjoint(self._roots(each)) for each in around], bool)
        return Context(around, np.flatnonzero(is_own) if places is None else places, is_own)

    def _ranked(
        self, senses: list[int], context: Context, by_form: Array | float = 0, count: int | None = None
    ) -> list[ScoredSense]:
        """Gives the best `count`, having added `by_form` to their scores. A tie goes to the earlier sense."""
        scores = self._scorer.scores(senses, context) + by_form
        shares = np.exp(scores - np.logaddexp.reduce(scores))
        order = np.argsort(-shares, kind="stable")[:count]
        described = describe_senses(self._senses, [senses[i] for i in order])
        return [ScoredSense(**vars(sense), score=float(shares[i])) for i, sense in zip(order, described, strict=True)]


class LanguageTagger(Tagger):
    """With no grammar to go by, it takes the phrases and content words that the `encoder` finds."""

    def __init__(self, words: WordLexicon, scorer: Scorer, encoder: LanguageWords) -> None:
        super().__init__(words, scorer)
        self._encoder = encoder

    def _rank(self, word: str, context: str, pos: str | None) -> list[ScoredSense]:
        senses = self._words.senses(word, pos)
        return self._ranked(senses, self._context(word, self._words.pipeline.words(context))) if senses else []

    def _tag(self, text: str) -> Iterator[tuple[Span, ScoredSense]]:
        for sentence in self._words.pipeline.sentence_tokens(text):
            place, tokens = 0, [token for token in sentence if has_meaning(token.text)]
            for group, phrase in self._groups(text, tokens):
                first, place, start, end = place, place + len(group), group[0].start, group[-1].end
                key = text[start:end] if phrase is None else self._words.keys[phrase]
                if self._encoder.has_content(token.text for token in group) and (senses := self._words.senses(key)):
                    low = max(0, first - _REACH)
                    around = [token.text for token in tokens[low : place + _REACH]]
                    is_own = np.zeros(len(around), bool)
                    is_own[first - low : place - low] = True
                    [sense] = self._ranked(senses, Context(around, np.flatnonzero(is_own), is_own), count=1)
                    yield (start, end), sense

    def _groups(self, text: str, tokens: list[Token]) -> Iterator[tuple[list[Token], int | None]]:
        for group, phrase in self._encoder.groups(text, tokens):
            if phrase is not None and self._only_spells_a_name(group, phrase):
                yield from (([token], None) for token in group)
            else:
                yield group, phrase

    def _only_spells_a_name(self, group: list[Token], phrase: int) -> bool:
        """A common word in lower case after its article is no name: `la paz` is peace, but `nueva york` the city."""
        words, (*before, last) = self._words, (token.text for token in group)
        if self._encoder.has_content(before) or any(len(word) > _LONGEST_ARTICLE for word in before):
            return False
        is_only_a_name = not any(words.keys[row].islower() for row in words.variants(words.keys[phrase]))
        return is_only_a_name and last.islower() and words.exact_row(last) is not None and bool(words.senses(last))


class EnglishTagger(Tagger):
    """It also weighs each word's part of speech and case."""

    def __init__(self, words: WordLexicon, scorer: Scorer) -> None:
        super().__init__(words, scorer)
        self._inventory = Inventory(words, english_grammar().common)

    def _rank(self, word: str, context: str, pos: str | None) -> list[ScoredSense]:
        if not (senses := self._words.senses(word, pos)):
            return []
        uses = self._uses(word, context) if pos is None else ()
        by_form = [_form_evidence(sentence, span, self._inventory.word(word)) for sentence, span in uses]
        evidence = np.logaddexp.reduce(by_form) if by_form else 0
        return self._ranked(senses, self._context(word, ENGLISH.words(context)), evidence)

    def _tag(self, text: str) -> Iterator[tuple[Span, ScoredSense]]:
        for sentence in self._sentences(text):
            words = _words_by_token(sentence)
            for span, entry in self._content(sentence):
                before = [word for each in words[max(0, span.start - _REACH) : span.start] for word in each]
                own = [word for i in span for word in words[i]]
                after = [word for each in words[span.stop : span.stop + _REACH] for word in each]
                context = self._context(sentence.text(span), before + own + after, np.arange(len(own)) + len(before))
                [sense] = self._ranked(entry.positions, context, _form_evidence(sentence, span, entry), 1)
                start, end = sentence.tokens[span.start].start, sentence.tokens[span.stop - 1].end
                if not sense.key.startswith(_NO_CONTENT_KEYS):
                    yield (start, end), sense

    def _sentences(self, text: str) -> Iterator[Sentence]:
        return map(self._inventory.sentence, ENGLISH.sentence_tokens(text))

    def _content(self, sentence: Sentence) -> Iterator[tuple[range, Entry]]:
        """Gives the phrases, and the content words outside them."""
        grammar, start = english_grammar(), 0
        while start < len(sentence.tokens):
            phrases = (
                each for each in sentence.phrases_at(start) if grammar.is_phrase(sentence.phrase_features(*each))
            )
            alone = range(start, start + 1)
            span, entry = next(phrases, None) or (alone, self._inventory.word(sentence.text(alone)))
            if len(span) > 1 or _is_content_word(sentence, span, entry):
                yield span, entry
            start = span.stop

    def _uses(self, word: str, context: str) -> Iterator[tuple[Sentence, range]]:
        """Finds where `word` or an inflection stands among other words."""
        own = self._inventory.sentence(ENGLISH.tokens(word)).tokens
        wanted = [self._roots(token.text) for token in own if has_word(token.text)]
        for sentence in self._sentences(context) if wanted else ():
            if sum(has_word(token.text) for token in sentence.tokens) > len(wanted):
                found = [self._roots(token.text) for token in sentence.tokens]
                for start in range(len(found) - len(wanted) + 1):
                    if all(own & found[i] for i, own in enumerate(wanted, start)):
                        yield sentence, range(start, start + len(wanted))


def _words_by_token(sentence: Sentence) -> list[list[str]]:
    """Gives them as the pipeline's `words` does, which leaves the `'s` of `dog's` in its word."""
    texts = [sentence.text(range(i, i + 1)) for i in range(len(sentence.tokens))]
    for i in range(1, len(texts)):
        if texts[i].startswith("'") and has_word(texts[i]):
            texts[i - 1 : i + 1] = texts[i - 1] + texts[i], ""
    return list(map(ENGLISH.words, texts))


def _is_content_word(sentence: Sentence, span: range, entry: Entry) -> bool:
    text = sentence.text(span)
    if not entry.positions or len(text) < 2 or text[0] == "'" or not any(map(str.isalpha, text)):
        return False
    if not entry.log_shares:
        return True  # senses found by clustering, in any language
    return english_grammar().has_content(sentence.word_features(span, entry))


def _form_evidence(sentence: Sentence, span: range, entry: Entry) -> Array:
    """Scores each sense by what the neighbours say of its part of speech, in place of that part's share of the tag
    counts, and by whether the word's case suits it."""
    chances = english_grammar().log_chances(sentence.word_features(span, entry))
    evidence = np.array([_GRAMMAR_WEIGHT * chances[pos] - entry.log_shares[pos] if pos else 0 for pos in entry.pos])
    if (has_capital := sentence.is_capitalised(span)) is None:
        return evidence
    return np.asarray(evidence - _WRONG_CASE * (np.array(entry.is_name) != has_capital))
