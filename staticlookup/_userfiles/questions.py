"""Reading analogies: four words to a row, under lines such as `: capitals` or beside a column of relations."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from staticlookup._errors import InputError
from staticlookup._userfiles.columns import choose_column, column_kinds, headings_among, is_index, reading_notes
from staticlookup._userfiles.headers import find_header, is_default_header
from staticlookup._userfiles.rated_pairs import SCORE_HEADINGS
from staticlookup._userfiles.sheets import Row, Sheet, as_entry, heading_key, parse_number

MAX_QUESTIONS = 100_000
_RELATION = ("relation", "category", "section", "type")
_ANSWER = ("d", "word4", "w4", "answer", "expected", "target")
_ROLES = (("a", "word1", "w1"), ("b", "word2", "w2"), ("c", "word3", "w3"), _ANSWER)
_HEADINGS = [name for names in _ROLES for name in names]
_NO_RELATION = "analogies"


class Questions(NamedTuple):
    """By relation. In each, a is to b as c is to d."""

    relations: dict[str, list[list[str]]]
    notes: list[str]


def holds_questions(sheet: Sheet) -> bool:
    """Whether its rows have four words and no score."""
    sheet = _with_header(sheet, ())
    numeric, texts = column_kinds(sheet)
    if not all(is_index(sheet, column) for column in numeric):
        return False
    if sheet.header and not is_default_header(sheet.header):
        return len(texts) >= 4 and sheet.column(*SCORE_HEADINGS) is None
    has_relations = any(map(_relation_named, [*sheet.titles, *sheet.rows]))
    is_scored = any(parse_number(row.cells[-1]) is not None for row in sheet.rows)
    # A phrase among cells that spaces separate makes one row long, not most.
    is_four = 2 * sum(len(row.cells) == 4 + len(numeric) for row in sheet.rows) > len(sheet.rows)
    is_headed_for_pairs = bool(sheet.rows) and heading_key(sheet.rows[0].cells[-1]) in SCORE_HEADINGS
    return len(texts) >= 4 and not is_scored and (has_relations or (is_four and not is_headed_for_pairs))


def questions_in(sheet: Sheet, columns: Sequence[str | int] = ()) -> Questions:
    sheet = _with_header(sheet, columns)
    relation_column = sheet.column(*_RELATION)
    texts = [column for column in column_kinds(sheet)[1] if column != relation_column]
    if len(named := [column for names in _ROLES if (column := sheet.column(*names)) is not None]) == 4:
        texts = named
    chosen = [choose_column(sheet, choice) for choice in columns] or texts[:4]
    if len(chosen) < 4 or (sheet.header and not columns and len(texts) > 4):
        raise InputError(f"{sheet.path}: cannot tell which four columns hold the analogies; give --columns A,B,C,D")
    relation = next(filter(None, map(_relation_named, reversed(sheet.titles))), _NO_RELATION)
    relations: dict[str, list[list[str]]] = {}
    questions = []
    spellings: dict[str, str] = {}
    for row in sheet.rows:
        if opened := _relation_named(row):
            relation = opened
        elif not sheet.header and not columns and len(row.cells) > chosen[-1] + 1:
            raise sheet.error(row, "expected four words, found more; put quotation marks round a phrase")
        else:
            name = relation if relation_column is None else row.cell(relation_column) or _NO_RELATION
            name = spellings.setdefault(as_entry(name).casefold(), as_entry(name))
            relations.setdefault(name, []).append([sheet.text(row, column) for column in chosen])
            questions.append(row)
    if not 0 < len(questions) <= MAX_QUESTIONS:
        raise InputError(f"{sheet.path} has {len(questions):,} analogies; it needs from 1 to {MAX_QUESTIONS:,}")
    read = replace(sheet, rows=questions, titles=tuple(row for row in sheet.titles if not _relation_named(row)))
    roles = {"the questions": chosen[:3], "the answers": chosen[3:]}
    a, b, c, d = next(iter(relations.values()))[0]
    example = f"read as analogies, such as: {a} is to {b} as {c} is to {d}"
    return Questions(relations, [example, *reading_notes(read, roles, "--columns")])


def _with_header(sheet: Sheet, columns: Sequence[str | int]) -> Sheet:
    chosen = headings_among(*columns)
    headed = find_header(sheet, chosen or [*_HEADINGS, *_RELATION], matches=len(set(map(heading_key, chosen))) or 4)
    if headed.header:
        return headed
    start = next((i for i, row in enumerate(sheet.rows) if len(row.cells) > 3 and not _relation_named(row)), 0)
    # Above the first relation, or short of three words, a row is a title.
    first_relation = next((i for i, row in enumerate(sheet.rows[:3]) if _relation_named(row)), 0)
    if any(map(_relation_named, sheet.titles)):
        first_relation = 0
    start = max(first_relation, next((i for i, row in enumerate(sheet.rows[:start]) if len(row.cells) > 2), start))
    return replace(sheet, rows=sheet.rows[start:], titles=(*sheet.titles, *sheet.rows[:start]))


def _relation_named(row: Row) -> str | None:
    if row.cells[0] == ":" or (row.cells[0].startswith(":") and len(row.cells) == 1):
        return " ".join(row.cells)[1:].strip() or _NO_RELATION
    return None
