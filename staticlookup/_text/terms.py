"""The terms of keyword search: the stems of words, and of the parts and wholes of codes and of names in programs.

Saved indexes hold them. Raise `RULES` with any change to what a text gives, so that those are made again.
"""

import re
from collections.abc import Callable, Container, Iterator
from itertools import groupby, pairwise

from staticlookup._forking import LOCK, cached_property
from staticlookup._text import languages
from staticlookup._text.normalise import unaccented
from staticlookup._text.pipeline import Pipeline

RULES = 1

_UNSPACED = "".join(languages.UNSPACED.values())
_WORD = rf"(?>[^\W_{_UNSPACED}]|[{languages.DIACRITICS}])++(?:(?<=[a-zA-Z])[+#]++(?!\w))?"
# A run of an unspaced script; words with only a sign between them, as in `E-4012`, `os.path` and `l'eau`; or an emoji.
_UNIT = rf"(?P<run>[{_UNSPACED}]++)|{_WORD}(?>(?:[-_.'/@]++|::?|(?<=\d),(?=\d)){_WORD})*+|[{languages.EMOJI}]"
_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
# `E-4012` is `E4012`, but 3.10 is not 310.
_JOINT = re.compile(r"[_'/@,]|(?<!\d)[-.:]|[-.:](?!\d)")
_ASCII_PIECE = re.compile(r"[a-z]+(?:[+#]++(?!\w))?|[0-9]+")
_AROUND = '"(),.:;!?'
_LONGEST_STEMMED = 40


class Terms:
    """Reads chunks, which are what stands between spaces. `lemma` serves where Snowball has no stemmer."""

    def __init__(self, pipeline: Pipeline, lemma: Callable[[str], str | None]) -> None:
        self._pipeline, self._lemma = pipeline, lemma

    def of(self, chunk: str) -> list[str]:
        """A script without spaces gives each character and each pair of them, which needs no dictionary."""
        if chunk.isascii() and chunk.isalpha() and chunk[1:].islower():
            return [self._stem(chunk)]
        if chunk.isascii() and (word := chunk.strip(_AROUND)) != chunk and word.isalpha():
            return self.of(word)
        terms: list[str] = []
        for unit, is_run in self._units(chunk):
            if is_run:
                run = self._pipeline.fold(unit)
                terms += [*run, *map("".join, pairwise(run))]
                continue
            if len(words := self._word.findall(unit)) > 1:
                terms.append(self._stem(_JOINT.sub("", unit)))
            terms += (term for word in words for term in self._of_word(word))
        return terms

    def required(self, chunk: str) -> list[str]:
        """Gives the terms of any text that holds the chunk, in whatever case and within whatever longer code."""
        return [
            term
            for unit, is_run in self._units(chunk)
            for term in (self.of(unit) if is_run else map(self._stem, self._word.findall(unit)))
        ]

    def spelling(self, text: str) -> str:
        """Gives the words as written but for case, accents and signs, each between spaces, to seek a phrase in."""
        if text.isascii():
            return f" {' '.join(_ASCII_PIECE.findall(text.lower()))} "
        return f" {' '.join(self._piece.findall(self._fold(self._pipeline.normal(text))))} "

    def closeness(self, spelling: str, text: str) -> int:
        """For a `spelling` that is in that of `text`: 2 if it stands alone, 1 if it is part of a longer code, as 3.10
        is of 3.10.2, and 0 if it starts or ends inside a word."""
        # Folding would turn hyphens and underscores into spaces.
        text = text.lower() if text.isascii() else self._fold(re.sub("[-_]", ".", self._pipeline.normal(text)))
        wanted, closest = spelling.split(), 0
        pieces = list((_ASCII_PIECE if text.isascii() else self._piece).finditer(text))
        for i, first in enumerate(pieces):
            if first[0] == wanted[0] and [each[0] for each in pieces[i : i + len(wanted)]] == wanted:
                start, end = first.start(), pieces[i + len(wanted) - 1].end()
                sides = text[max(0, start - 2) : start][::-1], text[end : end + 2]
                if not any(re.match("[a-z0-9]", side) for side in sides):
                    closest = max(closest, 2 - any(re.match("[-_.][a-z0-9]", side) for side in sides))
        return closest

    def matches(self, chunk: str, wanted: Container[str]) -> Iterator[str]:
        """Gives the words of the chunk that have a `wanted` term."""
        for unit, is_run in self._units(chunk):
            if is_run:
                yield from self._matches_in_run(unit, wanted)
            elif len(words := self._word.findall(unit)) > 1 and self._stem(_JOINT.sub("", unit)) in wanted:
                yield unit
            else:
                yield from (word for word in words if any(term in wanted for term in self._of_word(word)))

    def _matches_in_run(self, run: str, wanted: Container[str]) -> Iterator[str]:
        """Lone characters count only where no pair matches."""
        fold = self._pipeline.fold
        found = {i + step for i in range(len(run) - 1) if fold(run[i : i + 2]) in wanted for step in (0, 1)}
        found = found or {i for i, character in enumerate(run) if fold(character) in wanted}
        for is_found, places in groupby(range(len(run)), found.__contains__):
            if is_found:
                yield "".join(run[i] for i in places)

    def _units(self, chunk: str) -> Iterator[tuple[str, bool]]:
        for unit in self._unit.finditer(self._pipeline.normal(chunk)):
            is_possessive = unit[0][-2:] in ("'s", "'S")
            yield unit[0][:-2] if is_possessive else unit[0], unit["run"] is not None

    def _of_word(self, word: str) -> list[str]:
        parts = _PART.findall(word) if word.isascii() and word.isalnum() else []
        return [self._stem(each) for each in ([word, *parts] if len(parts) > 1 else [word])]

    def _stem(self, word: str) -> str:
        lower = self._pipeline.lower(word)
        if len(word) <= _LONGEST_STEMMED and (word.isalpha() or not any(map(str.isdigit, word))):
            lower = self._stemmer(lower) or lower
        return lower if lower.isascii() else self._fold(lower)

    def _fold(self, text: str) -> str:
        return unaccented(self._pipeline.fold(text))

    @cached_property
    def _stemmer(self) -> Callable[[str], str | None]:
        import snowballstemmer

        if (name := languages.STEMMERS.get(self._pipeline.code)) not in snowballstemmer.algorithms():
            return self._lemma
        stemmer = snowballstemmer.stemmer(name)

        def stem(word: str) -> str:
            with LOCK:  # it keeps its work in itself
                return str(stemmer.stemWord(word))

        return stem

    @cached_property
    def _unit(self) -> re.Pattern[str]:
        return re.compile(_UNIT)

    @cached_property
    def _word(self) -> re.Pattern[str]:
        return re.compile(f"{_WORD}|[{languages.EMOJI}]")

    @cached_property
    def _piece(self) -> re.Pattern[str]:
        letter = rf"[^\W\d_{_UNSPACED}]|[{languages.DIACRITICS}]"
        return re.compile(rf"(?>{letter})++(?:[+#]++(?!\w))?|\d+|[{_UNSPACED}{languages.EMOJI}]")
