"""Training word rows so that `encode` predicts the teacher's sentence vectors (after Gupta and Jaggi 2021)."""

from typing import ClassVar

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from staticlookup._arrays import Array, Floats, row_norms, unit
from staticlookup._errors import InputError
from staticlookup._format.data import TableData
from staticlookup_builder.ragged import unpack_lines
from staticlookup_builder.refine.carrying import Post, carried
from staticlookup_builder.refine.descent import Descent
from staticlookup_builder.refine.sentence_sums import SentenceSums, sentence_sums
from staticlookup_builder.refine.smoothing import restore_lengths
from staticlookup_builder.refine.space import blocks, map_rows
from staticlookup_builder.refine.step import Outcome, Outline, Seed, Step

_BATCH = 1024
_FEWEST_SENTENCES = 20
_HELD_OUT_SHARE = 0.05


def cosine_gradient(weights: csr_array, rest: Floats, rows: Floats, targets: Floats) -> Floats:
    """The gradient, by `rows`, of the sum over sentences of 1 - cosine with their unit `targets`."""
    sums = weights @ rows + rest
    directions = unit(sums)
    slopes = (np.vecdot(directions, targets)[:, None] * directions - targets) / np.maximum(row_norms(sums), 1)[:, None]
    return np.asarray(weights.T @ slopes)


def distil(
    vectors: Floats, sums: SentenceSums, targets: Floats, training: Array, step: "Distil", random: np.random.Generator
) -> Floats:
    """Unit rows that lower that loss on the `training` sentences, plus `anchor` times half of each row's squared
    distance from where it began. A word that many sentences hold thus moves further than a rare one."""
    descent = Descent(vectors, step.rate, damping=0.01)
    occurrences = np.bincount(sums.weights[training].indices, minlength=len(vectors))
    for _ in range(step.epochs):
        order = random.permutation(training)
        for block in blocks(len(order), _BATCH):
            chosen = order[block]
            batch = sums.weights[chosen]
            members, columns, counts = np.unique(batch.indices, return_inverse=True, return_counts=True)
            batch = csr_array((batch.data, columns, batch.indptr), (len(chosen), len(members)))
            gradient = cosine_gradient(batch, sums.rest[chosen], descent.rows[members], targets[chosen])
            descent.step(members, gradient, step.anchor * counts / occurrences[members])
    return descent.rows


class Distil(Step):
    name: ClassVar = "distil"
    main: ClassVar = "anchor"
    anchor: float = Field(1.0, ge=0, le=1000)
    epochs: int = Field(2, ge=1, le=1000)
    rate: float = Field(0.3, gt=0, le=10)
    post: Post = "none"
    seed: Seed = 0

    def check(self, table: Outline) -> int:
        if "sentences" not in table.extras:
            raise InputError("it needs the teacher's sentence vectors; build with --set keep_sentences=true")
        return super().check(table)

    def apply(self, data: TableData) -> Outcome:
        kept, before = data.extras["sentences"], data.parts["words"].matrix
        texts = unpack_lines(kept["text"])
        if len(texts) < _FEWEST_SENTENCES or len(texts) != len(kept["vectors"]):
            raise InputError(
                f"the table kept {len(texts):,} sentences and {len(kept['vectors']):,} vectors; "
                f"it needs a vector to each of at least {_FEWEST_SENTENCES}"
            )
        sums, targets = sentence_sums(data, texts), map_rows(unit, kept["vectors"])
        random = np.random.default_rng(self.seed)
        held, training = np.split(random.permutation(len(texts)), [round(_HELD_OUT_SHARE * len(texts))])
        changed = np.unique(sums.weights[training].indices)
        words = restore_lengths(distil(before, sums, targets, training, self, random), before, changed)
        findings = {"sentences": len(training), "words_trained": len(changed)} | {
            f"held_out_cosine_{when}": float(
                np.vecdot(unit(sums.weights[held] @ unit(rows) + sums.rest[held]), targets[held]).mean()
            )
            for when, rows in (("before", before), ("after", words))
        }
        return Outcome(carried(data, words, changed, self.post, self.seed), False, findings=findings)
