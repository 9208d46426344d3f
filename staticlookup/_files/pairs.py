"""Reading pairs of words, with or without ratings."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from staticlookup._errors import InputError
from staticlookup._files.sheets import (
    TOP_ROWS,
    Row,
    Sheet,
    are_row_numbers,
    as_entry,
    heading_key,
    headings_among,
    is_default_header,
    log_notes,
    parse_number,
    read_sheet,
    split_choices,
)
from staticlookup._files.word_lists import read_word_column
from staticlookup._maths.linalg import Array

_STEMS = ("word", "w", "term", "item", "key", "stimulus", "stim", "object", "concept", "sense", "synset", "lemma")
_FIRST_WORD = (*(stem + "1" for stem in _STEMS), "worda", "first")
_SECOND_WORD = (*(stem + "2" for stem in _STEMS), "wordb", "second")
# Headings that say which word comes first. They are words too, so they could be a pair.
_ORDERED = (
    ("hyponym", "hypernym"),
    ("source", "target"),
    ("english", "german"),
    ("cue", "target"),
    ("prime", "target"),
    ("cue", "response"),
    *(("word", other) for other in ("synonym", "antonym", "hypernym", "translation")),
)
_CODE = re.compile(r"\D{0,12}\d+|.*\.[a-z]{3,4}", re.IGNORECASE)  # s01, or a file's name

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
_NAMES = _FIRST_WORD + _SECOND_WORD + SCORE_HEADINGS
_ADVICE = "head the right ones 'word1', 'word2' and 'score', or name them with --columns"
_SPOILT_SCORE = re.compile(r"[\W\d_]*|#.*|.* \d+[.,]\d+|n/?a|[+-]?(nan|inf)|null|none", re.IGNORECASE)

# Headings that are words themselves could be a pair, so they count only in the first row. These cannot.
_NO_WORDS = tuple(name for name in (*_FIRST_WORD, *_SECOND_WORD) if name not in ("first", "second"))


def _headed_word_columns(sheet: Sheet) -> tuple[int, int] | None:
    for first_names, second_names in [(_FIRST_WORD, _SECOND_WORD), *(([one], [other]) for one, other in _ORDERED)]:
        first, second = sheet.column(*first_names), sheet.column(*second_names)
        if first is not None and second is not None:
            return first, second
    return None


def _guess_word_columns(sheet: Sheet, texts: Sequence[int], advice: str) -> tuple[int, int]:
    """Chooses the two columns with clearly the most different words, or else two that stand apart from the rest, or
    whose headings differ only as `1` and `2`, or `a` and `b`."""
    if len(texts) == 2:
        return texts[0], texts[1]
    counts = {column: sheet.variety(column, lambda cell: not _CODE.fullmatch(cell)) for column in texts}
    first, second, third = sorted(texts, key=lambda column: -counts[column])[:3]
    if counts[second] and 2 * counts[third] <= counts[second]:
        return min(first, second), max(first, second)
    stands_apart = texts[0] + 1 == texts[1] < texts[2] - 1
    if stands_apart and 2 * min(counts[texts[0]], counts[texts[1]]) > counts[second]:
        return texts[0], texts[1]
    headings = {heading_key(sheet.header.cell(column)): column for column in texts} if sheet.header else {}
    twins = [
        (column, headings[name[:-1] + other])
        for name, column in headings.items()
        for one, other in ("12", "ab")
        if name.endswith(one) and name[:-1] + other in headings
    ]
    if len(twins) == 1:
        return twins[0]
    shown = ", ".join(sheet.column_name(column) for column in sorted((first, second, third)))
    raise InputError(f"{sheet.path}: {shown} could each hold the words; {advice}")


@dataclass(frozen=True)
class Pairs:
    first: Sequence[str]
    second: Sequence[str]
    ratings: Array
    pos: Sequence[str]  # from a column headed POS; otherwise empty strings, or none at all
    notes: tuple[str, ...] = ()  # on how the file was read

    @staticmethod
    def read(
        path: Path,
        *,
        columns: str | Sequence[str | int] = (),
        encoding: str | None = None,
        worksheet: str | None = None,
    ) -> "Pairs":
        """Reads two words and a score from each row. `columns` are those three, by heading or number; without them,
        other columns are allowed where the header or the cells tell which is which."""
        return rated_pairs_in(read_pair_sheet(path, encoding, worksheet), split_choices(columns))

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
        first, second, pos = ([each[i] for i in kept] if each else [] for each in (self.first, self.second, self.pos))
        return Pairs(first, second, self.ratings[kept], pos, self.notes)

    def without(self, *others: "Pairs") -> "Pairs":
        """Drops the pairs that the others hold, in either order or any case."""
        shared = {frozenset(map(str.lower, pair)) for other in others for pair in other.word_pairs}
        return self.select([frozenset(map(str.lower, pair)) not in shared for pair in self.word_pairs])

    @staticmethod
    def read_named_words(path: Path) -> list[str]:
        """Returns both words of each pair in a file that `eval` takes, or the column of words in any other."""
        if rated := _rated_pairs(path):
            return rated.words
        return read_word_column(path, logging.getLogger("staticlookup").warning)


def read_pair_sheet(path: Path, encoding: str | None = None, worksheet: str | None = None) -> Sheet:
    sheet = read_sheet(path, min_columns=3, max_rows=MAX_PAIRS, encoding=encoding, worksheet=worksheet)
    return sheet.without_unfilled_rows()


def rated_pairs_in(sheet: Sheet, columns: Sequence[str | int] = ()) -> Pairs:
    if len(columns) not in (0, 3):
        raise InputError(f"expected three columns, of two words and a score, found {len(columns)}")
    sheet = _with_header(sheet, headings_among(*columns)).without_totals()
    if len(sheet.rows) > MAX_PAIRS:
        raise InputError(f"{sheet.path} has {len(sheet.rows):,} pairs; the limit is {MAX_PAIRS:,}")
    sheet.check_widths(len(sheet.header.cells) if sheet.header else _width(sheet))
    first, second, score = [sheet.choose_column(choice) for choice in columns] or _columns(sheet)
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
        tuple(sheet.reading_notes(roles, None if columns else "--columns", plain_header=is_plain)),
    )


def _has_number(row: Row) -> bool:
    return any(parse_number(cell) is not None for cell in row.cells)


def _with_header(sheet: Sheet, chosen: list[str]) -> Sheet:
    for i, row in enumerate(sheet.rows[:TOP_ROWS]):
        # Splitting at spaces breaks this header into more cells than the rows have.
        if [cell.lower() for cell in row.cells[:4]] == ["word", "1", "word", "2"]:
            rows = [*sheet.rows[:i], Row(row.line, ["word1", "word2", " ".join(row.cells[4:])]), *sheet.rows[i + 1 :]]
            sheet = replace(sheet, rows=rows)
    named = sheet.find_header([*_NAMES, "cue", "prime", "target", *chosen], matches=2, is_data=lambda row: True)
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
            return sheet.headed_at(i)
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


def _columns(sheet: Sheet) -> list[int]:
    numeric, texts = sheet.column_kinds(_width(sheet))
    score = sheet.column(*SCORE_HEADINGS)
    texts = [column for column in texts if column != score]
    words = _headed_word_columns(sheet)
    # `item1` and `item2` may number what two other columns name.
    if words is None or (len(texts) > 1 and not set(words) & set(texts)):
        words = _guess_word_columns(sheet, texts, _ADVICE) if len(texts) > 1 else _beside_numbers(sheet)
    if score is None:
        free = [column for column in numeric if column not in words]
        free = [column for column in free if not sheet.is_index(column)] or free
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
    if not sheet.is_index(0):
        return 0, 1
    if _width(sheet) > 3:
        return 1, 2
    raise InputError(f"{sheet.path}: column 1 numbers the rows, which leaves no two words and a score; {_ADVICE}")


def read_word_pairs(path: Path) -> list[tuple[str, str]]:
    """Of a file that `eval` takes, it returns exactly the pairs that it scores.

    Any other has two words to a line. Without a header, a longer line pairs its first word with each of the others,
    as retrofitting lexicons do. Scores, row numbers and a column of remarks are passed over.
    """
    if rated := _rated_pairs(path):
        return rated.word_pairs
    sheet = read_sheet(path, min_columns=2).without_unfilled_rows()
    headed = sheet.find_header(_NO_WORDS, matches=2)
    if not headed.header and _headed_word_columns(sheet.headed_at(0)):
        headed = sheet.headed_at(0)
    if not headed.rows:
        raise InputError(f"{path} has a header but no pairs")
    numeric, texts = headed.column_kinds()
    columns = _headed_word_columns(headed)
    if not columns and len(texts) > 1 and (numeric or _has_remarks(headed)):
        columns = _guess_word_columns(headed, texts, "head the right ones 'word1' and 'word2'")
    is_plain = headed.column(*_NO_WORDS) is not None
    log_notes(path, headed.reading_notes({"the words": columns or range(headed.width)}, plain_header=is_plain))
    if columns:
        return [(headed.text(row, columns[0]), headed.text(row, columns[1], "a second word")) for row in headed.rows]
    return _lexicon_pairs(headed)


def _rated_pairs(path: Path) -> Pairs | None:
    try:
        pairs = Pairs.read(path)
    except InputError:
        return None
    log_notes(path, [note.partition("; --")[0] for note in pairs.notes])  # a step has no such flags
    return pairs


def _has_remarks(sheet: Sheet) -> bool:
    """Tells whether what follows the pairs is a few labels, such as parts of speech, where a lexicon has more words."""
    further = [cell for row in sheet.rows for cell in row.cells[2:] if cell]
    words = {cell for row in sheet.rows for cell in row.cells[:2]}
    return sheet.width == 3 and 0 < 2 * len(set(further)) <= len(further) and words.isdisjoint(further)


def _lexicon_pairs(sheet: Sheet) -> list[tuple[str, str]]:
    further = [[as_entry(cell) for cell in row.cells[2:] if cell and parse_number(cell) is None] for row in sheet.rows]
    is_lexicon = any(further)
    pairs = []
    for row, others in zip(sheet.rows, further, strict=True):
        if len(row.cells) > 1 or not is_lexicon:
            word = sheet.text(row, 0)
            pairs += [(word, other) for other in (sheet.text(row, 1, "a second word"), *others)]
    return pairs
