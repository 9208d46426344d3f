"""Bringing one table into the space of another, and what can then be asked: translations and shifts of meaning."""

import gc
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np

from staticlookup import InputError, load
from staticlookup._files.disk import sha256
from staticlookup._files.pairs import read_word_pairs
from staticlookup._lookup.lexicon import Lexicon
from staticlookup._maths.linalg import Affine, Array, Floats, fit_rotation
from staticlookup._search.exact import nearest_by_csls, nearest_rows
from staticlookup._store.data import Part, TableData
from staticlookup._store.manifest import MANIFEST
from staticlookup._store.read import StoredTable
from staticlookup._table import stored_of
from staticlookup_builder.refine.step import Outcome, Step, file_or, find_pairs, unknown_note
from staticlookup_builder.train.examples import pair_cosines

_NEIGHBOURS_SHOWN = 5


class Translation(NamedTuple):
    word: str
    candidates: list[tuple[str, float]]  # keys of the target with their CSLS scores, best first


class Shift(NamedTuple):
    word: str
    cosine: float  # of the word's two vectors, once the tables are aligned
    first_neighbours: list[str]
    second_neighbours: list[str]


def shared_rows(first: Sequence[str], second: Sequence[str]) -> Array:
    """The two rows of each key that both hold."""
    rows = {key: row for row, key in enumerate(second)}
    pairs = [(row, rows[key]) for row, key in enumerate(first) if key in rows]
    if not pairs:
        raise InputError("the two tables share no word; align them by a dictionary")
    return np.array(pairs)


class Align(Step):
    name: ClassVar = "align"
    main: ClassVar = "to"
    to: str
    dictionary: Annotated[str | Path, file_or("shared")] = "shared"

    @property
    def target(self) -> StoredTable:
        return stored_of(load(self.to))

    @cached_property
    def entries(self) -> list[tuple[str, str]] | None:
        return read_word_pairs(self.dictionary) if isinstance(self.dictionary, Path) else None

    def other_tables(self) -> list[str]:
        return [self.to]

    def _new_width(self, width: int) -> int:
        return self.target.manifest.dimensions

    def settings(self) -> dict[str, Any]:
        target = {"name": Path(self.to).name, "manifest_sha256": sha256(self.target.folder / MANIFEST)}
        return {**super().settings(), "to": target}

    def apply(self, data: TableData) -> Outcome:
        rotation, findings, notes = self._fit(data.parts["words"])
        # The target's mapping lies in a cycle of references; unmapping it now leaves its memory for the result.
        gc.collect()
        aligned = data.mapped(Affine(rotation, np.zeros(rotation.shape[1], np.float32)))
        return Outcome(aligned, True, [] if self.entries is None else ["bilingual-dictionary"], findings, notes)

    def _fit(self, source: Part) -> tuple[Floats, dict[str, Any], list[str]]:
        target = self.target.part("words")
        findings: dict[str, Any] = {}
        if self.entries is None:
            pairs, notes = shared_rows(source.keys, list(target.keys)), []
        else:
            pairs, known, unknown = find_pairs(self.entries, Lexicon(source.keys).find, Lexicon(list(target.keys)).find)
            notes = unknown_note(Path(self.dictionary).name, unknown, int((~known).sum()), len(known))
            findings["unknown_keys"] = len(unknown)
        anchors = target.take(slice(None))
        rotation = fit_rotation(source.matrix, anchors, pairs)
        cosines = pair_cosines(source.matrix, anchors, pairs, rotation)
        findings |= {"pairs": len(pairs), "mean_cosine": float(cosines.mean())}
        if len(pairs) < min(rotation.shape):
            notes.append(f"{len(pairs)} pairs cannot fix all {min(rotation.shape)} dimensions; the rest are arbitrary")
        return rotation, findings, notes


def translate(source: str | Path, target: str | Path, words: Sequence[str], topn: int = 5) -> list[Translation]:
    """The target's best keys for words of the source, by CSLS. The tables must be in one space: see `align`. Raises
    `InputError` if their widths differ or a word has no row."""
    first, second = _words(source), _words(target)
    if (width := first.matrix.shape[1]) != second.matrix.shape[1]:
        raise InputError(
            f"{source} has {width} dimensions and {target} has {second.matrix.shape[1]}; "
            f"bring them into one space with `builder refine --step align:{target}`"
        )
    if topn < 1:
        raise InputError(f"topn is {topn}; it must be at least 1")
    rows = list(map(Lexicon(first.keys).find, words))
    if unknown := [word for word, row in zip(words, rows, strict=True) if row is None]:
        raise InputError(f"{source} has no row for {', '.join(map(repr, unknown))}")
    found, scores = nearest_by_csls(first.matrix[np.array(rows, np.int64)], first.matrix, second.matrix, topn)
    return [
        Translation(word, [(second.keys[row], score) for row, score in zip(best, best_scores, strict=True)])
        for word, best, best_scores in zip(words, found.tolist(), scores.tolist(), strict=True)
    ]


def shifted_words(first: str | Path, second: str | Path, topn: int = 20, min_count: int = 0) -> list[Shift]:
    """The shared words whose vectors differ most once the tables are aligned (Hamilton, Leskovec and Jurafsky 2016).

    Words with fewer than `min_count` contexts in either table are left out, as their vectors are mostly noise. Raises
    `InputError` if too few are left to align.
    """
    if topn < 1:
        raise InputError(f"topn is {topn}; it must be at least 1")
    tables = _words(first), _words(second)
    pairs = shared_rows(tables[0].keys, tables[1].keys)
    for side, (name, table) in enumerate(zip((first, second), tables, strict=True)):
        if min_count > 0:
            if "count" not in table.numbers:
                raise InputError(f"{name} does not record its counts of contexts, so no least count can be asked for")
            pairs = pairs[table.numbers["count"][pairs[:, side]] >= min_count]
    # With no more words than dimensions, a rotation can fit away much of the difference.
    if len(pairs) <= (width := min(table.matrix.shape[1] for table in tables)):
        raise InputError(
            f"the tables share {len(pairs):,} usable words, too few to align {width} dimensions; "
            "reduce both with `builder refine --step pca:N`"
        )
    rotation = fit_rotation(tables[0].matrix, tables[1].matrix, pairs)
    cosines = pair_cosines(tables[0].matrix, tables[1].matrix, pairs, rotation)
    worst = np.argsort(cosines, kind="stable")[:topn]
    before, after = (_neighbours(table, pairs[worst, side]) for side, table in enumerate(tables))
    return [Shift(tables[0].keys[pairs[i, 0]], float(cosines[i]), before[n], after[n]) for n, i in enumerate(worst)]


def _words(source: str | Path) -> Part:
    words = stored_of(load(source)).part("words").read()
    if not words.keys:
        raise InputError(f"{source} has no words")
    return words


def _neighbours(words: Part, rows: Array) -> list[list[str]]:
    found = nearest_rows(words.matrix[rows], words.matrix, _NEIGHBOURS_SHOWN + 1)[0]
    return [
        [words.keys[other] for other in others if other != row][:_NEIGHBOURS_SHOWN]
        for row, others in zip(rows, found, strict=True)
    ]
