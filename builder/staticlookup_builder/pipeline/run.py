"""A whole build: inputs -> plan -> encode -> compose and post-process -> refine -> write."""

import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from staticlookup import InputError
from staticlookup._editing.target import check_target
from staticlookup._editing.write import write_table
from staticlookup._format.manifest import Manifest
from staticlookup_builder.pipeline.assemble.export import assemble
from staticlookup_builder.pipeline.encode.encoding import encode_plan, encode_share, pinned_encoder
from staticlookup_builder.pipeline.evidence import evidence_name, evidence_of
from staticlookup_builder.pipeline.inputs import Inputs, open_inputs
from staticlookup_builder.pipeline.plan.plan import Plan, choose_vocabulary, make_plan
from staticlookup_builder.recipe import Recipe
from staticlookup_builder.refine import apply_steps
from staticlookup_builder.runtime.progress import note
from staticlookup_builder.runtime.work import Share, WorkFolder, default_work_folder
from staticlookup_builder.runtime.workers.local import Host


class Built(NamedTuple):
    manifest: Manifest
    work_folder: Path
    seconds: dict[str, float]  # by stage


def open_work(out: Path, work_folder: Path | None, share: Share | None = None) -> WorkFolder:
    """The work folder of a build into `out`, once both are known to be safe to write to."""
    check_target(out)
    work = WorkFolder(work_folder or default_work_folder(out), share)
    if work.folder.resolve().is_relative_to(out.resolve()) or out.resolve().is_relative_to(work.folder.resolve()):
        raise InputError(f"the work folder {work.folder} and the table {out} must lie outside each other")
    return work


def build(
    out: Path, recipe: Recipe, device: str = "auto", work_folder: Path | None = None, host: Host | None = None
) -> Built:
    marks = {"": time.perf_counter()}
    work, host = open_work(out, work_folder), host or Host()
    inputs = _checked_inputs(recipe, device, work, host)
    with work.locked():
        marks["opening"] = time.perf_counter()
        plan = scan_and_plan(inputs, work, host)
        marks["planning and scanning"] = time.perf_counter()
        with host.pool(inputs.device) as pool:
            encoder = pinned_encoder(inputs, plan, work, pool)
            encoded, backend = encode_plan(inputs, plan, encoder, work, pool=pool), encoder.backend
        del encoder
        marks["encoding"] = time.perf_counter()
        data = assemble(inputs, plan, encoded, backend)
        work.save(evidence_name(data.about), evidence_of(plan, encoded.assigned))
        del encoded
        for step in inputs.steps:  # one at a time, so that each one's input is released
            data = apply_steps(data, [step], report=note)
        if recipe.keep_sentences == "steps":
            del data.extras["sentences"]
        manifest = write_table(out, data, dtype=recipe.dtype)
        marks["composing and writing"] = time.perf_counter()
    return Built(manifest, work.folder, dict(zip(list(marks)[1:], np.diff(list(marks.values())).tolist(), strict=True)))


def build_share(out: Path, recipe: Recipe, device: str, work_folder: Path | None, host: Host, share: Share) -> None:
    """One task of an array. It only fills the work folder, for a later `build` to find."""
    work = open_work(out, work_folder, share)
    inputs = _checked_inputs(recipe, device, work, host)
    with work.locked():
        plan = scan_and_plan(inputs, work, host)
        with host.pool(inputs.device) as pool:
            encode_share(inputs, plan, pinned_encoder(inputs, plan, work, pool), work, pool)


def scan_and_plan(inputs: Inputs, work: WorkFolder, host: Host) -> Plan:
    with host.scanners(inputs.corpus.whole.size) as scanners:
        return make_plan(inputs, choose_vocabulary(inputs, work, scanners), work, scanners)


def _checked_inputs(recipe: Recipe, device: str, work: WorkFolder, host: Host) -> Inputs:
    inputs = open_inputs(recipe, host.device(device))
    if work.is_new:
        inputs.model.load(depth=1)  # missing weights should show before the corpus scan
    return inputs
