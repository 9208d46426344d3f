"""Reading a user's similarities or distances: from an array file, a grid or a list of pairs."""

import re
from dataclasses import dataclass, field, replace
from itertools import chain, combinations
from pathlib import Path
from typing import Any, Literal

import numpy as np

from staticlookup._errors import InputError
from staticlookup._files.arrays import choose_variable, is_array_file, read_variables
from staticlookup._files.norms import PARTICIPANT_HEADINGS, numbers_in, read_values
from staticlookup._files.sheets import (
    Row,
    Sheet,
    as_entry,
    heading_key,
    is_index_heading,
    is_missing,
    parse_number,
    passed_over,
)
from staticlookup._maths.linalg import Array
from staticlookup._text.normalise import as_phrase, normalised
from staticlookup.analysis._columns import Cells, other_cells, steady_cells
from staticlookup.analysis._inputs import File, as_file

MAX_OBJECTS = 5_000
MAX_VALUES = 100_000_000
Kind = Literal["similarity", "distance"]

_FEWEST_FOR_A_SIGN, _MOST_FOR_A_SIGN = 8, 500
_CLEAR_SHARE = 0.9  # of the values on one side of the diagonal's

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("similarity", "relatedness", "sim"), "similarity"),
    **dict.fromkeys(("distance", "dissimilarity", "dist"), "distance"),
}
_VALUE_HEADINGS = (*_KINDS, "rating", "score", "response", "value", "mean")
_LEADING_COLUMNS = 20

_CASE_NUMBER = re.compile(r"\A\d+: ?")  # as in SPSS's proximities, `3:cat`


@dataclass(frozen=True)
class Matrices:
    """`values` are as a file or a caller gave them. Once `condensed`, they have a row to a matrix, as by SciPy's
    `squareform`, with NaN for a pair that has no value. A list of pairs has the study's other `cells` for each
    pair of labels, and those that name or describe each of its `people`."""

    name: str
    values: Array
    labels: list[str] | None = None
    kind: Kind | None = None
    notes: tuple[str, ...] = ()
    cells: dict[frozenset[str], Cells] = field(default_factory=dict)
    people: list[Cells] = field(default_factory=list)

    def condensed(self, count: int) -> "Matrices":
        """`count` is the number of stimuli, which tells the axis of the participants from the others."""
        name, array, pairs = self.name, np.squeeze(self.values), count * (count - 1) // 2
        check_objects(name, count)
        if array.shape == (count, count) or (array.ndim == 3 and array.shape.count(count) >= 2):
            squares = _participants_first(name, array, count)
            check_objects(name, count, len(squares))
            rows, notes = zip(*(_upper(square) for square in squares), strict=True)
            values, kind = np.array(rows), self.kind or _kind_by_diagonal(squares, rows)
        elif array.ndim in (1, 2) and pairs in array.shape:
            values = np.atleast_2d(array if array.shape[-1] == pairs else array.T)
            check_objects(name, count, len(values))
            values, kind = values.astype(np.float64), self.kind
            notes = ("read as condensed, in the order of `pdist` and R's `dist`: (1, 2), (1, 3), ..., (2, 3), ...",)
        else:
            raise InputError(
                f"{name} is {' by '.join(f'{size:,}' for size in array.shape) or 'one number'}, but {count:,} stimuli "
                f"need a matrix of {count:,} by {count:,}, or its {pairs:,} pairs in a row"
            )
        if np.isinf(values).any():
            raise InputError(f"{name} holds an infinite value; leave that pair empty, or make it NaN")
        return replace(self, values=values, kind=kind, notes=(*self.notes, *filter(None, dict.fromkeys(notes))))


def check_objects(name: str, count: int, matrices: int = 1) -> None:
    if count > MAX_OBJECTS:
        raise InputError(f"{name} has {count:,} stimuli; the limit is {MAX_OBJECTS:,}")
    if (values := matrices * count * (count - 1) // 2) > MAX_VALUES:
        raise InputError(f"{name} has {values:,} values; the limit is {MAX_VALUES:,}, so average some participants")


def of_objects(values: Array, count: int, chosen: Array) -> Array:
    """Condensed rows, for only these of the objects and in this order."""
    if np.array_equal(chosen, np.arange(count)):
        return values
    first, second = (chosen[end] for end in np.triu_indices(len(chosen), 1))
    return values[:, _pair_places(first, second, count)]


def _pair_places(first: Array, second: Array, count: int) -> Array:
    """Where each pair of objects stands in a condensed matrix."""
    low, high = np.minimum(first, second), np.maximum(first, second)
    return np.asarray(low * (2 * count - low - 3) // 2 + high - 1)


def _participants_first(name: str, array: Array, count: int) -> Array:
    """NumPy's users stack matrices along the first axis, and MATLAB's along the last."""
    if array.ndim == 2:
        return array[None]
    stacks = [np.moveaxis(array, axis, 0) for axis in (0, 2, 1)]
    stacks = [stack for stack in stacks if stack.shape[1:] == (count, count)]
    if len(stacks) > 1:
        stacks = [stack for stack in stacks if np.allclose(stack, stack.swapaxes(1, 2), equal_nan=True)]
    if not stacks:
        raise InputError(f"{name} has as many participants as stimuli, and is not symmetric; give a file to each")
    return stacks[0]


def _upper(square: Array) -> tuple[Array, str]:
    """The pairs, from whichever triangles hold them, and a note if those differ."""
    above = ~np.tri(len(square), dtype=bool)
    upper, lower = square[above].astype(np.float64), square.T[above].astype(np.float64)
    for kept, other, side in ((upper, lower, "upper"), (lower, upper, "lower")):
        if np.nan_to_num(kept).any() and not np.nan_to_num(other).any():
            return kept, f"only the {side} triangle is filled"
    upper, lower = np.where(np.isnan(upper), lower, upper), np.where(np.isnan(lower), upper, lower)
    is_symmetric = np.allclose(upper, lower, rtol=1e-4, atol=0, equal_nan=True)
    return (upper + lower) / 2, "" if is_symmetric else "not symmetric, so the two values of each pair were averaged"


def clustering_sign(values: Array, count: int) -> float:
    """A z score that is positive for similarities and negative for distances, whatever the diagonal: two things that
    are both like a third are like each other. `values` are condensed."""
    if count < _FEWEST_FOR_A_SIGN:
        return 0.0
    size = min(count, _MOST_FOR_A_SIGN)
    square = np.full((size, size), np.nan)
    square[np.triu_indices(size, 1)] = square.T[np.triu_indices(size, 1)] = of_objects(values, count, np.arange(size))
    known = np.isfinite(square)
    means = np.nansum(square, axis=0) / known.sum(axis=0).clip(1)
    centred = np.nan_to_num(square - means - means[:, None] + means.mean())
    squares = centred**2
    spread = np.sqrt(6 * (squares @ squares * squares).sum())
    return float((centred @ centred * centred).sum() / spread) if spread else 0.0


def _kind_by_diagonal(squares: Array, rows: tuple[Array, ...]) -> Kind | None:
    """Each thing is most like itself."""
    above = below = 0
    for square, row in zip(squares, rows, strict=True):
        if len(diagonal := square.diagonal()[~np.isnan(square.diagonal())]):
            middle = np.median(diagonal)
            above, below = above + (row > middle).sum(), below + (row < middle).sum()
    if max(above, below) <= _CLEAR_SHARE * (above + below):
        return None
    return "distance" if above > below else "similarity"


def _pair_list_columns(sheet: Sheet) -> tuple[int, int] | None:
    """The two columns of text that share the most entries, if any share some."""
    texts = replace(sheet, rows=sheet.rows[1:]).column_kinds(_LEADING_COLUMNS)[1]
    entries = {i: {cell for row in sheet.rows[1:] if not is_missing(cell := row.cell(i))} for i in texts}
    shared = {(a, b): len(entries[a] & entries[b]) for a, b in combinations(texts, 2)}
    best = max(shared, key=shared.__getitem__, default=None)
    is_list = best and shared[best] > 1 and any(row.cell(best[0]) != row.cell(best[1]) for row in sheet.rows[1:])
    return best if is_list else None


def _read_pair_list(sheet: Sheet, words: tuple[int, int], file: File) -> Matrices:
    """Participants have a column of values each, or a column names them. A pair that is listed again is averaged."""
    headed = sheet.find_header(_VALUE_HEADINGS, is_data=_holds_number)
    # A first pair such as `score,goal,7` is no header.
    if not (headed.header and headed.column(*_VALUE_HEADINGS) is not None and _holds_number(headed.header)):
        sheet = headed
    ids = [sheet.choose_column(choice) for choice in file.id_columns] or _participant_column(sheet)
    columns = [sheet.choose_column(choice) for choice in file.value_columns] or _value_columns(sheet, ids)
    labels, first, second = _stimuli(sheet, words)
    people: dict[tuple[str, ...], int] = {}
    person = np.array([people.setdefault(tuple(map(row.cell, ids)), len(people)) for row in sheet.rows])
    count = len(labels)
    check_objects(str(sheet.path), count, len(people) * len(columns))
    pairs = count * (count - 1) // 2
    cells = person * pairs + _pair_places(first, second, count)
    matrices, repeated = [], 0
    for values in numbers_in(sheet, columns).T:
        used = (first != second) & ~np.isnan(values)
        sums, times = (np.bincount(cells[used], weights, len(people) * pairs) for weights in (values[used], None))
        matrices += list(np.where(times > 0, sums / np.maximum(times, 1), np.nan).reshape(len(people), pairs))
        repeated += (times > 1).sum()
    notes = sheet.reading_notes({"the pairs": words, "the values": columns, "the participants": ids}, "--value-column")
    if repeated:
        notes.append(f"{repeated:,} of the pairs are listed more than once, and were averaged; see --id-column")
    kind = _KINDS.get(heading_key(sheet.header.cell(columns[0]))) if sheet.header else None
    others = other_cells(sheet, {*words, *columns}, ids)
    of_pairs = _steady([frozenset((labels[a], labels[b])) for a, b in zip(first, second, strict=True)], others)
    of_people = list(_steady(person.tolist(), others).values()) if ids else [{}]
    if len(columns) > 1:
        names = [sheet.header.cell(column) if sheet.header else str(column + 1) for column in columns]
        of_people = [{**each, "column": name} for name in names for each in of_people]
    return Matrices(str(sheet.path), np.array(matrices), labels, kind, tuple(notes), of_pairs, of_people)


def _steady(keys: list[Any], rows: list[Cells]) -> dict[Any, Cells]:
    groups: dict[Any, list[Cells]] = {}
    for key, row in zip(keys, rows, strict=True):
        groups.setdefault(key, []).append(row)
    return dict(zip(groups, steady_cells(list(groups.values())), strict=True))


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


def _holds_number(row: Row) -> bool:
    return any(parse_number(cell) is not None for cell in row.cells)


def _participant_column(sheet: Sheet) -> list[int]:
    column = sheet.column(*PARTICIPANT_HEADINGS)
    is_repeated = column is not None and len({row.cell(column) for row in sheet.rows}) < len(sheet.rows)
    return [column] if column is not None and is_repeated else []


def _value_columns(sheet: Sheet, ids: list[int]) -> list[int]:
    numeric = [column for column in sheet.column_kinds()[0] if column not in ids and not sheet.is_index(column)]
    if (named := sheet.column(*_VALUE_HEADINGS)) in numeric and named is not None:
        return [named]
    if not numeric:
        raise InputError(f"{sheet.path} lists pairs, but has no column of numbers")
    stems = {re.sub(r"\d+", "", sheet.header.cell(i)) if sheet.header else str(i) for i in numeric}
    if len(stems) > 1:  # unlike p1, p2 and p3
        first, second = (sheet.column_name(column) for column in numeric[:2])
        raise InputError(f"{sheet.path}: {first} and {second} both hold numbers; choose with --value-column")
    return numeric


def matrices_of(source: Any, name: str) -> Matrices:
    """Takes a file, an array or a DataFrame. `name` stands for the last two in messages."""
    if file := as_file(source):
        return _from_file(file)
    labels = None
    if hasattr(source, "columns") and all(isinstance(label, str) for label in source.columns):  # a DataFrame
        if len(set(source.columns)) == len(source) and set(source.index) == set(source.columns):
            source = source.loc[source.columns]
        labels = list(source.columns) if len(source.columns) == len(source) else None
    try:
        return Matrices(name, np.asarray(source, dtype=np.float64), labels)
    except (TypeError, ValueError):
        raise InputError(f"{name} should be a file or an array of numbers, found {source!r:.80}") from None


def _from_file(file: File) -> Matrices:
    if is_array_file(path := Path(file.path)):
        return _from_variables(path, file.sheet)
    sheet = read_values(path, file.encoding, file.sheet)
    if words := _pair_list_columns(sheet):
        return _read_pair_list(sheet.without_unfilled_rows(), words, file)
    if file.value_columns or file.id_columns:
        raise InputError(f"{path} is not a list of pairs, so it has no columns to choose")
    return _from_grid(sheet)


def _from_variables(path: Path, wanted: str | None) -> Matrices:
    numbers, texts = read_variables(path)
    name = choose_variable(path, list(numbers), wanted, "array of numbers")
    array = numbers[name]
    sizes = {key: len(words) for key, words in texts.items()}
    fitting = [key for key, n in sizes.items() if array.shape.count(n) >= 2 or n * (n - 1) // 2 == max(array.shape)]
    if len(fitting) != 1:
        return Matrices(str(path), array)
    note = f"took the values from {name!r} and the stimuli from {fitting[0]!r}"
    return Matrices(str(path), array, texts[fitting[0]], notes=(note,))


def _from_grid(sheet: Sheet) -> Matrices:
    sheet, footers = _without_footers(_with_header(sheet))
    if not sheet.rows:
        raise InputError(f"{sheet.path} has a header but no values")
    start, named = _first_value_column(sheet)
    columns = range(start, sheet.width)
    if not columns:
        raise InputError(f"{sheet.path} holds no numbers; for the table's own matrix of stimuli, use `matrix`")
    if len(columns) == 2 and not sheet.header and all(cell.isdigit() for row in sheet.rows for cell in row.cells):
        raise InputError(f"{sheet.path} may be two participants, or one with decimal commas; put a heading above each")
    values = numbers_in(sheet, columns)
    notes = (*sheet.reading_notes({"": range(sheet.width)}), *passed_over(footers, "a footer"))
    across = None
    if (header := sheet.own_header) and all(map(header.cell, columns)):
        across = [_label(header.cell(column)) for column in columns]
    if named is None:
        return Matrices(str(sheet.path), values, across if len(values) == len(columns) else None, notes=notes)
    down = [_label(sheet.text(row, named, "a stimulus")) for row in sheet.rows]
    if named:
        notes = (*notes, f"took the stimuli from {sheet.column_name(named)}")
    labels, values = _labelled(sheet, values, down, across)
    return Matrices(str(sheet.path), values, labels, notes=notes)


def _with_header(sheet: Sheet) -> Sheet:
    lengths = [len(row.cells) for row in sheet.rows]
    if sheet.titles and lengths == list(range(2, len(lengths) + 2)):  # the tip of a triangle is no title
        sheet = replace(sheet, rows=[sheet.titles[-1], *sheet.rows], titles=sheet.titles[:-1])
    if max(lengths) == 1 and parse_number(sheet.rows[0].cells[0]) is None and not is_missing(sheet.rows[0].cells[0]):
        return sheet.split_at(1)
    sheet = sheet.find_header(is_data=lambda row: not _is_heading(row))
    if sheet.header is None or not sheet.rows:
        return sheet
    # R's `write.table` puts nothing above the rows' names.
    is_short = max(len(row.cells) for row in sheet.rows) == len(sheet.header.cells) + 1
    if is_short and sheet.header.cells[0]:
        return replace(sheet, header=Row(sheet.header.line, ["", *sheet.header.cells]))
    return sheet


def _is_heading(row: Row) -> bool:
    return not all(map(is_missing, row.cells[1:])) and all(parse_number(cell) is None for cell in row.cells[1:])


def _without_footers(sheet: Sheet) -> tuple[Sheet, list[Row]]:
    """A last row with only a name may be the tip of a triangle; if so, the header has that name too."""
    headings = {heading_key(cell) for cell in sheet.header.cells} if sheet.header else set()

    def is_footer(row: Row) -> bool:
        is_text = len(row.cells) == 1 and parse_number(row.cells[0]) is None and not is_missing(row.cells[0])
        return is_text and heading_key(row.cells[0]) not in headings

    end = len(sheet.rows)
    while sheet.header and end and is_footer(sheet.rows[end - 1]):
        end -= 1
    return replace(sheet, rows=sheet.rows[:end]), sheet.rows[end:]


def _first_value_column(sheet: Sheet) -> tuple[int, int | None]:
    """And the column that names the rows, if one does. Row numbers and participants may stand before it."""
    texts = [i for i in sheet.column_kinds(3)[1] if not all(is_missing(row.cell(i)) for row in sheet.rows)]
    if texts:
        return texts[-1] + 1, texts[-1]
    is_headed_so = sheet.header is not None and is_index_heading(sheet.header.cell(0))
    is_square = sheet.width == len(sheet.rows)  # distances along a line count up too
    return int(sheet.is_index(0) and (is_headed_so or not is_square)), None


def _label(cell: str) -> str:
    return _CASE_NUMBER.sub("", as_entry(cell))


def _labelled(sheet: Sheet, values: Array, down: list[str], across: list[str] | None) -> tuple[list[str] | None, Array]:
    """The stimuli and their matrices, with the columns in the order of the rows. No stimuli, if it is not square."""
    width = values.shape[1]
    if len(down) > width and len(down) % width == 0 and down == down[:width] * (len(down) // width):
        blocks = [_labelled(sheet, block, down[:width], across) for block in np.split(values, len(down) // width)]
        return blocks[0][0], np.array([block for _, block in blocks])
    if across is None and len(down) == width + 1:  # a lower triangle with no diagonal
        return down, np.pad(values, ((0, 0), (0, 1)), constant_values=np.nan)
    rows, columns = list(map(heading_key, down)), list(map(heading_key, across or down))
    if len(down) != width:
        if across and len(set(rows) & set(columns)) > 1:
            lone = next((label for label in [*down, *across] if (label in down) != (label in across)), down[-1])
            raise InputError(f"{sheet.path} has {len(down):,} rows but {width:,} columns of values; look at {lone!r}")
        return None, values
    check_objects(str(sheet.path), width)
    if across is None or rows == columns:
        return down, values
    if sorted(rows) == sorted(columns) and len(set(rows)) == len(rows):
        return down, values[:, [columns.index(row) for row in rows]]
    if rows[:-1] == columns[1:]:  # a lower triangle, less its empty row and column
        return [across[0], *down], np.pad(values, ((1, 0), (0, 1)), constant_values=np.nan)
    if rows[1:] == columns[:-1]:
        return [*down, across[-1]], np.pad(values, ((0, 1), (1, 0)), constant_values=np.nan)
    # R and pandas number the headings that repeat, and SPSS may number all.
    for row, column, heading, place in zip(rows, columns, across, sheet.rows, strict=False):
        if not (column.isdigit() or re.fullmatch(rf"x?{re.escape(row)}\d*", column)):
            raise sheet.error(place, f"this row's stimulus is not its column's, {heading!r}; name them alike")
    return down, values
