"""A second set of rows, whose sum imitates a sentence teacher. `encode` then uses them in place of the word rows."""

import heapq
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from staticlookup import InputError
from staticlookup._encode.sentence_rows import SentenceRowEncoder
from staticlookup._files.progress import progress_bar
from staticlookup._maths.linalg import Affine, Floats, fit_rotation, fit_spectrum, map_rows, row_norms, unit
from staticlookup._store.data import SentenceRows, TableData
from staticlookup_builder.corpus.stream import Corpus
from staticlookup_builder.recipe import Recipe
from staticlookup_builder.refine.sentences.keys import choose_keys, full_length, word_space_rows
from staticlookup_builder.refine.step import Outcome, Seed, Step
from staticlookup_builder.runtime.work import WorkFolder, digest
from staticlookup_builder.train.optimise import (
    Adagrad,
    TextBatch,
    cosine_gradient,
    held_out_cosines,
    hold_out,
    text_batches,
)

if TYPE_CHECKING:
    from staticlookup_builder.teacher.model import Model

_FITTED_SENTENCES = 100_000
_POWER = 0.7  # of the teacher's singular values
_RATE, _GAIN_RATE = 0.5, 0.3
_DAMPING = 0.1
_PENALTY = 0.1
_LENGTH_POWER = 0.8

_FEWEST_SENTENCES = 100
_HELD_OUT_SHARE = 0.02
_HASHED_LENGTH = 0.35  # eight hashed features are as long as a rare word's row
_PHRASE_WORD_SHARE = 0.5  # that an added phrase keeps of its words


def sample_sentences(corpus: Corpus, most: int) -> list[str]:
    """Chooses distinct sentences by their hashes, so that the order of the corpus makes no difference."""
    kept: dict[str, str] = {}
    for batch in corpus.batches("reading sentences"):
        kept.update((text, digest(text)) for text in batch)
        if len(kept) > 2 * most:
            kept = {text: kept[text] for text in heapq.nsmallest(most, kept, kept.__getitem__)}
    return sorted(kept, key=kept.__getitem__)[:most]


def starting_point(counts: csr_array, word_rows: Floats, teacher: Floats) -> tuple[Floats, Floats]:
    """The targets, and the rows to start from.

    The targets are the teacher's main components, rotated to agree with the sums of the word rows, which changes none
    of their cosines. One linear map then takes all rows towards them, those of words that no sentence holds too.
    """
    sums, sample = unit(counts[:_FITTED_SENTENCES] @ word_rows), unit(teacher[:_FITTED_SENTENCES])
    flatten = fit_spectrum(sample, dimensions=min(teacher.shape[1], sums.shape[1]), power=_POWER)
    rotation = fit_rotation(flatten(sample), sums, np.stack([np.arange(len(sample))] * 2, axis=1))
    targets = map_rows(lambda vectors: unit(flatten(unit(vectors))) @ rotation, teacher)
    rows = word_rows @ Affine.fit(sums, targets[: len(sums)], _PENALTY).matrix
    return targets, rows / full_length(rows)


def train(rows: Floats, batches: Iterable[TextBatch], targets: Floats, total: int) -> None:
    """Trains each row's direction and length in place, on 1 - cosine. The batches hold `total` texts."""
    directions, gains = Adagrad(len(rows), _RATE, _DAMPING), Adagrad(len(rows), _GAIN_RATE, _DAMPING)
    with progress_bar("training", total, "text") as bar:
        for texts, members, counts, _ in batches:
            own = rows[members]
            gradient = cosine_gradient(counts, 0, own, targets[texts])
            gradient[members < SentenceRows.HASHED] = 0
            own *= np.exp(-gains.step(np.vecdot(gradient, own), members))[:, None]
            rows[members] = own - directions.step(gradient, members)
            bar.update(len(texts))


class TrainSentenceRows(Step):
    name: ClassVar = "sentence-rows"
    main: ClassVar = "corpus"
    corpus: str
    model: str = "sentence-transformers/all-MiniLM-L6-v2"
    sentences: int = Field(500_000, ge=_FEWEST_SENTENCES, le=100_000_000)
    rows: int = Field(70_000, ge=1, le=SentenceRows.MOST)
    word_share: float = Field(0.45, ge=0, le=10)
    epochs: int = Field(2, ge=1, le=1000)
    seed: Seed = 0
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    work: str = ""

    @cached_property
    def texts(self) -> Corpus:
        return Corpus(Recipe(corpus=self.corpus), None)

    @cached_property
    def work_folder(self) -> WorkFolder | None:
        return WorkFolder(Path(self.work).expanduser()) if self.work else None

    @cached_property
    def teacher(self) -> "Model":
        from staticlookup_builder.teacher.model import Model  # imports torch

        return Model(self.model)

    def settings(self) -> dict[str, Any]:
        settings = {name: value for name, value in super().settings().items() if name not in ("device", "work")}
        return settings | {"corpus": self.texts.digests, "model": self.teacher.name, "revision": self.teacher.revision}

    def apply(self, data: TableData) -> Outcome:
        if len(texts := sample_sentences(self.texts, self.sentences)) < _FEWEST_SENTENCES:
            raise InputError(f"{self.corpus} has {len(texts)} distinct sentences, and it takes {_FEWEST_SENTENCES}")
        teacher_vectors = self._teacher_vectors(texts)
        random = np.random.default_rng(self.seed)
        keys = choose_keys(data, texts, self.rows)
        counts, word_rows = keys.counts(texts), word_space_rows(data, keys.free)
        word_rows /= full_length(word_rows)
        targets, rows = starting_point(counts, word_rows, teacher_vectors)
        held_out, training = hold_out(len(texts), _HELD_OUT_SHARE, random)
        train(rows, text_batches(counts, training, self.epochs, random), targets, self.epochs * len(training))
        # The word rows know words that the teacher does not, and keep a text's vector comparable with them.
        rows = rows / full_length(rows) + self.word_share * word_rows
        # Lengths are drawn together, since words that say little in the corpus say more in questions and commands.
        rows = unit(rows) * row_norms(rows)[:, None] ** _LENGTH_POWER
        rows[: SentenceRows.HASHED] = (
            unit(random.normal(size=(SentenceRows.HASHED, rows.shape[1]))) * _HASHED_LENGTH * full_length(rows)
        )

        cosines = held_out_cosines(counts[held_out], 0, targets[held_out], word_rows, rows)
        findings = {"sentences": len(training), "rows": len(keys.all)} | cosines
        return Outcome(data.with_sentence_rows(keys.all, keys.expansion() @ rows), True, findings=findings)

    def _teacher_vectors(self, texts: Sequence[str]) -> Floats:
        # These import torch.
        from staticlookup_builder.runtime.devices import resolve_device
        from staticlookup_builder.teacher.choose import pin_backend
        from staticlookup_builder.teacher.encoder import Encoder
        from staticlookup_builder.teacher.runner import run_job
        from staticlookup_builder.teacher.shard import Job
        from staticlookup_builder.teacher.tokenizer import Spans

        job = Job.row_to_a_span("sentences", Spans.whole(texts))
        layers = self.teacher.resolve_layers(self.teacher.default_layers)
        with ExitStack() as held:
            work = self.work_folder or WorkFolder(Path(held.enter_context(tempfile.TemporaryDirectory())))
            held.enter_context(work.locked())
            fp32 = Encoder(self.teacher, layers, "fp32", resolve_device(self.device))
            return run_job(job, pin_backend(fp32, "auto", [job], work), work).rows.vectors


def with_rows_for_new_words(data: TableData, first_new: int) -> TableData:
    """Each word from that position on counts in `encode` by its own row, as much as a rare word does."""
    if (stored := data.sentence_rows) is None:
        return data
    words = data.parts["words"]
    (keys, rows), encoder = stored.unpack(), SentenceRowEncoder(stored)
    older, length, added = set(words.keys[:first_new]), full_length(rows), {}
    for word, vector in zip(words.keys[first_new:], unit(words.matrix[first_new:]) * length, strict=True):
        key = SentenceRowEncoder.key(word)
        if b" " in key:
            added[key] = vector - (1 - _PHRASE_WORD_SHARE) * rows[encoder.rows(word)].sum(axis=0)
        elif key:
            added[SentenceRowEncoder.tokens(word)[0] if word.lower() in older else key] = vector
    kept = [row for row, key in enumerate(keys) if key not in added]
    return data.with_sentence_rows([*(keys[row] for row in kept), *added], np.vstack([rows[kept], *added.values()]))
