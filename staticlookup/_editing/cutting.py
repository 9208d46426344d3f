"""Cutting rows and levels out of a table, and adding rows to it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from staticlookup._arrays import Array
from staticlookup._errors import InputError
from staticlookup._format.data import UNKNOWN_COUNT, Part, TableData
from staticlookup._format.encoder import ENCODER
from staticlookup._format.levels import TRANSFORM, WORD_PARTS
from staticlookup._format.read import StoredTable
from staticlookup._lookup.columns import lemmas_of, optional_part
from staticlookup._lookup.language import LETTERS
from staticlookup._lookup.senses import sense_positions
from staticlookup._lookup.weights import corpus_size
from staticlookup._text.folding import spaced


def keep_words(table: StoredTable, data: TableData, positions: list[int]) -> TableData:
    """The words, their senses, the synsets and concepts of those, their inflections, and every piece."""
    if not positions:
        raise InputError("the list of words to keep is empty")
    parts = {**data.parts, "words": data.parts["words"].select(positions)}
    words = parts["words"].keys
    lemmas = set(map(spaced, words)) | {spaced(lemma) for word in words for _, lemma in lemmas_of(table, word)}
    names: set[str] = set()
    if (senses := optional_part(table, "senses")) is not None:
        kept = {position for word in words for position in sense_positions(senses, word, None)}
        parts["senses"] = parts["senses"].select(sorted(kept))
        names.update(parts["senses"].texts.get("synset", ()))
    for name in parts.keys() & {"synsets", "concepts"}:
        parts[name] = _mentioning(parts[name], lemmas, names)
    if "forms" in parts:
        parts["forms"] = _mentioning(parts["forms"], {f"{pos}:{lemma}" for lemma in lemmas for pos in "nvar"}, set())
    about = dict(data.about)
    if "frequency" in parts["words"].numbers:
        about["corpus_words"] = corpus_size(table.part("words"))
    # The sentence rows would outweigh a few words many times over.
    return replace(data, parts=parts, about=about, extras=_extras_named(data, TRANSFORM, LETTERS))


def keep_levels(table: StoredTable, names: Sequence[str]) -> TableData:
    """Only these parts are read. Senses that lose their synsets take the glosses with them."""
    table.check_checksums()
    kept = {*names, *(WORD_PARTS if "words" in names else ())}
    parts = {name: table.part(name).read() for name in table.manifest.parts if name in kept}
    if "senses" in parts and "synsets" not in parts and "synsets" in table.manifest.parts:
        senses, synsets = parts["senses"], table.part("synsets")
        if "synset" in senses.texts and "gloss" not in senses.texts:
            gloss_of = dict(zip(synsets.keys, synsets.texts("gloss") or (), strict=False))
            glosses = [gloss_of.get(name, "") for name in senses.texts["synset"]]
            parts["senses"] = replace(senses, texts={**senses.texts, "gloss": glosses})
    extras = {name: table.tensors(name) for name in table.extras if name == TRANSFORM or "words" in parts}
    return TableData(parts, table.manifest.about, extras)


def drop_kept_texts(data: TableData) -> TableData:
    """Kept contexts and sentences are large, and refer to rows by their positions."""
    return replace(data, extras=_extras_named(data, TRANSFORM, ENCODER, LETTERS))


def _extras_named(data: TableData, *names: str) -> dict[str, dict[str, Array]]:
    return {name: tensors for name, tensors in data.extras.items() if name in names}


def append_rows(data: TableData, new: Mapping[str, Part]) -> TableData:
    """Each of the table's parts, followed by the keys of `new` that it lacks. They must be in its space."""
    parts = {name: _appended(part, new[name]) if name in new else part for name, part in data.parts.items()}
    return replace(data, parts=parts)


def _appended(old: Part, new: Part) -> Part:
    known = set(old.keys)
    new = new.select([i for i, key in enumerate(new.keys) if key not in known])
    if not new.keys:
        return old
    # Frequencies in another corpus do not compare with the table's.
    new = replace(new, numbers={name: column for name, column in new.numbers.items() if name != "frequency"})
    names = [*old.numbers, "count"] if "count" in new.numbers else list(old.numbers)
    return Part(
        [*old.keys, *new.keys],
        None if old.vectors is None else np.concatenate([old.matrix, new.matrix]),
        {name: np.concatenate([_column_or_blanks(part, name) for part in (old, new)]) for name in names},
        {name: [*column, *new.texts.get(name, [""] * len(new.keys))] for name, column in old.texts.items()},
    )


def _column_or_blanks(part: Part, name: str) -> Array:
    blank = UNKNOWN_COUNT if name in ("count", "frequency") else 0
    return part.numbers.get(name, np.full(len(part.keys), blank))


def _mentioning(part: Part, lemmas: set[str], names: set[str]) -> Part:
    rows = zip(part.keys, part.texts.get("lemmas", [""] * len(part.keys)), strict=True)
    return part.select(
        [i for i, (key, own) in enumerate(rows) if key in names or not lemmas.isdisjoint(map(spaced, own.split("\t")))]
    )
