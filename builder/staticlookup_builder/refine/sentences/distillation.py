"""Training word rows, or their weights, so that `encode` predicts the teacher's sentence vectors.

After Gupta and Jaggi (2021).
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar

import numpy as np
from pydantic import Field

from staticlookup import InputError
from staticlookup._maths.linalg import Array, Floats, map_rows, unit
from staticlookup._store.data import TableData
from staticlookup_builder.refine.propagation import Post, propagate_change, restore_lengths
from staticlookup_builder.refine.step import Outcome, Outline, Seed, Step
from staticlookup_builder.runtime.ragged import unpack_lines
from staticlookup_builder.train.optimise import (
    Adagrad,
    TextBatch,
    UnitRows,
    cosine_gradient,
    held_out_cosines,
    hold_out,
    text_batches,
)
from staticlookup_builder.train.sif import sentence_sums

_FEWEST_SENTENCES = 20
_HELD_OUT_SHARE = 0.05


class _KeptSentences:
    """The training examples: a table's kept sentences, of which a twentieth are held out."""

    def __init__(self, data: TableData, seed: int) -> None:
        kept = data.extras["sentences"]
        texts = unpack_lines(kept["text"])
        if len(texts) < _FEWEST_SENTENCES or len(texts) != len(kept["vectors"]):
            raise InputError(
                f"the table kept {len(texts):,} sentences and {len(kept['vectors']):,} vectors; "
                f"it needs a vector to each of at least {_FEWEST_SENTENCES}"
            )
        (self._weights, self._rest), self._targets = sentence_sums(data, texts), map_rows(unit, kept["vectors"])
        self._random = np.random.default_rng(seed)
        self._held, self._training = hold_out(len(texts), _HELD_OUT_SHARE, self._random)
        self._uses = np.bincount(self._weights[self._training].indices)
        self.trained = np.flatnonzero(self._uses)

    def batches(self, epochs: int) -> Iterator[tuple[TextBatch, Array]]:
        """Each comes with its share of each word's uses. An anchor is spread over the batches by those shares, so a
        word that many sentences hold moves further than a rare one."""
        for batch in text_batches(self._weights, self._training, epochs, self._random):
            yield batch, batch.uses / self._uses[batch.members]

    def gradient(self, batch: TextBatch, rows: Floats) -> Floats:
        return cosine_gradient(batch.weights, self._rest[batch.texts], rows, self._targets[batch.texts])

    def findings(self, before: Floats, after: Floats) -> dict[str, float]:
        """`before` and `after` are what each word adds to a sentence for a weight of 1."""
        held = self._held
        cosines = held_out_cosines(self._weights[held], self._rest[held], self._targets[held], before, after)
        return {"sentences": len(self._training), "words_trained": len(self.trained)} | cosines


class _FromSentences(Step):
    def check(self, table: Outline) -> int:
        if "sentences" not in table.extras:
            raise InputError("it needs the teacher's sentence vectors; build with --set keep_sentences=true")
        return super().check(table)


class Distil(_FromSentences):
    """Trains the directions of the word rows. `anchor` weighs half of each one's squared distance from its start."""

    name: ClassVar = "distil"
    main: ClassVar = "anchor"
    anchor: float = Field(1.0, ge=0, le=1000)
    epochs: int = Field(2, ge=1, le=1000)
    rate: float = Field(0.3, gt=0, le=10)
    post: Post = "none"
    seed: Seed = 0

    def apply(self, data: TableData) -> Outcome:
        kept, before = _KeptSentences(data, self.seed), data.parts["words"].matrix
        directions = UnitRows(before, self.rate, damping=0.01)
        for batch, shares in kept.batches(self.epochs):
            directions.step(batch.members, kept.gradient(batch, directions.rows[batch.members]), self.anchor * shares)
        words = restore_lengths(directions.rows, before, kept.trained)
        findings = kept.findings(unit(before), unit(words))
        return Outcome(propagate_change(data, words, kept.trained, self.post, self.seed), False, findings=findings)


class Weigh(_FromSentences):
    """Trains each word's log weight, with the rows held still."""

    name: ClassVar = "weigh"
    main: ClassVar = "share"
    share: float = Field(0.6, gt=0, le=1)  # of what is learned: the rest suits the corpus and not other text
    anchor: float = Field(0.15, ge=0, le=1000)
    epochs: int = Field(2, ge=1, le=1000)
    rate: float = Field(0.3, gt=0, le=1)
    seed: Seed = 0

    def apply(self, data: TableData) -> Outcome:
        kept, words = _KeptSentences(data, self.seed), data.parts["words"]
        directions, logs = unit(words.matrix), np.zeros(len(words.keys), np.float32)
        adagrad = Adagrad(len(logs), self.rate, damping=1e-3)
        for batch, shares in kept.batches(self.epochs):
            rows = directions[batch.members] * np.exp(logs[batch.members, None])
            gradient = np.vecdot(kept.gradient(batch, rows), rows)
            gradient += self.anchor * shares * logs[batch.members]
            logs[batch.members] -= adagrad.step(gradient, batch.members)
        logs *= self.share
        log_weights = (logs + words.numbers.get("emphasis", 0)).astype(np.float16)
        parts = data.parts | {"words": replace(words, numbers=words.numbers | {"emphasis": log_weights})}
        findings = kept.findings(directions, directions * np.exp(logs)[:, None])
        return Outcome(replace(data, parts=parts), True, findings=findings)
