"""What every step is: validated settings, a check that needs no work, and a function from a table to a table."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PlainValidator

from staticlookup import InputError, load
from staticlookup._files.disk import sha256
from staticlookup._maths.linalg import Array, Floats
from staticlookup._store.data import Part, TableData
from staticlookup._store.provenance import Credits
from staticlookup._store.write import check_target
from staticlookup._table import stored_of
from staticlookup._text.english import counted
from staticlookup_builder.runtime.ragged import Ragged

Seed = Annotated[int, Field(ge=0, lt=2**32)]

NEWER = "newer"  # a column of the words: the percentage of use that goes to senses newer than the sources

Finder = Callable[[str], int | None]
_SHOWN = 5
_NOT_KEPT = {
    "contexts": "it needs the table's own contexts; build it with --set keep_contexts=N",
    "sentences": "it needs the teacher's sentence vectors; build with --set keep_sentences=true",
}


def word_or_file(value: str, words: Sequence[str] = ()) -> str | Path:
    """A setting that is one of these words, in any case, or else a file."""
    if value.lower() in words:
        return value.lower()
    if not os.path.isfile(path := os.path.expanduser(value)):  # noqa: PTH111, PTH113 (pathlib raises on odd names)
        raise ValueError("there is no such file" + (f"; give a file or one of {', '.join(words)}" if words else ""))
    return Path(path)


def file_or(*words: str) -> PlainValidator:
    return PlainValidator(lambda value: word_or_file(value, words))


@dataclass(frozen=True)
class Outline:
    """What is known of a table before any work. A part's number of rows is None if it is yet to be built."""

    width: int
    parts: Mapping[str, int | None]
    extras: Collection[str] = ()
    wordnet: str | None = None  # the version that it was built on

    @classmethod
    def of(cls, data: TableData) -> "Outline":
        """The outline of a table in memory."""
        width = next(part.vectors.shape[1] for part in data.parts.values() if part.vectors is not None)
        rows = {name: len(part.keys) for name, part in data.parts.items()}
        return cls(width, rows, tuple(data.extras), data.wordnet_version)

    def require(self, part: str, rows: int = 1) -> None:
        """Raises `InputError` unless the table has this part, with so many rows."""
        if part not in self.parts:
            raise InputError(f"it needs the table's {part}, but the table holds only {', '.join(self.parts)}")
        if (found := self.parts[part]) is not None and found < rows:
            raise InputError(f"it needs at least {rows:,} {part}, and the table has {found:,}")


@dataclass(frozen=True)
class Outcome:
    """`findings` are the counts and scores that the manifest keeps; `notes` tell the user more."""

    data: TableData
    affine: bool
    knowledge: Collection[str] = ()
    findings: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


class Step(BaseModel):
    """One change to a table. The fields are its settings; a value given without a name sets the field `main`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    name: ClassVar[str]
    main: ClassVar[str | None] = None
    needs: ClassVar[Mapping[str, int]] = {"words": 1}  # the parts that it reads, with the fewest rows of each
    needs_kept: ClassVar[str | None] = None  # "contexts" or "sentences", which a build keeps only if asked
    moves: ClassVar[bool] = True  # whether it may change more than the context model
    adds: ClassVar[tuple[str, ...]] = ()  # the parts that it gives a table

    def other_tables(self) -> list[str]:
        """The names of the other tables that it reads."""
        return []

    def read_inputs(self) -> None:
        """Read the files that the settings name, before any work. Raises `InputError` for a fault in one."""
        # A step holds each input in a cached property.
        for kind in reversed(type(self).__mro__):
            for name, attribute in vars(kind).items():
                if isinstance(attribute, cached_property):
                    getattr(self, name)
        for name in self.other_tables():
            stored_of(load(name)).part("words")

    def check(self, table: Outline) -> int:
        """The width of the result. Raises `InputError` for a table that the step cannot take."""
        if self.needs_kept and self.needs_kept not in table.extras:
            raise InputError(_NOT_KEPT[self.needs_kept])
        for part, rows in self.needs.items():
            table.require(part, rows)
        return self._new_width(table.width)

    def _new_width(self, width: int) -> int:
        return width

    def apply(self, data: TableData) -> Outcome:
        """The changed table, with what the step found. Raises `InputError` if there is too little to work on."""
        raise NotImplementedError

    def settings(self) -> dict[str, Any]:
        """The settings as the manifest records them, with files by name and checksum."""
        return {name: portable(getattr(self, name)) for name in type(self).model_fields}


def portable(value: Any) -> Any:
    """A manifest is published, so a file is known by its name and checksum and not by its path."""
    if isinstance(value, Path):
        return {"name": value.name, "sha256": sha256(value)}
    return [portable(item) for item in value] if isinstance(value, tuple) else value


def check_other_tables(steps: Sequence[Step], out: Path) -> Credits:
    """Before any work: the tables that the steps read are sound, and `out` is none of them. Returns their credits."""
    credits = Credits()
    for table in (stored_of(load(name)) for step in steps for name in step.other_tables()):
        check_target(out, *table.folders)
        table.check_checksums()
        credits |= table.credits()
    return credits


def without_contexts(words: Part) -> Floats:
    """How far each row follows its spelling: wholly if it is known to have had no contexts, and half with five."""
    contexts = words.numbers.get("count", np.full(len(words.keys), np.inf)).astype(np.float32).clip(0)
    return np.asarray(1 / (1 + contexts / 5))


def with_minor(data: TableData, hidden: Array) -> TableData:
    """The `hidden` words are minor and go last, so that `restrict_vocab` does not bring them back."""
    words, order = data.parts["words"], np.argsort(hidden, kind="stable")
    words = replace(words, numbers=words.numbers | {"minor": hidden.astype(np.uint8)}).select(order)
    extras = dict(data.extras)
    if kept := extras.get("contexts"):
        extras["contexts"] = kept | {"words": np.argsort(order)[kept["words"]].astype(np.int32)}
    return replace(data, parts=data.parts | {"words": words}, extras=extras)


def contexts_by_word(data: TableData) -> list[Array]:
    """Gives each word's positions among the table's kept contexts."""
    words = data.extras["contexts"]["words"]
    bounds, positions = Ragged.grouped(words, np.arange(len(words)), len(data.parts["words"].keys))
    return np.split(positions, bounds[1:-1])


def found_rows(find: Finder, keys: Iterable[str]) -> Array:
    """A key that is not found gets -1."""
    return np.array([-1 if row is None else row for row in map(find, keys)], np.int64)


def find_pairs(pairs: Sequence[tuple[str, str]], first: Finder, second: Finder) -> tuple[Array, Array, list[str]]:
    """The rows of each pair whose words are both known, which of the pairs those are, and the unknown words."""
    words = np.array(pairs, object).reshape(-1, 2)
    rows = np.stack([found_rows(first, words[:, 0]), found_rows(second, words[:, 1])], axis=1)
    known = np.asarray((rows >= 0).all(axis=1))
    return rows[known], known, list(dict.fromkeys(words[rows < 0]))


def unknown_note(source: str, unknown: Sequence[str], skipped: int, total: int, what: str = "pairs") -> list[str]:
    """The line that tells of unknown keys, if there are any. Nothing being known is an error."""
    examples = ", ".join(f"{word!r:.40}" for word in unknown[:_SHOWN]) + (", ..." if len(unknown) > _SHOWN else "")
    if skipped == total:
        raise InputError(f"none of the {total:,} {what} of {source} is in the table; unknown: {examples}")
    keys = counted(len(unknown), "unknown key")
    return [f"{source}: skipped {skipped:,} of {total:,} {what} for {keys}: {examples}"] if unknown else []
