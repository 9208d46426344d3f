"""Training word rows, or their weights, so that `encode` predicts the teacher's sentence vectors.

After Gupta and Jaggi (2021).
"""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from staticlookup import InputError
from staticlookup._encode.training import TermWeights, term_weights
from staticlookup._maths.linalg import Array, Floats, blocks, map_rows, row_norms, unit
from staticlookup._store.data import WORD_PARTS, TableData
from staticlookup._store.read import StoredTable
from staticlookup._store.write import write_table
from staticlookup_builder.refine.propagation import Post, propagate_change, restore_lengths
from staticlookup_builder.refine.step import Outcome, Outline, Seed, Step
from staticlookup_builder.runtime.ragged import unpack_lines
from staticlookup_builder.train.optimise import Descent

_BATCH = 1024
_FEWEST_SENTENCES = 20
_HELD_OUT_SHARE = 0.05


def sentence_sums(data: TableData, texts: list[str]) -> TermWeights:
    """The library's own encoder reads the texts, so that training sees what `encode` will."""
    parts = {name: part for name, part in data.parts.items() if name in WORD_PARTS}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        write_table(Path(folder, "table"), TableData(parts, data.about), compact=True)  # spares a search index
        return term_weights(StoredTable(Path(folder, "table")).part("words"), texts)


def cosine_gradient(weights: csr_array, rest: Floats, rows: Floats, targets: Floats) -> Floats:
    """The gradient, by `rows`, of the sum over sentences of 1 - cosine with their unit `targets`."""
    sums = weights @ rows + rest
    directions = unit(sums)
    slopes = (np.vecdot(directions, targets)[:, None] * directions - targets) / np.maximum(row_norms(sums), 1)[:, None]
    return np.asarray(weights.T @ slopes)


def _batches(
    sums: TermWeights, training: Array, epochs: int, random: np.random.Generator
) -> Iterator[tuple[Array, Array, csr_array, Floats]]:
    """The sentences, their words, the weight of each in each, and their share of each word's occurrences."""
    occurrences = np.bincount(sums.weights[training].indices)
    for _ in range(epochs):
        order = random.permutation(training)
        for block in blocks(len(order), _BATCH):
            batch = sums.weights[chosen := order[block]]
            members, columns, counts = np.unique(batch.indices, return_inverse=True, return_counts=True)
            batch = csr_array((batch.data, columns, batch.indptr), (len(chosen), len(members)))
            yield chosen, members, batch, counts / occurrences[members]


def distil(
    vectors: Floats, sums: TermWeights, targets: Floats, training: Array, step: "Distil", random: np.random.Generator
) -> Floats:
    """Unit rows that lower that loss on the `training` sentences, plus `anchor` times half of each row's squared
    distance from where it began. A word that many sentences hold thus moves further than a rare one."""
    descent = Descent(vectors, step.rate, damping=0.01)
    for chosen, members, batch, shares in _batches(sums, training, step.epochs, random):
        gradient = cosine_gradient(batch, sums.rest[chosen], descent.rows[members], targets[chosen])
        descent.step(members, gradient, step.anchor * shares)
    return descent.rows


def emphasise(
    vectors: Floats, sums: TermWeights, targets: Floats, training: Array, step: "Weigh", random: np.random.Generator
) -> Floats:
    """Likewise for the log of a factor on each word's weight, by Adagrad, with the rows held still."""
    logs, squares = np.zeros(len(vectors), np.float32), np.full(len(vectors), 1e-3, np.float32)
    for chosen, members, batch, shares in _batches(sums, training, step.epochs, random):
        rows = unit(vectors[members]) * np.exp(logs[members, None])
        gradient = np.vecdot(cosine_gradient(batch, sums.rest[chosen], rows, targets[chosen]), rows)
        gradient += step.anchor * shares * logs[members]
        squares[members] += gradient**2
        logs[members] -= step.rate * gradient / np.sqrt(squares[members])
    return logs


class _Lesson:
    """A table's kept sentences, a twentieth of them held out."""

    def __init__(self, data: TableData, seed: int) -> None:
        kept = data.extras["sentences"]
        texts = unpack_lines(kept["text"])
        if len(texts) < _FEWEST_SENTENCES or len(texts) != len(kept["vectors"]):
            raise InputError(
                f"the table kept {len(texts):,} sentences and {len(kept['vectors']):,} vectors; "
                f"it needs a vector to each of at least {_FEWEST_SENTENCES}"
            )
        self.sums, self.targets = sentence_sums(data, texts), map_rows(unit, kept["vectors"])
        self.random = np.random.default_rng(seed)
        self._held, self.training = np.split(self.random.permutation(len(texts)), [round(_HELD_OUT_SHARE * len(texts))])
        self.trained = np.unique(self.sums.weights[self.training].indices)

    def findings(self, before: Floats, after: Floats) -> dict[str, float]:
        """`before` and `after` are what each word adds to a sentence for a weight of 1."""
        weights, rest, targets = self.sums.weights[self._held], self.sums.rest[self._held], self.targets[self._held]
        return {"sentences": len(self.training), "words_trained": len(self.trained)} | {
            f"held_out_cosine_{when}": float(np.vecdot(unit(weights @ rows + rest), targets).mean())
            for when, rows in (("before", before), ("after", after))
        }


class _FromSentences(Step):
    def check(self, table: Outline) -> int:
        if "sentences" not in table.extras:
            raise InputError("it needs the teacher's sentence vectors; build with --set keep_sentences=true")
        return super().check(table)


class Distil(_FromSentences):
    name: ClassVar = "distil"
    main: ClassVar = "anchor"
    anchor: float = Field(1.0, ge=0, le=1000)
    epochs: int = Field(2, ge=1, le=1000)
    rate: float = Field(0.3, gt=0, le=10)
    post: Post = "none"
    seed: Seed = 0

    def apply(self, data: TableData) -> Outcome:
        lesson, before = _Lesson(data, self.seed), data.parts["words"].matrix
        directions = distil(before, lesson.sums, lesson.targets, lesson.training, self, lesson.random)
        words = restore_lengths(directions, before, lesson.trained)
        findings = lesson.findings(unit(before), unit(words))
        return Outcome(propagate_change(data, words, lesson.trained, self.post, self.seed), False, findings=findings)


class Weigh(_FromSentences):
    name: ClassVar = "weigh"
    main: ClassVar = "share"
    share: float = Field(0.6, gt=0, le=1)  # of what is learned: the rest suits the corpus and not other text
    anchor: float = Field(0.15, ge=0, le=1000)
    epochs: int = Field(2, ge=1, le=1000)
    rate: float = Field(0.3, gt=0, le=1)
    seed: Seed = 0

    def apply(self, data: TableData) -> Outcome:
        lesson, words = _Lesson(data, self.seed), data.parts["words"]
        logs = self.share * emphasise(words.matrix, lesson.sums, lesson.targets, lesson.training, self, lesson.random)
        emphasis = (logs + words.numbers.get("emphasis", 0)).astype(np.float16)
        parts = data.parts | {"words": replace(words, numbers=words.numbers | {"emphasis": emphasis})}
        directions = unit(words.matrix)
        findings = lesson.findings(directions, directions * np.exp(logs)[:, None])
        return Outcome(replace(data, parts=parts), True, findings=findings)
