"""A study's other columns, such as a condition or a reaction time, on their way from its sheet to a result's."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, count

from staticlookup._errors import InputError
from staticlookup._files.cells import MAX_CELLS
from staticlookup._files.sheets import Sheet, heading_key, is_missing, parse_number
from staticlookup._text.normalise import normalised

Cell = str | int | float | None
Cells = dict[str, Cell]  # of one row, by heading

_ROW_NUMBERS = re.compile(r"Unnamed: \d+")
# As a number, `007` or a long code would change.
_CODE = re.compile(r"[+-]?0\d|\d{16}")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def other_cells(sheet: Sheet, used: Collection[int | None], ids: Collection[int] = ()) -> list[Cells]:
    """Gives each row's cells in the columns that are not `used`. Unheaded remarks and row numbers are dropped."""
    if header := sheet.own_header:
        names = {i: cell for i, cell in enumerate(header.cells) if cell and not _ROW_NUMBERS.fullmatch(cell)}
    else:
        names = {i: f"column {i + 1}" for i in chain(*sheet.column_kinds()) if i or not sheet.is_index(i)}
    names = {i: name for i, name in names.items() if i not in used} | {i: names.get(i, f"column {i + 1}") for i in ids}
    if len(names) * len(sheet.rows) > MAX_CELLS:
        raise InputError(f"{sheet.path} spans {len(names) * len(sheet.rows):,} cells; the limit is {MAX_CELLS:,}")
    columns: dict[str, list[Cell]] = {}
    for i in sorted(names):
        columns[unused_heading(names[i], columns)] = _typed(sheet, i)
    return [{name: cells[place] for name, cells in columns.items()} for place in range(len(sheet.rows))]


def _typed(sheet: Sheet, column: int) -> list[Cell]:
    """A column holds numbers only if none would change, or equal another, as the ids `1.1` and `1.10` would."""
    cells = [row.cell(column) for row in sheet.rows]
    texts: list[Cell] = [cell or None for cell in cells]
    numbers = {cell: parse_number(cell) for cell in set(cells) if not is_missing(cell)}
    if not numbers or None in numbers.values() or any(map(_CODE.match, numbers)):
        return texts
    with_commas = [cell for cell in numbers if "," in cell]
    is_id = sheet.header is not None and heading_key(sheet.header.cell(column)).endswith(("id", "item", "participant"))
    if (with_commas and all(map(_THOUSANDS.fullmatch, with_commas))) or (is_id and not "".join(numbers).isdigit()):
        return texts
    try:
        sheet.check_decimal_marks([column])
    except InputError:
        return texts
    typed = {cell: int(n) if n is not None and n.is_integer() and abs(n) < 2**53 else n for cell, n in numbers.items()}
    return [typed.get(cell) for cell in cells]


def unused_heading(name: str, taken: Collection[str]) -> str:
    return name if name not in taken else next(new for i in count(2) if (new := f"{name}_{i}") not in taken)


def steady_cells(groups: Sequence[Sequence[Cells]]) -> list[Cells]:
    """Gives each group of rows the columns that vary within no group, as a participant's age does not."""
    firsts = [group[0] for group in groups]
    changes = ((name, cell, group[0][name]) for group in groups for row in group[1:] for name, cell in row.items())
    varying = {name for name, cell, first in changes if cell != first and label_key(cell) != label_key(first)}
    return [{name: cell for name, cell in first.items() if name not in varying} for first in firsts]


def headings_of(rows: Iterable[Cells]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def heading_named(choice: str, headings: Collection[str]) -> str | None:
    """Finds it as it is written, or else in any case and spacing."""
    alike = (name for name in headings if heading_key(name) == heading_key(choice))
    return choice if choice in headings else next(alike, None)


def with_cells(
    header: Sequence[str], rows: Iterable[Sequence[object]], cells: Sequence[Cells]
) -> tuple[list[str], Iterator[list[object]]]:
    """Puts a study's `cells` after a result's own. A heading that the result has too gets `study_` in front, unless
    the study's column only repeats the result's, as where one result is the next one's input."""
    names, own = headings_of(cells), {name: place for place, name in enumerate(header)}
    if repeated := [name for name in names if name in own]:
        rows = list(rows)
        for name in repeated:
            if all(each.get(name) in (None, row[own[name]]) for row, each in zip(rows, cells, strict=True)):
                names.remove(name)
    if not names:
        return list(header), map(list, rows)
    return [*header, *headings_beside(own, names)], (
        [*row, *map(each.get, names)] for row, each in zip(rows, cells, strict=True)
    )


def headings_beside(own: Collection[str], names: Sequence[str]) -> list[str]:
    return [unused_heading(f"study_{name}", {*own, *names}) if name in own else name for name in names]


def as_text_cell(cell: Cell) -> str:
    return "" if cell is None else str(cell)


def label_key(cell: Cell) -> str:
    """`Old`, `old` and `old.` are one group, as people type them."""
    return normalised("NFKC", as_text_cell(cell)).casefold().rstrip(".")


def column_values(choice: str, rows: Sequence[Cells], purpose: str) -> tuple[str, list[Cell]]:
    """Gives the heading that `choice` stands for, and its column."""
    headings = headings_of(rows)
    if (name := heading_named(choice, headings)) is None:
        held = f"they have {', '.join(map(repr, headings)):.300}" if headings else "they have only their words"
        raise InputError(f"the stimuli have no column {choice!r} {purpose}; {held}")
    return name, [row.get(name) for row in rows]
