"""Smaller tables from a larger one: fewer words, or fewer dimensions."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from staticlookup._errors import InputError
from staticlookup._format.data import LEVELS, Part, TableData
from staticlookup._format.read import StoredTable
from staticlookup._lookup.columns import lemmas_of, optional_part
from staticlookup._lookup.senses import sense_positions
from staticlookup._lookup.weights import corpus_size
from staticlookup._maths.spectrum import Affine, fit_spectrum
from staticlookup._text.folding import spaced

_FITTED_ROWS = 200_000


def derive(table: StoredTable, words: list[int] | None, dimensions: int | None) -> TableData:
    """`words` are the positions of the words to keep."""
    projection = None if dimensions is None else _principal_components(table, dimensions)
    data = table.read()
    if words is not None:
        data = _recorded(_subset(table, data, sorted(set(words))), "subset", {"words": len(set(words))})
    if projection is not None:
        data = _recorded(_projected(data, projection), "pca", {"dimensions": dimensions})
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


def _projected(data: TableData, projection: Affine) -> TableData:
    extras = {
        name: {**tensors, "vectors": projection(tensors["vectors"])} if "vectors" in tensors else tensors
        for name, tensors in data.extras.items()
    }
    transform = extras.get("transform", {})
    whole = Affine(transform["matrix"], transform["shift"]).then(projection) if "matrix" in transform else projection
    extras["transform"] = {**transform, "matrix": whole.matrix, "shift": whole.shift}
    return replace(data.mapped(projection), extras=extras)


def _subset(table: StoredTable, data: TableData, positions: list[int]) -> TableData:
    """The words, their senses, the synsets and concepts of those, their inflections, and every piece."""
    if not positions:
        raise InputError("the list of words to keep is empty")
    parts = {**data.parts, "words": data.parts["words"].select(positions)}
    words = parts["words"].keys
    lemmas = {spaced(lemma) for word in words for lemma in (word, *(lemma for _, lemma in lemmas_of(table, word)))}
    names: set[str] = set()
    if (senses := optional_part(table, "senses")) is not None:
        kept = {position for word in words for position in sense_positions(senses, word, None)}
        parts["senses"] = parts["senses"].select(sorted(kept))
        names.update(parts["senses"].texts.get("synset", ()))
    for name in parts.keys() & {"synsets", "concepts"}:
        parts[name] = _mentioning(parts[name], lemmas, names)
    if "forms" in parts:
        parts["forms"] = _mentioning(parts["forms"], {f"{pos}:{lemma}" for lemma in lemmas for pos in "nvar"}, set())
    about = (
        {**data.about, "corpus_words": corpus_size(table.part("words"))}
        if "frequency" in parts["words"].numbers
        else data.about
    )
    if "coverage" in about:
        about = {**about, "coverage": _coverage(about["coverage"], parts)}
    # Any other extra refers to rows by their old positions.
    return TableData(parts, about, {name: data.extras[name] for name in data.extras.keys() & {"transform"}})


def _mentioning(part: Part, lemmas: set[str], names: set[str]) -> Part:
    rows = zip(part.keys, part.texts.get("lemmas", [""] * len(part.keys)), strict=True)
    return part.select(
        [i for i, (key, own) in enumerate(rows) if key in names or not lemmas.isdisjoint(map(spaced, own.split("\t")))]
    )


def _coverage(levels: Iterable[str], parts: dict[str, Part]) -> dict[str, dict[str, int]]:
    coverage = {}
    for level in levels:
        if (part := parts.get(LEVELS.get(level, level))) is not None:
            counts = part.numbers.get("count", np.zeros(0, int)).clip(0)
            coverage[level] = {
                "keys": len(part.keys),
                "with_contexts": int(np.count_nonzero(counts)),
                "contexts": int(counts.sum()),
            }
    return coverage


def _recorded(data: TableData, name: str, settings: dict[str, Any]) -> TableData:
    step = {"name": name, "settings": {key: int(value) for key, value in settings.items()}, "knowledge": []}
    return replace(data, about={**data.about, "steps": [*data.about.get("steps", []), step]})
