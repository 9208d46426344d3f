"""How an analysis takes its files and its stimuli, and the reading of a file of stimuli."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, fields, replace
from pathlib import Path
from typing import Any, NamedTuple

from staticlookup._errors import InputError
from staticlookup._files.arrays import choose_variable, is_array_file, read_variables
from staticlookup._files.sheets import WORD_HEADINGS, Row, Sheet, heading_key, headings_among, is_missing, read_sheet
from staticlookup._lookup.arguments import as_list, as_text
from staticlookup._lookup.senses import check_version, is_reference
from staticlookup._table import Table, lexicon_of, stored_of
from staticlookup.analysis._columns import Cells, other_cells

Column = str | int
PathLike = str | os.PathLike[str]

MAX_STIMULI = 10_000
_SENSE_COLUMNS = ("sense", "senses", "sense key", "synset", "synsets", "wordnet id", "wordnet", "offset")
_STUDY_HEADINGS = ("condition", "cond", "group", "category", "type", "list", "id", "rt", "target", "prime", "cue")
OTHER_SENSES = "other senses"  # the heading of what `matrix --suggest` offers, which is no part of the study
_ROWS_SAMPLED = 20
_LONGEST_NAME = 255
# A picture's folder, its name, a number such as THINGS' `_01b`, and its ending.
_PICTURE = re.compile(r"(?:.*[/\\])?([^/\\]+)\.(?:png|jpe?g|gif|bmp|tiff?|webp|svg|heic|avif|p[bgp]m)", re.IGNORECASE)
_PICTURE_NUMBER = re.compile(r"\A\d+[ _-]+|[ _-]*\(?\d+[a-z]?\)?\Z")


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


class StimulusList(NamedTuple):
    """`cells` has the study's other columns for each item, and `lines` the items' places in a file."""

    items: list[Item]
    notes: list[str]
    cells: list[Cells]
    lines: Sequence[int] = ()


Stimuli = PathLike | File | Iterable[str | tuple[str, str | None]]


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
    values, ids = ([c] if isinstance(c, str | int) else list(c) for c in (source.value_columns, source.id_columns))
    return replace(source, path=path, sheet=sheet, value_columns=values, id_columns=ids)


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
    words, notes = bare_words([item.word for item in items], table)
    return [as_item((word, item.sense)) for word, item in zip(words, items, strict=True)], notes


def stimuli_of(source: Stimuli, table: Table, most: int = MAX_STIMULI) -> StimulusList:
    """With notes on how a file was read."""
    file = as_file(source)
    check_version(stored_of(table), file.wordnet if file else None)
    if file and not is_array_file(Path(file.path)):
        read = read_stimuli(file, table, most)
        return read._replace(items=list(map(as_item, read.items)), notes=about_file(file, read.notes))
    if hasattr(source, "columns") and hasattr(source, "to_csv"):
        read = stimuli_in(_sheet_of_frame(source), File(""), table, most)
        return read._replace(items=list(map(as_item, read.items)), notes=[])
    if file:
        texts = read_variables(path := Path(file.path)).texts
        source = texts[choose_variable(path, list(texts), file.sheet, "list of words")]
    items, notes = items_of(as_list(source, "stimuli"), table)  # type: ignore[arg-type]
    return StimulusList(items, notes, [{} for _ in items])


def _sheet_of_frame(frame: Any) -> Sheet:
    """pandas' row labels count only if they have a name."""
    frame = frame.reset_index(drop=not any(frame.index.names)).astype(object)
    rows = [Row(i, [str(cell).strip() for cell in row]) for i, row in enumerate(frame.fillna("").to_numpy(), 1)]
    return Sheet(Path("the data frame"), rows, Row(0, list(map(str, frame.columns))))


def about_file(file: File, notes: Iterable[str]) -> list[str]:
    return [f"{Path(file.path).name}: {note}" for note in notes]


def read_stimuli(file: File, table: Table, most: int = MAX_STIMULI) -> StimulusList:
    sheet = read_sheet(Path(file.path), max_rows=most, encoding=file.encoding, worksheet=file.sheet)
    return stimuli_in(sheet.without_unfilled_rows(), file, table, most)


def stimuli_in(sheet: Sheet, file: File, table: Table, most: int = MAX_STIMULI) -> StimulusList:
    """Returns them as they are written. With no header, senses follow the words."""

    def is_word(text: str) -> bool:
        return lexicon_of(table).find(text) is not None if "word" in table.levels else not is_reference(text)

    path, word_column, sense_column = sheet.path, file.word_column, file.sense_column
    word_names = tuple(headings_among(word_column)) or WORD_HEADINGS
    sense_names = tuple(headings_among(sense_column)) or _SENSE_COLUMNS
    sheet = _split_header(sheet, word_names, sense_names, lambda text: "word" in table.levels and is_word(text))
    sheet = sheet.without_totals()
    if not 0 < len(sheet.rows) <= most:
        raise InputError(f"{path} has {len(sheet.rows):,} stimuli; it needs from 1 to {most:,}")
    words = sheet.word_column(is_word=is_word) if word_column is None else sheet.choose_column(word_column)
    senses = sheet.column(*sense_names) if sense_column is None else sheet.choose_column(sense_column)
    if sense_column is None and senses is not None and _holds_counts(sheet, senses):
        senses = None
    if senses is None and not sheet.own_header and words + 1 in sheet.column_kinds()[1]:
        # Having chosen among columns, the user need not be told that the next holds no senses.
        is_last_resort = word_column is None and words == sheet.column_kinds()[1][0]
        senses = words + 1 if is_last_resort or words + 1 in _columns_of_senses(sheet) else None
    if senses is None and word_column is None and len(sole := set(_columns_of_senses(sheet)) - {words}) == 1:
        [senses] = sole
    items = [Item(sheet.text(row, words), _sense(sheet, row, senses)) for row in sheet.rows]
    roles = {"the words": [words], "their senses": [] if senses is None else [senses]}
    bare, on_pictures = bare_words([item.word for item in items], table)
    notes = sheet.reading_notes(roles, "--word-column" if word_column is None else None) + on_pictures
    if senses is None and (unread := [column for column in _columns_of_senses(sheet) if column != words]):
        places = " or ".join(sheet.column_name(column) for column in unread)
        notes.append(f"to use the senses in {places}, give --sense-column")
    items = [Item(word, item.sense) for word, item in zip(bare, items, strict=True)]
    cells = other_cells(sheet, {words, senses, sheet.column(OTHER_SENSES)})
    return StimulusList(items, notes, cells, [row.line for row in sheet.rows])


def _holds_counts(sheet: Sheet, column: int) -> bool:
    """`senses` may head how many each word has."""
    cells = [cell for row in sheet.rows if not is_missing(cell := row.cell(column))]
    return bool(cells) and all(cell.isdigit() and len(cell) < 4 for cell in cells)


def bare_words(labels: Sequence[str], table: Table) -> tuple[list[str], list[str]]:
    """Puts `ice cream` for `images/ice_cream_01b.jpg`, and notes it, where a label is a picture's file and no key."""
    words = {}
    for label in labels:
        if (match := _PICTURE.fullmatch(label)) and label not in table:
            name = match[1]
            if not is_reference(name) and name not in table:
                name = (_PICTURE_NUMBER.sub("", name[:_LONGEST_NAME]) or name).replace("_", " ")
            words[label] = name
    examples = [f"{label} -> {word}" for label, word in words.items()][:1]
    notes = [f"{len(words):,} named as pictures, and taken as their bare words: {example}" for example in examples]
    return [words.get(label, label) for label in labels], notes


def _split_header(
    sheet: Sheet, word_names: tuple[str, ...], sense_names: tuple[str, ...], is_word: Callable[[str], bool]
) -> Sheet:
    """The names of columns are words too, so a row that holds one may be a stimulus."""
    names = word_names + sense_names
    if (headed := sheet.find_header(names, matches=2)).header:
        return headed
    headed = sheet.find_header(names)
    if not headed.header and sum(heading_key(cell) in _STUDY_HEADINGS for cell in sheet.rows[0].cells) > 1:
        return sheet.split_at(1)
    if not headed.header or any(is_reference(cell) for cell in headed.header.cells):
        return sheet
    if len(headed.header.cells) == 1 and any(is_word(row.cell(0)) for row in headed.titles):
        raise sheet.error(
            headed.header,
            f"{headed.header.cells[0]!r} may be a stimulus, or a header under a title; make the first line 'word'",
        )
    return headed


def _columns_of_senses(sheet: Sheet) -> list[int]:
    rows = sheet.rows[:_ROWS_SAMPLED]
    counts = Counter(i for row in rows for i, cell in enumerate(row.cells) if is_reference(cell.partition(" (")[0]))
    filled = Counter(i for row in rows for i, cell in enumerate(row.cells) if not is_missing(cell))
    return sorted(column for column, count in counts.items() if 2 * count > filled[column])


def _sense(sheet: Sheet, row: Row, column: int | None) -> str | None:
    if column is None or is_missing(cell := row.cell(column)):
        return None
    if not is_reference(reference := cell.partition(" (")[0]):  # a gloss may follow
        raise sheet.error(
            row,
            f"expected a sense in column {column + 1}, found {cell!r:.80}; write a sense key (bank%1:17:01::), a "
            "synset (bank.n.01) or an offset (09213565-n), or put 'word' and 'sense' above the right columns, or "
            "give their own headings with --word-column and --sense-column",
        )
    return reference
