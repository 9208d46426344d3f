"""Reading rated pairs of words, from the public sets and from users' files."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from staticlookup._arrays import Array
from staticlookup._delimited import Row, Sheet, parse_number, read_sheet
from staticlookup._errors import InputError

MAX_PAIRS = 1_000_000
_FIRST = ("word1", "w1", "worda", "term1", "item1", "first")
_SECOND = ("word2", "w2", "wordb", "term2", "item2", "second")
_SCORE = ("score", "similarity", "rating", "relatedness", "sim", "simlex999", "humanmean", "mean", "human", "gold")
_PREAMBLE_ROWS = 10
_NO_VALUE = re.compile(r"[\W\d_]*|#?n/?a|[+-]?(nan|inf)|null|none", re.IGNORECASE)


@dataclass(frozen=True)
class Pairs:
    first: Sequence[str]
    second: Sequence[str]
    ratings: Array
    pos: Sequence[str]  # from a column headed POS; otherwise empty strings, or none at all
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.first)

    @property
    def words(self) -> list[str]:
        return list(dict.fromkeys([*self.first, *self.second]))

    def select(self, wanted: Sequence[bool] | Array) -> "Pairs":
        kept = np.flatnonzero(wanted).tolist()
        first, second, pos = ([column[i] for i in kept] for column in (self.first, self.second, self.pos))
        return Pairs(first, second, self.ratings[kept], pos, self.notes)

    def without(self, *others: "Pairs") -> "Pairs":
        """Less the pairs that the others hold, in either order or any case."""
        shared = {pair for other in others for pair in other._unordered()}
        return self.select([pair not in shared for pair in self._unordered()])

    def _unordered(self) -> list[frozenset[str]]:
        return [frozenset((a.lower(), b.lower())) for a, b in zip(self.first, self.second, strict=True)]


def read_pairs(path: Path) -> Pairs:
    """Two words and a score to a row. Other columns are allowed where the header or the cells tell which is which."""
    sheet = _split_header(read_sheet(path, min_columns=3))
    if len(sheet.rows) > MAX_PAIRS:
        raise InputError(f"{path} has {len(sheet.rows):,} pairs; the limit is {MAX_PAIRS:,}")
    first, second, score = _columns(sheet)
    pos = sheet.column("pos")
    _check_decimal_marks(sheet, score)
    # A first pair that has lost its score looks like a title, so say what was passed over.
    notes = tuple(f"line {row.line} was read as a title: {' '.join(row.cells)!r:.60}" for row in sheet.titles[:3])
    return Pairs(
        [sheet.text(row, first) for row in sheet.rows],
        [sheet.text(row, second) for row in sheet.rows],
        np.array([sheet.number(row, score, "a score") for row in sheet.rows]),
        ["" if pos is None else row.cell(pos) for row in sheet.rows],
        notes,
    )


def _has_number(row: Row) -> bool:
    return any(parse_number(cell) is not None for cell in row.cells)


def _split_header(sheet: Sheet) -> Sheet:
    named = sheet.with_header(_FIRST + _SECOND + _SCORE, matches=2)
    if not (named.header and not _has_number(named.header)):
        top = sheet.rows[:_PREAMBLE_ROWS]
        start = next((i for i, row in enumerate(top) if len(row.cells) > 2 and _has_number(row)), 0)
        # A row of full width is a pair with a bad score, unless it comes first and its last cell could be a name.
        wide = [i for i, row in enumerate(top[:start]) if len(row.cells) >= len(top[start].cells)]
        if not wide:
            return Sheet(sheet.path, sheet.rows[start:], titles=(*sheet.titles, *top[:start]))
        is_header = not _NO_VALUE.fullmatch(top[wide[0]].cells[-1])
        named = sheet.split_at(wide[0] + 1) if is_header else Sheet(sheet.path, sheet.rows[wide[0] :])
    if not named.rows:
        raise InputError(f"{sheet.path} has a header but no pairs")
    return named


def _columns(sheet: Sheet) -> tuple[int, int, int]:
    width = max(3, Counter(len(row.cells) for row in sheet.rows).most_common(1)[0][0])
    named = len(sheet.header.cells) if sheet.header else 0
    allowed = named or width
    for row in sheet.rows:
        if any(parse_number(cell) is not None for cell in row.cells[allowed:]):
            raise sheet.error(
                row,
                f"expected {allowed} cells, found {len(row.cells)}; "
                "put quotation marks round a phrase or a number that holds the separator",
            )
    first, second, score = sheet.column(*_FIRST), sheet.column(*_SECOND), sheet.column(*_SCORE)
    # Splitting at spaces breaks a header such as "Word 1" into more cells than the rows have.
    if score is not None and not any(row.cell(score) for row in sheet.rows):
        score = None
    sample = sheet.rows[:1000]
    numeric = [
        i for i in range(width) if 2 * sum(parse_number(row.cell(i)) is not None for row in sample) > len(sample)
    ]
    if first is None or second is None:
        filled = [i for i in range(width) if i not in numeric and any(row.cell(i) for row in sample)]
        first, second = filled[:2] if len(filled) > 1 else (0, 1)
    if score is None:
        free = [i for i in numeric if i not in (first, second)]
        choices = [i for i in free if i > second] or free or [min({0, 1, 2} - {first, second})]
        if len(choices) > 1:
            raise InputError(
                f"{sheet.path}: columns {choices[0] + 1} and {choices[1] + 1} both hold numbers; head the right one "
                "'score', or if they are the halves of a number with a decimal comma, separate cells by semicolons"
            )
        score = choices[0]
    return first, second, score


def _check_decimal_marks(sheet: Sheet, column: int) -> None:
    """Beside 7,5 the number 1.250 may well be over a thousand."""
    for mark, other in (".,", ",."):
        grouped = re.compile(rf"[+-]?[1-9]\d{{0,2}}[{mark}]\d{{3}}")
        doubtful = next((row for row in sheet.rows if grouped.fullmatch(row.cell(column))), None)
        if doubtful and (example := next((row for row in sheet.rows if other in row.cell(column)), None)):
            raise sheet.error(
                doubtful,
                f"{doubtful.cell(column)!r} is ambiguous, since line {example.line} has {example.cell(column)!r:.80}; "
                "use one decimal mark and no thousands separator",
            )
