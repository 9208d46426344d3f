"""Span vectors from a model. Everything after tokenising happens on the model's device."""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from staticlookup import InputError
from staticlookup._arrays import Array
from staticlookup_builder.recipe import Pooling
from staticlookup_builder.runtime.ragged import ranges
from staticlookup_builder.teacher.backends import Backend, load_backend
from staticlookup_builder.teacher.model import Model
from staticlookup_builder.teacher.spans import WHOLE, Spans
from staticlookup_builder.teacher.tokenizer import Batch

# Tokens to a batch. On a CPU a batch's activations should stay in the cache.
_BUDGETS = {"cpu": 512, "cuda": 65_536}


class Encoder:
    """A span's vector is the mean of `layers`, or with `each_layer` all of them side by side; and that once for
    each of `poolings`, side by side. The weights load on first use.
    """

    def __init__(
        self,
        model: Model,
        layers: tuple[int, ...],
        backend: str,
        device: torch.device,
        poolings: Sequence[Pooling] = ("mean",),
        each_layer: bool = False,
    ) -> None:
        self.model = model
        self.layers = layers
        self.backend = backend
        self.device = device
        self.poolings = tuple(poolings)
        self.each_layer = each_layer
        self.width = model.width * len(poolings) * (len(layers) if each_layer else 1)
        self._tokens_that_failed = float("inf")

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process loads the weights for itself, once, however often the encoder is sent."""
        return _kept, (self.model, self.layers, self.backend, self.device, self.poolings, self.each_layer)

    def with_backend(self, backend: str) -> "Encoder":
        return Encoder(self.model, self.layers, backend, self.device, self.poolings, self.each_layer)

    @property
    def identity(self) -> list[object]:
        """Everything that a vector depends on, besides its text."""
        return [self.model.revision, self.layers, self.backend, self.device.type, self.poolings, self.each_layer]

    @cached_property
    def loaded(self) -> Backend:
        return load_backend(self.model, self.layers, self.backend, self.device)

    def tokenise(self, spans: Spans) -> list[Batch]:
        return self.model.tokenizer.batches(spans, _BUDGETS[self.device.type])

    def encode(
        self, spans: Spans, batches: list[Batch] | None = None, advance: Callable[[float], object] = float
    ) -> tuple[Tensor, Array]:
        """The vectors, and which spans have one; a span with no tokens does not. `advance` hears of progress."""
        batches = self.tokenise(spans) if batches is None else batches
        vectors = torch.zeros(len(spans), self.width, device=self.device)
        found = np.zeros(len(spans), bool)

        def run(batch: Batch) -> None:
            self._fill(vectors, batch, spans.start)
            found[batch.spans] = True

        with _mapper(self.loaded.workers) as apply:
            for _ in apply(run, batches):
                advance(1 / len(batches))
        return vectors, found

    def tokens_per_second(self, batches: list[Batch]) -> float:
        """The speed of the model alone, once it is warm."""

        def run(batch: Batch) -> None:
            with torch.no_grad():
                self.loaded.run(self.to_device(batch.ids), self.to_device(batch.mask))[-1][0, 0].cpu()

        with _mapper(self.loaded.workers) as apply:
            list(apply(run, batches[: self.loaded.workers]))
            start = time.perf_counter()
            list(apply(run, batches))
            return sum(batch.ids.size for batch in batches) / (time.perf_counter() - start)

    def to_device(self, array: Array) -> Tensor:
        tensor = torch.from_numpy(np.require(array, requirements=["C", "W"]))  # Ray hands over read-only arrays
        # From pinned memory the copy does not wait for the GPU, so the next batch is queued while this one runs.
        return tensor.pin_memory().to(self.device, non_blocking=True) if self.device.type == "cuda" else tensor

    def _fill(self, vectors: Tensor, batch: Batch, starts: Array) -> None:
        if batch.ids.size < self._tokens_that_failed:
            try:
                with torch.no_grad():
                    vectors[self.to_device(batch.spans)] = self._pooled(batch, starts[batch.spans] == WHOLE)
                return
            except torch.OutOfMemoryError:
                self._tokens_that_failed = batch.ids.size * 0.75
        if len(batch.ids) == 1:
            raise InputError(f"{self.model.source} runs out of {self.device.type} memory on a single input")
        for half in batch.halves():
            self._fill(vectors, half, starts)

    def _pooled(self, batch: Batch, whole: Array) -> Tensor:
        layers = self.loaded.run(self.to_device(batch.ids), self.to_device(batch.mask))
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
