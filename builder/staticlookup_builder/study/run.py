"""A whole study, from its settings to the folder of results."""

import json
from collections.abc import Sequence
from pathlib import Path

from staticlookup import InputError
from staticlookup._files.disk import expand_wildcards, names_in
from staticlookup._files.outputs import check_outputs
from staticlookup._report import Grid, Report
from staticlookup_builder.recipe import Recipe
from staticlookup_builder.runtime.progress import note
from staticlookup_builder.runtime.work import WorkFolder, open_work
from staticlookup_builder.study.passes import Setup, cost_of, design_study, observe, set_up
from staticlookup_builder.study.ratings import open_ratings
from staticlookup_builder.study.report import Finding, Findings
from staticlookup_builder.study.scores import measure_contextuality, score
from staticlookup_builder.study.thesis.run import open_tasks, run_thesis, thesis_cost

REPORT, JSON, CSV = "report.html", "results.json", "results.csv"


def study(
    out: Path,
    recipe: Recipe,
    tasks: Sequence[str],
    *,
    by_thesis: bool,
    subset: int | None,
    layers: Sequence[int],
    windows: Sequence[int],
    device: str,
    work_folder: Path | None,
    overwrite: bool,
    dry_run: bool,
) -> list[str]:
    """Runs `builder study`, and returns the lines that it prints."""
    report, tasks = Report(), expand_wildcards(tasks)
    _check_folder(out, [*tasks, *expand_wildcards(recipe.corpus)], overwrite)
    work = open_work(out, work_folder)
    ratings, objects = open_tasks(tasks) if by_thesis else (open_ratings(tasks, subset, recipe.seed), [])
    setup = set_up(recipe, ratings, layers, windows, device, out)
    if dry_run:
        with work.locked():
            cost = thesis_cost(setup, objects, work) if by_thesis else cost_of(setup, design_study(setup, work))
        shares = ", ".join(f"{name} {count:,}" for name, count in cost.tokens.items())
        return [
            f"tokens: {sum(cost.tokens.values()):,} ({shares})",
            f"totals: {cost.bytes / 1e6:,.0f} MB, held in memory and stored in {work.folder}",
        ]
    if work.is_new:
        setup.inputs.model.load(depth=1)  # missing weights should show before the corpus scan
    findings = run_thesis(setup, objects, work) if by_thesis else run_study(setup, work)
    about, rows = findings.about(), list(findings.rows())
    findings.add_to(report)
    out.mkdir(parents=True, exist_ok=True)
    report.save(out / REPORT, f"Study of {about['model']}")
    results = {"about": about, "results": [row._asdict() for row in rows]}
    (out / JSON).write_text(json.dumps(results, indent=1) + "\n", encoding="utf-8")
    Grid(Finding._fields, rows).save_csv(out / CSV)
    return [*findings.summary().lines(), f"\nWrote {out / REPORT}, with {JSON} and {CSV} beside it."]


def _check_folder(out: Path, inputs: Sequence[str], overwrite: bool) -> None:
    held = {name for name in names_in(out) if name[0] != "."} if out.is_dir() else set()
    if (out.exists() and not out.is_dir()) or held - {REPORT, JSON, CSV}:
        raise InputError(f"{out} holds something other than a study's results; choose another folder")
    own = {  # how each file starts
        REPORT: rb"(?s).{,1000}<title>Study of ",
        JSON: rb'(?s)\{\r?\n "about": \{.*\n "results": \[',
        CSV: ",".join(Finding._fields).encode() + rb"\r?\n",
    }
    files = [name for name in inputs if Path(name).is_file()]
    check_outputs([(out / name, is_own) for name, is_own in own.items()], files, overwrite)


def run_study(setup: Setup, work: WorkFolder) -> Findings:
    with work.locked():
        observed = observe(setup, design_study(setup, work), work)
    scored = []
    for rated in setup.ratings:
        note(f"scoring {rated.name}")
        scored.append(score(rated, setup, observed))
    if not any(each.comparisons for each in scored):
        found = ", ".join(f"{len(each.cases):,} of {each.rated.total:,} in {each.rated.name}" for each in scored)
        raise InputError(f"too few of the rated pairs or objects have contexts in the corpus to be scored: {found}")
    try:
        wordnet = setup.wordnet()
    except InputError as error:
        note(f"Skipped the measures by polysemy: {error}")
        wordnet = None
    return Findings(setup, observed, scored, measure_contextuality(observed, wordnet))
