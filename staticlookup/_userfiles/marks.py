"""Marks of a language or a part of speech on every word of a file, as in `/c/en/cat`, `cat_NOUN` and `cat-n`."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

_UNIVERSAL = "NOUN|PROPN|VERB|AUX|ADJ|ADV|ADP|PRON|DET|NUM|PART|INTJ|[CS]?CONJ|SYM|PUNCT|X"
_PENN = "NNP?S?|VB[DGNPZ]?|JJ[RS]?|RB[RS]?|[NVJAR]"
_ENTITIES = "PERSON|ORG|GPE|LOC|NORP|PRODUCT|EVENT|DATE"  # sense2vec's
_SUFFIX = re.compile(rf"(.+)(?:[-_|/#.](?:{_UNIVERSAL}|{_PENN}|{_ENTITIES})|[-_|/#.](?:[nvjars]|noun|verb|adj|adv))")
_PREFIX = re.compile(r"(?:/c/([a-z]{2,3})/|/?([a-z]{2})[/:])([^/]+)(?:/[nvars])?")
_SAMPLED = 1000


class Bare(NamedTuple):
    word: str
    language: str | None = None


def without_marks(key: str) -> Bare:
    if found := _PREFIX.fullmatch(key):
        return Bare(found[3], found[1] or found[2])
    return Bare(found[1] if (found := _SUFFIX.fullmatch(key)) else key)


def marked_example(keys: Sequence[str]) -> str | None:
    """One with a mark, if most have one. A few words that look so, such as `rock-n` or `vitamin_A`, are just words."""
    sample = list(islice(keys, _SAMPLED))
    marked = [key for key in sample if without_marks(key).word != key]
    return marked[0] if 2 * len(marked) > len(sample) else None


def advice_on_marks(keys: Sequence[str]) -> str | None:
    """For a table with these keys, in which no plain word can be found."""
    if (example := marked_example(keys)) is None:
        return None
    return (
        f"the table's keys carry marks, as in {example!r:.60}; to find {without_marks(example).word!r:.60}, "
        "import the vector file with `staticlookup convert FILE FOLDER --strip-marks`"
    )
