"""The methods of gensim that read or write files, with its rules and its shapes of result."""

import logging
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from staticlookup._errors import InputError
from staticlookup._files.decoding import NO_OPTION, lines_of, read_text
from staticlookup._lookup.lexicon import StoredLexicon
from staticlookup._lookup.neighbours import Conditions, row_window
from staticlookup._maths.linalg import cosine
from staticlookup._sources.vector_files.writing import is_own_notice, level_of, notice_path, write_keyed, write_notice
from staticlookup._store.read import StoredPart
from staticlookup._text.normalise import normalised

_log = logging.getLogger("staticlookup")
_GUESSES = 5


def save_word2vec(part: StoredPart, path: Path, binary: bool, header: bool) -> None:
    if notice_path(path).is_file() and not is_own_notice(notice_path(path)):
        raise InputError(f"{notice_path(path)} holds terms of your own, which would be replaced; choose another name")
    level = level_of(part)
    for change in write_keyed(path, level, header=header, binary=binary):
        _log.warning("%s", change)
    write_notice(path, level.notice)


class Evaluation:
    """It knows the first `size` keys. Where case is ignored, the commonest key stands for all its casings."""

    def __init__(self, lexicon: StoredLexicon, size: int | None, any_case: bool, keep_unknown: bool) -> None:
        self._lexicon, self._size, self._any_case, self._keep_unknown = lexicon, size, any_case, keep_unknown
        self._keys = {self._fold(key): key for key in reversed(list(lexicon.keys)[:size])}

    def of_pairs(self, path: Path, delimiter: str, encoding: str) -> tuple[Any, Any, float]:
        from scipy import stats

        ratings, cosines = [], []
        total = unknown = 0
        for number, line in _lines(path, encoding):
            if line.startswith("#"):
                continue
            try:
                *words, written = line.split(delimiter)
                first, second = (self._keys.get(self._fold(word)) for word in words)
                rating = float(written)
            except ValueError:
                message = "%s line %d: skipped, as it is not two words and a score split by %r"
                _log.warning(message, path, number, delimiter)
                continue
            total += 1
            if first is None or second is None:
                unknown += 1
                if not self._keep_unknown:
                    continue
            ratings.append(rating)
            cosines.append(0.0 if first is None or second is None else cosine(*self._lexicon.vectors([first, second])))
        if len(ratings) < 2:
            raise InputError(f"{path}: {total - unknown} of {total} pairs have both words in the table; 2 are needed")
        return stats.pearsonr(ratings, cosines), stats.spearmanr(ratings, cosines), 100 * unknown / total

    def of_analogies(self, path: Path) -> tuple[float, list[dict[str, Any]]]:
        keys, size = self._keys, self._size
        if (hidden := self._lexicon.part.numbers("minor")) is not None and hidden[size:].all():
            size = None  # the limit leaves out no searchable word, and hidden words are no answers
        conditions = Conditions(row_window(size), exact=True)
        sections: list[dict[str, Any]] = []
        for name, questions in _read_sections(path):
            folded = [tuple(map(self._fold, question)) for question in questions]
            known = [question for question in folded if all(word in keys for word in question)]
            queries = [[(keys[a], -1.0), (keys[b], 1.0), (keys[c], 1.0)] for a, b, c, _ in known]
            answers = self._lexicon.neighbours.most_similar_batch(queries, _GUESSES, conditions)
            solved = set()
            for question, neighbours in zip(known, answers, strict=True):
                guesses = (self._fold(key) for key, _ in neighbours)
                if next((guess for guess in guesses if guess not in question[:3]), None) == question[3]:
                    solved.add(question)
            correct = [question for question in known if question in solved]
            incorrect = [question for question in (folded if self._keep_unknown else known) if question not in solved]
            sections.append({"section": name, "correct": correct, "incorrect": incorrect})
        total = {kind: [each for section in sections for each in section[kind]] for kind in ("correct", "incorrect")}
        accuracy = len(total["correct"]) / (len(total["correct"]) + len(total["incorrect"]) or 1)
        return accuracy, [*sections, {"section": "Total accuracy", **total}]

    def _fold(self, word: str) -> str:
        return normalised("NFC", word.upper() if self._any_case else word)


def _read_sections(path: Path) -> list[tuple[str, list[list[str]]]]:
    sections: list[tuple[str, list[list[str]]]] = []
    for number, line in _lines(path, NO_OPTION):
        if line.startswith(": "):
            sections.append((line[2:].strip(), []))
        elif not sections:
            raise InputError(f"{path} line {number}: expected a section's heading, such as ': capitals'")
        elif len(words := line.split()) == 4:
            sections[-1][1].append(words)
        else:
            _log.warning("%s line %d: skipped, as it is not four words", path, number)
    if not sections:
        raise InputError(f"{path} is empty")
    return sections


def _lines(path: Path, encoding: str) -> Iterator[tuple[int, str]]:
    lines = lines_of(read_text(path, max_bytes=sys.maxsize, encoding=encoding))
    return ((number, line) for number, line in enumerate(lines, 1) if line.strip())
