"""Training word rows, or their weights, so that `encode` predicts the teacher's sentence vectors.

After Gupta and Jaggi (2021). An anchor is spread over the batches by their shares of a word's uses, so a word that many
sentences hold moves further than a rare one.
"""

from dataclasses import replace
from typing import ClassVar

import numpy as np
from pydantic import Field

from staticlookup import InputError
from staticlookup._maths.linalg import map_rows, unit
from staticlookup._store.data import TableData
from staticlookup_builder.refine.propagation import Post, propagate_change, restore_lengths
from staticlookup_builder.refine.step import Outcome, Seed, Step
from staticlookup_builder.runtime.ragged import unpack_lines
from staticlookup_builder.train.optimise import Adagrad, Texts, UnitRows, sentence_sums

_FEWEST_SENTENCES = 20
_HELD_OUT_SHARE = 0.05


def _kept_sentences(data: TableData, seed: int) -> Texts:
    kept = data.extras["sentences"]
    texts = unpack_lines(kept["text"])
    if len(texts) < _FEWEST_SENTENCES or len(texts) != len(kept["vectors"]):
        raise InputError(
            f"the table kept {len(texts):,} sentences and {len(kept['vectors']):,} vectors; "
            f"it needs a vector to each of at least {_FEWEST_SENTENCES}"
        )
    weights, rest = sentence_sums(data, texts)
    return Texts(weights, rest, map_rows(unit, kept["vectors"]), _HELD_OUT_SHARE, np.random.default_rng(seed))


class Distil(Step):
    """Trains the directions of the word rows. `anchor` weighs half of each one's squared distance from its start."""

    name: ClassVar = "distil"
    main: ClassVar = "anchor"
    needs_kept: ClassVar = "sentences"
    anchor: float = Field(1.0, ge=0, le=1000)
    epochs: int = Field(2, ge=1, le=1000)
    rate: float = Field(0.3, gt=0, le=10)
    post: Post = "none"
    seed: Seed = 0

    def apply(self, data: TableData) -> Outcome:
        kept, before = _kept_sentences(data, self.seed), data.parts["words"].matrix
        directions = UnitRows(before, self.rate, damping=0.01)
        for batch in kept.batches(self.epochs):
            gradient = kept.gradient(batch, directions.rows[batch.members])
            directions.step(batch.members, gradient, self.anchor * batch.shares)
        trained = np.flatnonzero(kept.uses)
        words = restore_lengths(directions.rows, before, trained)
        findings = kept.findings(unit(before), unit(words), words_trained=len(trained))
        return Outcome(propagate_change(data, words, trained, self.post, self.seed), False, findings=findings)


class Weigh(Step):
    """Trains each word's log weight, with the rows held still."""

    name: ClassVar = "weigh"
    main: ClassVar = "share"
    needs_kept: ClassVar = "sentences"
    share: float = Field(0.6, gt=0, le=1)  # of what is learned: the rest suits the corpus and not other text
    anchor: float = Field(0.15, ge=0, le=1000)
    epochs: int = Field(2, ge=1, le=1000)
    rate: float = Field(0.3, gt=0, le=1)
    seed: Seed = 0

    def apply(self, data: TableData) -> Outcome:
        kept, words = _kept_sentences(data, self.seed), data.parts["words"]
        directions, logs = unit(words.matrix), np.zeros(len(words.keys), np.float32)
        adagrad = Adagrad(len(logs), self.rate, damping=1e-3)
        for batch in kept.batches(self.epochs):
            rows = directions[batch.members] * np.exp(logs[batch.members, None])
            gradient = np.vecdot(kept.gradient(batch, rows), rows)
            gradient += self.anchor * batch.shares * logs[batch.members]
            logs[batch.members] -= adagrad.step(gradient, batch.members)
        logs *= self.share
        log_weights = (logs + words.numbers.get("emphasis", 0)).astype(np.float16)
        parts = data.parts | {"words": replace(words, numbers=words.numbers | {"emphasis": log_weights})}
        findings = kept.findings(
            directions, directions * np.exp(logs)[:, None], words_trained=int((kept.uses > 0).sum())
        )
        return Outcome(replace(data, parts=parts), True, findings=findings)
