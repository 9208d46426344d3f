"""A whole build (inputs, plan, encode, assemble, refine, write), or an estimate of what it would cost."""

import tempfile
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch

from staticlookup._store.write import check_target, write_table
from staticlookup_builder.pipeline.assemble import assemble
from staticlookup_builder.pipeline.encode import encode_plan, encode_share, pinned_encoder
from staticlookup_builder.pipeline.evidence import store_evidence
from staticlookup_builder.pipeline.inputs import Inputs, open_inputs
from staticlookup_builder.pipeline.plan import Plan, choose_vocabulary, make_plan
from staticlookup_builder.recipe import Recipe
from staticlookup_builder.refine.chain import apply_steps
from staticlookup_builder.refine.step import check_other_tables
from staticlookup_builder.runtime.pool import Machine
from staticlookup_builder.runtime.progress import duration, note
from staticlookup_builder.runtime.work import Share, WorkFolder, open_work
from staticlookup_builder.teacher.shard import SHARD_SIZES

# How much of the work is run to time it, in characters.
_TIMED_CHARS = {"cpu": 100_000, "cuda": 10_000_000, "mps": 1_000_000}


def build(
    out: Path, recipe: Recipe, device: str, work_folder: Path | None, host: Machine, texts: list[str] | None = None
) -> None:
    ends = {"": time.perf_counter()}  # of each stage
    check_target(out)
    work = open_work(out, work_folder)
    inputs = _open_inputs(recipe, host.device(device), work, texts)
    credits = check_other_tables(inputs.steps, out)
    with work.locked():
        ends["opening"] = time.perf_counter()
        plan = _scan_and_plan(inputs, work, host)
        ends["planning and scanning"] = time.perf_counter()
        with host.pool(inputs.device) as pool:
            encoder = pinned_encoder(inputs, plan, work, pool)
            encoded, backend = encode_plan(inputs, plan, encoder, work, pool=pool), encoder.backend
        del encoder
        ends["encoding"] = time.perf_counter()
        data = assemble(inputs, plan, encoded, backend)
        data.about["evidence"] = [store_evidence(work, plan, encoded.assigned, len(plan.build_keys.words))]
        del encoded
        for step in inputs.steps:  # one at a time, so that each one's input is released
            data = apply_steps(data, [step], report=note)
        if recipe.keep_sentences == "steps":
            del data.extras["sentences"]
        write_table(out, data, dtype=recipe.dtype, credits=credits)
        ends["composing and writing"] = time.perf_counter()
    took = {stage: end - start for (_, start), (stage, end) in pairwise(ends.items())}
    note(f"Took {duration(sum(took.values()))}: " + ", ".join(f"{stage} {duration(took[stage])}" for stage in took))
    note(f"{work.folder} lets other settings reuse this work, and can be deleted.")


def build_share(out: Path, recipe: Recipe, device: str, work_folder: Path | None, share: Share) -> None:
    """Does one task of an array. It only fills the work folder, for a later `build` to find."""
    check_target(out)
    work, host = open_work(out, work_folder, share), Machine()
    inputs = _open_inputs(recipe, host.device(device), work)
    with work.locked():
        plan = _scan_and_plan(inputs, work, host)
        with host.pool(inputs.device) as pool:
            encode_share(inputs, plan, pinned_encoder(inputs, plan, work, pool), work, pool)


def _scan_and_plan(inputs: Inputs, work: WorkFolder, host: Machine) -> Plan:
    with host.scanners(inputs.corpus.whole.size) as scanners:
        return make_plan(inputs, choose_vocabulary(inputs, work, scanners), work, scanners)


def _open_inputs(recipe: Recipe, device: torch.device, work: WorkFolder, texts: list[str] | None = None) -> Inputs:
    inputs = open_inputs(recipe, device, texts)
    if work.is_new:
        inputs.model.load(depth=1)  # missing weights should show before the corpus scan
    return inputs


def estimate(out: Path, recipe: Recipe, device: str, work_folder: Path | None) -> list[str]:
    """Says what a build from nothing would cost, and leaves nothing on disk."""
    check_target(out)
    open_work(out, work_folder)
    inputs = open_inputs(recipe, device)
    with tempfile.TemporaryDirectory() as scratch, (work := WorkFolder(Path(scratch))).locked():
        plan = _scan_and_plan(inputs, work, Machine())
        encoder = pinned_encoder(inputs, plan, work)

    tokens, stored_rows, timed = dict.fromkeys(plan.jobs, 0), 0, []
    stride = max(1, sum(job.size for job in plan.jobs.values()) // _TIMED_CHARS[inputs.device.type])
    for purpose, job in plan.jobs.items():
        for shard in job.shards(SHARD_SIZES[inputs.device.type]):
            batches = encoder.tokenise(shard.job.spans)
            tokens[purpose] += sum(int(batch.mask.sum()) for batch in batches)
            stored_rows += len(np.unique(shard.job.link_row)) + len(np.unique(shard.job.groups)) + len(shard.kept) // 2
            timed += batches[::stride]

    words, senses, synsets = len(plan.build_keys.words), len(plan.build_keys.senses), len(plan.build_keys.synsets)
    sizes = {"word": words, "sense": senses, "concept": synsets, "synset": synsets}
    keys = {level: count for level, count in sizes.items() if level in recipe.levels}
    width = recipe.dimensions or encoder.width
    table_bytes = (sum(keys.values()) + len(plan.pieces)) * width * np.dtype(recipe.dtype).itemsize
    table_bytes += len(plan.jobs["contexts"].kept) * width * 2
    work_bytes = stored_rows * encoder.width * 4 + 2 * plan.jobs["contexts"].size
    total, speed = sum(tokens.values()), encoder.tokens_per_second(timed)
    return [
        "keys:   " + ", ".join(f"{count:,} {level}s" for level, count in keys.items()),
        f"tokens: {total:,} ({', '.join(f'{purpose} {count:,}' for purpose, count in tokens.items())})",
        f"time:   about {duration(total / speed)} to encode, at {speed:,.0f} tokens/s in {encoder.backend}",
        f"disk:   about {table_bytes / 1e6:,.0f} MB for the table and {work_bytes / 1e6:,.0f} MB for the work folder",
    ]
