"""Reading a query: its terms, and the phrases, codes and names that a text may hold exactly."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from staticlookup._errors import UnknownKeyError
from staticlookup._lookup.language import Language
from staticlookup._search.texts import HASH
from staticlookup._text.english import CLOSED_CLASSES
from staticlookup.documents._encoding import Analyser
from staticlookup.documents._segments import hashed

PARAGRAPH = 15  # a query with more words that count is prose, and no request

_QUOTED = re.compile('["“„«「『]([^"“”„«»「」『』]+)["”“»」』]')
# Letters with digits, four digits, `snake_case`, `camelCase`, `os.path`, an address, or `C++`.
_CODE = re.compile(
    r"[A-Za-z][-.]?\d|\d[-.]?[A-Za-z]|\d(?:[-./:]?\d){3}|\d\.\d|[a-z][A-Z]|\w\w(?:[_.@]|::)\w|[A-Za-z][+#]"
)
_YEAR = re.compile(r"(?:1[5-9]|20)\d\ds?")
# A word of a script without spaces ends where one of another begins.
_FOREIGN = re.compile(r"([0-9A-Za-z][!-~]*)")
# `log out`, `not found` and `get` say something in a query.
_STOP_WORDS = CLOSED_CLASSES - {
    "up",
    "down",
    "out",
    "off",
    "back",
    "no",
    "not",
    "without",
    "none",
    "get",
    "mine",
    "one",
}
_STOP_SHARE = 0.002  # of running text
_REMEMBERED = 4096


class Word(NamedTuple):
    """A chunk of a query. `terms` and `required` are hashes, as `Terms` explains them."""

    text: str
    terms: list[int]
    required: list[int]
    is_stop: bool
    is_code: bool
    is_name: bool


class Query(NamedTuple):
    """`words` are those that count: all but the stop words, unless nothing else is left."""

    text: str
    words: list[Word]
    quoted: list[list[Word]]
    named: list[list[Word]]  # codes and names
    whole: list[Word]


class QueryReader:
    """Terms are those of the texts' `analyser`, and the query is in the language of `own`."""

    def __init__(self, analyser: Analyser, own: Analyser) -> None:
        self.analyser, self.own = analyser, own
        self._word = lru_cache(_REMEMBERED)(self._read_word)
        self._other_spellings = lru_cache(_REMEMBERED)(self._find_other_spellings)

    def read(self, text: str, holders: Callable[[list[int]], list[int]]) -> Query:
        """A word that no text holds gives way to a spelling of it that some do."""
        mended = self.own.mended(text)
        whole = self._words(mended)
        quoted = [words for phrase in _QUOTED.findall(mended) if (words := self._words(phrase))]
        content = [word for word in whole if not word.is_stop]
        if self.own is self.analyser and len(content) <= PARAGRAPH:
            for i, count in enumerate(holders([word.terms[0] for word in content])):
                if not count and content[i].text.isalpha():
                    others = self._other_spellings(content[i].text)
                    content[i] = next((other for other in others if all(holders(other.terms))), content[i])
        return Query(text, content or whole, quoted, list(self._named(whole)), whole)

    def matches(self, query: Query, passage: str) -> list[str]:
        """Gives the words of `passage` that share a term with the query, each once."""
        terms, words = self.analyser.terms, [*query.words, *(word for phrase in query.quoted for word in phrase)]
        wanted = set()
        for own in (terms.of(word.text) for word in words):
            # The `E` of `E-4012` alone is no match.
            wanted |= {
                term for term in own if len(own) == 1 or not (term in _STOP_WORDS or re.fullmatch("[a-z0-9]", term))
            }
        chunks = dict.fromkeys(self.analyser.mended(passage).split())
        return list(dict.fromkeys(word for chunk in chunks for word in terms.matches(chunk, wanted)))

    def _words(self, text: str) -> list[Word]:
        chunks = text.split()
        if not text.isascii() and any(map(self.own.lexicon.pipeline.is_run, set(text))):
            chunks = _FOREIGN.sub(r" \1 ", text).split()
        return [word for word in map(self._word, chunks) if word.terms]

    def _named(self, words: list[Word]) -> Iterator[list[Word]]:
        """One capital at the start of a query, or of a German noun, makes no name."""
        yield from ([word] for word in words if word.is_code)
        for is_name, group in groupby(words, lambda word: word.is_name):
            if is_name:
                run = list(group)
                is_plain = run[0] is words[0] or self.own.lexicon.pipeline.capitalises_nouns
                if len(run) > 1 or run[0].text.isupper() or not is_plain:
                    yield run

    def _read_word(self, chunk: str) -> Word:
        terms = self.analyser.terms
        if chunk.isascii() and chunk.isalpha() and chunk[1:] == chunk[1:].lower():  # as most are
            hashes, is_stop = _hashes(terms.of(chunk)), self._is_stop(chunk)
            return Word(chunk, hashes, hashes, is_stop, False, chunk[0].isupper() and not is_stop)
        bare = self.own.lexicon.pipeline.bare(chunk)
        is_stop, is_code = self._is_stop(bare), bool(_CODE.search(bare) and not _YEAR.fullmatch(bare))
        is_name = bare[:1].isupper() and not (is_stop or is_code)
        return Word(bare, _hashes(terms.of(chunk)), _hashes(terms.required(chunk)), is_stop, is_code, is_name)

    def _find_other_spellings(self, word: str) -> list[Word]:
        """Gives its British or American form, or the word that it is a typo for."""
        lexicon = self.own.lexicon
        spellings = lexicon.regional_spellings(word.lower())
        if word.islower() and lexicon.match(word) is None:
            with suppress(UnknownKeyError):
                spellings = [*spellings, *(meant for _, meant in lexicon.lookup(word, correct=True).corrections)]
        return [other for other in map(self._word, spellings) if other.terms]

    def _is_stop(self, word: str) -> bool:
        """`IT`, `US` and `WHO` are none."""
        lexicon = self.own.lexicon
        if len(word) > 1 and word.isupper():
            return False
        if not isinstance(lexicon, Language):
            return word.lower() in _STOP_WORDS
        is_common = sum(map(lexicon.share, lexicon.variants(word))) >= _STOP_SHARE
        return is_common and not lexicon.pipeline.is_run(word)


def _hashes(terms: list[str]) -> list[int]:
    return [int.from_bytes(hashed(term), "little") & HASH for term in terms]
