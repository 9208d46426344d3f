"""Analogies, a is to b as c is to what: 3CosAdd (Mikolov et al. 2013) and 3CosMul (Levy and Goldberg 2014)."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

import numpy as np

from staticlookup._errors import InputError
from staticlookup._files.columns import (
    choose_column,
    column_kinds,
    find_header,
    headings_among,
    is_default_header,
    is_index,
    reading_notes,
)
from staticlookup._files.pairs import SCORE_HEADINGS
from staticlookup._files.sheets import Row, Sheet, as_entry, heading_key, parse_number
from staticlookup._maths.linalg import Array, Floats, blocks, unit
from staticlookup._report.plots import DotPlot
from staticlookup.evaluate._evaluated_table import COMMONEST, EvaluatedTable
from staticlookup.evaluate._results import Measure, accuracy_measure

MAX_QUESTIONS = 100_000
_RELATION = ("relation", "category", "section", "type")
_ANSWER = ("d", "word4", "w4", "answer", "expected", "target")
_ROLES = (("a", "word1", "w1"), ("b", "word2", "w2"), ("c", "word3", "w3"), _ANSWER)
_HEADINGS = [name for names in _ROLES for name in names]
_NO_RELATION = "analogies"

_BLOCK_ROWS = 4096
_BLOCK_QUESTIONS = 128
# An answer must beat every other word by more than rounding, or a table of equal rows would get them all right.
_TIE = 1e-6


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


class Question(NamedTuple):
    a: str
    b: str
    c: str
    answers: tuple[str, ...]


Relations = dict[str, list[Question]]
Method = Callable[[Floats, Floats, Floats], Floats]


def cos_add(a: Floats, b: Floats, c: Floats) -> Floats:
    return b + c - a


def cos_mul(a: Floats, b: Floats, c: Floats) -> Floats:
    """With cosines moved to the range 0 to 1, and gensim's guard against dividing by zero."""
    return np.asarray((1 + b) * (1 + c) / (2 * a + 2.000004), dtype=np.float32)


_METHODS = (("3CosAdd", "", cos_add), ("3CosMul", "-mul", cos_mul))


def read_google(path: Path) -> Relations:
    relations: Relations = {}
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith(": "):
            questions = relations[line[2:]] = []
        else:
            a, b, c, answer = line.split()
            questions.append(Question(a, b, c, (answer,)))
    return relations


def read_bats(*paths: Path) -> Relations:
    """Each pair of a relation is the example for every other, with its first answer as b."""
    relations = {}
    for path in paths:
        rows = [line.split() for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]
        pairs = [(word, tuple(filter(None, answers.split("/")))) for word, answers in rows]
        relations[path.stem] = [Question(a, b[0], c, answers) for (a, b), (c, answers) in permutations(pairs, 2)]
    return relations


class _Relation:
    """One relation's questions. Each stands as right until some word is found to rival its best answer.

    Only the words that `most_similar` offers can be answers or rivals, so a minor word as the answer is a miss.
    Cosines are worked out once for each of the relation's few words, where a search would do so for each question.
    """

    def __init__(self, questions: Sequence[Question], evaluated: EvaluatedTable, offered: Array) -> None:
        asked = list(dict.fromkeys(word for question in questions for word in question[:3]))
        answer_sets = list(dict.fromkeys(question.answers for question in questions))
        words = {*asked, *(word for answers in answer_sets for word in answers)}
        spellings = {word: [i for i in evaluated.spellings(word) if i < COMMONEST] for word in words}
        self._own = np.array(sorted({i for positions in spellings.values() for i in positions}), np.int64)

        def marks(groups: Sequence[Sequence[str]]) -> Array:
            marked = np.zeros((len(groups), len(self._own)), bool)
            for row, group in zip(marked, groups, strict=True):
                row[np.searchsorted(self._own, [i for word in group for i in spellings[word]])] = True
            return marked

        word_number = {word: i for i, word in enumerate(asked)}
        answer_number = {answers: i for i, answers in enumerate(answer_sets)}
        self._abc = np.array([[word_number[word] for word in question[:3]] for question in questions]).T
        is_answer = marks(answer_sets)[[answer_number[question.answers] for question in questions]]
        # As in gensim, no spelling of the three given words may be the answer.
        is_given = marks([[word] for word in asked])[self._abc].any(axis=0)

        self._vectors, known, found = evaluated.rows(asked, any_case=True)
        self.covered = known[self._abc].all(axis=0) & is_answer.any(axis=1)
        self.found = found[self._abc].all(axis=0) & is_answer.any(axis=1)
        self.targets = self._abc[2]

        cosines = self._vectors @ evaluated.take("words", self._own.tolist()).vectors.T
        self._bars, self.right = {}, {}
        for _, _, method in _METHODS:
            scores = np.where(is_given | ~offered[self._own], -np.inf, method(*cosines[self._abc]))
            self._bars[method] = np.where(is_answer, scores, -np.inf).max(axis=1, initial=-np.inf) - _TIE
            rivals = np.where(is_answer, -np.inf, scores).max(axis=1, initial=-np.inf)
            self.right[method] = self.found & (rivals < self._bars[method])

    def meet(self, positions: Array, rows: Floats) -> None:
        """Set the standing answers against the unit rows at these positions."""
        standing = np.logical_or.reduce(list(self.right.values()))
        if not standing.any():
            return
        needed = np.unique(self._abc[:, standing])
        cosines = self._vectors[needed] @ rows.T
        is_other = ~np.isin(positions, self._own)
        for method, right in self.right.items():
            if not len(questions := np.flatnonzero(right)):
                continue
            abc, bars = np.searchsorted(needed, self._abc[:, questions]), self._bars[method][questions]
            # Both methods fall with a and rise with b, which bounds what a row can score on any question about c.
            a, b, c = (np.unique(words) for words in abc)
            lowest_bars = np.full(len(needed), np.inf, np.float32)
            np.minimum.at(lowest_bars, abc[2], bars)
            bounds = method(cosines[a].min(axis=0), cosines[b].max(axis=0), cosines[c])
            threats = cosines.compress(is_other & (bounds >= lowest_bars[c, None]).any(axis=0), axis=1)
            for first in range(0, len(questions), _BLOCK_QUESTIONS):
                block = slice(first, first + _BLOCK_QUESTIONS)
                best = method(*threats[abc[:, block]]).max(axis=1, initial=-np.inf)
                right[questions[block]] = best < bars[block]


def measure_analogies(relations: Relations, evaluated: EvaluatedTable) -> Iterator[Measure]:
    words = evaluated.part("words")
    minor = words.numbers("minor")
    offered = np.ones(len(words), bool) if minor is None else minor == 0
    solved = [_Relation(questions, evaluated, offered) for questions in relations.values()]
    rivals = np.flatnonzero(offered[:COMMONEST])
    for block in blocks(len(rivals), _BLOCK_ROWS):
        rows = unit(words.take(rivals[block]))
        for relation in solved:
            relation.meet(rivals[block], rows)

    covered = np.concatenate([relation.covered for relation in solved])
    counted = [evaluated.scored(relation.found) for relation in solved]
    # Questions about one word are much alike, so they are resampled together.
    clusters = np.concatenate([relation.targets * len(solved) + i for i, relation in enumerate(solved)])
    by_relation = {
        name: [r.right[method][c].mean() if c.any() else np.nan for r, c in zip(solved, counted, strict=True)]
        for name, _, method in _METHODS
    }
    for name, suffix, method in _METHODS:
        right = np.concatenate([relation.right[method] for relation in solved])
        yield replace(
            accuracy_measure(right, covered, np.concatenate(counted), clusters=clusters),
            metric=f"{name} accuracy",
            suffix=suffix,
            unknown=evaluated.settings.unknown,
            details=[] if suffix else [DotPlot("By relation", "accuracy", "", list(relations), by_relation)],
        )
