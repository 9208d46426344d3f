"""Reading the lists of words that participants gave: a response or a list to a row, or a survey tool's export."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import pairwise, zip_longest
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from staticlookup._errors import InputError
from staticlookup._files.norms import PARTICIPANT_HEADINGS
from staticlookup._files.sheets import (
    WORD_HEADINGS,
    Row,
    Sheet,
    as_entry,
    heading_key,
    headings_among,
    is_missing,
    passed_over,
    read_sheet,
    split_choices,
)
from staticlookup._lookup.arguments import as_list, as_text
from staticlookup.analysis._columns import Cells, other_cells, steady_cells
from staticlookup.analysis._inputs import File, PathLike, about_file, as_file

Lists = PathLike | File | Mapping[Any, Iterable[str]] | Iterable[Iterable[str]] | Iterable[str]

# Those that name a participant, best first.
_SURVEY_IDS = ("responseid", "respondentid", "submissionid", "recordid", "prolificpid", "workerid", "runid")
_OWN_HEADINGS = re.compile(
    # Qualtrics
    r"(start|end|recorded)date|status|ipaddress|progress|durationinseconds|finished|recipient\w+|external\w*reference"
    r"|location(latitude|longitude)|distributionchannel|userlanguage|\w*(first|last)click|\w*(pagesubmit|clickcount)"
    # SurveyMonkey, Google Forms, Microsoft Forms and LimeSurvey
    r"|collectorid|email(address)?|(first|last|user)name|customdata\d*|timestamp|(start|completion|lastmodified)time"
    r"|submitdate|lastpage|startlanguage"
    # Prolific and Mechanical Turk
    r"|(started|completed|reviewed|archived)at|timetaken|completioncode|totalapprovals|(study|session|hit|assignment)id"
)
_JSPSYCH_ANSWERS = ("response", "responses")
_PREVIEWS = ("survey preview", "survey test", "spam")

MAX_RESPONSES = 1_000_000
_RESPONSE_HEADINGS = ("response", "responses", "answer", "entry", *WORD_HEADINGS)
_LIST_HEADINGS = ("listnum", "list", "listid", "session", "category", "cue")
_LEADING_HEADINGS = ("id", "participant", "participantid", "subjectid", "timestamp", *_SURVEY_IDS)
_NUMBERED = re.compile(rf"({'|'.join(_RESPONSE_HEADINGS)}|noun|w|r|dat)\d+")
_ORDINAL = re.compile(r"\b(first|second|third|(four|fif|six|seven|eigh|nin|ten)th)\b|\d+(st|nd|rd|th)\b")
_LAST_NUMBER = re.compile(r"\d++(?=\D*+\Z)")
# What is known of a participant, and is no response.
_ABOUT_A_PERSON = re.compile(r"condition|cond|group|sex|gender|age|consent|language|country|nationality|education")
_WITHIN_A_CELL = re.compile(r"\s*[,;\n]\s*")
_FEWEST_ACROSS = 4  # columns of words, for a row to be a list
_ROWS_SAMPLED = 1000
_MOST_LABELS = 4


class ResponseList(NamedTuple):
    """`columns` are the study's other cells that hold for the whole list, and `cells` those of each response."""

    name: str
    words: list[str]
    columns: Cells
    cells: list[Cells]


def lists_of(source: Lists) -> tuple[list[ResponseList], list[str]]:
    """Returns them with notes on how a file was read. Lists with no names are numbered from 1."""
    if file := as_file(source):
        return _read_responses(file)
    if not isinstance(source, Mapping):
        entries: list[Any] = as_list(source, "lists")  # type: ignore[arg-type]
        source = dict(enumerate([entries] if entries and isinstance(entries[0], str) else entries, 1))
    if not source:
        raise InputError("there are no lists to score")
    named = {name: [as_text(each, "a response") for each in as_list(words, "a list")] for name, words in source.items()}
    return [ResponseList(str(name), words, {}, [{} for _ in words]) for name, words in named.items()], []


def _read_responses(file: File) -> tuple[list[ResponseList], list[str]]:
    """Responses keep their file's order. A list may also fill one cell, with commas, semicolons or line breaks. Its
    name is the cells that tell it from the others, joined by slashes."""
    path, words_in, ids_in = Path(file.path), file.word_column, file.id_columns
    sheet = read_sheet(path, max_rows=MAX_RESPONSES, encoding=file.encoding, worksheet=file.sheet)
    named = re.split("[,:]", words_in) if isinstance(words_in, str) else []
    sheet = _with_header(sheet, headings_among(words_in, *named, *ids_in))
    sheet = _as_participants(sheet, [sheet.choose_column(choice) for choice in ids_in] or _headed_ids(sheet))
    sheet = sheet.without_totals()
    if not sheet.rows:
        raise InputError(f"{path} has a header but no responses")
    ids = [sheet.choose_column(choice) for choice in ids_in]
    columns = _by_number(sheet, _response_columns(sheet, ids)) if words_in is None else _chosen_columns(sheet, words_in)
    across = len(columns) > 1
    ids = ids or [column for column in _headed_ids(sheet) if column not in columns]
    ids = ids or ([0][: min(columns)] if across else _runs(sheet, columns[0]))
    if not ids_in:  # a survey's first column may be its date or status, which several participants share
        ids = [each for each in ids if each not in _own_columns(sheet) or each in map(sheet.column, _SURVEY_IDS)]
    notes = sheet.reading_notes({"the lists' names": ids, "the responses": columns}, "--id-column or --word-column")
    splits = not across and _has_list_to_a_cell(sheet, columns[0])
    lists: dict[tuple[str, ...], ResponseList] = {}
    groups: dict[tuple[str, ...], list[Cells]] = {}
    # A survey tool's own columns hold addresses and names, which have no place among scores.
    others = other_cells(sheet, {*columns, *_own_columns(sheet)}, ids)
    last, resumed = None, None
    for number, (row, other) in enumerate(zip(sheet.rows, others, strict=True), 1):
        key = tuple(sheet.text(row, column, "the list's name") for column in ids)
        key = key or (str(number if across or (splits and _own_columns(sheet)) else 1),)
        name = "/".join(key)
        if across and key in lists:
            raise sheet.error(row, f"a second list is named {name!r}; name the columns that differ with --id-column")
        if not resumed and key != last and key in lists:
            resumed = f"line {row.line} goes on with the earlier list {name!r}; if it should not, give --id-column"
        cells = _WITHIN_A_CELL.split(row.cell(columns[0])) if splits else map(row.cell, columns)
        words = [as_entry(cell) for cell in cells if not is_missing(cell)]
        own = lists.setdefault(last := key, ResponseList(name, [], {}, []))
        own.words.extend(words)
        own.cells.extend([other] * len(words))
        groups.setdefault(key, []).append(other)
    for each, steady in zip(lists.values(), steady_cells(list(groups.values())), strict=True):
        each.columns.update(steady)
    return list(lists.values()), about_file(file, [*notes, resumed] if resumed else notes)


def _has_list_to_a_cell(sheet: Sheet, column: int) -> bool:
    return 2 * sum(bool(_WITHIN_A_CELL.search(row.cell(column))) for row in sheet.rows) > len(sheet.rows)


def _with_header(sheet: Sheet, chosen: list[str]) -> Sheet:
    """Responses are any words at all, so a row of them is a header only if its headings are the usual ones."""
    known = {*map(heading_key, (*_RESPONSE_HEADINGS, *PARTICIPANT_HEADINGS, *_LIST_HEADINGS, *chosen))}

    def is_header(row: Row) -> bool:
        keys = [key for cell in row.cells if (key := heading_key(cell))]
        usual = sum(key in known or bool(_NUMBERED.fullmatch(key) or _ABOUT_A_PERSON.fullmatch(key)) for key in keys)
        own = sum(map(_is_own_heading, keys))
        lettered = [i for i, cell in enumerate(row.cells) if any(map(str.isalpha, _ORDINAL.sub("", cell.lower())))]
        is_coded = any(len(group) >= _FEWEST_ACROSS for group in _numbered_alike(row, lettered))
        is_led = len(keys) > 1 and keys[0] in _LEADING_HEADINGS
        return (usual > 1 and 3 * usual >= len(keys)) or own > 2 or is_coded or is_led

    place = next((i for i, row in enumerate(sheet.rows[:10]) if is_header(row)), None)
    if place is not None:
        return sheet.find_header(sheet.rows[place].cells, matches=len(sheet.rows[place].cells))
    if sheet.width == 1:
        return sheet.split_at(int(heading_key(sheet.rows[0].cells[0]) in known or sheet.rows[0].cells == ["0"]))
    return sheet.find_header(chosen or (("response", "word", "item") if sheet.width < _FEWEST_ACROSS else ()))


def _chosen_columns(sheet: Sheet, choice: str | int) -> list[int]:
    if isinstance(choice, int) or (sheet.header and choice in sheet.header.cells):
        return [sheet.choose_column(choice)]
    spans = [[sheet.choose_column(end) for end in str(each).split(":")] for each in split_choices(choice) or [choice]]
    return [column for ends in spans for column in range(min(ends), max(ends) + 1)]


def _response_columns(sheet: Sheet, ids: list[int]) -> list[int]:
    """Several if each row is a list. Labels are words too, so where the file does not tell which, the user must."""
    header = sheet.own_header or Row(0, [])
    keys, (numeric, texts) = list(map(heading_key, header.cells)), sheet.column_kinds()
    if len(numbered := [i for i, key in enumerate(keys) if _NUMBERED.fullmatch(key) and i not in numeric]) > 1:
        groups = _numbered_alike(header, numbered)
        return _only(sheet, groups) if sum(len(group) > 1 for group in groups) > 1 else numbered
    taken = {*ids, *_headed_ids(sheet), *_own_columns(sheet)}
    taken.update(i for i, key in enumerate(keys) if _ABOUT_A_PERSON.fullmatch(key))
    free = [column for column in texts if column not in taken]
    if sheet.column(*_RESPONSE_HEADINGS) not in free or _own_columns(sheet):
        words = [column for column in free if sheet.variety(column)]  # not codes such as p01, or dates
        if groups := [group for group in _numbered_alike(header, words) if len(group) >= _FEWEST_ACROSS]:
            return _without_labels(sheet, _only(sheet, groups), header)
        if cells := [[column] for column in free if header.cells and _has_list_to_a_cell(sheet, column)]:
            return _only(sheet, cells)
        if len(words) >= _FEWEST_ACROSS and sheet.column(*_RESPONSE_HEADINGS) not in free:
            return _only(sheet, [[each] for each in words]) if header.cells else _without_labels(sheet, words, header)
        if _own_columns(sheet) and sheet.column(*_RESPONSE_HEADINGS) not in free:
            return _only(sheet, [[column] for column in words])
    column = sheet.word_column(_RESPONSE_HEADINGS)
    if column in (*numeric, sheet.column(*PARTICIPANT_HEADINGS)):
        raise InputError(f"{sheet.path} has no column of words; if the responses are numbers, give --word-column")
    return [column]


def _numbered_alike(header: Row, columns: Iterable[int]) -> list[list[int]]:
    """The columns whose headings differ only in their last number, as `Q1_1` and `Q1_2` do."""
    groups: dict[str, list[int]] = {}
    for column in columns:
        stem, count = _LAST_NUMBER.subn("", _ORDINAL.sub("0", header.cell(column).lower()))
        if count:
            groups.setdefault(stem, []).append(column)
    return list(groups.values())


def _by_number(sheet: Sheet, columns: list[int]) -> list[int]:
    """Sorted as text, `word10` stands before `word2`."""
    numbers = [_LAST_NUMBER.findall(sheet.header.cell(column)) if sheet.header else [] for column in columns]
    if not sheet.header or len(_numbered_alike(sheet.header, columns)) != 1 or not all(numbers):
        return columns
    return [column for _, column in sorted(zip((float(each[0]) for each in numbers), columns, strict=True))]


def _only(sheet: Sheet, candidates: list[list[int]]) -> list[int]:
    if len(candidates) == 1:
        return candidates[0]
    shown = ", or ".join(
        " to ".join(sheet.column_name(i) for i in sorted({each[0], each[-1]})) for each in candidates[:3]
    )
    raise _which_columns(sheet, f"the responses may be in {shown}" if shown else "no column holds only responses")


def _without_labels(sheet: Sheet, columns: list[int], header: Row) -> list[int]:
    """With no headings, or a survey's `Q1`, `Q2`, a column at either end that keeps repeating itself may be a label."""
    rows = sheet.rows[:_ROWS_SAMPLED]
    if not header.cells or re.fullmatch(r"[Qq]\d+", header.cell(columns[0])):
        counts = [len({row.cell(column).lower() for row in rows}) for column in columns]
        for column, count in ((columns[0], counts[0]), (columns[-1], counts[-1])):
            is_filled = not any(is_missing(row.cell(column)) for row in rows)
            if is_filled and count <= _MOST_LABELS and 2 * count <= median(counts):
                raise _which_columns(sheet, f"{sheet.column_name(column)} repeats itself, as a label does")
    return columns


def _which_columns(sheet: Sheet, cause: str) -> InputError:
    return InputError(f"{sheet.path}: {cause}; name the columns of responses with --word-column, as 5 or as 3:12")


def _headed_ids(sheet: Sheet) -> list[int]:
    """The participant, and then whatever tells one of a participant's lists from another."""
    people = [column for name in (*PARTICIPANT_HEADINGS, *_SURVEY_IDS) if (column := sheet.column(name)) is not None]
    people = [column for column in people if all(row.cell(column) for row in sheet.rows)] or people
    others = [column for name in _LIST_HEADINGS if (column := sheet.column(name)) is not None]
    if sheet.width < _FEWEST_ACROSS + 1:
        people = [column for column in people if not sheet.is_index(column)] or people
    return people[:1] + sorted(others)


def _runs(sheet: Sheet, words: int) -> list[int]:
    """The columns before the responses that keep their value from row to row, as a participant's does."""
    sample = sheet.rows[:_ROWS_SAMPLED]
    changes = [sum(a.cell(i) != b.cell(i) for a, b in pairwise(sample)) for i in range(words)]
    steady = [column for column, count in enumerate(changes) if 2 * count < len(sample)]
    return [0] if words and _has_list_to_a_cell(sheet, words) else steady


def _own_columns(sheet: Sheet) -> list[int]:
    cells = sheet.header.cells if sheet.header else []
    return [i for i, cell in enumerate(cells) if _is_own_heading(cell)]


def _is_own_heading(cell: str) -> bool:
    return heading_key(cell) in _SURVEY_IDS or bool(_OWN_HEADINGS.fullmatch(heading_key(cell)))


def _as_participants(sheet: Sheet, ids: list[int]) -> Sheet:
    """A sheet that has its header, and perhaps `ids` that name the participant. Any other tool's is left as it is."""
    if sheet.header is None or not sheet.rows:
        return sheet
    if sheet.column("trial type") is not None and (answers := sheet.column(*_JSPSYCH_ANSWERS)) is not None:
        return _from_trials(sheet, answers, ids)
    header, rows = sheet.header, sheet.rows
    extra = next((i + 1 for i, row in enumerate(rows[:2]) if row.cell(0).startswith('{"ImportId"')), 0)
    if not extra and _is_second_header(sheet, rows[0]):
        extra = 1
        if len(rows[0].cells) > len(header.cells) or "" in header.cells[1:]:
            header = _spanned(header, rows[0])
    notes, rows = passed_over(rows[:extra], "more of the header"), rows[extra:]
    status = sheet.column("status")
    real = [row for row in rows if status is None or row.cell(status).lower() not in _PREVIEWS]
    if 0 < len(real) < len(rows):
        notes.append(f"passed over {len(rows) - len(real):,} of the rows, whose status is a preview, a test or spam")
    return replace(sheet, header=header, rows=real or rows, notes=(*sheet.notes, *notes))


def _is_second_header(sheet: Sheet, row: Row) -> bool:
    """Under the tool's own headings, Qualtrics spells them out, and SurveyMonkey has nothing."""
    cells = [row.cell(column) for column in _own_columns(sheet)]
    return len(cells) > 1 and (not any(cells) or 2 * sum(map(_is_own_heading, cells)) >= len(cells))


def _spanned(header: Row, below: Row) -> Row:
    """SurveyMonkey heads only the first box of a question."""
    cells: list[str] = []
    question, box = "", 0
    for cell, _ in zip_longest(header.cells, below.cells, fillvalue=""):
        question, box = (cell, 1) if cell else (question, box + 1)
        if box == 2:
            cells[-1] += " 1"
        cells.append(cell or f"{question} {box}")
    return Row(header.line, cells)


def _from_trials(sheet: Sheet, answers: int, ids: list[int]) -> Sheet:
    """jsPsych has a trial to a row, and a page's answers as JSON in one cell."""
    people: dict[tuple[str, ...], tuple[int, dict[str, str]]] = {}
    pages: Counter[tuple[str, ...]] = Counter()
    for row in sheet.rows:
        if page := _page(row.cell(answers)):
            pages[person := tuple(map(row.cell, ids))] += 1
            given = people.setdefault(person, (row.line, {}))[1]
            for name, text in page.items():
                given[f"{name} on page {pages[person]}" if len(page) == 1 else f"page {pages[person]} {name}"] = text
    if not people or sheet.header is None:
        return sheet
    names = list(dict.fromkeys(name for _, given in people.values() for name in given))
    rows = [Row(line, [*person, *(given.get(name, "") for name in names)]) for person, (line, given) in people.items()]
    notes = (*sheet.notes, "took each answer of the survey trials for a column, and passed over the other trials")
    return replace(sheet, header=Row(sheet.header.line, [*map(sheet.header.cell, ids), *names]), rows=rows, notes=notes)


def _page(cell: str) -> dict[str, str]:
    try:
        page = json.loads(cell) if cell.startswith("{") else {}
    except (ValueError, RecursionError):
        return {}
    return {name: text.strip() for name, text in page.items() if isinstance(text, str)}
