"""A whole build: inputs -> plan -> encode -> compose and post-process -> refine -> write."""

from pathlib import Path

from staticlookup._editing import check_target, write_table
from staticlookup_builder.pipeline.assemble.export import assemble
from staticlookup_builder.pipeline.encode.encoding import encode_plan, encode_share, pinned_encoder
from staticlookup_builder.pipeline.evidence import store_evidence
from staticlookup_builder.pipeline.inputs import Inputs, open_inputs
from staticlookup_builder.pipeline.plan.plan import Plan, choose_vocabulary, make_plan
from staticlookup_builder.recipe import Recipe
from staticlookup_builder.refine import apply_steps
from staticlookup_builder.refine.step import check_other_tables
from staticlookup_builder.runtime.progress import Stopwatch, note
from staticlookup_builder.runtime.work import Share, WorkFolder, open_work
from staticlookup_builder.runtime.workers.local import Host


def build(
    out: Path, recipe: Recipe, device: str, work_folder: Path | None, host: Host, texts: list[str] | None = None
) -> None:
    clock = Stopwatch()
    inputs, work = _opened(out, recipe, device, work_folder, host, texts=texts)
    credits = check_other_tables(inputs.steps, out)
    with work.locked():
        clock.lap("opening")
        plan = scan_and_plan(inputs, work, host)
        clock.lap("planning and scanning")
        with host.pool(inputs.device) as pool:
            encoder = pinned_encoder(inputs, plan, work, pool)
            encoded, backend = encode_plan(inputs, plan, encoder, work, pool=pool), encoder.backend
        del encoder
        clock.lap("encoding")
        data = assemble(inputs, plan, encoded, backend)
        data.about["evidence"] = [store_evidence(work, plan, encoded.assigned, len(plan.build_keys.words))]
        del encoded
        for step in inputs.steps:  # one at a time, so that each one's input is released
            data = apply_steps(data, [step], report=note)
        if recipe.keep_sentences == "steps":
            del data.extras["sentences"]
        write_table(out, data, dtype=recipe.dtype, credits=credits)
        clock.lap("composing and writing")
    note(f"Took {clock}")
    note(f"{work.folder} lets other settings reuse this work, and can be deleted.")


def build_share(out: Path, recipe: Recipe, device: str, work_folder: Path | None, host: Host, share: Share) -> None:
    """One task of an array. It only fills the work folder, for a later `build` to find."""
    inputs, work = _opened(out, recipe, device, work_folder, host, share=share)
    with work.locked():
        plan = scan_and_plan(inputs, work, host)
        with host.pool(inputs.device) as pool:
            encode_share(inputs, plan, pinned_encoder(inputs, plan, work, pool), work, pool)


def scan_and_plan(inputs: Inputs, work: WorkFolder, host: Host) -> Plan:
    with host.scanners(inputs.corpus.whole.size) as scanners:
        return make_plan(inputs, choose_vocabulary(inputs, work, scanners), work, scanners)


def _opened(
    out: Path,
    recipe: Recipe,
    device: str,
    work_folder: Path | None,
    host: Host,
    *,
    texts: list[str] | None = None,
    share: Share | None = None,
) -> tuple[Inputs, WorkFolder]:
    check_target(out)
    work = open_work(out, work_folder, share)
    inputs = open_inputs(recipe, host.device(device), texts)
    if work.is_new:
        inputs.model.load(depth=1)  # missing weights should show before the corpus scan
    return inputs, work
