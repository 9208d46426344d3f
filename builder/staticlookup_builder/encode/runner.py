"""Running a job shard by shard in this process, skipping the shards that the work folder already holds."""

from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from staticlookup._arrays import Array
from staticlookup_builder.encode.encoder import Encoder
from staticlookup_builder.encode.shard import Disambiguator, Job, run_shard
from staticlookup_builder.encode.tokenizer import Batch
from staticlookup_builder.merge import Accumulator, Rows
from staticlookup_builder.progress import progress_bar
from staticlookup_builder.work import Tensors, Work, digest

# In characters: a minute or two of work on two cores, and a second or two on a GPU.
SHARD_SIZES = {"cpu": 1_000_000, "cuda": 4_000_000}


class Outcome(NamedTuple):
    rows: Rows
    kept: Array
    senses: Array  # of the job's ambiguous spans


def run_job(job: Job, encoder: Encoder, work: Work, disambiguator: Disambiguator | None = None) -> Outcome:
    shards = list(job.shards(SHARD_SIZES[encoder.device.type]))
    setting = digest(encoder.identity, *job.candidates, *(disambiguator.identity if disambiguator else []))
    names = [f"{job.purpose.replace(' ', '-')}-{digest(setting, *shard.job.identity)}" for shard in shards]
    total = Accumulator(job.rows, encoder.width, job.aggregation)
    kept, senses = np.zeros((len(job.kept), encoder.width), np.float16), np.zeros(len(job.ambiguous), np.int64)

    def merge(number: int, result: Tensors) -> None:
        total.add(result["rows"], result["values"], result["counts"])
        kept[shards[number].kept], senses[shards[number].ambiguous] = result["kept"], result["senses"]

    def compute(number: int, batches: Future[list[Batch]] | None) -> Tensors:
        part = shards[number].job
        size = part.size
        return run_shard(
            part,
            encoder,
            disambiguator,
            batches.result() if batches else None,
            lambda share: bar.update(int(share * size)),
        )

    def store_and_merge(number: int, result: Tensors) -> None:
        work.save(names[number], result)
        merge(number, result)

    missing = [number for number, name in enumerate(names) if not work.has(name)]
    following = dict(pairwise(missing))
    # While the model runs one shard, one thread tokenises the next and another stores the last.
    with (
        progress_bar(job.purpose, sum(shards[number].job.size for number in missing), "char") as bar,
        ThreadPoolExecutor(1) as tokeniser,
        ThreadPoolExecutor(1) as merger,
    ):
        merging = merger.submit(lambda: None)
        tokenised = {}
        for number, name in enumerate(names):
            if number in following:
                tokenised[following[number]] = tokeniser.submit(encoder.tokenise, shards[following[number]].job.spans)
            stored = work.load(name)
            result = stored or compute(number, tokenised.pop(number, None))
            merging.result()
            # Always in shard order, so that a resumed build rounds as an unbroken one does.
            merging = merger.submit(merge if stored else store_and_merge, number, result)
        merging.result()
        bar.update(bar.total - bar.n)
    return Outcome(total.finish(), kept, senses)
