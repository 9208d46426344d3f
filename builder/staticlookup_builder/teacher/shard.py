"""A job for the model, run shard by shard. `run_shard` is a pure function, whose statistics of rows merge exactly;
`run_job` skips the shards that the work folder already holds.
"""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from staticlookup._files.progress import progress_bar
from staticlookup._maths.linalg import Array, Floats
from staticlookup_builder.recipe import Aggregation
from staticlookup_builder.runtime.devices import is_out_of_memory
from staticlookup_builder.runtime.pool import WorkerPool
from staticlookup_builder.runtime.processes import read_ahead
from staticlookup_builder.runtime.ragged import Ragged, pack_lines, ranks
from staticlookup_builder.runtime.work import Tensors, WorkFolder, digest
from staticlookup_builder.teacher.encoder import Encoder, NoRoomError
from staticlookup_builder.teacher.tokenizer import Batch, Spans

NO_SENSE = -1
_COMBINE = {"mean": np.add, "min": np.minimum, "max": np.maximum}
_PAIRS_AT_ONCE = 16_384
_LARGEST_HALF = torch.finfo(torch.float16).max

# In characters: a minute or two of work on two cores, and a second or two on a GPU.
SHARD_SIZES = {"cpu": 1_000_000, "cuda": 4_000_000, "mps": 2_000_000}


@dataclass(frozen=True)
class RowStatistics:
    """The mean, minimum or maximum of `counts[i]` vectors in each row; zeros where there were none."""

    vectors: Floats
    counts: Array

    def __getitem__(self, chosen: slice | Array) -> "RowStatistics":
        return RowStatistics(self.vectors[chosen], self.counts[chosen])


class Accumulator:
    def __init__(self, rows: int, width: int, aggregation: Aggregation) -> None:
        self.values = np.zeros((rows, width), np.float32)
        self.counts = np.zeros(rows, np.int64)
        self._aggregation = aggregation

    def add(self, rows: Array, values: Floats, counts: Array) -> None:
        """`rows` are distinct; `values` are sums where the aggregation is the mean."""
        combined = _COMBINE[self._aggregation](self.values[rows], values)
        first = self.counts[rows] == 0
        combined[first] = values[first]
        self.values[rows] = combined
        self.counts[rows] += counts

    def finish(self) -> RowStatistics:
        if self._aggregation == "mean":
            self.values /= self.counts.clip(1).astype(np.float32)[:, None]
        return RowStatistics(self.values, self.counts)


def regroup(
    rows: RowStatistics, members: Array, groups: Array, count: int, aggregation: Aggregation = "mean"
) -> RowStatistics:
    """Makes rows as if the vectors behind each of `members` had counted towards its group."""
    present = rows.counts[members] > 0
    order = np.argsort(groups[present], kind="stable")
    members, groups = members[present][order], groups[present][order]
    turn = ranks(groups)
    total = Accumulator(count, rows.vectors.shape[1], aggregation)
    for number in range(turn.max(initial=-1) + 1):
        part = rows[members[turn == number]]
        weights = part.counts.astype(np.float32)[:, None] if aggregation == "mean" else np.float32(1)
        total.add(groups[turn == number], part.vectors * weights, part.counts)
    return total.finish()


class Anchors(NamedTuple):
    """A sense scores `vectors[sense] @ unit(occurrence - centre) + bias[sense]`, as a log probability."""

    vectors: Floats
    bias: Floats  # minus infinity for a sense with no anchor
    centre: Floats
    confidence: float  # the least probability at which the best sense is accepted


def assign_senses(occurrences: Tensor, groups: Array, candidates: Ragged, anchors: Anchors) -> Array:
    """Gives each occurrence a sense among the `candidates` of its group, or NO_SENSE if none is likely enough."""
    owners, senses = candidates.expand(groups)
    needed, rows = np.unique(senses, return_inverse=True)
    device = occurrences.device
    vectors = torch.from_numpy(anchors.vectors[needed]).to(device)
    directions = functional.normalize(occurrences - torch.tensor(anchors.centre, device=device))
    pairs = zip(*(torch.from_numpy(index).to(device).split(_PAIRS_AT_ONCE) for index in (owners, rows)), strict=True)
    scores = torch.cat([(directions[own] * vectors[row]).sum(dim=1) for own, row in pairs]).cpu().numpy()
    scores = scores + anchors.bias[senses]

    anchored = np.isfinite(scores)
    owners, senses, scores = owners[anchored], senses[anchored], scores[anchored]
    # Ties go to the earlier candidate, which is WordNet's commoner sense.
    order = np.lexsort((-scores, owners))
    best = order[np.diff(owners[order], prepend=-1) != 0]
    top = np.zeros(len(groups))
    top[owners[best]] = scores[best]
    odds = np.bincount(owners, np.exp(scores - top[owners]), len(groups))
    best = best[1 / odds[owners[best]] >= anchors.confidence]
    assigned = np.full(len(groups), NO_SENSE)
    assigned[owners[best]] = senses[best]
    return assigned


def _nothing() -> Array:
    return np.empty(0, np.int64)


@dataclass(frozen=True)
class Job:
    """Span `link_span[i]` counts towards row `link_row[i]`. A span in `ambiguous` also counts towards the row of the
    sense it is given, `first_sense_row + sense`. The spans in `kept` have their own vectors returned.
    """

    purpose: str
    spans: Spans
    rows: int
    link_span: Array
    link_row: Array
    aggregation: Aggregation = "mean"
    kept: Array = field(default_factory=_nothing)
    ambiguous: Array = field(default_factory=_nothing)
    groups: Array = field(default_factory=_nothing)  # of each ambiguous span, its list in `candidates`
    candidates: Ragged = field(default_factory=lambda: Ragged.of([]))
    first_sense_row: int = 0

    @classmethod
    def row_to_a_span(cls, purpose: str, spans: Spans) -> "Job":
        return cls(purpose, spans, len(spans), np.arange(len(spans)), np.arange(len(spans)))

    @property
    def size(self) -> int:
        return int(self.spans.sizes.sum())

    @property
    def identity(self) -> list[object]:
        spans = self.spans
        places = spans.text, spans.start, spans.end
        links = self.link_span, self.link_row, self.kept, self.ambiguous, self.groups
        return [pack_lines(spans.texts), spans.framing, self.aggregation, self.first_sense_row, *places, *links]

    def shards(self, size: int) -> Iterator["Shard"]:
        """The job alone fixes them, whoever runs them, since with int8 a vector depends a little on its batch."""
        sizes = self.spans.sizes
        order = np.argsort(sizes, kind="stable")
        shard_of_text = np.empty(len(sizes), np.int64)
        shard_of_text[order] = np.cumsum(sizes[order]) // size
        shard_of_span = shard_of_text[self.spans.text]
        count = int(shard_of_text.max(initial=0)) + 1
        members = [
            Ragged.grouped(shard_of_span[spans], np.arange(len(spans)), count)
            for spans in (np.arange(len(self.spans)), self.link_span, self.kept, self.ambiguous)
        ]
        for number in np.unique(shard_of_span):
            spans, links, kept, ambiguous = (lists.expand(np.array([number]))[1] for lists in members)
            part = replace(
                self,
                spans=self.spans.select(spans),
                link_span=np.searchsorted(spans, self.link_span[links]),
                link_row=self.link_row[links],
                kept=np.searchsorted(spans, self.kept[kept]),
                ambiguous=np.searchsorted(spans, self.ambiguous[ambiguous]),
                groups=self.groups[ambiguous],
            )
            yield Shard(part, kept, ambiguous)


class Shard(NamedTuple):
    job: Job
    kept: Array  # its places in the whole job's `kept`
    ambiguous: Array  # likewise


class Disambiguator(NamedTuple):
    anchors: Anchors
    encoder: Encoder | None = None  # a second model, where the anchors live in its space

    @property
    def identity(self) -> list[object]:
        return [*self.anchors, self.encoder and self.encoder.identity]


def run_shard(
    job: Job,
    encoder: Encoder,
    disambiguator: Disambiguator | None = None,
    batches: list[Batch] | None = None,
    advance: Callable[[float], object] = float,
) -> Tensors:
    """Gives `rows` with their `values` (sums, minima or maxima) and `counts`, `kept` in float16, and `senses`.

    `advance` hears how much more of the job's size is done.
    """
    size = job.size
    encode = partial(encoder.encode, job.spans, batches, lambda share: advance(int(share * size)))
    _ = encoder.loaded  # if the model itself does not fit, a smaller shard will not help
    try:
        return _reduced(job, encoder, disambiguator, *encode())  # no name holds the vectors if memory runs out
    except NoRoomError:  # the shard's vectors may have left no room for even one text
        encoder.try_whole_batches()
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
    if len(halves := list(job.shards(size // 2 + 1))) == 1:
        raise encoder.no_room()
    total, kept, senses = _merge(job, ((part, run_shard(part.job, encoder, disambiguator)) for part in halves), encoder)
    rows = np.flatnonzero(total.counts)
    return {"rows": rows, "values": total.values[rows], "counts": total.counts[rows], "kept": kept, "senses": senses}


def _reduced(job: Job, encoder: Encoder, disambiguator: Disambiguator | None, vectors: Tensor, found: Array) -> Tensors:
    senses = np.full(len(job.ambiguous), NO_SENSE)
    if disambiguator and len(job.ambiguous):
        if disambiguator.encoder:
            occurrences, readable = disambiguator.encoder.encode(job.spans.select(job.ambiguous))
        else:
            occurrences, readable = vectors[encoder.to_device(job.ambiguous)], found[job.ambiguous]
        senses = assign_senses(occurrences, job.groups, job.candidates, disambiguator.anchors)
        senses[~readable] = NO_SENSE

    spans = np.concatenate([job.link_span, job.ambiguous[senses != NO_SENSE]])
    targets = np.concatenate([job.link_row, job.first_sense_row + senses[senses != NO_SENSE]])
    spans, targets = spans[found[spans]], targets[found[spans]]
    rows, counts = np.unique(targets, return_counts=True)
    # Unlike a scatter, this adds in a fixed order on a GPU, and copies no vector.
    members = encoder.to_device(spans[np.argsort(targets, kind="stable")])
    reduce = partial(functional.embedding_bag, members, offsets=encoder.to_device(np.cumsum(counts) - counts))
    if job.aggregation == "min":
        values = -reduce(-vectors, mode="max")
    else:
        values = reduce(vectors, mode="sum" if job.aggregation == "mean" else "max")
    kept = vectors[encoder.to_device(job.kept)].clamp_(-_LARGEST_HALF, _LARGEST_HALF).half().cpu().numpy()
    return {"rows": rows, "values": values.cpu().numpy(), "counts": counts, "kept": kept, "senses": senses}


def _merge(job: Job, results: Iterable[tuple[Shard, Tensors]], encoder: Encoder) -> tuple[Accumulator, Array, Array]:
    """Adds up the rows of a job's shards, and puts their kept vectors and senses in the job's order."""
    total = Accumulator(job.rows, encoder.width, job.aggregation)
    kept, senses = np.zeros((len(job.kept), encoder.width), np.float16), np.full(len(job.ambiguous), NO_SENSE)
    for shard, result in results:
        total.add(result["rows"], result["values"], result["counts"])
        kept[shard.kept], senses[shard.ambiguous] = result["kept"], result["senses"]
    return total, kept, senses


class Outcome(NamedTuple):
    rows: RowStatistics
    kept: Array
    senses: Array  # of the job's ambiguous spans


def run_job(
    job: Job,
    encoder: Encoder,
    work: WorkFolder,
    disambiguator: Disambiguator | None = None,
    pool: WorkerPool | None = None,
) -> Outcome:
    """A task of an array does its own share first, then what nobody else has begun, and then waits for the rest."""
    shards = Shards(job, encoder, work, disambiguator, pool)
    shards.make(of_others=True)
    # Always in shard order, so that a build rounds alike whoever made its shards, and when.
    total, kept, senses = _merge(job, ((shard, shards.result(i)) for i, shard in enumerate(shards.all)), encoder)
    return Outcome(total.finish(), kept, senses)


class Shards:
    """A job's shards in the work folder."""

    def __init__(
        self, job: Job, encoder: Encoder, work: WorkFolder, disambiguator: Disambiguator | None, pool: WorkerPool | None
    ) -> None:
        self.all = list(job.shards(SHARD_SIZES[encoder.device.type]))
        setting = digest(encoder.identity, *job.candidates, *(disambiguator.identity if disambiguator else []))
        self._names = [f"{job.purpose.replace(' ', '-')}-{digest(setting, *shard.job.identity)}" for shard in self.all]
        self._purpose = job.purpose
        self._encoder = encoder
        self._work = work
        self._pool = pool
        self._run = partial(run_shard, encoder=encoder, disambiguator=disambiguator)

    def make(self, of_others: bool = False) -> None:
        """Stores each missing shard of this task of an array, then perhaps those that no other task is making."""
        work, (task, tasks) = self._work, self._work.share or (0, 1)
        numbers = list(range(task, len(self.all), tasks))
        if of_others:
            numbers += sorted(set(range(len(self.all))) - set(numbers), reverse=True)  # their owners go forwards
        missing = [number for number in numbers if not work.has(self._names[number])]
        claims: dict[int, contextlib.ExitStack] = {}

        def claimed() -> Iterator[int]:
            for number in missing:
                name, claim = self._names[number], held.enter_context(contextlib.ExitStack())
                if claim.enter_context(work.claim(name, wait=False)) and not work.has(name):
                    claims[number] = claim
                    yield number
                else:
                    claim.close()
                    bar.total -= self.all[number].job.size

        def store(number: int, result: Tensors) -> None:
            with claims[number]:
                work.save(self._names[number], result)

        with (
            contextlib.ExitStack() as held,
            progress_bar(self._purpose, sum(self.all[number].job.size for number in missing), "char") as bar,
            ThreadPoolExecutor(1) as storer,
        ):
            storing = storer.submit(lambda: None)
            for number, result in self._encoded(claimed(), bar.update):
                storing.result()
                storing = storer.submit(store, number, result)
            storing.result()
            bar.update(bar.total - bar.n)

    def result(self, number: int) -> Tensors:
        """Makes it now if it is damaged, or if the task that was making it has died."""
        return self._work.cached(self._names[number], lambda: dict(self._encoded([number], float))[number])

    def _encoded(self, numbers: Iterable[int], advance: Callable[[float], object]) -> Iterator[tuple[int, Tensors]]:
        parts = ((number, self.all[number].job) for number in numbers)
        if self._pool:
            for number, result in self._pool.map(self._run, parts):
                advance(self.all[number].job.size)
                yield number, result
            return
        # The next shard is tokenised while the model runs this one.
        tokenised = ((number, part, self._encoder.tokenise(part.spans)) for number, part in parts)
        for number, part, batches in read_ahead(tokenised, 1):
            yield number, self._run(part, batches=batches, advance=advance)
