"""Set the results of thesis_runs.py and thesis_layer_zero.py beside Hansen 2022's: Markdown tables, and SVG plots.

python benchmarks/thesis_figures.py OUT docs/reproduction
"""

import argparse
import json
from functools import cache
from pathlib import Path

import numpy as np

from staticlookup._report.blocks import DotPlot, LinePlot, Series
from staticlookup._report.plots import plot_svg

ONE, ALL = "1 context", None
TASKS = {"simlex": "SimLex", "ws353": "WS-353", "things-rsa": "THINGS", "things-reweighted": "THINGS reweighted"}
# Every figure in the text of chapter 6 that one of the runs measures: run, task, contexts, {layer: score}.
PUBLISHED = {
    "BERT-base": [
        ("bert-simlex", "simlex", ONE, {0: 0.50, 11: 0.29}),
        ("bert-paragraphs", "ws353", ONE, {0: 0.66, 11: 0.37}),
        ("bert-things", "things-rsa", ONE, {1: 0.16, 11: 0.12}),
        ("bert-things", "things-rsa", ALL, {0: 0.15, 10: 0.25}),
        ("bert-things", "things-reweighted", ALL, {0: 0.25, 11: 0.58}),
    ],
    "GPT-2": [
        ("gpt2-layer-0", "simlex", ONE, {0: 0.20}),
        ("gpt2-simlex", "simlex", ONE, {3: 0.44}),
        ("gpt2-layer-0", "simlex", ALL, {0: 0.46}),
        ("gpt2-layer-0", "ws353", ONE, {0: 0.30}),
        ("gpt2-ws353", "ws353", ONE, {5: 0.55, 12: 0.12}),
        ("gpt2-ws353", "ws353", ALL, {1: 0.67, 12: 0.29}),
    ],
    "GPT-2-medium": [
        ("gpt2-medium-layer-0", "ws353", ONE, {0: 0.62}),
        ("gpt2-medium", "ws353", ONE, {24: 0.11}),
        ("gpt2-medium-layer-0", "ws353", ALL, {0: 0.70}),
    ],
    "Sentence-BERT": [
        ("sentence-bert", "simlex", ONE, {2: 0.53, 12: 0.23}),
        ("sentence-bert", "simlex", ALL, {8: 0.65}),
    ],
}
BY_LAYER = {
    "bert-simlex": ("BERT-base, SimLex", "bert-simlex", "layer", "simlex"),
    "bert-things": ("BERT-base, THINGS", "bert-things", "layer", "things-rsa"),
    "bert-reweighted": ("BERT-base, THINGS reweighted", "bert-things", "layer", "things-reweighted"),
    "gpt2-ws353": ("GPT-2, WS-353", "gpt2-ws353", "layer", "ws353"),
    "gpt2-abtt": ("GPT-2, WS-353, all-but-the-top", "gpt2-ws353", "all-but-the-top", "ws353"),
    "bert-length": ("BERT-base, WS-353, by context length", "bert-paragraphs", "length", "ws353"),
    "bert-levels": ("BERT-base, THINGS, by level", "bert-levels", "level", "things-rsa"),
    "bert-self-similarity": ("BERT-base, the SimLex words", "bert-simlex", "self-similarity", None),
}
BY_CONTEXTS = {
    "bert-contexts": ("BERT-base, WS-353", "ws353", {f"layer {i}": ("bert-curve", i) for i in (0, 4, 8, 11)}),
    "gpt2-contexts": (
        "GPT-2 layer 0, SimLex",
        "simlex",
        {"with positions": ("gpt2-layer-0", 0), "without": ("gpt2-layer-0-no-positions", 0)},
    ),
}


@cache
def stored(folder):
    return json.loads((folder / "results.json").read_text(encoding="utf-8"))


def curves(folder, study, task):
    """Each variant's score, low and high, with a column to a layer."""
    found = {}
    for row in stored(folder)["results"]:
        if (row["study"], row["task"]) == (study, task):
            found.setdefault(row["variant"], []).append([row["score"], row["low"], row["high"]])
    return {variant: np.array(rows, float).T for variant, rows in found.items()}


def comparisons(out):
    for model, entries in PUBLISHED.items():
        for run, task, contexts, figures in (entry for entry in entries if (out / entry[0]).is_dir()):
            about, variants = stored(out / run)["about"], curves(out / run, "layer", task)
            variant = contexts or next(iter(variants))
            for layer, published in figures.items():
                ours = variants[variant][:, about["layers"].index(layer)]
                yield model, TASKS[task], layer, variant.replace("context", about["context"]), published, ours


def print_tables(out):
    print(
        "| Model | Task | Layer | Our contexts | Published | Ours | 95% interval | |\n|---|---|--:|---|--:|--:|---|---|"
    )
    for model, task, layer, contexts, published, (score, low, high) in comparisons(out):
        # A published figure is rounded to two places.
        mark = "" if low - 0.005 <= published <= high + 0.005 else "**outside**"
        ours = f"{score:.3f} | {low:.3f} to {high:.3f}"
        print(f"| {model} | {task} | {layer} | {contexts} | {published:.2f} | {ours} | {mark} |")
    print("\n| Run | Contexts a word | Covered | Tokens | Back end |\n|---|---|---|--:|---|")
    for folder in sorted(path.parent for path in out.glob("*/results.json")):
        about = stored(folder)["about"]
        contexts = f"{about['contexts']} {about['context']}{'s' * (about['contexts'] > 1)}"
        covered = "; ".join(f"{TASKS[name]} {t['covered']:,} of {t['total']:,}" for name, t in about["tasks"].items())
        print(f"| `{folder.name}` | {contexts} | {covered} | {sum(about['tokens'].values()):,} | {about['backend']} |")


def layer_plot(out, title, run, study, task):
    found = curves(out / run, study, task)
    series = {name: Series(*rows) if np.isfinite(rows).all() else Series(rows[0]) for name, rows in found.items()}
    return LinePlot(title, "layer", "Spearman" if task else study, stored(out / run)["about"]["layers"], series)


def contexts_plot(out, title, task, lines):
    series = {}
    for name, (run, layer) in lines.items():
        found = dict(reversed(curves(out / run, "contexts", task).items()))
        series[name] = Series([rows[0, layer] for rows in found.values()])
    counts = [int(name.split()[0].replace(",", "")) for name in found]
    return LinePlot(title, "contexts", "Spearman", counts, series, log_x=True)


def plots(out):
    """Those whose runs have been made."""
    rows = list(comparisons(out))
    labels = [f"{model}, {task}, layer {layer}, {contexts}" for model, task, layer, contexts, *_ in rows]
    series = {"ours": Series(*np.array([row[-1] for row in rows]).T), "published": Series([row[-2] for row in rows])}
    yield "published", DotPlot("Ours beside the published figures", "Spearman", labels, series)
    for name, (title, run, study, task) in BY_LAYER.items():
        if (out / run).is_dir():
            yield name, layer_plot(out, title, run, study, task)
    for name, (title, task, lines) in BY_CONTEXTS.items():
        if made := {label: line for label, line in lines.items() if (out / line[0]).is_dir()}:
            yield name, contexts_plot(out, title, task, made)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("plots", type=Path)
    arguments = parser.parse_args()
    print_tables(arguments.out)
    arguments.plots.mkdir(exist_ok=True)
    for name, plot in plots(arguments.out):
        (arguments.plots / f"{name}.svg").write_text(plot_svg(plot), encoding="utf-8")


if __name__ == "__main__":
    main()
