"""A user's own file: rated pairs of words, senses or synsets, or analogies."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from staticlookup._errors import InputError, TableError, UnavailableError, UnknownKeyError
from staticlookup._files.pairs import SCORE_HEADINGS, Pairs, rated_pairs_in, read_pair_sheet
from staticlookup._files.sheets import Row, Sheet, as_entry, heading_key, headings_among, parse_number
from staticlookup._lookup.list_case import keys_meant
from staticlookup._lookup.senses import find_sense, find_synset, is_reference, is_sense_key
from staticlookup._sources.vector_files.affixes import affixed_example, without_affix
from staticlookup._store.data import LEVELS
from staticlookup._text.normalise import as_phrase
from staticlookup.evaluate._evaluated_table import MIXED, EvaluatedTable, FoundRows
from staticlookup.evaluate._results import Measure
from staticlookup.evaluate._tasks.analogies import Question, Relations, measure_analogies
from staticlookup.evaluate._tasks.pairs import measure_rows

MAX_QUESTIONS = 100_000
_RELATION = ("relation", "category", "section", "type")
_ANSWER = ("d", "word4", "w4", "answer", "expected", "target")
_ROLES = (("a", "word1", "w1"), ("b", "word2", "w2"), ("c", "word3", "w3"), _ANSWER)
_HEADINGS = [name for names in _ROLES for name in names]
_NO_RELATION = "analogies"

# Solving a relation takes memory for its questions times its words.
_WORDS_TO_A_PART = 1000
_QUESTIONS_TO_A_PART = 5000


class Questions(NamedTuple):
    """By relation. In each, a is to b as c is to d."""

    relations: dict[str, list[list[str]]]
    notes: list[str]


def read_own_file(
    path: Path, columns: Sequence[str | int] = (), encoding: str | None = None, worksheet: str | None = None
) -> Pairs | Questions:
    sheet = read_pair_sheet(path, encoding, worksheet)
    if len(columns) == 4 or (not columns and _holds_questions(sheet)):
        return _questions_in(sheet, columns)
    return rated_pairs_in(sheet, columns)


def _holds_questions(sheet: Sheet) -> bool:
    """Whether its rows have four words and no score."""
    sheet = _with_header(sheet, ())
    numeric, texts = sheet.column_kinds()
    if not all(sheet.is_index(column) for column in numeric):
        return False
    if sheet.own_header:
        return len(texts) >= 4 and sheet.column(*SCORE_HEADINGS) is None
    has_relations = any(map(_relation_named, [*sheet.titles, *sheet.rows]))
    is_scored = any(parse_number(row.cells[-1]) is not None for row in sheet.rows)
    # A phrase among cells that spaces separate makes one row long, not most.
    is_four = 2 * sum(len(row.cells) == 4 + len(numeric) for row in sheet.rows) > len(sheet.rows)
    is_headed_for_pairs = bool(sheet.rows) and heading_key(sheet.rows[0].cells[-1]) in SCORE_HEADINGS
    return len(texts) >= 4 and not is_scored and (has_relations or (is_four and not is_headed_for_pairs))


def _questions_in(sheet: Sheet, columns: Sequence[str | int] = ()) -> Questions:
    sheet = _with_header(sheet, columns)
    relation_column = sheet.column(*_RELATION)
    texts = [column for column in sheet.column_kinds()[1] if column != relation_column]
    if len(named := [column for names in _ROLES if (column := sheet.column(*names)) is not None]) == 4:
        texts = named
    chosen = [sheet.choose_column(choice) for choice in columns] or texts[:4]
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
    return Questions(relations, [example, *read.reading_notes(roles, "--columns")])


def _with_header(sheet: Sheet, columns: Sequence[str | int]) -> Sheet:
    chosen = headings_among(*columns)
    headed = sheet.find_header(chosen or [*_HEADINGS, *_RELATION], matches=len(set(map(heading_key, chosen))) or 4)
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


def measure_own_file(data: Pairs | Questions, evaluated: EvaluatedTable) -> Iterator[Measure]:
    measures = [_measure_pairs(data, evaluated)] if isinstance(data, Pairs) else _measure_questions(data, evaluated)
    level = evaluated.settings.level
    for measure in measures:
        notes = [*data.notes, *measure.notes]
        if measure.level == "word" and level not in (None, "word", MIXED):
            notes.append(f"--level {level} has no effect: the file lists words, and no sense keys or synsets")
        yield replace(measure, notes=notes)


def _measure_questions(questions: Questions, evaluated: EvaluatedTable) -> list[Measure]:
    words = [word for rows in questions.relations.values() for row in rows for word in row]
    plain, notes = _as_keys(list(dict.fromkeys(words)), evaluated)
    relations: Relations = {}
    for name, rows in questions.relations.items():
        for number, part in enumerate(_parts(rows), 1):
            asked = [Question(plain[a], plain[b], plain[c], (plain[d],)) for a, b, c, d in part]
            relations[name if number == 1 else f"{name} (part {number})"] = asked
    return [replace(measure, notes=notes) for measure in measure_analogies(relations, evaluated)]


def _parts(rows: list[list[str]]) -> Iterator[list[list[str]]]:
    start, words = 0, set[str]()
    for end, row in enumerate(rows, 1):
        words.update(row)
        if end == len(rows) or len(words) >= _WORDS_TO_A_PART or end - start == _QUESTIONS_TO_A_PART:
            yield rows[start:end]
            start, words = end, set()


def _measure_pairs(pairs: Pairs, evaluated: EvaluatedTable) -> Measure:
    """Every level is in one space, so a file may set a synset against a word."""
    entries = pairs.words
    levels = np.array([_level_of(entry, evaluated) for entry in entries])
    vectors = np.zeros((len(entries), evaluated.stored.manifest.dimensions), np.float32)
    rows = FoundRows(vectors, np.zeros(len(entries), bool), np.zeros(len(entries), bool))
    notes: list[str] = []
    for level in (used := list(dict.fromkeys(levels.tolist()))):
        places = np.flatnonzero(levels == level)
        listed = [entries[place] for place in places]
        found, said = _word_rows(listed, evaluated) if level == "word" else _sense_rows(listed, level, evaluated)
        for whole, part in zip(rows, found, strict=True):
            whole[places] = part
        notes += said
    measure = replace(measure_rows(pairs, rows, evaluated), level=used[0] if len(used) == 1 else MIXED, notes=notes)
    return measure if "word" in used else replace(measure, unknown=evaluated.policy_without_lookup)


def _level_of(entry: str, evaluated: EvaluatedTable) -> str:
    level = evaluated.settings.level
    if level == "word":
        return level
    if level in LEVELS:
        is_key = evaluated.has(LEVELS[level]) and evaluated.part(LEVELS[level]).keys.find(entry) is not None
        return level if is_key or is_reference(entry) else "word"
    # A file of sense vectors that is opened as it stands has its keys among the words.
    if not is_reference(entry) or (evaluated.has("words") and evaluated.position(entry) >= 0):
        return "word"
    fitting = ["sense", "synset"] if is_sense_key(entry) else ["synset", "concept"]
    return next((level for level in fitting if evaluated.has(LEVELS[level])), "word")


def _word_rows(words: list[str], evaluated: EvaluatedTable) -> tuple[FoundRows, list[str]]:
    plain, notes = _as_keys(words, evaluated)
    rows = evaluated.rows([plain[word] for word in words])
    if lost := [word for word, known in zip(words, rows.known, strict=True) if not known and is_reference(word)]:
        cause = "--level is word" if evaluated.settings.level == "word" else "the table has no such level"
        notes.append(f"senses and synsets, such as {lost[0]!r:.60}, were sought among the words, since {cause}")
    return rows, notes


def _sense_rows(references: list[str], level: str, evaluated: EvaluatedTable) -> tuple[FoundRows, list[str]]:
    part, positions = evaluated.part(LEVELS[level]), []
    for reference in references:
        try:
            position = (find_sense if level == "sense" else find_synset)(part, reference)
        except UnknownKeyError:
            position = None
        except TableError as error:
            raise UnavailableError(str(error)) from None
        positions.append(-1 if position is None else position)
    rows = evaluated.take(part.name, positions)
    notes = [f"entries such as {references[0]!r:.60} were taken for {part.name}"]
    if lost := list(compress(references, ~rows.known)):
        notes.append(f"the table's {part.name} lack {len(lost):,}, such as {lost[0]!r:.60}")
    return rows, notes


def _as_keys(words: list[str], evaluated: EvaluatedTable) -> tuple[dict[str, str], list[str]]:
    """Returns the word to look up for each, with notes: `cat` for `cat-n`, unless the table's keys have such affixes
    too, and for `Cat` in a file that is capitalised throughout."""
    plain, notes = {word: word for word in words}, []
    if (example := affixed_example(words)) is not None:
        plain = {word: word if evaluated.position(word) >= 0 else without_affix(word).word for word in words}
        changed = (word for word in [example, *words] if plain[word] != word and evaluated.position(plain[word]) >= 0)
        if word := next(changed, None):
            notes.append(f"affixes such as those for parts of speech were dropped: {word!r:.60} is {plain[word]!r:.60}")
    if evaluated.settings.match != "lower" or not evaluated.has("words"):
        return plain, notes
    meant = keys_meant(evaluated.lexicon, list(plain.values()))
    # Other forms, such as the lemma, are not for a benchmark to fall back on.
    meant = {word: key for word, key in meant.items() if as_phrase(word) == as_phrase(key)}
    said = [f"the file is capitalised throughout, so {word!r:.60} is {key!r:.60}" for word, key in meant.items()]
    return {word: meant.get(each, each) for word, each in plain.items()}, notes + said[:1]
