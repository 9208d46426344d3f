"""Forms that are common enough to have a row, but should only stand for another word."""

from collections.abc import Iterable, Iterator
from importlib.resources import files

from staticlookup._text import contractions


def respellings(words: Iterable[str]) -> Iterator[tuple[str, str]]:
    """codespell's misspellings that have one correction, and the possessives among `words`."""
    for line in (files("codespell_lib") / "data" / "dictionary.txt").read_text(encoding="utf-8").splitlines():
        typo, _, meant = line.partition("->")
        if typo.isalpha() and "," not in meant:
            yield typo, meant
    yield from ((word, word[:-2]) for word in words if word.endswith("'s") and word not in contractions())
