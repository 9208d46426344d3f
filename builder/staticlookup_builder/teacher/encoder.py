"""Span vectors from a model. Everything after tokenising happens on the model's device."""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from staticlookup import InputError
from staticlookup._maths.linalg import Array
from staticlookup_builder.recipe import Pooling
from staticlookup_builder.runtime.devices import describe_device, is_out_of_memory
from staticlookup_builder.runtime.progress import note
from staticlookup_builder.runtime.ragged import ranges
from staticlookup_builder.teacher.backends import EMBEDDINGS, Backend, load_backend
from staticlookup_builder.teacher.model import Model
from staticlookup_builder.teacher.tokenizer import PLAIN, WHOLE, Batch, Spans

# Tokens to a batch. On a CPU a batch's activations should stay in the cache.
_BUDGETS = {"cpu": 512, "cuda": 65_536, "mps": 8_192}
# On a GPU, a model wider than this gets fewer.
_FULL_BATCH_WIDTH = 1024
# Not cuDNN's, which builds a plan for each new shape of batch.
_ATTENTION = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class NoRoomError(InputError):
    """The device's memory cannot hold the model and one input."""


@dataclass(eq=False)
class Encoder:
    """A span's vector is the mean of `layers`, or with `each_layer` all of them side by side; and that once for
    each of `poolings`, side by side. The weights load on first use.
    """

    model: Model
    layers: tuple[int, ...]
    backend: str
    device: torch.device
    poolings: Sequence[Pooling] = ("mean",)
    each_layer: bool = False

    def __post_init__(self) -> None:
        # Apple's GPU shares the CPU's memory, and lacks the operators that pool in some releases of torch.
        self.vector_device = torch.device("cpu") if self.device.type == "mps" else self.device
        self.width = self.model.width * len(self.poolings) * (len(self.layers) if self.each_layer else 1)
        self._tokens_that_failed = float("inf")

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process loads the weights for itself, once, however often the encoder is sent."""
        return _kept, (self.model, self.layers, self.backend, self.device, tuple(self.poolings), self.each_layer)

    def with_backend(self, backend: str) -> "Encoder":
        return replace(self, backend=backend)

    @property
    def identity(self) -> list[object]:
        """Everything that a vector depends on, besides its text."""
        reading = [] if self.model.reading == PLAIN else [self.model.reading]  # so earlier work keeps its names
        settings = self.layers, self.backend, self.device.type, self.poolings, self.each_layer
        return [self.model.revision, *settings, *reading]

    @cached_property
    def loaded(self) -> Backend:
        try:
            return load_backend(self.model, self.layers, self.backend, self.device)
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
        raise self.no_room()

    def tokenise(self, spans: Spans) -> list[Batch]:
        budget = _BUDGETS[self.device.type]
        if self.device.type != "cpu":
            budget = budget * _FULL_BATCH_WIDTH // max(self.model.width, _FULL_BATCH_WIDTH)
        return self.model.tokenizer.batches(spans, budget)

    def encode(
        self, spans: Spans, batches: list[Batch] | None = None, advance: Callable[[float], object] = float
    ) -> tuple[Tensor, Array]:
        """The vectors, all finite, and which spans have one; a span with no tokens does not.

        `advance` hears of progress.
        """
        vectors, found = self.encode_unchecked(spans, batches, advance)
        bad = np.flatnonzero(~vectors.sum(dim=1).isfinite().cpu().numpy())
        if len(bad) and self.backend in ("fp32", EMBEDDINGS):
            text = spans.texts[spans.text[bad[0]]]
            raise InputError(f"{self.model.source} gives numbers that are not finite for {text!r:.100}, even in fp32")
        if len(bad):
            note(f"{len(bad):,} vectors are not finite in {self.backend}, and are made again in fp32")
            vectors[self.to_device(bad)] = self.with_backend("fp32").encode(spans.select(bad))[0]
        return vectors, found

    def encode_unchecked(
        self, spans: Spans, batches: list[Batch] | None = None, advance: Callable[[float], object] = float
    ) -> tuple[Tensor, Array]:
        batches = self.tokenise(spans) if batches is None else batches
        vectors = torch.zeros(len(spans), self.width, device=self.vector_device)
        found = np.zeros(len(spans), bool)

        def fill(batch: Batch) -> None:
            vectors[self.to_device(batch.spans)] = self._pooled(batch, spans.start[batch.spans] == WHOLE)
            found[batch.spans] = True

        with _mapper(self.loaded.workers) as apply:
            for _ in apply(partial(self._in_parts_that_fit, fill), batches):
                advance(1 / len(batches))
        return vectors, found

    def tokens_per_second(self, batches: list[Batch]) -> float:
        """The speed of the model alone, once it is warm."""
        run = partial(self._in_parts_that_fit, lambda batch: self._states(batch)[-1][0, 0].cpu())
        with _mapper(self.loaded.workers) as apply:
            list(apply(run, batches[: self.loaded.workers]))
            start = time.perf_counter()
            list(apply(run, batches))
            return sum(batch.ids.size for batch in batches) / (time.perf_counter() - start)

    def to_device(self, array: Array) -> Tensor:
        """To where the vectors are."""
        tensor = torch.from_numpy(np.require(array, requirements=["C", "W"]))  # Ray hands over read-only arrays
        # From pinned memory the copy does not wait for the GPU, so the next batch is queued while this one runs.
        return tensor.pin_memory().to(self.device, non_blocking=True) if self.device.type == "cuda" else tensor

    def _in_parts_that_fit(self, run: Callable[[Batch], object], batch: Batch) -> None:
        if batch.ids.size < self._tokens_that_failed or len(batch.ids) == 1:
            try:
                with torch.no_grad():
                    run(batch)
                return
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
                self._tokens_that_failed = batch.ids.size * 0.75
        if len(batch.ids) == 1:
            raise self.no_room()
        for half in batch.halves():
            self._in_parts_that_fit(run, half)

    def try_whole_batches(self) -> None:
        """Forgets which size of batch ran out of memory, once more is free."""
        self._tokens_that_failed = float("inf")

    def no_room(self) -> NoRoomError:
        smaller = "--precision bf16, " if self.backend == "fp32" else ""
        elsewhere = "" if self.device.type == "cpu" else "--device cpu, "
        return NoRoomError(
            f"{self.model.source} in {self.backend} does not fit in the memory of {describe_device(self.device)}; "
            f"try {smaller}{elsewhere}earlier --layers or a smaller model"
        )

    def _states(self, batch: Batch) -> list[Tensor]:
        ids, mask = (self.to_device(array).to(self.device) for array in (batch.ids, batch.mask))
        with sdpa_kernel(_ATTENTION) if self.device.type == "cuda" else contextlib.nullcontext():
            return [states.to(self.vector_device) for states in self.loaded.run(ids, mask)]

    def _pooled(self, batch: Batch, whole: Array) -> Tensor:
        layers = self._states(batch)
        states = layers[0].float()
        if len(layers) > 1:
            states = torch.cat(layers, dim=-1).float() if self.each_layer else torch.stack(layers).float().mean(dim=0)
        states = states.flatten(0, 1)
        first, lengths = batch.row * batch.ids.shape[1] + batch.first, batch.stop - batch.first
        tokens, offsets = self.to_device(ranges(first, lengths)), self.to_device(np.cumsum(lengths) - lengths)
        mean = functional.embedding_bag(tokens, states, offsets, mode="mean")

        def pool(pooling: Pooling) -> Tensor:
            if pooling == "mean":
                return mean
            if pooling in ("first", "last"):
                pooled = states[self.to_device(first + (lengths - 1) * (pooling == "last"))]
            else:
                sign = 1 if pooling == "max" else -1
                pooled = sign * functional.embedding_bag(tokens, sign * states, offsets, mode="max")
            return torch.where(self.to_device(whole)[:, None], mean, pooled)

        return torch.cat([pool(pooling) for pooling in self.poolings], dim=1)


@cache
def _kept(*settings: Any) -> Encoder:
    return Encoder(*settings)


@contextlib.contextmanager
def _mapper(workers: int) -> Iterator[Callable[..., Iterator[None]]]:
    if workers == 1:
        yield map
        return
    threads = torch.get_num_threads()
    pool = ThreadPoolExecutor(workers)
    # The workers fill the cores already; torch's own threads would only spin against them.
    torch.set_num_threads(1)
    try:
        yield pool.map
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)
