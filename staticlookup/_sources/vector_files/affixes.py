"""The affixes that other tools put on keys, as in `/c/en/cat` and `cat_NOUN`. `--strip-marks` removes them."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from staticlookup._errors import InputError
from staticlookup._store.data import Part

_UNIVERSAL = "NOUN|PROPN|VERB|AUX|ADJ|ADV|ADP|PRON|DET|NUM|PART|INTJ|[CS]?CONJ|SYM|PUNCT|X"
_PENN = "NNP?S?|VB[DGNPZ]?|JJ[RS]?|RB[RS]?|[NVJAR]"
_ENTITIES = "PERSON|ORG|GPE|LOC|NORP|PRODUCT|EVENT|DATE"  # sense2vec's
_SUFFIX = re.compile(rf"(.+)(?:[-_|/#.](?:{_UNIVERSAL}|{_PENN}|{_ENTITIES})|[-_|/#.](?:[nvjars]|noun|verb|adj|adv))")
_PREFIX = re.compile(r"(?:/c/([a-z]{2,3})/|/?([a-z]{2})[/:])([^/]+)(?:/[nvars])?")
_SAMPLED = 1000
_LANGUAGES_SHOWN = 10


class Bare(NamedTuple):
    word: str
    language: str | None = None


def without_affix(key: str) -> Bare:
    if found := _PREFIX.fullmatch(key):
        return Bare(found[3], found[1] or found[2])
    return Bare(found[1] if (found := _SUFFIX.fullmatch(key)) else key)


def affixed_example(keys: Sequence[str]) -> str | None:
    """Returns a key with an affix, if most have one. A few, such as `rock-n` or `vitamin_A`, are just words."""
    sample = list(islice(keys, _SAMPLED))
    affixed = [key for key in sample if without_affix(key).word != key]
    return affixed[0] if 2 * len(affixed) > len(sample) else None


def advice_on_affixes(keys: Sequence[str]) -> str | None:
    """Explains why no plain word is found in a table with these keys, if their affixes are the cause."""
    if (example := affixed_example(keys)) is None:
        return None
    return (
        f"the table's keys carry marks, as in {example!r:.60}; to find {without_affix(example).word!r:.60}, "
        "import the vector file with `staticlookup convert FILE FOLDER --strip-marks`"
    )


def strip_affixes(path: Path, part: Part, language: str | None) -> tuple[Part, list[str]]:
    """Of the rows of one word, such as `run_VERB` and `run_NOUN`, the first becomes `run`; the rest keep their keys."""
    if affixed_example(part.keys) is None and language is None:
        return part, ["--strip-marks has no effect, since most keys have no mark"]
    bare = list(map(without_affix, part.keys))
    languages = Counter(each.language for each in bare if each.language)
    listing = ", ".join(code for code, _ in languages.most_common(_LANGUAGES_SHOWN)) or "none"
    if language is not None and language not in languages:
        raise InputError(f"{path} has no keys in the language {language!r}; its commonest are: {listing}")
    if language is None and len(languages) > 1:
        raise InputError(f"{path} has keys in {len(languages):,} languages ({listing}); keep one with --language")
    kept = [row for row, each in enumerate(bare) if language in (None, each.language)]
    taken, keys = {part.keys[row] for row in kept}, []
    for row in kept:
        keys.append(part.keys[row] if bare[row].word in taken else bare[row].word)
        taken.add(keys[-1])
    changed = [(part.keys[row], key) for row, key in zip(kept, keys, strict=True) if key != part.keys[row]]
    notes = [f"stripped the marks of {len(changed):,} key(s): {old!r} is now {new!r}" for old, new in changed[:1]]
    if later := [key for row, key in zip(kept, keys, strict=True) if key != bare[row].word]:
        notes.append(f"{len(later):,} key(s), such as {later[0]!r}, keep their marks, since another row has the word")
    if len(kept) == len(bare):
        return Part(keys, part.matrix), notes
    return Part(keys, part.matrix[kept]), [*notes, f"left out {len(bare) - len(kept):,} row(s) in other languages"]
