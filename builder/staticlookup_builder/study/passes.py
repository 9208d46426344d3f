"""Running a job with every layer and pooling at once, adding each shard into totals that are saved now and then.

A build stores each shard's rows. Here a row is up to 65 times as wide, so that would fill the disk.
"""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from staticlookup_builder.runtime.progress import progress_bar
from staticlookup_builder.runtime.work import Tensors, WorkFolder, digest
from staticlookup_builder.teacher.encoder import Encoder
from staticlookup_builder.teacher.shard import Job

Totals = dict[str, Tensor]

# Characters to a shard, times the width of a span's vector. It keeps a shard's vectors to a few hundred megabytes.
SHARD_VALUES = 1_500_000_000
CHECKPOINT_SECONDS = 60
_MOST_SHARD_CHARS = 200_000


class Tally(NamedTuple):
    """What a pass adds up. `identity` is all that the totals depend on, besides the job and the encoder."""

    identity: Sequence[object]
    start: Callable[[], Totals]
    add: Callable[[Totals, Job], None]
    finish: Callable[[Totals], Totals] = dict


def shards_of(job: Job, encoder: Encoder) -> list[Job]:
    return [shard.job for shard in job.shards(min(SHARD_VALUES // encoder.width, _MOST_SHARD_CHARS))]


def count_tokens(job: Job, encoder: Encoder) -> int:
    return sum(int(batch.mask.sum()) for part in shards_of(job, encoder) for batch in encoder.tokenise(part.spans))


def run_pass(job: Job, encoder: Encoder, work: WorkFolder, tally: Tally) -> Tensors:
    shards = shards_of(job, encoder)
    name = f"study-{digest(encoder.identity, [shard.size for shard in shards], *job.identity, *tally.identity)}"
    stored = work.load(name)
    done = int(stored.pop("shards done")[0]) if stored else 0
    if stored and done == len(shards):
        return stored
    totals = (
        {key: torch.tensor(value, device=encoder.vector_device) for key, value in stored.items()}
        if stored
        else tally.start()
    )
    del stored

    def save(state: Totals, count: int) -> Tensors:
        arrays = {key: value.cpu().numpy() for key, value in state.items()}
        work.save(name, arrays | {"shards done": torch.tensor([count]).numpy()})
        return arrays

    due = time.monotonic() + CHECKPOINT_SECONDS
    with progress_bar(job.purpose, sum(shard.size for shard in shards[done:]), "char") as bar:
        for number in range(done, len(shards)):
            if number > done and (began := time.monotonic()) >= due:
                save(totals, number)
                # Saving gigabytes should never take much of the time.
                due = time.monotonic() + CHECKPOINT_SECONDS * max(1, (time.monotonic() - began) / 3)
            tally.add(totals, shards[number])
            bar.update(shards[number].size)
    return save(tally.finish(totals), len(shards))
