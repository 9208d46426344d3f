"""A whole build: inputs -> plan -> encode -> compose and post-process -> refine -> write."""

import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from staticlookup import InputError
from staticlookup._editing.leftovers import clear_leftovers
from staticlookup._editing.write import check_destination, write_table
from staticlookup._format.manifest import Manifest
from staticlookup_builder.pipeline.assemble.export import assemble
from staticlookup_builder.pipeline.encode.encoding import encode_plan, encode_share, pinned_encoder
from staticlookup_builder.pipeline.evidence import evidence_name, evidence_of
from staticlookup_builder.pipeline.inputs import Inputs, open_inputs
from staticlookup_builder.pipeline.plan.plan import Plan, choose_vocabulary, make_plan
from staticlookup_builder.recipe import Recipe
from staticlookup_builder.refine import apply_steps
from staticlookup_builder.runtime.progress import note
from staticlookup_builder.runtime.work import Share, Work, default_work_folder
from staticlookup_builder.runtime.workers.local import Workers


class Built(NamedTuple):
    manifest: Manifest
    work_folder: Path
    seconds: dict[str, float]  # by stage


def open_work(out: Path, work_folder: Path | None, share: Share | None = None) -> Work:
    """The work folder of a build into `out`, once both are known to be safe to write to."""
    check_destination(out)
    work = Work(work_folder or default_work_folder(out), share)
    if work.folder.resolve().is_relative_to(out.resolve()) or out.resolve().is_relative_to(work.folder.resolve()):
        raise InputError(f"the work folder {work.folder} and the table {out} must lie outside each other")
    return work


def build(
    out: Path, recipe: Recipe, device: str = "auto", work_folder: Path | None = None, workers: Workers | None = None
) -> Built:
    marks = {"": time.perf_counter()}
    work, workers = open_work(out, work_folder), workers or Workers()
    inputs = _checked_inputs(recipe, device, work, workers)
    with work.locked():
        clear_leftovers(out)
        marks["opening"] = time.perf_counter()
        plan = scan_and_plan(inputs, work, workers)
        marks["planning and scanning"] = time.perf_counter()
        with workers.crew(inputs.device) as crew:
            encoder = pinned_encoder(inputs, plan, work, crew)
            encoded, backend = encode_plan(inputs, plan, encoder, work, crew=crew), encoder.backend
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


def build_share(
    out: Path, recipe: Recipe, device: str, work_folder: Path | None, workers: Workers, share: Share
) -> None:
    """One task of an array. It only fills the work folder, for a later `build` to find."""
    work = open_work(out, work_folder, share)
    inputs = _checked_inputs(recipe, device, work, workers)
    with work.locked():
        plan = scan_and_plan(inputs, work, workers)
        with workers.crew(inputs.device) as crew:
            encode_share(inputs, plan, pinned_encoder(inputs, plan, work, crew), work, crew)


def scan_and_plan(inputs: Inputs, work: Work, workers: Workers) -> Plan:
    with workers.scanners(inputs.corpus.whole.size) as scanners:
        return make_plan(inputs, choose_vocabulary(inputs, work, scanners), work, scanners)


def _checked_inputs(recipe: Recipe, device: str, work: Work, workers: Workers) -> Inputs:
    inputs = open_inputs(recipe, workers.device(device))
    if work.is_new:
        inputs.model.load(depth=1)  # missing weights should show before the corpus scan
    return inputs
