"""Running a job shard by shard, skipping the shards that the work folder already holds."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

from staticlookup._files.progress import progress_bar
from staticlookup._maths.linalg import Array
from staticlookup_builder.runtime.pool import WorkerPool
from staticlookup_builder.runtime.processes import read_ahead
from staticlookup_builder.runtime.work import Tensors, WorkFolder, digest
from staticlookup_builder.teacher.encoder import Encoder
from staticlookup_builder.teacher.shard import Disambiguator, Job, RowStatistics, merge, run_shard

# In characters: a minute or two of work on two cores, and a second or two on a GPU.
SHARD_SIZES = {"cpu": 1_000_000, "cuda": 4_000_000, "mps": 2_000_000}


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
    total, kept, senses = merge(job, ((shard, shards.result(i)) for i, shard in enumerate(shards.all)), encoder)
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
