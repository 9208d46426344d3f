"""Write the tables and plots of results.md. Run it again to resume.

python -m reproductions.thesis_reproduction WORK --corpus enwiki/*.xz [--word2vec FILE] [--paragraphs N] [--skip MODEL]
"""

import argparse
import re
from pathlib import Path

import numpy as np

from reproductions.thesis_causes import cause_of
from reproductions.thesis_claims import BASE, DEPTHS, GPT2, LARGE, NOT_RUN, SBERT, Claims
from reproductions.thesis_runs import LOOK_UPS, MODELS, Cell, Lab
from staticlookup._report import LinePlot
from staticlookup._text.english import counted
from staticlookup_builder.runtime.work import WorkFolder
from staticlookup_builder.study.thesis.measures import LEVELS

PAGE = Path(__file__).with_name("results.md")
ROUNDING = 0.005  # of a published figure
NEAR = 0.02
WORDS = {"+": "above 0", "-": "below 0"}


def measure(lab, claims, models):
    """Run by run, so that each is loaded once. Without its file, word2vec has no scores."""
    found = {}
    for claim in sorted(claims, key=lambda claim: str(claim.cell.run)):
        cell = claim.cell
        if not all(each.run.model in models if each.run else lab.word2vec for each in claim.cells):
            continue
        if cell.layer == "best":
            found[claim] = max(lab.score(cell._replace(layer=layer)) for layer in range(DEPTHS[cell.run.model] + 1))
        else:
            found[claim] = lab.difference(claim.less, cell) if claim.less else lab.score(cell)
    return found


def agrees(published, ours):
    if published in WORDS:
        return ours.low > 0 if published == "+" else ours.high < 0
    value, margin = (float(published.split()[-1]), NEAR) if isinstance(published, str) else (published, ROUNDING)
    return ours.low - margin <= value <= ours.high + margin


def interval(found):
    return f"{found.score:z.3f} ({found.low:z.3f} to {found.high:z.3f})"


def contexts_of(cell):
    return counted(cell.contexts or cell.run.contexts, cell.run.context) if cell.run else ""


def cause_text(cause, found):
    if cause is None or not all(trial in found for trial in cause.trials):
        return "Not found"
    return cause.text.format(*(interval(found[trial]) for trial in cause.trials))


def results_table(sections, found, causes):
    scored = [claim for claims in sections.values() for claim in claims if claim in found]
    yield f"Of the {len(scored)} results measured, {sum(agrees(c.published, found[c]) for c in scored)} agree.\n"
    yield "| Result | Thesis | Ours (95% interval) | Our contexts | Cause of a difference |\n|---|--:|---|---|---|"
    for title, claims in sections.items():
        yield f"| **{title}** | | | | |"
        for claim in claims:
            value = claim.published
            published = WORDS.get(value, value) if isinstance(value, str) else f"{value:.2f}"
            if claim not in found:
                yield f"| {claim.name} | {published} | not run | | Left out of this run |"
                continue
            ours, cause = interval(found[claim]), ""
            if not agrees(value, found[claim]):
                ours, cause = f"**{ours}**", cause_text(causes.get(claim), found)
            yield f"| {claim.name} | {published} | {ours} | {contexts_of(claim.cell)} | {cause} |"
    yield "| **Not run** | | | | |"
    yield from (f"| {name} | {published} | not run | | {reason} |" for name, published, reason in NOT_RUN)


def runs_table(lab, runs):
    yield "| Model | Contexts drawn | Occurrences: median rated word | Median object | Tokens | Precision |"
    yield "|---|---|--:|--:|--:|---|"
    for run in runs:
        tokens, words, objects = lab.extent(run)
        precision = "fp32, layer 0 alone" if run.backend == LOOK_UPS else run.backend
        name, drawn = f"{run.model} (`{MODELS[run.model]}`)", contexts_of(Cell(run, ""))
        yield f"| {name} | {drawn} | {words:.0f} | {objects:.0f} | {tokens:,.0f} | {precision} |"


def plots(lab, claims, models):
    def by_layer(title, measure, cells):
        layers = range(1 + max(DEPTHS[cell.run.model] for cell in cells.values()))
        series = {}
        for name, cell in cells.items():
            scores = [lab.score(cell._replace(layer=layer)) for layer in layers[: DEPTHS[cell.run.model] + 1]]
            series[name] = scores + [(np.nan,) * 3] * (len(layers) - len(scores))
        return LinePlot(title, "layer", measure, list(layers), series)

    def named(cells):
        return {f"{cell.run.model}, {contexts_of(cell)}": cell for cell in cells}

    runs = claims.runs
    levels = {level: Cell(runs[BASE], "things", variant=level) for level in LEVELS}
    yield "levels", by_layer("BERT-base on THINGS, by level", "Spearman", levels)
    cells = [
        Cell(runs[model], "categories", contexts=count) for model in (BASE, GPT2) if model in models for count in (0, 1)
    ]
    yield "categories", by_layer("Categories of THINGS", "accuracy", named(cells))
    cells = [Cell(runs[model], "things") for model in (BASE, LARGE, GPT2, SBERT) if model in models]
    yield "things", by_layer("THINGS", "Spearman", named(cells))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("--corpus", nargs="+", required=True)
    parser.add_argument("--word2vec", help="Google News vectors, or a sample of them")
    parser.add_argument("--paragraphs", type=int, help="whole ones a word, for every model; the thesis read 1000")
    parser.add_argument("--skip", nargs="+", default=[], choices=list(MODELS)[1:], help="models to leave out")
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    work, claims = WorkFolder(arguments.work), Claims(arguments.paragraphs)
    lab, sections = Lab(arguments.corpus, arguments.word2vec, arguments.device, work), claims.sections()
    models, results = MODELS.keys() - arguments.skip, [claim for each in sections.values() for claim in each]
    with work.locked():
        found = measure(lab, results, models)
        differing = [claim for claim, ours in found.items() if not agrees(claim.published, ours)]
        # The causes were found for the small runs.
        causes = {} if arguments.paragraphs else {claim: cause_of(claim, found[claim]) for claim in differing}
        found |= measure(lab, [trial for cause in causes.values() if cause for trial in cause.trials], models)
        runs = sorted({cell.run for claim in results if claim in found for cell in claim.cells if cell.run})
        tables = {"results": list(results_table(sections, found, causes)), "runs": list(runs_table(lab, runs))}
        for name, plot in plots(lab, claims, models):
            (PAGE.with_name("figures") / f"{name}.svg").write_text(plot.svg(), encoding="utf-8")
    page = PAGE.read_text(encoding="utf-8")
    for name, lines in tables.items():
        page = re.sub(rf"(?s)(<!-- {name} -->\n).*?(<!-- end -->)", "\\1{}\n\\2".format("\n".join(lines)), page)
    PAGE.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main()
