"""Word translation: how often a word's nearest neighbour in a German table, by CSLS, is one of its translations."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from staticlookup._errors import UnavailableError
from staticlookup._maths.linalg import Floats, fit_rotation
from staticlookup._report import Grid
from staticlookup._search.exact import nearest_by_csls
from staticlookup.evaluate._datasets import split_lines
from staticlookup.evaluate._evaluated_table import EvaluatedTable
from staticlookup.evaluate._results import Measure, accuracy_measure

_CANDIDATES = 200_000
_MISSES_SHOWN = 10


class Dictionary(NamedTuple):
    train: list[list[str]]
    test: dict[str, list[str]]


def read_dictionary(train: Path, test: Path) -> Dictionary:
    translations: dict[str, list[str]] = {}
    for english, german in split_lines(test):
        translations.setdefault(english, []).append(german)
    return Dictionary(split_lines(train), translations)


def measure_translation(dictionary: Dictionary, evaluated: EvaluatedTable) -> Iterator[Measure]:
    if evaluated.settings.german is None:
        raise UnavailableError("it needs a table of German words: give --german")
    german = EvaluatedTable("German", evaluated.settings.german, replace(evaluated.settings, unknown="skip"))
    source, target = (side.part("words").take(slice(_CANDIDATES)) for side in (evaluated, german))
    english, keys = list(dictionary.test), german.part("words").keys
    queries = evaluated.rows(english, any_case=True)
    answers = [
        {i for word in words for i in german.spellings(word) if i < _CANDIDATES} for words in dictionary.test.values()
    ]
    answerable = np.array([bool(positions) for positions in answers])
    asked = np.flatnonzero(queries.found & answerable)

    def measure(rotation: Floats) -> Measure:
        right, misses = np.zeros(len(answers), bool), []
        if len(asked):
            best, _ = nearest_by_csls(queries.vectors[asked] @ rotation, source @ rotation, target, 1)
            for i, position in zip(asked, best[:, 0], strict=True):
                right[i] = position in answers[i]
                if not right[i]:
                    misses.append((english[i], ", ".join(dictionary.test[english[i]]), keys[position]))
        found = accuracy_measure(right, queries.known & answerable, evaluated.scored(queries.found & answerable))
        details = [Grid(("English", "Wanted", "Found"), misses[:_MISSES_SHOWN], "The first misses")] if misses else []
        return replace(found, metric="precision at 1", unknown=evaluated.settings.unknown, details=details)

    links = np.array(
        [[evaluated.position(a, any_case=True), german.position(b, any_case=True)] for a, b in dictionary.train]
    )
    links = links[((links >= 0) & (links < _CANDIDATES)).all(axis=1)]
    if not len(links):
        raise UnavailableError("the two tables hold no pair of the training dictionary")
    note = f"after a rotation fitted on {len(links):,} pairs of the training dictionary"
    yield replace(measure(fit_rotation(source, target, links)), fitted_to=("bilingual-dictionary",), notes=[note])
    if source.shape[1] == target.shape[1]:
        yield replace(measure(np.eye(source.shape[1], dtype=np.float32)), suffix="-as-stored", details=[])
