"""A whole study, from its settings to the folder of results."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from staticlookup import InputError
from staticlookup._files.disk import names_in
from staticlookup._files.outputs import check_outputs, headed, start_of
from staticlookup._files.sheets import write_csv
from staticlookup._report.blocks import Section
from staticlookup._report.page import page_html
from staticlookup_builder.lexicon.wordnet import WordNet, load_wordnet
from staticlookup_builder.runtime.progress import note
from staticlookup_builder.runtime.work import WorkFolder, open_work
from staticlookup_builder.study.passes import Setup, design_study, observe
from staticlookup_builder.study.report import Finding, Findings, sections
from staticlookup_builder.study.scores import measure_contextuality, score

REPORT, JSON, CSV = "report.html", "results.json", "results.csv"


def open_study_work(
    out: Path, work_folder: Path | None, inputs: Sequence[str] = (), overwrite: bool = False
) -> WorkFolder:
    """The work folder of a study into `out`, once both are known to be safe to write to."""
    if out.exists() and not (
        out.is_dir() and {name for name in names_in(out) if name[0] != "."} <= {REPORT, JSON, CSV}
    ):
        raise InputError(f"{out} holds something other than a study's results; choose another folder")
    own = {REPORT: _is_report, JSON: _is_results, CSV: headed(Finding._fields)}
    check_outputs(
        [(out / name, is_own) for name, is_own in own.items()],
        [name for name in inputs if Path(name).is_file()],
        overwrite,
    )
    return open_work(out, work_folder)


def _is_report(path: Path) -> bool:
    return b"<title>Study of " in start_of(path)[:1000]


def _is_results(path: Path) -> bool:
    start = start_of(path).replace(b"\r\n", b"\n")
    return start.startswith(b'{\n "about": {') and b'\n "results": [' in start


def run_study(setup: Setup, work: WorkFolder) -> Findings:
    if work.is_new:
        setup.inputs.model.load(depth=1)  # missing weights should show before the corpus scan
    with work.locked():
        observed = observe(setup, design_study(setup, work), work)
    scored = []
    for rated in setup.ratings:
        note(f"scoring {rated.task.name}")
        scored.append(score(rated, setup, observed))
    if not any(each.comparisons for each in scored):
        found = ", ".join(f"{len(each.cases):,} of {each.rated.total:,} in {each.rated.task.name}" for each in scored)
        raise InputError(f"too few of the rated pairs or objects have contexts in the corpus to be scored: {found}")
    return Findings(setup, observed, scored, measure_contextuality(observed, _wordnet(setup)))


def save_study(findings: Findings, out: Path) -> None:
    write_results(findings.about(), list(findings.rows()), list(sections(findings)), out)


def write_results(about: dict[str, Any], rows: list[Finding], report: list[Section], out: Path) -> None:
    page = page_html(f"Study of {about['model']}", report)
    out.mkdir(parents=True, exist_ok=True)
    (out / REPORT).write_text(page, encoding="utf-8", errors="replace")
    results = {"about": about, "results": [row._asdict() for row in rows]}
    (out / JSON).write_text(json.dumps(results, indent=1) + "\n", encoding="utf-8")
    with (out / CSV).open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        write_csv(file, [Finding._fields, *rows])


def _wordnet(setup: Setup) -> WordNet | None:
    try:
        return setup.inputs.wordnet or load_wordnet(setup.wordnet_folder)
    except InputError as error:
        note(f"Skipped the measures by polysemy: {error}")
        return None
