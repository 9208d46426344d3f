"""An adapted table: its changes, laid over the rows and columns of the table that they were made for."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from staticlookup._errors import TableError
from staticlookup._forking import cached_property
from staticlookup._maths.linalg import Array, Floats, row_norms, unit
from staticlookup._store.changes import BaseRows, Changes
from staticlookup._store.data import ENCODER, POS_BITS, SENTENCE_DTYPE
from staticlookup._store.manifest import ADAPTATION, MANIFEST, Manifest, digest_beside
from staticlookup._store.provenance import Credits
from staticlookup._store.read import Fetch, Positions, StoredPart, StoredTable
from staticlookup._store.tensors import Buffer, pack_rows, unpack_rows
from staticlookup._store.text import Keys, Lines

GLOSSARY = "glossary"  # the source of its definitions
FIRST_DEFINED = 901  # the number of a term's first synset, which no table's own reaches

_CATEGORIES = {"n": 3, "v": 42}  # the widest
_UNKNOWN = {"count": -1, "frequency": -1, "offset": -1}

Column = Mapping[str, float]


@dataclass(frozen=True)
class _AdaptedManifest(Manifest):
    base: str

    @property
    def digest(self) -> str:
        return digest_beside(super().digest, self.base)


class StoredAdapted(StoredTable):
    """`written` is the folder that holds the `changes`. While they are being learnt there is none."""

    def __init__(self, rows: BaseRows, changes: Changes, written: StoredTable | None = None) -> None:
        self.rows, self.changes, self._written = rows, changes, written or rows.table
        self.folder, self._parts = self._written.folder, {}
        base, own = self.base.manifest, self._written.manifest
        self._changed = {part.name: part for part in self._changed_parts()}
        counts = base.parts | {name: len(part) for name, part in self._changed.items()}
        about = {name: value for name, value in base.about.items() if name != SENTENCE_DTYPE}
        if written:
            steps = [
                step for step in own.about.get("steps", ()) if isinstance(step, dict) and step.get("name") == "adapt"
            ]
            about |= {"steps": [*about.get("steps", ()), *steps], ADAPTATION: own.about[ADAPTATION]}
        files = own.files if written else {}
        self.manifest = _AdaptedManifest(base.dimensions, base.dtype, base.compact, counts, files, about, base.digest)

    @classmethod
    def beside(cls, base: StoredTable, written: StoredTable) -> "StoredAdapted":
        if ADAPTATION not in written.manifest.about:
            raise TableError(f"{written.folder / MANIFEST} does not describe its files; adapt the table again")
        rows, is_same = BaseRows(base), written.manifest.about[ADAPTATION].get("base") == base.manifest.digest
        return cls(rows, Changes.read(written, rows, is_same), written)

    def changed(self, **changes: Any) -> "StoredAdapted":
        return StoredAdapted(self.rows, self.changes._replace(**changes))

    @property
    def base(self) -> StoredTable:
        return self.rows.table

    @property
    def digests(self) -> set[str]:
        return {digest_beside(self._written.manifest.digest, base) for base in self.base.digests}

    @property
    def folders(self) -> list[Path]:
        return [self.folder, *self.base.folders]

    @property
    def storage(self) -> tuple[str, bool]:
        return self.base.storage

    @property
    def extras(self) -> list[str]:
        return self.base.extras

    def credits(self) -> Credits:
        return self._written.credits() | self.base.credits()

    def address(self) -> tuple[Path, Fetch | None]:
        return self._written.address()

    def is_at_hand(self, part: str) -> bool:
        return self.base.is_at_hand(part)

    def buffer(self, name: str) -> Buffer:
        return self._written.buffer(name)

    def check_checksums(self) -> None:
        self._written.check_checksums()
        self.base.check_checksums()

    def tensors(self, stem: str) -> dict[str, Array]:
        if stem == "words":
            return self._changed[stem].as_tensors()
        return self._sentence_rows if stem == ENCODER and self.changes.tokens.keys else self.base.tensors(stem)

    def _new_part(self, name: str) -> StoredPart:
        return self._changed[name] if name in self._changed else self.base.part(name)

    def _changed_parts(self) -> Iterable["AdaptedPart"]:
        changes, held = self.changes, self.base.manifest.parts
        names = changes.synsets.keys if {"senses", "synsets"} <= held.keys() else []
        terms, glosses = ([changes.definitions[name][i] for name in names] for i in (0, 1))
        letters = [name.rsplit(".", 2)[1] for name in names]
        words = AdaptedPart(self, "words", changes.words.keys, lambda: changes.words.rows(self.rows.of_words))
        words.revise("count", changes.uses, lambda _, uses: uses)
        words.revise("minor", changes.minor, lambda _, is_minor: is_minor, default=0)
        words.revise("emphasis", changes.emphasis, np.add, default=0.0)
        words.revise("pos", {term: POS_BITS[pos] for term, pos in zip(terms, letters, strict=True)}, np.bitwise_or)
        yield words
        if "senses" in held and (names or changes.priors):
            keys = list(map(sense_key, names))
            senses = AdaptedPart(self, "senses", keys, lambda: changes.synsets.steps, {"synset": names})
            senses.revise("lean", changes.priors, np.add, default=0.0)
            yield senses
        if names:
            texts = {"gloss": glosses, "lemmas": terms, "source": [GLOSSARY] * len(names)}
            synsets = AdaptedPart(self, "synsets", names, lambda: changes.synsets.steps, texts)
            synsets.revise("category", dict(zip(names, map(_CATEGORIES.__getitem__, letters), strict=True)), np.add)
            synsets.revise("listed", dict.fromkeys(names, 1), np.add)
            yield synsets
        if names and "forms" in held:
            known = self.base.part("forms").keys
            forms = {f"{term.lower()}s": f"{pos}:{term.lower()}" for term, pos in zip(terms, letters, strict=True)}
            forms = {form: lemma for form, lemma in forms.items() if form not in known}
            yield AdaptedPart(
                self, "forms", list(forms), lambda: np.zeros(0, np.float32), {"lemmas": [*forms.values()]}
            )

    @cached_property
    def _sentence_rows(self) -> dict[str, Array]:
        if (old := self.rows.sentence_rows) is None:
            return self.base.tensors(ENCODER)
        moves, known = self.changes.tokens, self.rows.tokens
        added = {
            key: place for place, key in enumerate((key for key in moves.keys if key not in known), len(old.scales))
        }
        places = [known[key] if key in known else added[key] for key in moves.keys]
        packed = pack_rows(np.float32(old.full_length) * moves.rows(self.rows.of_tokens), "int8")
        codes, scales = np.pad(old.codes, ((0, len(added)), (0, 0))), np.pad(old.scales, (0, len(added)))
        codes[places], scales[places] = packed["vectors"], packed["scales"]
        keys = old.keys + "".join(f"{key}\n" for key in added).encode()
        return {"keys": np.frombuffer(keys, np.uint8), "codes": codes, "scales": scales}


def sense_key(synset: str) -> str:
    """The key of the one sense of a synset that a glossary added."""
    lemma, pos, number = synset.rsplit(".", 2)
    return f"{lemma}%{'nv'.index(pos) + 1}:{_CATEGORIES[pos]:02}:{number}::"


class AdaptedPart(StoredPart):
    """The base's part, in which `keys` have other `vectors`. Those that it lacks come last, with their `texts`."""

    def __init__(
        self,
        table: StoredAdapted,
        name: str,
        keys: list[str],
        vectors: Callable[[], Floats],
        texts: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        self.table, self.name, self.searched = table, name, self
        self._base = base = table.base.part(name)
        self.path, self._make_vectors, self._new_texts, self._texts = base.path, vectors, texts or {}, {}
        self._positions = np.array([-1 if (row := base.keys.find(key)) is None else row for key in keys], np.int64)
        self._added = np.flatnonzero(self._positions < 0).tolist()
        self._count = len(base) + len(self._added)
        self._positions[self._added] = range(len(base), self._count)
        self._own_keys = keys
        self._revisions: dict[str, tuple[Column, Callable[[Array, Array], Array], float | None]] = {}
        self._numbers: dict[str, Array | None] = {}

    def revise(
        self, column: str, values: Column, combine: Callable[[Array, Array], Array], default: float | None = None
    ) -> None:
        """`combine` takes the old numbers of these keys and their `values`. A `default` fills a missing column."""
        if values:
            self._revisions[column] = values, combine, default

    @cached_property
    def keys(self) -> Keys:
        return self._base.keys.extended([self._own_keys[i] for i in self._added])

    def numbers(self, column: str) -> Array | None:
        if column not in self._numbers:
            self._numbers[column] = self._revised(column)
        return self._numbers[column]

    def number_columns(self) -> dict[str, Array]:
        names = {*self._base.number_columns(), *self._revisions}
        return {name: numbers for name in sorted(names) if (numbers := self.numbers(name)) is not None}

    def texts(self, column: str) -> Lines | None:
        if column not in self._texts and ((old := self._base.texts(column)) is not None or self._new_texts.get(column)):
            old = Lines(b"", np.zeros(1, np.uint32), self.path).extended([""] * len(self._base)) if old is None else old
            new = self._new_texts.get(column)
            self._texts[column] = old.extended([new[i] if new else "" for i in self._added])
        return self._texts.get(column)

    def take_unchecked(self, positions: Positions) -> Floats:
        return self._overlaid(positions, self._base.take_unchecked, lambda: self._vectors)

    def stored(self, positions: Positions, *names: str) -> list[Array]:
        def overlaid(name: str) -> Array:
            return self._overlaid(positions, lambda rows: self._base.stored(rows, name)[0], lambda: self._packed[name])

        return list(map(overlaid, names))

    def as_tensors(self) -> dict[str, Array]:
        """The tensors `vectors` and `rows`, as a compact table would store them."""
        old = self._base.table.tensors(self.name)
        rows = np.pad(old.get("rows", np.arange(len(self._base))).astype(np.int32), (0, len(self._added)))
        rows[self._positions] = len(old["vectors"]) + np.arange(len(self._positions))
        return {"vectors": np.concatenate([old["vectors"], self._packed["vectors"]]), "rows": rows}

    def _overlaid(self, positions: Positions, old: Callable[[Any], Array], new: Callable[[], Array]) -> Array:
        if not (is_changed := (places := self._places[positions]) >= 0).any():
            return old(self._all[positions])
        rows = old(np.where(is_changed, 0, self._all[positions]))
        rows[is_changed] = new()[places[is_changed]]
        return rows

    def _revised(self, column: str) -> Array | None:
        values, combine, default = self._revisions.get(column, ({}, np.add, None))
        if (old := self._base.numbers(column)) is None:
            if default is None:
                return None
            old = np.full(len(self._base), default)
        numbers = np.concatenate([old, np.full(len(self._added), _UNKNOWN.get(column, 0))])
        numbers = numbers.astype(np.float32 if isinstance(default, float) or old.dtype.kind == "f" else np.int64)
        if found := {row: value for key, value in values.items() if (row := self.keys.find(key)) is not None}:
            numbers[list(found)] = combine(numbers[list(found)], np.array(list(found.values())))
        return numbers

    @cached_property
    def _text_names(self) -> list[str]:
        return sorted({*self._base.text_columns(), *self._new_texts})

    @cached_property
    def _all(self) -> Array:
        return np.arange(self._count)

    @cached_property
    def _places(self) -> Array:
        """Each key's place among those that changed, or -1."""
        places = np.full(self._count, -1, np.int32)
        places[self._positions] = np.arange(len(self._positions))
        return places

    @cached_property
    def _packed(self) -> dict[str, Array]:
        """A row keeps its length, and a new one is as long as the first rows are."""
        lengths = np.full(len(self._positions), row_norms(self._base.take(slice(1000))).mean(), np.float32)
        is_old = self._positions < len(self._base)
        own = row_norms(self._base.take(self._positions[is_old]))
        lengths[is_old] = np.where(own > 0, own, lengths[is_old])
        return pack_rows(lengths[:, None] * unit(self._make_vectors()), self.table.manifest.dtype)

    @cached_property
    def _vectors(self) -> Floats:
        return unpack_rows(self._packed["vectors"], self._packed.get("scales"), self.table.manifest.dimensions)
