"""What a build would cost, found by scanning the corpus and timing the model on a sample."""

import tempfile
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from staticlookup_builder.encode.choose import Trial, choose_backend
from staticlookup_builder.encode.runner import SHARD_SIZES
from staticlookup_builder.inputs import open_inputs
from staticlookup_builder.pipeline import open_work
from staticlookup_builder.plan import choose_vocabulary, make_plan
from staticlookup_builder.recipe import Recipe
from staticlookup_builder.sources import make_encoder
from staticlookup_builder.work import Work


class Estimate(NamedTuple):
    keys: dict[str, int]
    tokens: dict[str, int]  # by purpose
    trial: Trial
    table_bytes: int
    work_bytes: int

    @property
    def seconds(self) -> float:
        return sum(self.tokens.values()) / self.trial.tokens_per_second


def estimate(out: Path, recipe: Recipe, device: str = "auto", work_folder: Path | None = None) -> Estimate:
    """For a build from nothing. Leaves nothing on disk."""
    open_work(out, work_folder)
    inputs = open_inputs(recipe, device)
    with tempfile.TemporaryDirectory() as scratch, (work := Work(Path(scratch))).locked():
        plan = make_plan(inputs, choose_vocabulary(inputs, work), work)
    trial, _ = choose_backend(
        partial(make_encoder, inputs), recipe.precision, [job.spans for job in plan.jobs.values()]
    )

    encoder = make_encoder(inputs, trial.backend)
    tokens, stored_rows = dict.fromkeys(plan.jobs, 0), 0
    for purpose, job in plan.jobs.items():
        for shard in job.shards(SHARD_SIZES[inputs.device.type]):
            tokens[purpose] += sum(int(batch.mask.sum()) for batch in encoder.tokenise(shard.job.spans))
            stored_rows += len(np.unique(shard.job.link_row)) + len(np.unique(shard.job.groups)) + len(shard.kept)

    scope = plan.scope
    sizes = {
        "word": len(scope.words),
        "sense": len(scope.senses),
        "concept": len(scope.synsets),
        "synset": len(scope.synsets),
    }
    keys = {level: count for level, count in sizes.items() if level in recipe.levels}
    width = recipe.dimensions or encoder.width
    table_bytes = (sum(keys.values()) + len(plan.pieces)) * width * np.dtype(recipe.dtype).itemsize
    table_bytes += len(plan.jobs["contexts"].kept) * width * 2
    return Estimate(keys, tokens, trial, table_bytes, stored_rows * encoder.width * 4 + 2 * plan.jobs["contexts"].size)
