"""What the sentence rows learn from: a sample of a corpus's sentences, and a teacher's vector for each."""

import heapq
from collections.abc import Sequence

from staticlookup._arrays import Floats
from staticlookup_builder.corpus.stream import Corpus
from staticlookup_builder.runtime.devices import resolve_device
from staticlookup_builder.runtime.work import WorkFolder, digest
from staticlookup_builder.teacher.choose import pin_backend
from staticlookup_builder.teacher.encoder import Encoder
from staticlookup_builder.teacher.model import Model
from staticlookup_builder.teacher.runner import run_job
from staticlookup_builder.teacher.shard import Job
from staticlookup_builder.teacher.spans import WHOLE, Spans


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
