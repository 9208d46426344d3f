"""Text classification: each text takes the label of the nearest example, by `Table.encode`."""

import csv
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from staticlookup._maths.alignment import nearest_rows
from staticlookup._report.blocks import Grid
from staticlookup.evaluate._evaluated_table import EvaluatedTable
from staticlookup.evaluate._results import Measure, accuracy_measure

_DEV_STRIDE = 5
_MISSES_SHOWN = 10


class Labelled(NamedTuple):
    text: str
    label: str


class Split(NamedTuple):
    examples: list[Labelled]
    questions: list[Labelled]


def read_test_split(train: Path, test: Path) -> Split:
    return Split(_read_labelled(train), _read_labelled(test))


def read_dev_split(train: Path) -> Split:
    """Every fifth row is a question. The rows are grouped by label, so each label gives its share."""
    examples = _read_labelled(train)
    questions = examples[::_DEV_STRIDE]
    del examples[::_DEV_STRIDE]
    return Split(examples, questions)


def _read_labelled(path: Path) -> list[Labelled]:
    with path.open(encoding="utf-8", newline="") as file:
        return [Labelled(row["text"], row["category"]) for row in csv.DictReader(file)]


def measure_nearest(split: Split, evaluated: EvaluatedTable) -> Iterator[Measure]:
    examples, questions = (evaluated.encode([each.text for each in side]) for side in split)
    nearest = [split.examples[i] for i in nearest_rows(questions.vectors, examples.vectors, 1)[0][:, 0]]
    is_same = np.array([asked.label == found.label for asked, found in zip(split.questions, nearest, strict=True)])
    wrong = np.flatnonzero(questions.known & ~is_same)
    misses = [(*split.questions[i], *nearest[i]) for i in wrong[:: len(wrong) // _MISSES_SHOWN or 1][:_MISSES_SHOWN]]
    yield replace(
        accuracy_measure(is_same & questions.known, questions.known, evaluated.scored(questions.known)),
        unknown="encode",
        details=[Grid("Some misses", ("Text", "Label", "Nearest example", "Its label"), misses)] if misses else [],
    )
