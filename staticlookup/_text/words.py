"""Splitting text into words, quickly and in any script."""

import re
from functools import lru_cache

from staticlookup._text.folding import is_wordlike, tidy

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
