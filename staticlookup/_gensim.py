"""The methods that only scripts written for gensim call, with its rules and its shapes of result."""

import logging
import math
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from staticlookup._errors import InputError
from staticlookup._files.decoding import NO_OPTION, lines_of, read_text
from staticlookup._lookup.arguments import Terms, direction
from staticlookup._lookup.results import Neighbour
from staticlookup._maths.linalg import Floats
from staticlookup._maths.rsa import movers_distance
from staticlookup._sources.vector_files.writing import is_own_notice, notice_path, write_keyed, write_notice
from staticlookup._store.read import StoredPart
from staticlookup._text.normalise import normalised

_log = logging.getLogger("staticlookup")
_GUESSES = 5


class KeyedVectors(Protocol):
    @property
    def index_to_key(self) -> list[str]: ...
    def __contains__(self, key: object) -> bool: ...
    def get_vector(self, key: str, norm: bool) -> Floats: ...
    def similarity(self, w1: str, w2: str) -> float: ...
    def most_similar_batch(
        self, queries: Iterable[Terms], topn: int, *, restrict_vocab: int | None, exact: bool
    ) -> list[list[Neighbour]]: ...


class Vocabulary:
    """The first `size` keys. Where case is ignored, the commonest key stands for all its casings."""

    def __init__(self, vectors: KeyedVectors, size: int | None, ignore_case: bool) -> None:
        self.vectors = vectors
        self.size = size
        self.fold: Callable[[str], str] = lambda word: normalised("NFC", word.upper() if ignore_case else word)
        self.keys = {self.fold(key): key for key in reversed(vectors.index_to_key[:size])}


def word_movers_distance(vectors: KeyedVectors, first: Iterable[str], second: Iterable[str], norm: bool) -> float:
    bags = [Counter(word for word in document if word in vectors) for document in (first, second)]
    if not all(bags):
        return math.inf
    rows = [np.array([vectors.get_vector(word, norm) for word in bag]) for bag in bags]
    counts = [np.array(list(bag.values())) for bag in bags]
    return movers_distance(rows[0], counts[0], rows[1], counts[1])


def rank_by_centrality(vectors: KeyedVectors, words: list[str], norm: bool) -> list[tuple[float, str]]:
    if unknown := [word for word in words if word not in vectors]:
        _log.warning("ignoring words that are not in the table: %s", unknown)
    if not (known := [word for word in words if word in vectors]):
        raise InputError(f"none of the words {words!r:.200} is in the table")
    rows = np.array([vectors.get_vector(word, norm) for word in known])
    return sorted(zip((rows @ direction(rows.mean(axis=0))).tolist(), known, strict=True), reverse=True)


def save_word2vec(part: StoredPart, path: Path, binary: bool, header: bool) -> None:
    from staticlookup._sources.vector_files.writing import level_of

    if notice_path(path).is_file() and not is_own_notice(notice_path(path)):
        raise InputError(f"{notice_path(path)} holds terms of your own, which would be replaced; choose another name")
    level = level_of(part)
    for change in write_keyed(path, level, header=header, binary=binary):
        _log.warning("%s", change)
    write_notice(path, level.notice)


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
