"""A table's compact form: fewer bits and dimensions, with rows only for the synsets and the words."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from staticlookup import InputError
from staticlookup._lookup import open_lexicon
from staticlookup._maths.linalg import Affine, Array, fit_spectrum, unit
from staticlookup._store.data import Part, TableData
from staticlookup._store.read import StoredTable
from staticlookup._store.write import check_target, write_table
from staticlookup_builder.pipeline.assemble import SAME_MEANING

_FITTED_WORDS = 30_000
_WORDS_TO_A_DIMENSION = 10
_SAME_ROW = 0.9  # the cosine of twins that need no more than one
_FEWEST_TO_KEEP = 50, 8  # occurrences of a name, and of a plain word
_POWER = 0.8  # the lesser components stand in for those that are dropped


def compact_table(table: StoredTable, out: Path, dimensions: int, dtype: str) -> None:
    check_target(out, *table.folders)
    if not table.manifest.parts.get("words"):
        raise InputError(f"{table.folder} has no words to fit fewer dimensions on")
    data, lexicon = table.read(), open_lexicon(table)
    dimensions = min(dimensions, table.manifest.dimensions)
    projection = _projection(data.parts["words"], dimensions)
    if dtype == "int4":
        projection = projection.then(_evening_out(dimensions))
    data = _shared(table, data.without_kept_texts().mapped(projection))
    if "pieces" in data.parts and lexicon.has_names:
        pieces = _needed_pieces(data.parts["pieces"], data.parts["words"].keys[: lexicon.near.count])
        data = replace(data, parts=data.parts | {"pieces": pieces})
    data = data.with_step("compact", {"dimensions": dimensions})
    write_table(out, data, dtype=dtype, compact=True, credits=table.credits())


def _projection(words: Part, dimensions: int) -> Affine:
    """Fitted on common plain words, since names would take many of the dimensions. The origin stays where it is."""
    plain = [row for row, key in enumerate(words.keys) if _is_plain(key)]
    rows = plain if len(plain) > len(words.keys) // 10 else range(len(words.keys))
    # A few words cannot say how the components compare, and with none dropped there is nothing to make up for.
    power = _POWER if dimensions < min(words.matrix.shape[1], len(rows) // _WORDS_TO_A_DIMENSION) else 1
    fitted = fit_spectrum(unit(words.matrix[rows[:_FITTED_WORDS]]), dimensions=dimensions, power=power)
    return Affine(fitted.matrix, np.zeros_like(fitted.shift))


def _evening_out(dimensions: int) -> Affine:
    """A random rotation. It changes no cosine, and gives every dimension the one spread that 4 bits can serve."""
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(dimensions, dimensions)))[0]
    return Affine(rotation.astype(np.float32), np.zeros(dimensions, np.float32))


def _is_plain(word: str) -> bool:
    return word.isalpha() and word.islower()


def _shared(table: StoredTable, data: TableData) -> TableData:
    """Rows that are made equal here are stored once."""
    synsets, senses = data.parts.get("synsets"), data.parts.get("senses")
    if synsets is None:
        return data
    row_of = {name: row for row, name in enumerate(synsets.keys)}

    def of_synsets(part: Part, names: list[str]) -> Array:
        rows = np.array([row_of.get(name, -1) for name in names], np.int64)
        return np.where(rows[:, None] < 0, part.matrix, synsets.matrix[rows])

    if concepts := data.parts.get("concepts"):
        data = data.with_vectors(concepts=of_synsets(concepts, list(concepts.keys)))
    if senses is None or "synset" not in senses.texts:
        return data
    data = data.with_vectors(senses=of_synsets(senses, list(senses.texts["synset"])))
    return replace(data, parts=data.parts | {"words": _kept_words(table, data.parts["words"])})


def _kept_words(table: StoredTable, words: Part) -> Part:
    """Another spelling of a word takes its row. A possessive that repeats its owner's is left out, as is a rare word
    that nothing vouches for, since `lookup` finds the one and composes the other."""
    lexicon = open_lexicon(table)
    unknown = np.zeros(len(words.keys))
    minor, frequency = words.numbers.get("minor", unknown) != 0, words.numbers.get("frequency", unknown)
    vouched = (words.numbers.get("listed", unknown) != 0) | (words.numbers.get("pos", unknown) != 0)
    vectors, kept = words.matrix.copy(), np.ones(len(minor), bool)

    def nearest(row: int, spelling: str) -> tuple[float, int]:
        twins = (twin for twin in lexicon.keys.alike(spelling) if twin != row and (not minor[twin] or spelling != key))
        return max(((float(unit(vectors[twin]) @ unit(vectors[row])), twin) for twin in twins), default=(0, row))

    for row in np.flatnonzero(minor).tolist():
        key = words.keys[row]
        cosine, twin = nearest(row, key.removesuffix("'s"))
        if cosine > _SAME_ROW and key.endswith("'s"):
            kept[row] = False
        elif cosine > _SAME_ROW and (key.lower() == words.keys[twin].lower() or not key.isalpha()):
            vectors[row] = vectors[twin]
        elif cosine <= SAME_MEANING and not vouched[row]:
            kept[row] = frequency[row] >= _FEWEST_TO_KEEP[_is_plain(key)]
    return replace(words, vectors=vectors).select(np.flatnonzero(kept))


def _needed_pieces(pieces: Part, words: Iterable[str]) -> Part:
    """A table with names composes from a whole word where it has one, and never reads a piece that repeats it."""
    whole = {key.lower() for key in words}
    return pieces.select([i for i, key in enumerate(pieces.keys) if key not in whole])
