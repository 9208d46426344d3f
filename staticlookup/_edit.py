"""Changing a table in memory: cutting and adding rows, moving it to another space, and recording the step."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from staticlookup._errors import InputError
from staticlookup._lookup.columns import lemmas_of, optional_part
from staticlookup._lookup.language import LETTERS
from staticlookup._lookup.senses import sense_positions
from staticlookup._lookup.weights import corpus_size
from staticlookup._maths.linalg import Affine, Array, Floats, RowMap, fit_affine, fit_spectrum, map_rows, spread_sample
from staticlookup._store.data import LEVELS, TRANSFORM, UNKNOWN_COUNT, WORD_PARTS, Part, TableData
from staticlookup._store.encoder import ENCODER, SentenceRows
from staticlookup._store.read import StoredTable
from staticlookup._text.normalise import spaced

_FIT_ROWS = 20_000

_FITTED_ROWS = 200_000


def record_step(
    data: TableData, name: str, settings: Mapping[str, Any], knowledge: Sequence[str] = (), **more: Any
) -> TableData:
    """`data` with the step at the end of its history, and its coverage counted again. `more` joins the record."""
    step = {"name": name, "settings": dict(settings), "knowledge": list(knowledge), **more}
    about = data.about | {"steps": [*data.about.get("steps", []), step]}
    # An imported table does not say what went into it, and an empty list would claim that nothing did.
    if knowledge:
        about["knowledge"] = list(dict.fromkeys([*about.get("knowledge", []), *knowledge]))
    if "coverage" in about:
        about["coverage"] = coverage_of(data.parts)
    return replace(data, about=about)


def coverage_of(parts: Mapping[str, Part]) -> dict[str, dict[str, int]]:
    """By level, how many keys there are, how many of them had contexts, and how many contexts."""
    coverage = {}
    for level, name in LEVELS.items():
        if name in parts:
            counts = parts[name].numbers.get("count", np.zeros(0, int)).clip(0)
            seen = {"with_contexts": int(np.count_nonzero(counts)), "contexts": int(counts.sum())}
            coverage[level] = {"keys": len(parts[name].keys), **seen}
    return coverage


def _keep_words(table: StoredTable, data: TableData, positions: list[int]) -> TableData:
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


def map_table(data: TableData, function: RowMap, **ready: Floats) -> TableData:
    """Send every vector through `function`, but for the parts whose new vectors are `ready`.

    The transform takes the function exactly if it is affine, and otherwise its least-squares fit.
    """
    if isinstance(function, Affine):
        linear = function
    else:
        rows = data.parts.get("words") or next(part for part in data.parts.values() if part.vectors is not None)
        sample = rows.matrix[spread_sample(len(rows.keys), _FIT_ROWS)]
        linear = fit_affine(sample, map_rows(function, sample))
    extras = {name: _mapped_extra(tensors, function) for name, tensors in data.extras.items()}
    if ENCODER in extras:
        # A shift would add up with the length of a text.
        keys, sentence_rows = SentenceRows.from_tensors(extras[ENCODER]).unpack()
        extras[ENCODER] = SentenceRows.of(keys, sentence_rows @ linear.matrix).to_tensors()
    transform = extras.get(TRANSFORM, {})
    if "matrix" in transform:
        linear = Affine(transform["matrix"], transform["shift"]).then(linear)
    extras[TRANSFORM] = {**transform, "matrix": linear.matrix, "shift": linear.shift}
    vectors = {
        name: ready[name] if name in ready else map_rows(function, part.vectors)
        for name, part in data.parts.items()
        if part.vectors is not None
    }
    return replace(with_vectors(data, **vectors), extras=extras)


def with_vectors(data: TableData, **vectors: Floats) -> TableData:
    """The table with other vectors in the named parts."""
    changed = {name: replace(data.parts[name], vectors=rows) for name, rows in vectors.items()}
    return replace(data, parts=data.parts | changed)


def _mapped_extra(tensors: dict[str, Array], function: RowMap) -> dict[str, Array]:
    if "vectors" not in tensors:
        return tensors
    vectors, dtype = map_rows(function, tensors["vectors"]), tensors["vectors"].dtype
    fits = not vectors.size or max(vectors.max(), -vectors.min()) <= np.finfo(dtype).max
    return {**tensors, "vectors": vectors.astype(dtype, copy=False) if fits else vectors}


def derive(table: StoredTable, words: list[int] | None, dimensions: int | None) -> TableData:
    """`words` are the positions of the words to keep."""
    table.check_checksums()
    projection = None if dimensions is None else _principal_components(table, dimensions)
    data = table.read()
    if words is not None:
        data = record_step(_keep_words(table, data, sorted(set(words))), "subset", {"words": len(set(words))})
    if projection is not None:
        data = record_step(map_table(data, projection), "pca", {"dimensions": projection.matrix.shape[1]})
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
