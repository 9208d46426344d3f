"""Reading rated pairs of words, from the public sets and from users' files."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from staticlookup._arrays import Array
from staticlookup._errors import InputError
from staticlookup._userfiles.columns import column_kinds
from staticlookup._userfiles.headers import TOP_ROWS, find_header, is_default_header, passed_over
from staticlookup._userfiles.pair_columns import FIRST_WORD, SECOND_WORD, headed_word_columns
from staticlookup._userfiles.sheets import Row, Sheet, parse_number, read_sheet

MAX_PAIRS = 1_000_000
_SCORE = ("score", "similarity", "rating", "relatedness", "sim", "simlex999", "humanmean", "mean", "human", "gold")
_NAMES = FIRST_WORD + SECOND_WORD + _SCORE
_SPOILT_SCORE = re.compile(r"[\W\d_]*|#.*|.* \d+[.,]\d+|n/?a|[+-]?(nan|inf)|null|none", re.IGNORECASE)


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

    @property
    def word_pairs(self) -> list[tuple[str, str]]:
        return list(zip(self.first, self.second, strict=True))

    def select(self, wanted: Sequence[bool] | Array) -> "Pairs":
        kept = np.flatnonzero(wanted).tolist()
        first, second, pos = ([column[i] for i in kept] for column in (self.first, self.second, self.pos))
        return Pairs(first, second, self.ratings[kept], pos, self.notes)

    def without(self, *others: "Pairs") -> "Pairs":
        """Less the pairs that the others hold, in either order or any case."""
        shared = {pair for other in others for pair in other._unordered()}
        return self.select([pair not in shared for pair in self._unordered()])

    def _unordered(self) -> list[frozenset[str]]:
        return [frozenset((a.lower(), b.lower())) for a, b in self.word_pairs]


def read_rated_pairs(path: Path) -> Pairs:
    """Two words and a score to a row. Other columns are allowed where the header or the cells tell which is which."""
    sheet = _with_header(read_sheet(path, min_columns=3, max_rows=MAX_PAIRS))
    if len(sheet.rows) > MAX_PAIRS:
        raise InputError(f"{path} has {len(sheet.rows):,} pairs; the limit is {MAX_PAIRS:,}")
    first, second, score = _columns(sheet)
    pos = sheet.column("pos")
    sheet.check_decimal_marks([score])
    notes = passed_over(sheet.titles[:3], "a title")
    if sheet.header and sheet.column(*_NAMES) is None:
        notes += passed_over([sheet.header], "the header")
    return Pairs(
        [sheet.text(row, first) for row in sheet.rows],
        [sheet.text(row, second) for row in sheet.rows],
        np.array([sheet.number(row, score, "a score") for row in sheet.rows]),
        ["" if pos is None else row.cell(pos) for row in sheet.rows],
        tuple(notes),
    )


def _has_number(row: Row) -> bool:
    return any(parse_number(cell) is not None for cell in row.cells)


def _with_header(sheet: Sheet) -> Sheet:
    for i, row in enumerate(sheet.rows[:TOP_ROWS]):
        # Splitting at spaces breaks this header into more cells than the rows have.
        if [cell.lower() for cell in row.cells[:4]] == ["word", "1", "word", "2"]:
            rows = [*sheet.rows[:i], Row(row.line, ["word1", "word2", " ".join(row.cells[4:])]), *sheet.rows[i + 1 :]]
            sheet = replace(sheet, rows=rows)
    named = find_header(sheet, _NAMES, matches=2, is_data=lambda row: True)
    if named.header and (is_default_header(named.header) or not _has_number(named.header)):
        if not named.rows:
            raise InputError(f"{sheet.path} has a header but no pairs")
        return named
    top = sheet.rows[:TOP_ROWS]
    start = next((i for i, row in enumerate(top) if len(row.cells) > 2 and _has_number(row)), 0)
    for i, row in enumerate(top[:start]):
        is_wide = len(row.cells) >= len(top[start].cells)
        if is_wide and not _SPOILT_SCORE.fullmatch(row.cells[-1]):
            return sheet.split_at(i + 1)
        is_bare_pair = i == start - 1 and len(row.cells) == 2 and all(cell.isalpha() for cell in row.cells)
        if is_wide or is_bare_pair:
            start = i  # a pair, whose score will be found wanting
            break
    return Sheet(sheet.path, sheet.rows[start:], titles=(*sheet.titles, *top[:start]))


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
    numeric, filled = column_kinds(sheet, width)
    first, second = headed_word_columns(sheet) or (filled[:2] if len(filled) > 1 else (0, 1))
    score = sheet.column(*_SCORE)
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
