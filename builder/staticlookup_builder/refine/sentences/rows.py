"""A second set of rows, whose sum imitates a sentence teacher. `encode` then uses them in place of the word rows."""

import tempfile
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from staticlookup import InputError
from staticlookup._files.progress import progress_bar
from staticlookup._maths.linalg import Array, Floats, blocks, fit_affine, fit_spectrum, map_rows, row_norms, unit
from staticlookup._search.exact import fit_rotation
from staticlookup._store.data import TableData
from staticlookup._store.encoder import ENCODER, MARK_ROWS, MOST_SENTENCE_ROWS, SentenceRows
from staticlookup_builder.corpus.stream import Corpus
from staticlookup_builder.recipe import Recipe
from staticlookup_builder.refine.sentences.distillation import cosine_gradient
from staticlookup_builder.refine.sentences.keys import choose_keys, full_length, word_space_rows
from staticlookup_builder.refine.step import Outcome, Seed, Step
from staticlookup_builder.runtime.work import WorkFolder

if TYPE_CHECKING:
    from staticlookup_builder.teacher.model import Model

_FITTED_SENTENCES = 100_000
_POWER = 0.7  # of the teacher's singular values
_BATCH = 1024
_RATE, _GAIN_RATE = 0.5, 0.3
_DAMPING = 0.1
_PENALTY = 0.1
_LENGTH_POWER = 0.8

_FEWEST_SENTENCES = 100
_HELD_OUT_SHARE = 0.02
_MARK_LENGTH = 0.35  # eight of them are as long as a rare word's row


def starting_point(counts: csr_array, word_rows: Floats, teacher: Floats) -> tuple[Floats, Floats]:
    """The targets, and the rows to start from.

    The targets are the teacher's main components, rotated to agree with the sums of the word rows, which changes none
    of their cosines. One linear map then takes all rows towards them, those of words that no sentence holds too.
    """
    sums, sample = unit(counts[:_FITTED_SENTENCES] @ word_rows), unit(teacher[:_FITTED_SENTENCES])
    flatten = fit_spectrum(sample, dimensions=min(teacher.shape[1], sums.shape[1]), power=_POWER)
    rotation = fit_rotation(flatten(sample), sums, np.stack([np.arange(len(sample))] * 2, axis=1))
    targets = map_rows(lambda vectors: unit(flatten(unit(vectors))) @ rotation, teacher)
    rows = word_rows @ fit_affine(sums, targets[: len(sums)], _PENALTY).matrix
    return targets, rows / full_length(rows)


def train(rows: Floats, counts: csr_array, targets: Floats, orders: list[Array]) -> None:
    """In place, by Adagrad on 1 - cosine, for each row's direction and its length. `orders` has each epoch's texts."""
    squares, gain_squares = np.full((2, len(rows)), _DAMPING, np.float32)
    batches = [order[block] for order in orders for block in blocks(len(order), _BATCH)]
    with progress_bar("training", sum(map(len, orders)), "text") as bar:
        for chosen in batches:
            batch = counts[chosen]
            members, columns = np.unique(batch.indices, return_inverse=True)
            batch, own = csr_array((batch.data, columns, batch.indptr), (len(chosen), len(members))), rows[members]
            gradient = cosine_gradient(batch, np.zeros_like(rows[0]), own, targets[chosen])
            gradient[members < MARK_ROWS] = 0
            slopes = np.vecdot(gradient, own)
            squares[members] += np.vecdot(gradient, gradient)
            gain_squares[members] += slopes**2
            own *= np.exp(-_GAIN_RATE * slopes / np.sqrt(gain_squares[members]))[:, None]
            rows[members] = own - (_RATE / np.sqrt(squares[members]))[:, None] * gradient
            bar.update(len(chosen))


def evened(rows: Floats) -> Floats:
    """With lengths drawn together, since words that say little in the corpus say more in questions and commands."""
    return np.asarray(unit(rows) * row_norms(rows)[:, None] ** _LENGTH_POWER)


class TrainSentenceRows(Step):
    name: ClassVar = "sentence-rows"
    main: ClassVar = "corpus"
    corpus: str
    model: str = "sentence-transformers/all-MiniLM-L6-v2"
    sentences: int = Field(500_000, ge=_FEWEST_SENTENCES, le=100_000_000)
    rows: int = Field(70_000, ge=1, le=MOST_SENTENCE_ROWS)
    word_share: float = Field(0.45, ge=0, le=10)
    epochs: int = Field(2, ge=1, le=1000)
    seed: Seed = 0
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    work: str = ""

    @cached_property
    def texts(self) -> Corpus:
        return Corpus(Recipe(corpus=self.corpus), None)

    @cached_property
    def teacher(self) -> "Model":
        from staticlookup_builder.teacher.model import Model  # imports torch

        return Model(self.model)

    def read_inputs(self) -> None:
        _ = self.texts, self._work_folder(), self.teacher

    def settings(self) -> dict[str, Any]:
        settings = {name: value for name, value in super().settings().items() if name not in ("device", "work")}
        return settings | {"corpus": self.texts.digests, "model": self.teacher.name, "revision": self.teacher.revision}

    def apply(self, data: TableData) -> Outcome:
        texts, taught = self._lessons()
        random = np.random.default_rng(self.seed)
        keys = choose_keys(data, texts, self.rows)
        counts, word_rows = keys.counts(texts), word_space_rows(data, keys.free)
        word_rows /= full_length(word_rows)
        targets, rows = starting_point(counts, word_rows, taught)
        held_out, training = np.split(random.permutation(len(texts)), [round(_HELD_OUT_SHARE * len(texts))])
        train(rows, counts, targets, [random.permutation(training) for _ in range(self.epochs)])
        # The word rows know words that the teacher does not, and keep a text's vector comparable with them.
        rows = evened(rows / full_length(rows) + self.word_share * word_rows)
        rows[:MARK_ROWS] = unit(random.normal(size=(MARK_ROWS, rows.shape[1]))) * _MARK_LENGTH * full_length(rows)

        findings = {"sentences": len(training), "rows": len(keys.all)} | {
            f"held_out_cosine_{when}": float(np.vecdot(unit(counts[held_out] @ each), targets[held_out]).mean())
            for when, each in (("before", word_rows), ("after", rows))
        }
        stored = SentenceRows.of(keys.all, keys.expansion() @ rows).to_tensors()
        return Outcome(replace(data, extras=data.extras | {ENCODER: stored}), True, findings=findings)

    def _lessons(self) -> tuple[list[str], Floats]:
        from staticlookup_builder.refine.sentences.examples import sample_sentences, teacher_vectors

        if len(texts := sample_sentences(self.texts, self.sentences)) < _FEWEST_SENTENCES:
            raise InputError(f"{self.corpus} has {len(texts)} distinct sentences, and it takes {_FEWEST_SENTENCES}")
        with ExitStack() as held:
            work = self._work_folder() or WorkFolder(Path(held.enter_context(tempfile.TemporaryDirectory())))
            held.enter_context(work.locked())
            return texts, teacher_vectors(self.teacher, texts, self.device, work)

    def _work_folder(self) -> WorkFolder | None:
        return WorkFolder(Path(self.work).expanduser()) if self.work else None
