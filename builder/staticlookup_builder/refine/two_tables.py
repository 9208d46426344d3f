"""Steps that relate a table to a second one, and what can then be asked: translations and shifts of meaning.

`align` rotates the first into the second's space, and `static-anchors` moves it towards the second. `join` sets the
second's vectors beside the first's, so that each makes up for the other (Apidianaki 2023, 5.2).
"""

import gc
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np
from pydantic import Field

from staticlookup import InputError, load
from staticlookup._files.disk import sha256
from staticlookup._files.pairs import read_word_pairs
from staticlookup._files.word_lists import read_word_list
from staticlookup._lookup.lexicon import Lexicon
from staticlookup._maths.linalg import (
    Affine,
    Array,
    Floats,
    blocks,
    fit_rotation,
    fit_spectrum,
    map_rows,
    row_norms,
    unit,
)
from staticlookup._search.exact import nearest_by_csls, nearest_rows
from staticlookup._store.data import LEVELS, Part, TableData
from staticlookup._store.read import StoredTable
from staticlookup._table import stored_of
from staticlookup._text.english import counted
from staticlookup_builder.refine.step import NEWER, Outcome, Step, file_or, find_pairs, found_rows, unknown_note
from staticlookup_builder.train.optimise import pair_cosines, term_weights

_NEIGHBOURS_SHOWN = 5
_FITTED_ROWS = 50_000
_FEWEST_SHARED = 10
_PENALTY = 0.1
_CONTEXTS_TO_HOLD_HALF = 12
_KNOWS_THE_SENSE = 0.4  # a cosine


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
    theirs = found_rows({key: row for row, key in enumerate(second)}.get, first)
    if not len(ours := np.flatnonzero(theirs >= 0)):
        raise InputError("the two tables share no word; align them by a dictionary")
    return np.stack([ours, theirs[ours]], axis=1)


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
        target = {"name": Path(self.to).name, "manifest_sha256": sha256(self.target.folder / "manifest.json")}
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
    others = (near[near != row][:_NEIGHBOURS_SHOWN] for row, near in zip(rows, found, strict=True))
    return [[words.keys[other] for other in near] for near in others]


class WithOtherTable(Step):
    main: ClassVar = "other"
    needs: ClassVar = {"words": _FEWEST_SHARED}
    other: str

    def other_tables(self) -> list[str]:
        return [self.other]

    def settings(self) -> dict[str, Any]:
        other = {"name": Path(self.other).name, "digest": load(self.other).digest}
        return {**super().settings(), "other": other}


def disagreement(cosines: Array, enough: float = _KNOWS_THE_SENSE) -> Array:
    """It is 0 from the cosine `enough` up, and 1 from half of that down."""
    return np.asarray((2 - 2 * cosines / enough).clip(0, 1))


def _shared_words(theirs: Array) -> Array:
    """Gives the words that have a row in `theirs`, if they are enough."""
    if len(shared := np.flatnonzero(theirs >= 0)) < _FEWEST_SHARED:
        raise InputError(f"the tables share {len(shared)} words, and it takes {_FEWEST_SHARED} to relate them")
    return shared


class Join(WithOtherTable):
    """A row becomes its own values, then the direction that the other table gives it, at `weight` times its length."""

    name: ClassVar = "join"
    weight: float = Field(0.6, gt=0, le=10)
    power: float = Field(0.5, ge=0, le=8)
    overrule: float = Field(0, ge=0, le=1)
    add: Annotated[str | Path, file_or("all", "none")] = "all"
    minor: bool = False

    @cached_property
    def requested(self) -> list[str]:
        return read_word_list(self.add) if isinstance(self.add, Path) else []

    def _new_width(self, width: int) -> int:
        return width + load(self.other).vector_size

    def apply(self, data: TableData) -> Outcome:
        words, other = data.parts["words"], OtherVectors(stored_of(load(self.other)), self.power)
        theirs = found_rows(other.find, words.keys)
        shared = _shared_words(theirs)
        fitted = shared[:_FITTED_ROWS]
        ours, others = unit(words.matrix[fitted]), other.directions[theirs[fitted]]
        to_theirs, to_ours = Affine.fit(ours, others, _PENALTY), Affine.fit(others, ours, _PENALTY)

        def predicted(rows: Floats) -> Floats:
            return unit(to_theirs(unit(rows)))

        expected = partial(map_rows, lambda directions: unit(to_ours(directions)))
        if self.overrule:
            data = data.with_vectors(words=self._overruled(words, shared, expected(other.directions[theirs[shared]])))
        levels = {name: data.parts[name].matrix for name in data.parts.keys() & LEVELS.values()}
        ready = {name: self._beside(own, other.directions_for(data, name, predicted)) for name, own in levels.items()}
        joined = data.mapped(lambda rows: self._beside(rows, predicted(rows)), **ready)

        new, unknown = self._new_words(words, other)
        directions = other.directions[list(new.values())]
        predicted_rows = expected(directions) * row_norms(words.matrix).mean()
        flags = dict.fromkeys(["minor", "listed"] if self.minor else [], np.ones(len(new), np.uint8))
        joined = joined.with_rows({"words": Part(list(new), self._beside(predicted_rows, directions), flags)})
        findings = {"shared_words": len(shared), "added_words": len(new)}
        notes = [f"neither table has {counted(len(unknown), 'listed word')}, such as {unknown[0]!r}"] if unknown else []
        return Outcome(joined, False, {"joined-vectors", *other.supervision}, findings, notes)

    def _overruled(self, words: Part, shared: Array, expected: Floats) -> Floats:
        """A row with few contexts moves towards what the other table makes of its word, the further the more they
        disagree: not at all at the cosine `overrule`, and fully at half of that."""
        vectors = words.matrix.copy()
        contexts = words.numbers.get("count", np.zeros(len(vectors))).astype(np.float32).clip(0)
        for block in blocks(len(shared)):
            rows = shared[block]
            own = unit(vectors[rows])
            apart = disagreement(np.vecdot(own, expected[block]), self.overrule)
            share = (apart / (1 + contexts[rows] / _CONTEXTS_TO_HOLD_HALF))[:, None]
            vectors[rows] = unit((1 - share) * own + share * expected[block]) * row_norms(vectors[rows])[:, None]
        return vectors

    def _beside(self, own: Floats, directions: Floats) -> Floats:
        return np.hstack([own, directions * (self.weight * row_norms(own))[:, None]])

    def _new_words(self, words: Part, other: "OtherVectors") -> tuple[dict[str, int], list[str]]:
        """The other table's row for each word to add, and the requested words that it lacks too."""
        find = Lexicon(words.keys).find
        wanted = [word for word in (other.keys if self.add == "all" else self.requested) if find(word) is None]
        rows = dict(zip(wanted, found_rows(other.find, wanted).tolist(), strict=True))
        return {word: row for word, row in rows.items() if row >= 0}, [word for word in wanted if rows[word] < 0]


class OtherVectors:
    """The other table, centred and with its spectrum flattened, since a few components rule most static vectors."""

    def __init__(self, table: StoredTable, power: float) -> None:
        self._table = table
        self.supervision = table.supervision.names or ()
        self.keys = list(table.part("words").keys)
        self.find = Lexicon(self.keys).find
        rows = table.part("words").take_checked(slice(None))
        self._flatten = fit_spectrum(unit(rows[:_FITTED_ROWS]), power=power)
        self.directions = map_rows(self._prepared, rows)

    def directions_for(self, data: TableData, name: str, predict: Callable[[Floats], Floats]) -> Floats:
        """Each key of a level gets this table's own row, or else what is predicted, plus any lemmas and gloss."""
        part = data.parts[name]
        predicted = map_rows(predict, part.matrix)
        if name == "words":
            rows, own = found_rows(self.find, part.keys), self.directions
        elif name in self._table.manifest.parts:
            theirs = self._table.part(name)
            rows = found_rows(theirs.keys.find, part.keys)
            own = map_rows(self._prepared, theirs.take_checked(slice(None)))
        else:
            rows, own = np.full(len(part.keys), -1), predicted[:0]
        lacking = np.flatnonzero(rows < 0)
        for texts in _descriptions(part, data.parts.get("synsets")):
            predicted[lacking] += self.of_texts([texts[i] for i in lacking.tolist()])
        known = np.flatnonzero(rows >= 0)
        newer = part.numbers.get(NEWER, np.zeros(len(rows), np.uint8))[known, None] / np.float32(100)
        # This table may know the newer senses too, and then it agrees with what is predicted.
        newer *= disagreement(np.vecdot(predicted[known], own[rows[known]]))[:, None]
        predicted[known] = newer * predicted[known] + (1 - newer) * own[rows[known]]
        return unit(predicted)

    def _prepared(self, rows: Floats) -> Floats:
        return unit(self._flatten(unit(rows)))

    def of_texts(self, texts: list[str]) -> Floats:
        """The words that it has of each text, weighted as in `encode`. Zeros where it has none."""
        places = {text: place for place, text in enumerate(dict.fromkeys(["", *texts]))}
        weights = term_weights(self._table, list(places))[0]
        return unit(weights @ self.directions)[[places[text] for text in texts]]


def _descriptions(part: Part, synsets: Part | None) -> list[Sequence[str]]:
    """Each key's lemmas and gloss, or its synset's. A phrase has none: its words would draw 'hot dog' to 'dog'."""
    columns = []
    for column in ("lemmas", "gloss"):
        if column in part.texts:
            columns.append(part.texts[column])
        elif synsets and column in synsets.texts:
            of_synset = dict(zip(synsets.keys, synsets.texts[column], strict=True))
            columns.append([of_synset.get(synset, "") for synset in part.texts.get("synset", part.keys)])
    return columns


def fit_adjustment(contextual: Floats, static: Floats, share: float, penalty: float) -> Affine:
    """Both have a row to each anchor word. The static rows are rotated onto the contextual ones, and the map takes
    each of those a `share` of the way to its static row, as nearly as a linear map can."""
    centre = contextual.mean(axis=0)
    source, static = unit(contextual - centre), unit(unit(static) - unit(static).mean(axis=0))
    rotated = unit(static @ fit_rotation(static, source, np.arange(len(source))[:, None].repeat(2, axis=1)))
    # Learning the shift, not the new row, makes a map with few anchors fall back on no change.
    matrix = np.eye(len(centre), dtype=np.float32) + share * Affine.fit(source, rotated - source, penalty).matrix
    return Affine(matrix, -centre @ matrix)


class StaticAnchors(WithOtherTable):
    """Adjusts a contextual space by static anchors (Liu, McCarthy and Korhonen 2020)."""

    name: ClassVar = "static-anchors"
    share: float = Field(0.5, gt=0, le=1)
    penalty: float = Field(0.01, gt=0)

    def apply(self, data: TableData) -> Outcome:
        words, other = data.parts["words"], stored_of(load(self.other))
        theirs = found_rows(Lexicon(list(other.part("words").keys)).find, words.keys)
        shared = _shared_words(theirs)[:_FITTED_ROWS]
        static = other.part("words").take_checked(slice(theirs[shared].max() + 1))[theirs[shared]]
        adjust = fit_adjustment(words.matrix[shared], static, self.share, self.penalty)
        knowledge = {"joined-vectors", *(other.supervision.names or ())}
        return Outcome(data.mapped(adjust), True, knowledge, {"anchors": len(shared)})
