"""Exports of survey tools, reduced to one header and a row to each participant, less the tool's own columns."""

import json
import re
from collections import Counter
from dataclasses import replace
from itertools import zip_longest

from staticlookup._userfiles.headers import passed_over
from staticlookup._userfiles.sheets import Row, Sheet, heading_key

# Those that name a participant, best first.
SURVEY_IDS = ("responseid", "respondentid", "submissionid", "recordid", "prolificpid", "workerid", "runid")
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


def own_columns(sheet: Sheet) -> list[int]:
    cells = sheet.header.cells if sheet.header else []
    return [i for i, cell in enumerate(cells) if is_own_heading(cell)]


def is_own_heading(cell: str) -> bool:
    return heading_key(cell) in SURVEY_IDS or bool(_OWN_HEADINGS.fullmatch(heading_key(cell)))


def as_participants(sheet: Sheet, ids: list[int]) -> Sheet:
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
    cells = [row.cell(column) for column in own_columns(sheet)]
    return len(cells) > 1 and (not any(cells) or 2 * sum(map(is_own_heading, cells)) >= len(cells))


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
