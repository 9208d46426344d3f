"""English parts of speech and phrases, by two logistic regressions. New features need them trained again."""

import json
import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from staticlookup._lookup.lexicon import WordLexicon
from staticlookup._lookup.senses import pos_of_sense
from staticlookup._tagging.scorer import prior_weights
from staticlookup._text.english import ROLES
from staticlookup._text.normalise import as_lemma, spaced, tidy
from staticlookup._text.pipeline import ENGLISH
from staticlookup._text.tokens import Token, has_word

_PARTS_OF_SPEECH = "nvar"
_NO_CONTENT = "-"  # the class of a function word, or of a name that WordNet lacks
_REMEMBERED = 50_000

Features = dict[str, float]

_LONGEST_PHRASE = 4
_CLITIC = re.compile(r"['’](?<=\w.)(?:s|d|m|ll|re|ve)$", re.IGNORECASE)
_TITLES = frozenset(["mr", "mrs", "ms", "dr", "prof", "st", "vs"])
_LIKELY = math.log(0.1)
_ENDINGS = ("ing", "ed", "ly", "s")
_PUNCTUATION = {
    **dict.fromkeys(".!?…", "."),
    **dict.fromkeys("\"'`“”‘’", '"'),
    **dict.fromkeys(";:-–—()[]", ";"),
    ",": ",",
}
# Where more of the longer words are capitalised, as in a title, a capital says nothing.
_MOST_CAPITALS = 0.7


class Entry(NamedTuple):
    """A word's senses, with an item to each in the lists."""

    positions: list[int]
    lemmas: list[str]
    pos: list[str | None]
    is_name: list[bool]  # whether WordNet writes it with a capital
    uses: float  # in WordNet's tagged texts
    log_shares: dict[str, float]  # of each of its parts of speech, by those uses


class Inventory:
    """It gives the senses of words and phrases. `common` are the words that stand for themselves in features."""

    def __init__(self, words: WordLexicon, common: Collection[str]) -> None:
        self.common = common
        self._words = words
        self._senses = words.table.part("senses")
        self.word = lru_cache(_REMEMBERED)(self._word)

    def sentence(self, tokens: Sequence[Token]) -> "Sentence":
        return Sentence([part for token in _as_in_treebanks(tokens) for part in self._known_parts(token)], self)

    def phrase(self, text: str) -> Entry | None:
        """Keeps only senses that WordNet also writes as several words: `river bank` is not `riverbank`."""
        if not (self._words.level("senses").variants(text) or self._words.lemmas(text)):
            return None  # as for nearly every run of words, and far quicker to tell
        entry, breaks = self.word(text), spaced(text).count(" ")
        kept = [i for i, lemma in zip(entry.positions, entry.lemmas, strict=True) if spaced(lemma).count(" ") == breaks]
        return self._entry(kept) if kept else None

    def _known_parts(self, token: Token) -> list[Token]:
        """`well-known` has senses and stays whole; `dog-friendly` is taken apart."""
        is_compound = "-" in token.text and token.text.replace("-", "").isalnum()
        if not is_compound or self.word(token.text).positions:
            return [token]
        parts = ENGLISH.tokens(token.text.replace("-", " "))
        return [Token(text, token.start + start, token.start + end) for text, start, end in parts]

    def _word(self, text: str) -> Entry:
        return self._entry(self._words.senses(text))

    def _entry(self, positions: list[int]) -> Entry:
        keys = [self._senses.keys[position] for position in positions]
        lemmas, pos = [key.rpartition("%")[0] for key in keys], list(map(pos_of_sense, keys))
        weights = prior_weights(self._senses, positions).tolist()
        totals = dict.fromkeys(filter(None, pos), 0.0)
        for letter, weight in zip(pos, weights, strict=True):
            if letter:
                totals[letter] += weight
        log_shares = {letter: math.log(total / sum(weights)) for letter, total in totals.items()}
        is_name = list(map(self._is_name, positions, lemmas))
        return Entry(positions, lemmas, pos, is_name, sum(weights) - len(weights), log_shares)

    def _is_name(self, position: int, lemma: str) -> bool:
        synsets = self._senses.table.optional_part("synsets")
        if synsets is None or (synset := synsets.keys.find(self._senses.text_at("synset", position))) is None:
            return False
        spellings = [each for each in synsets.text_at("lemmas", synset).split("\t") if as_lemma(each) == lemma]
        return bool(spellings) and not any(each.islower() for each in spellings)


def _as_in_treebanks(tokens: Sequence[Token]) -> Iterator[Token]:
    """The regressions take `'s` and `'ll` apart from their words, but not `n't`, and a title with its stop."""
    for token, before, after in zip(tokens, [None, *tokens], [*tokens[1:], None], strict=False):
        text, start, end = token
        if _is_title(token, after):
            yield Token(f"{text}.", start, end + 1)
        elif clitic := _CLITIC.search(text):
            cut = start + clitic.start()
            yield from (Token(text[: clitic.start()], start, cut), Token(clitic[0], cut, end))
        elif not (before and _is_title(before, token)):
            yield token


def _is_title(token: Token, after: Token | None) -> bool:
    return token.text.lower() in _TITLES and after == (".", token.end, token.end + 1)


class Sentence:
    """To its neighbours, a common word stands for itself, and any other for its parts of speech."""

    def __init__(self, tokens: list[Token], inventory: Inventory) -> None:
        self.tokens = tokens
        self._inventory = inventory
        self._symbols = [self._symbol(token.text) for token in self.tokens]
        self._first = next((i for i, token in enumerate(self.tokens) if has_word(token.text)), 0)
        capitals = [token.text[0].isupper() for token in self.tokens if len(token.text) > 3]
        self._has_case = sum(capitals) <= _MOST_CAPITALS * len(capitals)

    def text(self, span: range) -> str:
        texts = [tidy(self.tokens[i].text) for i in span]
        return " ".join(texts).replace(" '", "'")

    def phrases_at(self, start: int) -> Iterator[tuple[range, Entry]]:
        """Gives the runs of words from here that have senses, longest first."""
        for end in range(min(start + _LONGEST_PHRASE, len(self.tokens)), start + 1, -1):
            span = range(start, end)
            if all(has_word(self.tokens[i].text) for i in span) and (entry := self._inventory.phrase(self.text(span))):
                yield span, entry

    def is_capitalised(self, span: range) -> bool | None:
        """Gives None where the case tells nothing."""
        has_capital = self.tokens[span.start].text[0].isupper()
        return None if has_capital and (span.start == self._first or not self._has_case) else has_capital

    def word_features(self, span: range, entry: Entry) -> Features:
        word = self.text(span).lower()
        own, kind = self._symbols[span.start] if len(span) == 1 else "PHRASE", _kind(word, entry)
        far_before, before, after, far_after = self._neighbours(span)
        is_inflected = as_lemma(word) not in entry.lemmas
        clues = [
            "always",
            f"own {own}",
            f"ending {word[-2:]}",
            f"inflected {is_inflected} {kind}",
            f"capital {self.is_capitalised(span)} names {any(entry.is_name)} {all(entry.is_name)}",
            f"capital {self.is_capitalised(span)} used {entry.uses > 0} names {all(entry.is_name)}",
            f"-1 {before}",
            f"+1 {after}",
            f"-2 {far_before}",
            f"+2 {far_after}",
            f"-2-1 {far_before} {before}",
            f"-1+1 {before} {after}",
            f"+1+2 {after} {far_after}",
            f"-1 own {before} {own}",
            f"own +1 {own} {after}",
            f"-1 kind {_role(before)} {kind}",
            f"kind +1 {kind} {_role(after)}",
            f"-1+1 roles {_role(before)} {_role(after)}",
            f"-2-1 roles {_role(far_before)} {_role(before)}",
            f"-1 ending {before} {_ending(word)}",
            f"ending +1 {_ending(word)} {after}",
            *(f"lacks {letter}" for letter in _PARTS_OF_SPEECH if letter not in entry.log_shares),
        ]
        return dict.fromkeys(clues, 1.0) | {f"share {letter}": share for letter, share in entry.log_shares.items()}

    def phrase_features(self, span: range, entry: Entry) -> Features:
        first, last = self._symbols[span.start], self._symbols[span.stop - 1]
        _, before, after, _ = self._neighbours(span)
        pos = "".join(sorted(entry.log_shares))
        clues = [
            "always",
            f"lemma {entry.lemmas[0]}",
            f"{pos} length {len(span)}",
            f"{pos} uses {int(math.log2(1 + entry.uses))}",
            f"{pos} first {first}",
            f"{pos} last {last}",
            f"{pos} -1 {before}",
            f"{pos} +1 {after}",
            f"last +1 {last} {after}",
            f"capital {self.is_capitalised(span[-1:])} names {all(entry.is_name)}",
        ]
        return dict.fromkeys(clues, 1.0)

    def _neighbours(self, span: range) -> list[str]:
        places = (span.start - 2, span.start - 1, span.stop, span.stop + 1)
        return [self._symbols[i] if 0 <= i < len(self._symbols) else "." for i in places]

    def _symbol(self, text: str) -> str:
        word = tidy(text).lower()
        if not has_word(word):
            return _PUNCTUATION.get(word, "MARK")
        if word in self._inventory.common:
            return word
        if word.endswith("n't"):
            return "N'T"
        if word[0].isdigit():
            return "NUMBER"
        entry = self._inventory.word(word)
        return "NAME" if text[0].isupper() and all(entry.is_name) else _kind(word, entry)


def _kind(word: str, entry: Entry) -> str:
    """Gives `NV-s` for `banks`: its likely parts of speech, commonest first, and its ending."""
    likely = [letter for letter, share in entry.log_shares.items() if share > _LIKELY]
    return "".join(sorted(likely, key=entry.log_shares.__getitem__, reverse=True)[:2]).upper() + _ending(word)


def _role(symbol: str) -> str:
    """A role is coarser than a symbol, so that what is learnt of `we` holds for `they`."""
    return ROLES.get(symbol, symbol[0] if symbol[0].isupper() else "other")


def _ending(word: str) -> str:
    return next((f"-{ending}" for ending in _ENDINGS if word.endswith(ending) and not word.endswith("ss")), "-")


class Grammar(NamedTuple):
    classes: str
    common: frozenset[str]
    word_weights: Mapping[str, Sequence[float]]  # one to each class
    phrase_weights: Mapping[str, float]

    def log_chances(self, features: Features) -> dict[str, float]:
        known = [name for name in features if name in self.word_weights]
        scores = np.dot([features[name] for name in known], [self.word_weights[name] for name in known])
        return dict(zip(self.classes, (scores - np.logaddexp.reduce(scores)).tolist(), strict=True))

    def has_content(self, features: Features) -> bool:
        return self.log_chances(features)[_NO_CONTENT] < math.log(0.5)

    def is_phrase(self, features: Features) -> bool:
        """Tells whether words that can be a phrase are one here, as `look up` is not in `look up the road`."""
        return sum(self.phrase_weights.get(name, 0) * value for name, value in features.items()) > 0


@cache
def english_grammar() -> Grammar:
    stored = json.loads(Path(__file__).with_name("grammar.json").read_text(encoding="utf-8"))
    return Grammar(stored["classes"], frozenset(stored["common"]), stored["words"], stored["phrases"])
