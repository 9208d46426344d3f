"""Choosing among a word's senses by its context, for one word or for all the content words of a text."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby

import numpy as np

from staticlookup._encode.word_rows import LanguageWords, SifEncoder
from staticlookup._forking import cached_property
from staticlookup._lookup.language import Language
from staticlookup._lookup.lexicon import WordLexicon
from staticlookup._lookup.results import ScoredSense, Tag
from staticlookup._lookup.senses import describe_senses, pos_of_sense
from staticlookup._maths.linalg import Array
from staticlookup._tagging.model import ContextModel
from staticlookup._tagging.reading import Candidates, Span, Word
from staticlookup._tagging.scorer import Context, Scorer, leaning, prior_weights
from staticlookup._text.pipeline import ENGLISH
from staticlookup._text.tokens import Token, has_meaning

_REACH = 50  # in tokens, so that a text without stops costs no more than any other
_REMEMBERED = 50_000
_AT_ONCE = 20_000  # tokens
_MOST_BETWEEN = 3  # words inside a phrase, as in `pick the kids up`
_LONGEST_ARTICLE = 3  # letters, or of a preposition
_NO_CONTENT_KEYS = ("be%2", "not%")  # WordNet has these senses, but they are those of function words

Found = list[tuple[int, int, ScoredSense]]  # in one sentence, each with its start and end
Cut = tuple[int, str, list[Token]]  # a sentence, after the number of its text and that text


def open_tagger(words: WordLexicon) -> "Tagger":
    return LanguageTagger(words) if isinstance(words, Language) else EnglishTagger(words)


class Tagger(ABC):
    """It finds the words of a text that have senses, and ranks those senses."""

    def __init__(self, words: WordLexicon) -> None:
        self._words = words
        self._senses = words.table.part("senses")
        self._roots = lru_cache(_REMEMBERED)(words.roots)

    def rank(self, word: str, context: str, pos: str | None, *, by_topic: bool = False) -> list[ScoredSense]:
        """A tie goes to the earlier sense. `by_topic` has the other words' rows count even beside a context model: the
        scores are then no chances, but mixtures by them agree better with people."""
        if not (senses := self._words.senses(word := self._words.mend(word).text, pos)):
            return []
        shares = self._shares(word, senses, self._words.mend(context).text, by_topic)
        order = np.argsort(-shares, kind="stable")
        return self._described(np.array(senses)[order], shares[order])

    def usage(self, senses: list[int]) -> Array:
        """Gives the senses of one word weights in proportion to their use today."""
        return np.asarray(prior_weights(self._senses, senses) * leaning(self._senses, senses))

    def tag(self, text: str) -> Iterator[Tag]:
        return (tag for _, tags in self._tags([text]) for tag in tags)

    def tag_batch(self, texts: list[str]) -> list[list[Tag]]:
        answers: list[list[Tag]] = [[] for _ in texts]
        for number, tags in self._tags(texts):
            answers[number] += tags
        return answers

    @abstractmethod
    def _shares(self, word: str, senses: list[int], context: str, by_topic: bool) -> Array: ...

    @abstractmethod
    def _find(self, sentences: list[Cut]) -> Iterable[Found]: ...

    def _tags(self, texts: list[str]) -> Iterator[tuple[int, list[Tag]]]:
        """Gives the tags of some sentences at a time, with the number of their text."""
        mended, split = list(map(self._words.mend, texts)), self._words.pipeline.sentence_tokens
        for batch in _batches((i, each.text, tokens) for i, each in enumerate(mended) for tokens in split(each.text)):
            for number, group in groupby(zip(batch, self._find(batch), strict=True), lambda pair: pair[0][0]):
                text, found = texts[number], [each for _, own in group for each in own]
                if mended[number].text is not text:
                    places = mended[number].as_given(each[:2] for each in found)
                    found = [(start, end, each[2]) for (start, end), each in zip(places, found, strict=True)]
                yield number, [Tag(text[start:end], start, end, sense) for start, end, sense in found]

    def _context(self, word: str, around: list[str]) -> Context:
        own = {root for part in self._words.pipeline.words(word) for root in self._roots(part)}
        is_own = np.array([not own.isdisjoint(self._roots(each)) for each in around], bool)
        return Context(around, np.flatnonzero(is_own), is_own)

    def _described(self, positions: Array, scores: Array) -> list[ScoredSense]:
        distinct, places = np.unique(positions, return_inverse=True)
        senses = describe_senses(self._senses, distinct.tolist())
        return [
            ScoredSense(
                each.key, each.synset, each.pos, each.gloss, each.count, each.vector.copy(), score, source=each.source
            )
            for each, score in zip(map(senses.__getitem__, places.tolist()), scores.tolist(), strict=True)
        ]


def _batches(sentences: Iterable[Cut]) -> Iterator[list[Cut]]:
    batch, size = [], 0
    for sentence in sentences:
        batch.append(sentence)
        if (size := size + len(sentence[2])) >= _AT_ONCE:
            yield batch
            batch, size = [], 0
    yield batch


class LanguageTagger(Tagger):
    """With no grammar to go by, it takes the phrases and content words that the encoder finds."""

    def __init__(self, words: Language) -> None:
        super().__init__(words)
        self._encoder = LanguageWords(words)
        self._scorer = Scorer(self._senses, self._encoder.weighted_total)

    def _shares(self, word: str, senses: list[int], context: str, by_topic: bool) -> Array:
        return self._scorer.shares(senses, self.usage(senses), self._context(word, self._words.pipeline.words(context)))

    def _find(self, sentences: list[Cut]) -> Iterator[Found]:
        for _, text, sentence in sentences:
            found, place, tokens = [], 0, [token for token in sentence if has_meaning(token.text)]
            for group, phrase in self._groups(text, tokens):
                first, place, start, end = place, place + len(group), group[0].start, group[-1].end
                key = text[start:end] if phrase is None else self._words.keys[phrase]
                if self._encoder.has_content(token.text for token in group) and (senses := self._words.senses(key)):
                    low = max(0, first - _REACH)
                    around = [token.text for token in tokens[low : place + _REACH]]
                    is_own = np.zeros(len(around), bool)
                    is_own[first - low : place - low] = True
                    context = Context(around, np.flatnonzero(is_own), is_own)
                    shares = self._scorer.shares(senses, self.usage(senses), context)
                    [sense] = self._described(np.array([senses[shares.argmax()]]), shares.max(keepdims=True))
                    found.append((start, end, sense))
            yield found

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
    """The context model finds the content words and phrases, and weighs their senses. A borrowed one does not know the
    table's rows, so a scorer adds what those say."""

    def __init__(self, words: WordLexicon) -> None:
        super().__init__(words)
        self._model = ContextModel.of(words)
        self._reader = self._model.reader
        # Senses that were found by clustering may be of any language.
        self._least_content = 0.5 if len(self._senses) and pos_of_sense(self._senses.keys[0]) else -1

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self._senses, SifEncoder(self._words, hashed=False).weighted_total)

    def usage(self, senses: list[int]) -> Array:
        return np.asarray(Candidates.of([self._reader.entry_of(senses)]).usage() * leaning(self._senses, senses))

    def _shares(self, word: str, senses: list[int], context: str, by_topic: bool) -> Array:
        """Each use of the word counts, as far as it is a content word there."""
        entry, own = self._reader.entry_of(senses, word), self._reader.sentence(ENGLISH.tokens(word)).words
        words = [each for tokens in ENGLISH.sentence_tokens(context) for each in self._reader.sentence(tokens).words]
        wanted = [each for each in own if each.forms]
        places = list(self._uses(wanted, words))
        if places and sum(bool(each.forms) for each in words) <= len(wanted):
            words, places = [], []  # the word alone is no context
        if not places:
            words, places = [*own, self._reader.word(","), *words], [(0, min(len(own), _MOST_BETWEEN + 1) - 1)]
        chances = self._model.chances([words], [[Span(first, last, entry) for first, last in places]])
        shares = np.average(chances.shares.reshape(len(places), -1), 0, chances.content + 1e-3)
        if not (by_topic or self._model.is_borrowed):
            return np.asarray(shares)
        return self._scorer.shares(senses, shares, self._context(word, [each.text for each in words if each.forms]))

    def _uses(self, own: list[Word], words: list[Word]) -> Iterator[tuple[int, int]]:
        """Finds the first and last token of each use of a word or phrase, in any spelling or inflection."""
        wanted, found = ([self._roots(word.text) for word in each] for each in (own, words))
        whole = {"".join(min(roots) for roots in wanted), *self._roots(" ".join(word.text for word in own))}
        for first, roots in enumerate(found) if wanted else ():
            if not whole.isdisjoint(roots):
                yield first, first
            elif not wanted[0].isdisjoint(roots):
                rest = iter(range(first + 1, min(first + len(wanted) + _MOST_BETWEEN, len(found))))
                ends = [next((place for place in rest if not each.isdisjoint(found[place])), 0) for each in wanted[1:]]
                if all(ends):
                    yield first, max(ends, default=first)

    def _find(self, sentences: list[Cut]) -> list[Found]:
        read = [self._reader.sentence(tokens) for _, _, tokens in sentences]
        spans = [self._reader.spans(sentence.words) for sentence in read]
        found: list[Found] = [[] for _ in read]
        if not any(spans):
            return found
        chances = self._model.chances([sentence.words for sentence in read], spans)
        has_content, kept = enumerate((chances.content > self._least_content).tolist()), {}
        for sentence, own, answer in zip(read, spans, found, strict=True):
            free = 0  # the words of a phrase get no tags of their own
            for span, (number, is_content) in zip(own, has_content, strict=False):
                if is_content and span.first >= free:
                    free, kept[number] = span.last + 1, (sentence.tokens, span, answer)
                    if self._model.is_borrowed:
                        self._add_rows(chances.of(number), sentence.words, span)
        best = chances.best()[list(kept)]
        # A phrase's sense is right only if its words make a phrase there.
        is_phrase = [span.last > span.first for _, span, _ in kept.values()]
        scores = chances.shares[best] * np.where(is_phrase, chances.content[list(kept)], 1)
        senses = self._described(chances.candidates.positions[best], scores)
        for (tokens, (first, last, _), answer), sense in zip(kept.values(), senses, strict=True):
            if not sense.key.startswith(_NO_CONTENT_KEYS):
                answer.append((tokens[first].start, tokens[last].end, sense))
        return found

    def _add_rows(self, shares: Array, words: list[Word], span: Span) -> None:
        """Changes the span's `shares` in place."""
        first, end = span.first, span.last + 1
        before, own, after = (
            [word.text for word in each if word.forms]
            for each in (words[max(0, first - _REACH) : first], words[first:end], words[end : end + _REACH])
        )
        context = self._context(" ".join(own), before + own + after)._replace(places=np.arange(len(own)) + len(before))
        shares[:] = self._scorer.shares(span.entry.positions, shares, context)
