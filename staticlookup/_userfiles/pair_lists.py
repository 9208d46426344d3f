"""Reading a matrix from a list of its pairs, as an experiment's log holds them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, combinations

import numpy as np

from staticlookup._arrays import Array
from staticlookup._errors import InputError
from staticlookup._text.folding import as_phrase, normalised
from staticlookup._userfiles.columns import choose_column, column_kinds, column_name, is_index, reading_notes
from staticlookup._userfiles.headers import find_header
from staticlookup._userfiles.matrix_shapes import Kind, Stored, check_objects, pair_places
from staticlookup._userfiles.measurements import PARTICIPANT_HEADINGS, numbers_in
from staticlookup._userfiles.sheets import Sheet, heading_key, is_missing, parse_number

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("similarity", "relatedness", "sim"), "similarity"),
    **dict.fromkeys(("distance", "dissimilarity", "dist"), "distance"),
}
_VALUE_HEADINGS = (*_KINDS, "rating", "score", "response", "value", "mean")
_LEADING_COLUMNS = 20


def pair_list_columns(sheet: Sheet) -> tuple[int, int] | None:
    """The two columns of text that share the most entries, if any share some."""
    texts = column_kinds(replace(sheet, rows=sheet.rows[1:]), _LEADING_COLUMNS)[1]
    entries = {i: {cell for row in sheet.rows[1:] if not is_missing(cell := row.cell(i))} for i in texts}
    shared = {(a, b): len(entries[a] & entries[b]) for a, b in combinations(texts, 2)}
    best = max(shared, key=shared.__getitem__, default=None)
    is_list = best and shared[best] > 1 and any(row.cell(best[0]) != row.cell(best[1]) for row in sheet.rows[1:])
    return best if is_list else None


def read_pair_list(
    sheet: Sheet, words: tuple[int, int], value_columns: Sequence[str | int], id_columns: Sequence[str | int]
) -> Stored:
    """Participants have a column of values each, or a column names them. A pair that is listed again is averaged."""
    headed = find_header(
        sheet, _VALUE_HEADINGS, is_data=lambda row: any(parse_number(c) is not None for c in row.cells)
    )
    sheet = sheet if headed.header and _holds_number(headed) else headed
    ids = [choose_column(sheet, choice) for choice in id_columns] or _participant_column(sheet)
    columns = [choose_column(sheet, choice) for choice in value_columns] or _value_columns(sheet, ids)
    labels, first, second = _stimuli(sheet, words)
    people: dict[tuple[str, ...], int] = {}
    person = np.array([people.setdefault(tuple(map(row.cell, ids)), len(people)) for row in sheet.rows])
    count = len(labels)
    check_objects(str(sheet.path), count, len(people) * len(columns))
    pairs = count * (count - 1) // 2
    cells = person * pairs + pair_places(first, second, count)
    matrices, repeated = [], 0
    for values in numbers_in(sheet, columns).T:
        used = (first != second) & ~np.isnan(values)
        sums, times = (np.bincount(cells[used], weights, len(people) * pairs) for weights in (values[used], None))
        matrices += list(np.where(times > 0, sums / np.maximum(times, 1), np.nan).reshape(len(people), pairs))
        repeated += (times > 1).sum()
    notes = reading_notes(sheet, {"the pairs": words, "the values": columns, "the participants": ids}, "--value-column")
    if repeated:
        notes.append(f"{repeated:,} of the pairs are listed more than once, and were averaged; see --id-column")
    kind = _KINDS.get(heading_key(sheet.header.cell(columns[0]))) if sheet.header else None
    return Stored(str(sheet.path), np.array(matrices), labels, kind, tuple(notes))


def _stimuli(sheet: Sheet, words: tuple[int, int]) -> tuple[list[str], Array, Array]:
    """Their names, and the two of each row. `Cat` and `cat.` are `cat`, unless the file pairs the two."""
    pairs = [[sheet.text(row, column) for column in words] for row in sheet.rows]
    names = {word: as_phrase(normalised("NFKC", word)).rstrip(".") for word in set(chain(*pairs))}
    apart = {names[a] for a, b in pairs if a != b and names[a] == names[b]}
    spellings: dict[str, str] = {}
    places: dict[str, int] = {}

    def place(word: str) -> int:
        name = word if names[word] in apart else spellings.setdefault(names[word], word)
        return places.setdefault(name, len(places))

    first, second = np.array([[place(a), place(b)] for a, b in pairs]).T
    return list(places), first, second


def _holds_number(sheet: Sheet) -> bool:
    """A first pair such as `score,goal,7` is no header."""
    cells = sheet.header.cells if sheet.header else []
    return sheet.column(*_VALUE_HEADINGS) is not None and any(parse_number(cell) is not None for cell in cells)


def _participant_column(sheet: Sheet) -> list[int]:
    column = sheet.column(*PARTICIPANT_HEADINGS)
    is_repeated = column is not None and len({row.cell(column) for row in sheet.rows}) < len(sheet.rows)
    return [column] if column is not None and is_repeated else []


def _value_columns(sheet: Sheet, ids: list[int]) -> list[int]:
    numeric = [column for column in column_kinds(sheet)[0] if column not in ids and not is_index(sheet, column)]
    if (named := sheet.column(*_VALUE_HEADINGS)) in numeric and named is not None:
        return [named]
    if not numeric:
        raise InputError(f"{sheet.path} lists pairs, but has no column of numbers")
    stems = {re.sub(r"\d+", "", sheet.header.cell(i)) if sheet.header else str(i) for i in numeric}
    if len(stems) > 1:  # unlike p1, p2 and p3
        first, second = (column_name(sheet, column) for column in numeric[:2])
        raise InputError(f"{sheet.path}: {first} and {second} both hold numbers; choose with --value-column")
    return numeric
