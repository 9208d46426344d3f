"""The methods that only scripts written for gensim call, with its rules and its shapes of result."""

import logging
import math
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from staticlookup._errors import InputError
from staticlookup._files.decoding import NO_OPTION, lines_of, read_text
from staticlookup._lookup.arguments import cosine, direction
from staticlookup._lookup.lexicon import StoredLexicon
from staticlookup._lookup.neighbours import Conditions, row_window
from staticlookup._maths.linalg import movers_distance
from staticlookup._sources.vector_files.writing import is_own_notice, level_of, notice_path, write_keyed, write_notice
from staticlookup._store.read import StoredPart
from staticlookup._text.normalise import normalised

_log = logging.getLogger("staticlookup")
_GUESSES = 5


def word_movers_distance(lexicon: StoredLexicon, first: Iterable[str], second: Iterable[str], norm: bool) -> float:
    bags = [Counter(word for word in document if lexicon.index(word) is not None) for document in (first, second)]
    if not all(bags):
        return math.inf
    rows = [lexicon.vectors(list(bag), norm) for bag in bags]
    counts = [np.array(list(bag.values())) for bag in bags]
    return movers_distance(rows[0], counts[0], rows[1], counts[1])


def rank_by_centrality(lexicon: StoredLexicon, words: list[str], norm: bool) -> list[tuple[float, str]]:
    if unknown := [word for word in words if lexicon.index(word) is None]:
        _log.warning("ignoring words that are not in the table: %s", unknown)
    if not (known := [word for word in words if lexicon.index(word) is not None]):
        raise InputError(f"none of the words {words!r:.200} is in the table")
    rows = lexicon.vectors(known, norm)
    return sorted(zip((rows @ direction(rows.mean(axis=0))).tolist(), known, strict=True), reverse=True)


def save_word2vec(part: StoredPart, path: Path, binary: bool, header: bool) -> None:
    if notice_path(path).is_file() and not is_own_notice(notice_path(path)):
        raise InputError(f"{notice_path(path)} holds terms of your own, which would be replaced; choose another name")
    level = level_of(part)
    for change in write_keyed(path, level, header=header, binary=binary):
        _log.warning("%s", change)
    write_notice(path, level.notice)


def score_pairs(
    lexicon: StoredLexicon,
    path: Path,
    delimiter: str,
    encoding: str,
    size: int | None,
    any_case: bool,
    keep_unknown: bool,
) -> tuple[Any, Any, float]:
    from scipy import stats

    keys, ratings, cosines = _keys_by_fold(lexicon, size, any_case), [], []
    total = unknown = 0
    for number, line in _lines(path, encoding):
        if line.startswith("#"):
            continue
        try:
            *words, written = line.split(delimiter)
            first, second = (keys.get(_fold(word, any_case)) for word in words)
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
        cosines.append(0.0 if first is None or second is None else cosine(*lexicon.vectors([first, second])))
    if len(ratings) < 2:
        raise InputError(f"{path}: {total - unknown} of {total} pairs have both words in the table; 2 are needed")
    return stats.pearsonr(ratings, cosines), stats.spearmanr(ratings, cosines), 100 * unknown / total


def score_analogies(
    lexicon: StoredLexicon, path: Path, size: int | None, any_case: bool, keep_unknown: bool
) -> tuple[float, list[dict[str, Any]]]:
    keys, sections = _keys_by_fold(lexicon, size, any_case), []
    if (hidden := lexicon.part.numbers("minor")) is not None and hidden[size:].all():
        size = None  # the limit leaves out no searchable word, and hidden words are no answers
    for name, questions in _read_sections(path):
        folded = [tuple(_fold(word, any_case) for word in question) for question in questions]
        known = [question for question in folded if all(word in keys for word in question)]
        queries = [[(keys[a], -1.0), (keys[b], 1.0), (keys[c], 1.0)] for a, b, c, _ in known]
        answers = lexicon.neighbours.most_similar_batch(queries, _GUESSES, Conditions(row_window(size), exact=True))
        solved = set()
        for question, neighbours in zip(known, answers, strict=True):
            guesses = (_fold(key, any_case) for key, _ in neighbours)
            if next((guess for guess in guesses if guess not in question[:3]), None) == question[3]:
                solved.add(question)
        correct = [question for question in known if question in solved]
        incorrect = [question for question in (folded if keep_unknown else known) if question not in solved]
        sections.append({"section": name, "correct": correct, "incorrect": incorrect})
    total = {
        kind: [question for section in sections for question in section[kind]] for kind in ("correct", "incorrect")
    }
    accuracy = len(total["correct"]) / (len(total["correct"]) + len(total["incorrect"]) or 1)
    return accuracy, [*sections, {"section": "Total accuracy", **total}]


def _keys_by_fold(lexicon: StoredLexicon, size: int | None, any_case: bool) -> dict[str, str]:
    """Gives the first `size` keys. Where case is ignored, the commonest key stands for all its casings."""
    return {_fold(key, any_case): key for key in reversed(list(lexicon.keys)[:size])}


def _fold(word: str, any_case: bool) -> str:
    return normalised("NFC", word.upper() if any_case else word)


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
