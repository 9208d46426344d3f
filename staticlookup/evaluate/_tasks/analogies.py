"""Analogies, a is to b as c is to what: 3CosAdd (Mikolov et al. 2013) and 3CosMul (Levy and Goldberg 2014)."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

import numpy as np

from staticlookup._maths.linalg import Array, Floats, blocks, unit
from staticlookup._report import DotPlot
from staticlookup.evaluate._datasets import split_lines
from staticlookup.evaluate._evaluated_table import COMMONEST, EvaluatedTable
from staticlookup.evaluate._results import Measure, accuracy_measure

_BLOCK_ROWS = 4096
_BLOCK_QUESTIONS = 128
# An answer must beat every other word by more than rounding, or a table of equal rows would get them all right.
_TIE = 1e-6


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
        pairs = [(word, tuple(filter(None, answers.split("/")))) for word, answers in split_lines(path, None)]
        relations[path.stem] = [Question(a, b[0], c, answers) for (a, b), (c, answers) in permutations(pairs, 2)]
    return relations


class _Relation:
    """One relation's questions. Each stands as right until some word is found to rival its best answer.

    Only searchable words can be answers or rivals, so an answer that is hidden from neighbours is a miss.
    Cosines are worked out once for each of the relation's few words, where a search would do so for each question.
    """

    def __init__(self, questions: Sequence[Question], evaluated: EvaluatedTable, searchable: Array) -> None:
        asked = list(dict.fromkeys(word for question in questions for word in question[:3]))
        answer_sets = list(dict.fromkeys(question.answers for question in questions))
        words = {*asked, *(word for answers in answer_sets for word in answers)}
        spellings = {word: [i for i in evaluated.spellings(word) if i < COMMONEST] for word in words}
        self._own = np.array(sorted({i for positions in spellings.values() for i in positions}), np.int64)

        def spelt_by(groups: Sequence[Sequence[str]]) -> Array:
            flags = np.zeros((len(groups), len(self._own)), bool)
            for row, group in zip(flags, groups, strict=True):
                row[np.searchsorted(self._own, [i for word in group for i in spellings[word]])] = True
            return flags

        word_number = {word: i for i, word in enumerate(asked)}
        answer_number = {answers: i for i, answers in enumerate(answer_sets)}
        self._abc = np.array([[word_number[word] for word in question[:3]] for question in questions]).T
        is_answer = spelt_by(answer_sets)[[answer_number[question.answers] for question in questions]]
        # As in gensim, no spelling of the three given words may be the answer.
        is_given = spelt_by([[word] for word in asked])[self._abc].any(axis=0)

        self._vectors, known, found = evaluated.rows(asked, any_case=True)
        self.covered = known[self._abc].all(axis=0) & is_answer.any(axis=1)
        self.found = found[self._abc].all(axis=0) & is_answer.any(axis=1)
        self.targets = self._abc[2]

        cosines = self._vectors @ evaluated.take("words", self._own.tolist()).vectors.T
        self._bars, self.right = {}, {}
        for _, _, method in _METHODS:
            scores = np.where(is_given | ~searchable[self._own], -np.inf, method(*cosines[self._abc]))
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
    searchable = np.ones(len(words), bool) if minor is None else minor == 0
    solved = [_Relation(questions, evaluated, searchable) for questions in relations.values()]
    rivals = np.flatnonzero(searchable[:COMMONEST])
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
