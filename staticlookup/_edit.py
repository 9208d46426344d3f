"""Cutting a stored table down to some words, some levels or fewer dimensions."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from staticlookup._errors import InputError
from staticlookup._lookup import open_lexicon
from staticlookup._maths.linalg import Affine, fit_spectrum
from staticlookup._store.data import LETTERS, LEVELS, TRANSFORM, WORD_PARTS, Part, TableData
from staticlookup._store.read import StoredTable
from staticlookup._text.normalise import spaced

_FITTED_ROWS = 200_000


def _keep_words(table: StoredTable, data: TableData, positions: list[int]) -> TableData:
    """The words, their senses, the synsets and concepts of those, their inflections, and every piece."""
    if not positions:
        raise InputError("the list of words to keep is empty")
    parts = {**data.parts, "words": data.parts["words"].select(positions)}
    words, lexicon = parts["words"].keys, open_lexicon(table)
    lemmas = set(map(spaced, words)) | {spaced(lemma) for word in words for _, lemma in lexicon.lemmas(word)}
    names: set[str] = set()
    if "senses" in parts:
        kept = {position for word in words for position in lexicon.senses(word)}
        parts["senses"] = parts["senses"].select(sorted(kept))
        names.update(parts["senses"].texts.get("synset", ()))
    for name in parts.keys() & {"synsets", "concepts"}:
        parts[name] = _mentioning(parts[name], lemmas, names)
    if "forms" in parts:
        parts["forms"] = _mentioning(parts["forms"], {f"{pos}:{lemma}" for lemma in lemmas for pos in "nvar"}, set())
    about = dict(data.about)
    if "frequency" in parts["words"].numbers:
        about["corpus_words"] = lexicon.weights.corpus_size
    # The sentence rows would outweigh a few words many times over.
    extras = {name: tensors for name, tensors in data.extras.items() if name in (TRANSFORM, LETTERS)}
    return TableData(parts, about, extras)


def keep_levels(table: StoredTable, names: Sequence[str]) -> TableData:
    """Only these parts are read. Senses that lose their synsets take the glosses with them."""
    table.check_checksums()
    kept = {*names, *(WORD_PARTS if "words" in names else ())}
    parts = {name: table.part(name).read() for name in table.manifest.parts if name in kept}
    if "senses" in parts and "synsets" not in parts and "synsets" in table.manifest.parts:
        senses, synsets = parts["senses"], table.part("synsets")
        if "synset" in senses.texts and "gloss" not in senses.texts:
            rows = list(map(synsets.keys.find, senses.texts["synset"]))
            taken = {
                column: ["" if row is None else synsets.text_at(column, row) for row in rows]
                for column in ("gloss", "source")
                if column == "gloss" or synsets.texts(column)
            }
            parts["senses"] = replace(senses, texts=senses.texts | taken)
    extras = {name: table.tensors(name) for name in table.extras if name == TRANSFORM or "words" in parts}
    return TableData(parts, table.manifest.about, extras)


def _mentioning(part: Part, lemmas: set[str], names: set[str]) -> Part:
    rows = zip(part.keys, part.texts.get("lemmas", [""] * len(part.keys)), strict=True)
    return part.select(
        [i for i, (key, own) in enumerate(rows) if key in names or not lemmas.isdisjoint(map(spaced, own.split("\t")))]
    )


def derive(table: StoredTable, words: list[int] | None, dimensions: int | None) -> TableData:
    """`words` are the positions of the words to keep."""
    table.check_checksums()
    projection = None if dimensions is None else _principal_components(table, dimensions)
    data = table.read()
    if words is not None:
        data = _keep_words(table, data, sorted(set(words))).with_step("subset", {"words": len(set(words))})
    if projection is not None:
        data = data.mapped(projection).with_step("pca", {"dimensions": projection.matrix.shape[1]})
    return data


def _principal_components(table: StoredTable, dimensions: int) -> Affine:
    """Fitted before any subset is taken, so that subsets of one table stay in one space."""
    width = table.manifest.dimensions
    if not isinstance(dimensions, (int, np.integer)) or not 0 < dimensions <= width:
        raise InputError(f"dimensions should be a whole number from 1 to the table's {width}, found {dimensions!r}")
    levels = [name for name in LEVELS.values() if table.manifest.parts.get(name)]
    if not levels:
        raise InputError(f"{table.folder} has no rows to fit fewer dimensions on")
    return fit_spectrum(table.part(levels[0]).take_checked(slice(_FITTED_ROWS)), dimensions=dimensions)
