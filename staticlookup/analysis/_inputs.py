"""The forms in which an analysis takes its table, its stimuli and its lists of responses."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields, replace
from pathlib import Path
from typing import Any, NamedTuple

from staticlookup._errors import InputError
from staticlookup._files.arrays import choose_variable, is_array_file, read_variables
from staticlookup._lookup.arguments import as_list, as_text
from staticlookup._lookup.senses import check_version, is_reference
from staticlookup._sources.names import Source
from staticlookup._table import Table, load, stored_of
from staticlookup.analysis._responses import Responses, read_responses
from staticlookup.analysis._stimuli import picture_notes, picture_words, read_stimuli

Column = str | int
PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class File:
    """A path with the choices for reading it, to pass wherever a path may go.

    A column is a heading, or a number from 1. `value_columns` hold norms or ratings, and `id_columns` tell participants
    or lists apart. For lists of responses, `word_column` may name several, as `"3,5,6"` or `"Q1_1:Q1_7"`.
    `sheet` is a worksheet, or a variable of a .mat or .npz file; `"data.mat:rdm"` says the same.
    `wordnet` is the version that the file's offsets and synset names are from, to be checked against the table's.
    """

    path: PathLike
    _: KW_ONLY
    word_column: Column | None = None
    sense_column: Column | None = None
    value_columns: Sequence[Column] = ()
    id_columns: Sequence[Column] = ()
    sheet: str | None = None
    encoding: str | None = None
    wordnet: str | None = None


class Item(NamedTuple):
    """A stimulus as it was asked for. A bare sense or synset has no `word`."""

    word: str
    sense: str | None = None


Stimuli = PathLike | File | Iterable[str | tuple[str, str | None]]
Lists = PathLike | File | Mapping[Any, Iterable[str]] | Iterable[Iterable[str]] | Iterable[str]


def opened(table: Table | Source) -> Table:
    return table if isinstance(table, Table) else load(table)


def as_file(source: object) -> File | None:
    """None for data in memory."""
    if isinstance(source, str | os.PathLike):
        source = File(source)
    if not isinstance(source, File):
        return None
    path, sheet = Path(source.path).expanduser(), source.sheet
    name, _, part = path.name.rpartition(":")
    if name and not path.exists() and path.with_name(name).is_file():
        path, sheet = path.with_name(name), part
    return replace(
        source,
        path=path,
        sheet=sheet,
        value_columns=_several(source.value_columns),
        id_columns=_several(source.id_columns),
    )


def described(source: object) -> dict[str, Any] | None:
    """For a result's settings: a file's name, without its folder, and the choices that were made for it."""
    if (file := as_file(source)) is None:
        return None
    chosen = {field.name: value for field in fields(file)[1:] if (value := getattr(file, field.name))}
    return {"name": Path(file.path).name, **chosen}


def as_item(entry: object) -> Item:
    """From `bank`, `bank.n.01`, `("bank", "bank.n.01")` or `bank (bank.n.01)`, which is how labels are written."""
    if isinstance(entry, tuple | list) and len(entry) == 2:
        word, sense = as_text(entry[0], "a stimulus"), entry[1]
        if isinstance(sense, str) and sense:
            return Item("" if word == sense else word, sense)
        entry = word  # pandas gives NaN for an empty cell
    text = as_text(entry, "a stimulus")
    word, _, sense = text.removesuffix(")").rpartition(" (")
    if word and is_reference(sense):
        return Item(word, sense)
    return Item("", text) if is_reference(text) else Item(text)


def items_of(entries: Iterable[object], table: Table) -> tuple[list[Item], list[str]]:
    """With a note if some are pictures' files."""
    items = list(map(as_item, entries))
    bare = picture_words([item.word for item in items], table)
    return [
        as_item((bare[word], sense)) if word in bare else Item(word, sense) for word, sense in items
    ], picture_notes(bare)


def stimuli_of(source: Stimuli, table: Table) -> tuple[list[Item], list[str]]:
    """With notes on how a file was read."""
    if (file := as_file(source)) is None:
        return items_of(as_list(source, "stimuli"), table)  # type: ignore[arg-type]
    path = Path(file.path)
    check_version(stored_of(table), file.wordnet)
    if is_array_file(path):
        texts = read_variables(path).texts
        return items_of(texts[choose_variable(path, list(texts), file.sheet, "list of words")], table)
    listed, notes = read_stimuli(
        path, table, file.word_column, file.sense_column, encoding=file.encoding, worksheet=file.sheet
    )
    return [as_item((each.word, each.sense)) for each in listed], about_file(file, notes)


def lists_of(source: Lists) -> Responses:
    """Lists with no names are numbered from 1."""
    if file := as_file(source):
        lists, notes = read_responses(Path(file.path), file.word_column, file.id_columns, file.encoding, file.sheet)
        return Responses(lists, about_file(file, notes))
    if isinstance(source, Mapping):
        named = list(source.items())
    else:
        entries: list[Any] = as_list(source, "lists")  # type: ignore[arg-type]
        named = list(enumerate([entries] if entries and isinstance(entries[0], str) else entries, 1))
    if not named:
        raise InputError("there are no lists to score")
    return Responses(
        {str(name): [as_text(each, "a response") for each in as_list(words, "a list")] for name, words in named}, []
    )


def about_file(file: File, notes: Iterable[str]) -> list[str]:
    return [f"{Path(file.path).name}: {note}" for note in notes]


def _several(columns: Sequence[Column] | Column) -> list[Column]:
    return [columns] if isinstance(columns, str | int) else list(columns)
