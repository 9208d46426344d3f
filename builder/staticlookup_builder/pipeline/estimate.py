"""What a build would cost, found by scanning the corpus and timing the model on a sample."""

import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from staticlookup._editing import check_replaceable
from staticlookup_builder.pipeline.encode.encoding import pinned_encoder
from staticlookup_builder.pipeline.inputs import open_inputs
from staticlookup_builder.pipeline.run import scan_and_plan
from staticlookup_builder.recipe import Recipe
from staticlookup_builder.runtime.work import WorkFolder, open_work
from staticlookup_builder.runtime.workers.local import Machine
from staticlookup_builder.teacher.runner import SHARD_SIZES

# How much of the work is run to time it, in characters.
_TIMED_CHARS = {"cpu": 100_000, "cuda": 10_000_000, "mps": 1_000_000}


class Estimate(NamedTuple):
    keys: dict[str, int]
    tokens: dict[str, int]  # by purpose
    backend: str
    tokens_per_second: float
    table_bytes: int
    work_bytes: int

    @property
    def seconds(self) -> float:
        return sum(self.tokens.values()) / self.tokens_per_second


def estimate(out: Path, recipe: Recipe, device: str = "auto", work_folder: Path | None = None) -> Estimate:
    """For a build from nothing. Leaves nothing on disk."""
    check_replaceable(out)
    open_work(out, work_folder)
    inputs = open_inputs(recipe, device)
    with tempfile.TemporaryDirectory() as scratch, (work := WorkFolder(Path(scratch))).locked():
        plan = scan_and_plan(inputs, work, Machine())
        encoder = pinned_encoder(inputs, plan, work)

    tokens, stored_rows, timed = dict.fromkeys(plan.jobs, 0), 0, []
    stride = max(1, sum(job.size for job in plan.jobs.values()) // _TIMED_CHARS[inputs.device.type])
    for purpose, job in plan.jobs.items():
        for shard in job.shards(SHARD_SIZES[inputs.device.type]):
            batches = encoder.tokenise(shard.job.spans)
            tokens[purpose] += sum(int(batch.mask.sum()) for batch in batches)
            stored_rows += len(np.unique(shard.job.link_row)) + len(np.unique(shard.job.groups)) + len(shard.kept) // 2
            timed += batches[::stride]

    build_keys = plan.build_keys
    sizes = {
        "word": len(build_keys.words),
        "sense": len(build_keys.senses),
        "concept": len(build_keys.synsets),
        "synset": len(build_keys.synsets),
    }
    keys: dict[str, int] = {level: count for level, count in sizes.items() if level in recipe.levels}
    width = recipe.dimensions or encoder.width
    table_bytes = (sum(keys.values()) + len(plan.pieces)) * width * np.dtype(recipe.dtype).itemsize
    table_bytes += len(plan.jobs["contexts"].kept) * width * 2
    work_bytes = stored_rows * encoder.width * 4 + 2 * plan.jobs["contexts"].size
    return Estimate(keys, tokens, encoder.backend, encoder.tokens_per_second(timed), table_bytes, work_bytes)
