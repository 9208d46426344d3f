"""Splitting text into words and punctuation marks, quickly and in any script."""

from functools import lru_cache

from staticlookup._lookup.matching import is_wordlike, tidy

_CLITICS = {"s": None, "d": "would", "ll": "will", "m": "am", "re": "are", "ve": "have"}
_NEGATED_STEMS = {"ca": "can", "wo": "will", "sha": "shall", "ai": "is"}


def split(text: str) -> list[str]:
    """Hyphens and underscores count as spaces, and apostrophes stay in their words."""
    # One pass of `replace` for each mark that is present is several times faster than a regular expression.
    text = tidy(text)
    for character in set(text):
        if (replacement := _replacement(character)) is not None:
            text = text.replace(character, replacement)
    return text.split()


def has_word(text: str) -> bool:
    return text.isalnum() or any(map(str.isalnum, text))


def split_apostrophes(word: str) -> list[str]:
    """The words of `don't`, `dog's` or `l'eau`."""
    stem, _, ending = word.strip("'").rpartition("'")
    if ending.lower() == "t" and stem[-1:].lower() == "n":
        words = [_NEGATED_STEMS.get(stem[:-1].lower(), stem[:-1]), "not"]
    else:
        words = [*stem.split("'"), (_CLITICS.get(ending.lower(), ending) if stem else ending) or ""]
    return [part for each in words for part in each.split("'") if part]


@lru_cache(maxsize=16_384)
def _replacement(character: str) -> str | None:
    if character in "-_":
        return " "
    stays = character in "'\u200c\u200d" or character.isspace() or is_wordlike(character)
    return None if stays else f" {character} "
