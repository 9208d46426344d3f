"""Choosing the fastest back end that agrees with fp32 on the job's own texts."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
import torch

from staticlookup import InputError
from staticlookup._maths.linalg import Array, Floats, unit
from staticlookup_builder.runtime.devices import describe_device
from staticlookup_builder.runtime.pool import WorkerPool
from staticlookup_builder.runtime.progress import note
from staticlookup_builder.runtime.ragged import pack_lines, unpack_lines
from staticlookup_builder.runtime.work import WorkFolder, digest
from staticlookup_builder.teacher.backends import fast_variants, has_int8, signed_weights_overflow
from staticlookup_builder.teacher.encoder import Encoder, NoRoomError
from staticlookup_builder.teacher.model import Model
from staticlookup_builder.teacher.shard import Job
from staticlookup_builder.teacher.tokenizer import Spans

# Asked of single occurrences after centring, which is stricter than asking it of rows that average many.
MIN_AGREEMENT = 0.99
_SAMPLE_CHARS = {"cpu": 5_000, "cuda": 500_000, "mps": 50_000}
# Under this many characters, trying the faster back ends would cost more than they save.
_SMALL_JOB = 100_000


class Trial(NamedTuple):
    backend: str
    agreement: float  # mean cosine with fp32
    tokens_per_second: float


def check_precision(precision: str, model: Model, layers: tuple[int, ...], device: torch.device) -> None:
    if precision == "int8" and not has_int8(model, layers, device):
        raise InputError("--precision int8 needs a CPU, a layer above 0, and a BERT, RoBERTa, XLM-R or MPNet model")


def pin_backend(
    fp32: Encoder, precision: str, jobs: Sequence[Job], work: WorkFolder, pool: WorkerPool | None = None
) -> Encoder:
    """The back end is chosen once for a work folder, since shards from two of them do not mix."""
    name = f"backend-{digest(fp32.model.revision, fp32.layers, fp32.device.type, precision)}"
    # The last to be tried is most often the one chosen, and then need not load again.
    encoder_for = fp32.with_backend if pool else lru_cache(1)(fp32.with_backend)

    def choose() -> dict[str, Array]:
        try_all = partial(choose_backend, encoder_for, precision)
        samples = trial_samples([job.spans for job in jobs], fp32.device)
        best, trials = dict(pool.map(try_all, [(0, samples)]))[0] if pool else try_all(samples)
        for trial in trials:
            found = f"{trial.tokens_per_second:,.0f} tokens/s, cosine with fp32 {trial.agreement:.4f}"
            note(f"{trial.backend}: {found}{'  <- chosen' if trial == best else ''}")
        return {"backend": pack_lines([best.backend])}

    small = sum(job.size for job in jobs) < _SMALL_JOB
    if precision == "fp32" or (precision == "auto" and small and not work.has(name)):
        encoder = fp32
    else:
        encoder = encoder_for(unpack_lines(work.cached(name, choose)["backend"])[0])
    prompt = f", after the prompt {fp32.model.reading.prompt!r}" if fp32.model.reading.prompt else ""
    note(f"{fp32.model.name} runs on {describe_device(fp32.device)} in {encoder.backend}{prompt}")
    return encoder


def choose_backend(
    encoder_for: Callable[[str], Encoder], precision: str, samples: list[Spans]
) -> tuple[Trial, list[Trial]]:
    """Gives the trial of the back end to use, and all the trials made."""
    fp32 = encoder_for("fp32").with_backend("fp32")  # a copy, which never holds weights
    can_int8 = has_int8(fp32.model, fp32.layers, fp32.device)
    automatic = ["int8"] * can_int8 + ["bf16"] if fp32.device.type == "cpu" else ["fp16", "bf16"]
    try:
        expected, speed = _timed(encoder_for("fp32"), samples)
    except NoRoomError:
        expected = None
    if expected is None:  # outside the handler, whose traceback holds the weights
        note(f"fp32 does not fit on {describe_device(fp32.device)}, so the CPU makes the vectors to compare with")
        on_cpu = replace(fp32, device=torch.device("cpu"))
        samples = trial_samples(samples, on_cpu.device)
        expected, speed = _vectors(on_cpu, samples), 0.0
    trials = [Trial("fp32", 1.0, speed)]
    for wanted in automatic if precision == "auto" else {precision} - {"fp32"}:
        for backend in fast_variants() if wanted == "int8" else [wanted]:
            vectors, speed = _timed(encoder_for(backend), samples)
            trials.append(Trial(backend, _agreement(expected, vectors), speed))
            if trials[-1].agreement >= MIN_AGREEMENT:
                break
        last = trials[-1]
        if wanted == "fp16" and last.agreement >= MIN_AGREEMENT:
            break  # bf16 is no faster and has three bits fewer, so it is only for a model that overflows fp16
        is_fast = last.backend == "int8" and last.tokens_per_second > 1.5 * trials[0].tokens_per_second
        if is_fast or (wanted == "int8" and last.agreement >= MIN_AGREEMENT and signed_weights_overflow()):
            break  # bf16 moves twice the bytes, and a processor without VNNI only emulates it
    if precision == "auto":
        sound = [trial for trial in trials if trial.agreement >= MIN_AGREEMENT]
        return max(sound, key=lambda trial: trial.tokens_per_second), trials
    if not trials[-1].agreement >= MIN_AGREEMENT:
        raise InputError(
            f"--precision {precision} agrees with fp32 only at cosine {trials[-1].agreement:.3f} on this job, "
            f"under the {MIN_AGREEMENT} required; use --precision auto"
        )
    return trials[-1], trials


def trial_samples(work: Sequence[Spans], device: torch.device) -> list[Spans]:
    """Takes some texts of each kind, in proportion to the work."""
    random = np.random.default_rng(0)
    share = _SAMPLE_CHARS[device.type] / sum(int(spans.sizes.sum()) for spans in work)
    samples = []
    for spans in filter(len, work):
        texts = random.permutation(len(spans.texts))[: max(4, round(share * len(spans.texts)))]
        samples.append(spans.select(np.flatnonzero(np.isin(spans.text, texts))))
    return samples


def _vectors(encoder: Encoder, samples: list[Spans]) -> Floats:
    encode = encoder.encode if encoder.backend == "fp32" else encoder.encode_unchecked
    return np.concatenate([encode(spans)[0].cpu().numpy() for spans in samples])


def _timed(encoder: Encoder, samples: list[Spans]) -> tuple[Floats, float]:
    vectors = _vectors(encoder, samples)
    largest = max((batch for spans in samples for batch in encoder.tokenise(spans)), key=lambda batch: batch.ids.size)
    return vectors, encoder.tokens_per_second([largest] * encoder.loaded.workers)


def _agreement(expected: Floats, vectors: Floats) -> float:
    if not np.isfinite(vectors).all():
        return 0.0
    centre = expected.mean(axis=0)
    return float((unit(expected - centre) * unit(vectors - centre)).sum(axis=1).mean())
