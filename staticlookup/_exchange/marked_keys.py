"""Taking the marks of languages and parts of speech off a vector file's keys."""

from collections import Counter
from pathlib import Path

from staticlookup._errors import InputError
from staticlookup._exchange.rows import Imported
from staticlookup._format.data import Part
from staticlookup._userfiles.marks import marked_example, without_marks

_LANGUAGES_SHOWN = 10


def without_key_marks(path: Path, imported: Imported, language: str | None) -> Imported:
    """Of the rows of one word, such as `run_VERB` and `run_NOUN`, the first becomes `run`; the rest keep their keys."""
    part, notes = imported
    if marked_example(part.keys) is None and language is None:
        return Imported(part, [*notes, "--strip-marks has no effect, since most keys have no mark"])
    bare = list(map(without_marks, part.keys))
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
    notes = [
        *notes,
        *(f"stripped the marks of {len(changed):,} key(s): {old!r} is now {new!r}" for old, new in changed[:1]),
    ]
    if later := [key for row, key in zip(kept, keys, strict=True) if key != bare[row].word]:
        notes.append(f"{len(later):,} key(s), such as {later[0]!r}, keep their marks, since another row has the word")
    if len(kept) == len(bare):
        return Imported(Part(keys, part.matrix), notes)
    return Imported(
        Part(keys, part.matrix[kept]), [*notes, f"left out {len(bare) - len(kept):,} row(s) in other languages"]
    )
