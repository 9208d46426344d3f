"""gensim's two evaluation methods, with its rules and its shapes of result. `staticlookup.evaluate` does far more."""

import io
import logging
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from staticlookup._errors import InputError
from staticlookup._userfiles import compression

if TYPE_CHECKING:
    from staticlookup._vectors import Vectors

_log = logging.getLogger("staticlookup")
_GUESSES = 5


class Vocabulary:
    """The first `size` keys. Where case is ignored, the commonest key stands for all its casings."""

    def __init__(self, vectors: "Vectors", size: int | None, ignore_case: bool) -> None:
        self.vectors = vectors
        self.size = size
        self.fold: Callable[[str], str] = str.upper if ignore_case else str
        self.keys = {self.fold(key): key for key in reversed(vectors.index_to_key[:size])}


def score_pairs(
    vocabulary: Vocabulary, path: Path, delimiter: str, encoding: str, keep_unknown: bool
) -> tuple[Any, Any, float]:
    from scipy import stats

    ratings, cosines = [], []
    total = unknown = 0
    for number, line in _lines(path, encoding):
        if line.startswith("#"):
            continue
        try:
            *words, written = line.split(delimiter)
            first, second = (vocabulary.keys.get(vocabulary.fold(word)) for word in words)
            rating = float(written)
        except ValueError:
            _log.warning("%s line %d: skipped, as it is not two words and a score split by %r", path, number, delimiter)
            continue
        total += 1
        if first is None or second is None:
            unknown += 1
            if not keep_unknown:
                continue
        ratings.append(rating)
        cosines.append(0.0 if first is None or second is None else vocabulary.vectors.similarity(first, second))
    if len(ratings) < 2:
        raise InputError(f"{path}: {total - unknown} of {total} pairs have both words in the table; 2 are needed")
    return stats.pearsonr(ratings, cosines), stats.spearmanr(ratings, cosines), 100 * unknown / total


def score_analogies(vocabulary: Vocabulary, path: Path, keep_unknown: bool) -> tuple[float, list[dict[str, Any]]]:
    sections = []
    for name, questions in _read_sections(path):
        folded = [tuple(map(vocabulary.fold, question)) for question in questions]
        known = [question for question in folded if all(word in vocabulary.keys for word in question)]
        solved = {
            question for question, guess in zip(known, _guesses(vocabulary, known), strict=True) if guess == question[3]
        }
        correct = [question for question in known if question in solved]
        incorrect = [question for question in (folded if keep_unknown else known) if question not in solved]
        sections.append({"section": name, "correct": correct, "incorrect": incorrect})
    total = {
        kind: [question for section in sections for question in section[kind]] for kind in ("correct", "incorrect")
    }
    accuracy = len(total["correct"]) / (len(total["correct"]) + len(total["incorrect"]) or 1)
    return accuracy, [*sections, {"section": "Total accuracy", **total}]


def _guesses(vocabulary: Vocabulary, questions: list[tuple[str, ...]]) -> Iterator[str | None]:
    keys = vocabulary.keys
    queries = [[(keys[a], -1.0), (keys[b], 1.0), (keys[c], 1.0)] for a, b, c, _ in questions]
    answers = vocabulary.vectors.most_similar_batch(queries, _GUESSES, restrict_vocab=vocabulary.size, exact=True)
    for question, neighbours in zip(questions, answers, strict=True):
        yield next((guess for key, _ in neighbours if (guess := vocabulary.fold(key)) not in question[:3]), None)


def _read_sections(path: Path) -> list[tuple[str, list[list[str]]]]:
    sections: list[tuple[str, list[list[str]]]] = []
    for number, line in _lines(path, "utf8"):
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
    name = "utf-8-sig" if encoding.lower() in ("utf8", "utf-8") else encoding
    with compression.reading(path) as stream, io.TextIOWrapper(stream, encoding=name) as text:
        try:
            yield from ((number, line) for number, line in enumerate(text, 1) if line.strip())
        except UnicodeDecodeError:
            raise InputError(f"{path} is not {encoding} text") from None
