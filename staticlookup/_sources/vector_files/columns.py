"""What a level's Parquet file says of each key, gathered from all the parts of its table."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from staticlookup._lookup.senses import pos_of_sense, pos_of_synset
from staticlookup._store.data import LEVELS, POS_BITS
from staticlookup._store.read import StoredPart, StoredTable

Columns = dict[str, Sequence[Any]]

# Every level has these, with None for what is not known.
COMMON = ("lemma", "pos", "gloss", "frequency", "tag_count")
# Each column's type, in the file's order.
TYPES = {
    **dict.fromkeys(["lemma", "pos", "gloss"], str),
    **dict.fromkeys(["frequency", "tag_count"], int),
    **{"synset": str, "lemmas": list, "source": str, "minor": bool},
}


def columns_of(part: StoredPart) -> Columns:
    if part.name not in LEVELS.values():
        return {}
    found = {"words": _of_words, "senses": _of_senses}.get(part.name, _of_synsets)(part)
    unknown = [None] * len(part)
    return {name: found.get(name, unknown) for name in TYPES if name in COMMON or name in found}


def _of_words(words: StoredPart) -> Columns:
    table, keys = words.table, list(words.keys)
    # English's sense keys are in lower case.
    as_lemma: Callable[[str], str] = str if table.language else str.lower
    tags = _tag_counts(table, lambda senses: map(_lemma_of_sense, senses.keys))
    found: Columns = {}
    if tags is not None:
        found["tag_count"] = [tags.get(as_lemma(key)) for key in keys]
    if (lemmas := words.texts("lemma")) is not None:
        found["lemma"] = [lemma or key for key, lemma in zip(keys, lemmas, strict=True)]
    elif (forms := table.optional_part("forms")) is not None:
        inflected = dict(zip(forms.keys, forms.texts("lemmas") or (), strict=False))
        found["lemma"] = [_lemma_of_word(key, inflected.get(key, ""), tags or {}) for key in keys]
    if (bits := words.numbers("pos")) is not None:
        letters = {own: ",".join(pos for pos, bit in POS_BITS.items() if int(own) & bit) for own in set(bits.tolist())}
        found["pos"] = [letters[own] or None for own in bits.tolist()]
    if (frequency := words.numbers("frequency")) is not None:
        found["frequency"] = [None if count < 0 else int(count) for count in frequency.tolist()]
    if (minor := words.numbers("minor")) is not None:
        found["minor"] = (minor != 0).tolist()
    return found


def _lemma_of_word(word: str, entries: str, tags: dict[str, int]) -> str:
    """A word that is both a lemma and an inflection is its own if it was ever tagged so: `glasses`, but not `banks`."""
    lemmas = [entry[2:] for entry in entries.split("\t") if entry]
    if not lemmas or tags.get(word):
        return word
    return max([word, *lemmas], key=lambda lemma: tags.get(lemma, -1 if lemma == word else -0.5))


def _of_senses(senses: StoredPart) -> Columns:
    keys = list(senses.keys)
    found: Columns = {"lemma": list(map(_lemma_of_sense, keys)), "pos": list(map(pos_of_sense, keys))}
    if (priors := senses.numbers("prior")) is not None:
        found["tag_count"] = [None if count < 0 else int(count) for count in priors.tolist()]
    if (names := senses.texts("synset")) is not None:
        found["synset"] = list(names)
        found |= _from_synsets(senses.table, found["synset"])
    if (glosses := senses.texts("gloss")) is not None:
        others = found.get("gloss", [None] * len(keys))
        found["gloss"] = [own or other for own, other in zip(glosses, others, strict=True)]
    return found


def _of_synsets(part: StoredPart) -> Columns:
    """It serves concepts too, which have the synsets' names."""
    keys = list(part.keys)
    found: Columns = {"pos": list(map(pos_of_synset, keys)), **_from_synsets(part.table, keys)}
    if (lines := part.texts("lemmas")) is not None:
        found["lemmas"] = [line.split("\t") if line else [] for line in lines]
        found["lemma"] = [lemmas[0].replace("_", " ") if lemmas else None for lemmas in found["lemmas"]]
    if (tags := _tag_counts(part.table, lambda senses: senses.texts("synset") or ())) is not None:
        found["tag_count"] = list(map(tags.get, keys))
    return found


def _from_synsets(table: StoredTable, names: Sequence[str]) -> Columns:
    found: Columns = {}
    if (synsets := table.optional_part("synsets")) is not None:
        for column in ("gloss", "source"):
            if (lines := synsets.texts(column)) is not None:
                by_name = dict(zip(synsets.keys, lines, strict=True))
                found[column] = [by_name.get(name) or None for name in names]
    return found


def _tag_counts(table: StoredTable, owners: Callable[[StoredPart], Any]) -> dict[str, int] | None:
    """The sum of the senses' tag counts for each of their `owners`."""
    if (senses := table.optional_part("senses")) is None or (priors := senses.numbers("prior")) is None:
        return None
    counts: Counter[str] = Counter()
    for owner, prior in zip(owners(senses), priors.tolist(), strict=False):
        counts[owner] += max(int(prior), 0)
    return counts


def _lemma_of_sense(key: str) -> str:
    return (key.rpartition("%")[0] or key).replace("_", " ")
