"""What the sentence rows learn from, a teacher's vectors for a sample of sentences, and rows for words added later."""

import heapq
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from staticlookup._encode.sentence_rows import key_of, open_vocabulary, tokens_of
from staticlookup._maths.linalg import Floats, unit
from staticlookup._store.data import TableData
from staticlookup._store.encoder import ENCODER, SentenceRows
from staticlookup_builder.corpus.stream import Corpus
from staticlookup_builder.refine.sentences.keys import full_length
from staticlookup_builder.runtime.devices import resolve_device
from staticlookup_builder.runtime.work import WorkFolder, digest
from staticlookup_builder.teacher.choose import pin_backend
from staticlookup_builder.teacher.encoder import Encoder
from staticlookup_builder.teacher.model import Model
from staticlookup_builder.teacher.runner import run_job
from staticlookup_builder.teacher.shard import Job
from staticlookup_builder.teacher.tokenizer import WHOLE, Spans

_WORD_SHARE = 0.5  # that a phrase keeps of its words


def sample_sentences(corpus: Corpus, most: int) -> list[str]:
    """Distinct, and chosen by their hashes, so that the order of the corpus makes no difference."""
    kept: dict[str, str] = {}
    for batch in corpus.batches("reading sentences"):
        kept.update((text, digest(text)) for text in batch)
        if len(kept) > 2 * most:
            kept = {text: kept[text] for text in heapq.nsmallest(most, kept, kept.__getitem__)}
    return sorted(kept, key=kept.__getitem__)[:most]


def teacher_vectors(model: Model, texts: Sequence[str], device: str, work: WorkFolder) -> Floats:
    """The model's vector for each text."""
    job = Job.row_to_a_span("sentences", Spans.of(texts, [(i, WHOLE, WHOLE) for i in range(len(texts))]))
    fp32 = Encoder(model, model.resolve_layers(model.default_layers), "fp32", resolve_device(device))
    return run_job(job, pin_backend(fp32, "auto", [job], work), work).rows.vectors


def with_sentence_rows(data: TableData, first_new: int) -> TableData:
    """Each word from that position on counts in `encode` by its own row, as much as a rare word does."""
    if ENCODER not in data.extras:
        return data
    words, stored = data.parts["words"], SentenceRows.from_tensors(data.extras[ENCODER])
    (keys, rows), vocabulary = stored.unpack(), open_vocabulary(stored)
    older, length, added = set(words.keys[:first_new]), full_length(rows), {}
    for word, vector in zip(words.keys[first_new:], unit(words.matrix[first_new:]) * length, strict=True):
        key = key_of(word)
        if b" " in key:
            added[key] = vector - (1 - _WORD_SHARE) * rows[vocabulary.rows(word)].sum(axis=0)
        elif key:
            added[tokens_of(word, accents=False)[0] if word.lower() in older else key] = vector
    kept = [row for row, key in enumerate(keys) if key not in added]
    extended = SentenceRows.of([*(keys[row] for row in kept), *added], np.vstack([rows[kept], *added.values()]))
    return replace(data, extras=data.extras | {ENCODER: extended.to_tensors()})
