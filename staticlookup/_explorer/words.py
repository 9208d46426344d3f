"""What the pages say of a word, in one table or in two."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from staticlookup import InputError, Match, Meaning, Neighbour, Table, TableError, UnknownKeyError
from staticlookup._explorer.tables import Named

LONGEST_WORD = 200
_NEAREST, _TO_A_MEANING, _TRANSLATIONS = 12, 6, 3
_HEADINGS = ("table", "word", "meaning", "share", "pos", "gloss", "senses", "neighbour", "score")


@dataclass(frozen=True)
class NumberedMeaning:
    """In a comparison, `counterparts` numbers the other word's meanings that share a synset with this one, and
    `translations` are words for it in the other language."""

    number: int
    meaning: Meaning
    neighbours: list[Neighbour]
    counterparts: Sequence[int] = ()
    translations: Sequence[str] = ()

    @property
    def synsets(self) -> set[str]:
        return {sense.synset for sense in self.meaning.senses if sense.synset}


@dataclass(frozen=True)
class Word:
    """`match` is None where the table can make nothing of the `text`."""

    source: Named
    text: str
    match: Match | None
    suggestions: Sequence[str]
    nearest: list[Neighbour]
    meanings: list[NumberedMeaning]

    @property
    def credits(self) -> list[str]:
        return sorted({sense.source for each in self.meanings for sense in each.meaning.senses if sense.source})

    def rows(self) -> Iterator[Sequence[object]]:
        start = (self.source.title, self.text)
        yield from ((*start, *[""] * 5, key, round(score, 4)) for key, score in self.nearest)
        for each in self.meanings:
            meaning, keys = each.meaning, " ".join(sense.key for sense in each.meaning.senses)
            about = (*start, each.number, round(meaning.share, 4), meaning.pos, meaning.gloss, keys)
            yield from ((*about, key, round(score, 4)) for key, score in each.neighbours)
            if not each.neighbours:
                yield *about, "", ""


def sheet_of(*words: Word) -> list[Sequence[object]]:
    return [_HEADINGS, *(row for word in words for row in word.rows())]


def look_up(source: Named, text: str) -> Word:
    if len(text) > LONGEST_WORD:
        raise InputError(f"a word or phrase may have {LONGEST_WORD} characters, and this has {len(text):,}")
    table, match = source.table, None
    suggestions: Sequence[str] = ()
    has_words = "word" in table.levels
    if has_words:
        try:
            match = table.lookup(text)
            if match.key is None:
                table.get_index(text)
        except UnknownKeyError as error:
            suggestions = error.suggestions
    if match and not np.any(match.vector):
        match = None
    nearest = table.most_similar([match.key or match.vector], topn=_NEAREST, exclude_variants=True) if match else []
    meanings = table.meanings(text) if "sense" in table.levels else []
    near = table.neighbours_of(meanings, _TO_A_MEANING) if has_words else [[] for _ in meanings]
    numbered = [NumberedMeaning(number, *pair) for number, pair in enumerate(zip(meanings, near, strict=True), 1)]
    return Word(source, text, match, suggestions, nearest, numbered)


def compare(first: Named, text: str, second: Named, other_text: str = "") -> tuple[Word, Word]:
    """Without `other_text`, the second word is the same one, or its likeliest translation in another language."""
    word, language = look_up(first, text), _in_space_of(first, second)
    if not other_text and language and word.match:
        other_text = next(iter(_translations(language, word.match.vector, word.meanings)), "")
    other = look_up(second, other_text or text)
    return _beside(word, other), _beside(other, word)


def _beside(word: Word, other: Word) -> Word:
    language = _in_space_of(word.source, other.source)
    meanings = [
        replace(
            each,
            counterparts=[its.number for its in other.meanings if its.synsets & each.synsets],
            translations=_translations(language, each.meaning.vector, [each]) if language else (),
        )
        for each in word.meanings
    ]
    return replace(word, meanings=meanings)


def _in_space_of(source: Named, target: Named) -> Table | None:
    """Gives the target's language, if that is another and it shares the source's space."""
    try:
        return None if source.language == target.language else source.table.language(target.language)
    except (TableError, InputError):
        return None


def _translations(language: Table, vector: np.ndarray, meanings: list[NumberedMeaning]) -> list[str]:
    """Of the nearest words, those come first whose own senses cover most of the `meanings`."""

    def cover(key: str) -> float:
        synsets = {sense.synset for sense in language.senses_of(key)} if "sense" in language.levels else set()
        return sum(each.meaning.share for each in meanings if each.synsets & synsets)

    nearest = [key for key, _ in language.most_similar([vector], topn=_NEAREST)]
    return sorted(nearest, key=cover, reverse=True)[:_TRANSLATIONS]
