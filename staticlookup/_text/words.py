"""Splitting text into words, quickly and in any script."""

import re
from functools import lru_cache

from staticlookup._text.folding import is_wordlike, tidy

_AROUND = "!\"$%&'()*,-./:;<=>?@[\\]^_`{|}~“”„«»¡¿।。、"  # not + or #, for the sake of C++ and C#
_INITIALS = re.compile(r"(\w\.)+\w")
# A run of capitalised words is one name: 'New York' is no mention of York.
_NAME_OR_WORD = re.compile(r"[A-Z]\w*(?: [A-Z]\w*)*|\w+")


def split_words(text: str) -> list[str]:
    """The words and punctuation marks. Hyphens and underscores count as spaces, and apostrophes stay in their words."""
    # One pass of `replace` for each mark that is present is several times faster than a regular expression.
    text = tidy(text)
    for character in set(text):
        if (replacement := _replacement(character)) is not None:
            text = text.replace(character, replacement)
    return text.split()


def has_word(text: str) -> bool:
    return text.isalnum() or any(map(str.isalnum, text))


def word_in_chunk(chunk: str) -> tuple[str, bool, bool]:
    """What stands between two spaces less the marks around it, and whether none stood before it and after it."""
    chunk = tidy(chunk).strip()
    word = chunk.strip(_AROUND).removesuffix("'s")
    return word, chunk.startswith(word), chunk.endswith(word)


def is_initials(word: str) -> bool:
    """As `U.S` is, which has lost its last stop."""
    return bool(_INITIALS.fullmatch(word)) and word[0].isalpha()


def names_and_words(text: str) -> list[str]:
    return _NAME_OR_WORD.findall(text)


def blank_punctuation(text: str) -> str:
    """With a space for each mark that is no part of a word, so that every word keeps its place."""
    return re.sub(r"[^\w.']|\.$|'(?=s\b)", " ", text)


@lru_cache(maxsize=16_384)
def _replacement(character: str) -> str | None:
    if character in "-_":
        return " "
    stays = character in "'\u200c\u200d" or character.isspace() or is_wordlike(character)
    return None if stays else f" {character} "
