"""The ways in which one word is written."""

from collections.abc import Iterator
from typing import Literal

from staticlookup._text.english import regional_spellings
from staticlookup._text.folding import bare_word, normalised, tidy, unaccented

Case = Literal["lower", "capitalised", "upper"]


def case_of(text: str, *, every_letter: bool = False) -> Case:
    """By the two ends, which makes `PhD` upper and `MP3` capitalised; with `every_letter`, the other way round."""
    is_upper = text.isupper() if every_letter else text[0].isupper() and text[-1].isupper()
    if is_upper:
        return "upper"
    return "capitalised" if text[0].isupper() else "lower"


def usual_casings(text: str) -> set[str]:
    return {text, text.lower(), text.casefold(), text.capitalize(), text.title(), text.upper()}


def other_spellings(text: str) -> Iterator[str]:
    """Likeliest first."""
    if (bare := bare_word(text)) != text:
        yield tidy(text).strip()
        yield bare
    if not bare.isascii():
        yield normalised("NFD", bare)
        yield unaccented(bare)
    yield from regional_spellings(bare.lower())
