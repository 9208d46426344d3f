"""Reading rated pairs of words, from the public sets and from users' files."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from staticlookup._arrays import Array
from staticlookup._errors import InputError
from staticlookup._userfiles.columns import choose_column, column_kinds, headings_among, is_index, reading_notes
from staticlookup._userfiles.headers import TOP_ROWS, are_row_numbers, find_header, headed_at, is_default_header
from staticlookup._userfiles.pair_columns import FIRST_WORD, SECOND_WORD, guess_word_columns, headed_word_columns
from staticlookup._userfiles.sheets import Row, Sheet, parse_number, read_sheet
from staticlookup._userfiles.totals import without_totals, without_unfilled_rows

MAX_PAIRS = 1_000_000
SCORE_HEADINGS = (
    "score",
    "similarity",
    "rating",
    "relatedness",
    "sim",
    "simlex999",
    "humanmean",
    "mean",
    "human",
    "gold",
)
_NAMES = FIRST_WORD + SECOND_WORD + SCORE_HEADINGS
_ADVICE = "head the right ones 'word1', 'word2' and 'score', or name them with --columns"
_SPOILT_SCORE = re.compile(r"[\W\d_]*|#.*|.* \d+[.,]\d+|n/?a|[+-]?(nan|inf)|null|none", re.IGNORECASE)


@dataclass(frozen=True)
class Pairs:
    first: Sequence[str]
    second: Sequence[str]
    ratings: Array
    pos: Sequence[str]  # from a column headed POS; otherwise empty strings, or none at all
    notes: tuple[str, ...] = ()  # on how the file was read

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


def read_rated_pairs(
    path: Path, *, columns: Sequence[str | int] = (), encoding: str | None = None, worksheet: str | None = None
) -> Pairs:
    """Two words and a score to a row. `columns` are those three, by heading or number; without them, other columns
    are allowed where the header or the cells tell which is which."""
    return rated_pairs_in(read_pair_sheet(path, encoding, worksheet), columns)


def read_pair_sheet(path: Path, encoding: str | None = None, worksheet: str | None = None) -> Sheet:
    sheet = read_sheet(path, min_columns=3, max_rows=MAX_PAIRS, encoding=encoding, worksheet=worksheet)
    return without_unfilled_rows(sheet)


def rated_pairs_in(sheet: Sheet, columns: Sequence[str | int] = ()) -> Pairs:
    if len(columns) not in (0, 3):
        raise InputError(f"expected three columns, of two words and a score, found {len(columns)}")
    sheet = without_totals(_with_header(sheet, headings_among(*columns)))
    if len(sheet.rows) > MAX_PAIRS:
        raise InputError(f"{sheet.path} has {len(sheet.rows):,} pairs; the limit is {MAX_PAIRS:,}")
    _check_widths(sheet)
    first, second, score = [choose_column(sheet, choice) for choice in columns] or _columns(sheet)
    if len({first, second, score}) < 3:
        raise InputError(f"{sheet.path}: the two words and the score must be in three different columns")
    pos = sheet.column("pos")
    sheet.check_decimal_marks([score])
    is_plain = sheet.header is not None and sheet.column(*_NAMES) is not None
    roles = {"the words": [first, second], "the scores": [score]}
    return Pairs(
        [sheet.text(row, first) for row in sheet.rows],
        [sheet.text(row, second) for row in sheet.rows],
        np.array([sheet.number(row, score, "a score") for row in sheet.rows]),
        ["" if pos is None else row.cell(pos) for row in sheet.rows],
        tuple(reading_notes(sheet, roles, None if columns else "--columns", plain_header=is_plain)),
    )


def _has_number(row: Row) -> bool:
    return any(parse_number(cell) is not None for cell in row.cells)


def _with_header(sheet: Sheet, chosen: list[str]) -> Sheet:
    for i, row in enumerate(sheet.rows[:TOP_ROWS]):
        # Splitting at spaces breaks this header into more cells than the rows have.
        if [cell.lower() for cell in row.cells[:4]] == ["word", "1", "word", "2"]:
            rows = [*sheet.rows[:i], Row(row.line, ["word1", "word2", " ".join(row.cells[4:])]), *sheet.rows[i + 1 :]]
            sheet = replace(sheet, rows=rows)
    named = find_header(sheet, [*_NAMES, "cue", "prime", "target", *chosen], matches=2, is_data=lambda row: True)
    if named.header and (sheet.header or is_default_header(named.header) or not _is_pair(named.header, named.rows)):
        if not named.rows:
            raise InputError(f"{sheet.path} has a header but no pairs")
        return named
    top = sheet.rows[:TOP_ROWS]
    start = next((i for i, row in enumerate(top) if len(row.cells) > 2 and _has_number(row)), 0)
    is_numbered = are_row_numbers([row.cells[0] for row in top[start:]])
    for i, row in enumerate(top[:start]):
        # R's `write.table` heads every column but that of the row numbers.
        is_wide = len(row.cells) >= max(3, len(top[start].cells) - (is_numbered and i == start - 1))
        if is_wide and not _SPOILT_SCORE.fullmatch(row.cells[-1]):
            return headed_at(sheet, i)
        is_bare_pair = i == start - 1 and len(row.cells) == 2 and all(cell.isalpha() for cell in row.cells)
        if is_wide or is_bare_pair:
            start = i  # a pair, whose score will be found wanting
            break
    return replace(sheet, rows=sheet.rows[start:], titles=(*sheet.titles, *top[:start]))


def _is_pair(header: Row, rows: list[Row]) -> bool:
    """`first,second,5` is a pair. In `word1,word2,1,2,3`, the numbers are the raters'."""
    return _has_number(header) and not (rows and any(cell[-1:] == "1" and cell[0].isalpha() for cell in header.cells))


def _width(sheet: Sheet) -> int:
    return max(3, Counter(len(row.cells) for row in sheet.rows).most_common(1)[0][0])


def _check_widths(sheet: Sheet) -> None:
    allowed = len(sheet.header.cells) if sheet.header else _width(sheet)
    for row in sheet.rows:
        if any(parse_number(cell) is not None for cell in row.cells[allowed:]):
            raise sheet.error(
                row,
                f"expected {allowed} cells, found {len(row.cells)}; "
                "put quotation marks round a phrase or a number that holds the separator",
            )


def _columns(sheet: Sheet) -> list[int]:
    numeric, texts = column_kinds(sheet, _width(sheet))
    score = sheet.column(*SCORE_HEADINGS)
    texts = [column for column in texts if column != score]
    words = headed_word_columns(sheet)
    # `item1` and `item2` may number what two other columns name.
    if words is None or (len(texts) > 1 and not set(words) & set(texts)):
        words = guess_word_columns(sheet, texts, _ADVICE) if len(texts) > 1 else _beside_numbers(sheet)
    if score is None:
        free = [column for column in numeric if column not in words]
        free = [column for column in free if not is_index(sheet, column)] or free
        choices = [column for column in free if column > max(words)] or free or [min({0, 1, 2} - set(words))]
        if len(choices) > 1:
            raise InputError(
                f"{sheet.path}: columns {choices[0] + 1} and {choices[1] + 1} both hold numbers; {_ADVICE}, "
                "or if they are the halves of a number with a decimal comma, separate cells by semicolons"
            )
        score = choices[0]
    return [*words, score]


def _beside_numbers(sheet: Sheet) -> tuple[int, int]:
    """Numerals may be rated too, but row numbers are not."""
    if not is_index(sheet, 0):
        return 0, 1
    if _width(sheet) > 3:
        return 1, 2
    raise InputError(f"{sheet.path}: column 1 numbers the rows, which leaves no two words and a score; {_ADVICE}")
