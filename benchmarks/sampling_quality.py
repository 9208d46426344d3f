"""Tables built from shared sentences beside those from uniform sampling: tokens to a context, and the dev sets' scores.

python benchmarks/sampling_quality.py CORPUS... --out DIR [--set KEY=VALUE]... [--neighbours WORD...]

The recipe is the default one, with all-MiniLM-L6-v2 and the word level, but for any --set. Run it again to resume.
"""

import argparse
import gc
from pathlib import Path

import numpy as np

from staticlookup.evaluate import evaluate
from staticlookup_builder import build
from staticlookup_builder.pipeline.inputs import open_inputs
from staticlookup_builder.pipeline.plan import choose_vocabulary, make_plan
from staticlookup_builder.recipe import assigns_senses, load_recipe, parse_setting
from staticlookup_builder.runtime.work import WorkFolder

PAIRS = ["men-disjoint", "simverb-disjoint", "rw-disjoint"]
SENSES = ["men-maxsim", "simverb-maxsim", "wsd-dev", "wic-train"]
SETTINGS = {"model": "sentence-transformers/all-MiniLM-L6-v2", "levels": "word"}
# The blend hides part of what the contexts do, so they are scored alone too.
SOURCES = {"blend": {}, "contexts alone": {"alone_weight": 0, "gloss_weight": 0, "example_weight": 0}}
WAYS = ("uniform", "shared")


def describe_sample(recipe, folder):
    inputs = open_inputs(recipe)
    with (work := WorkFolder(folder)).locked():
        sample = make_plan(inputs, choose_vocabulary(inputs, work), work).sample
    tokens = np.array([len(ids) + 2 for ids in inputs.model.tokenizer.ids(sample.texts)])
    commas = np.array([text.count(",") for text in sample.texts])
    print(
        f"{recipe.sampling}: {len(sample.text):,} contexts in {len(tokens):,} sentences, "
        f"{tokens.sum() / len(sample.text):.2f} tokens encoded to a context; the mean context has "
        f"{tokens[sample.text].mean():.1f} tokens, and {(commas[sample.text] >= 5).mean():.1%} have five commas or more"
    )


def compare(tables, tasks):
    print("| Task | Items | Uniform | Shared | Difference, with its 95% interval |\n|---|---|---|---|---|")
    results = evaluate(tables, tasks).results
    for uniform, shared in zip(results[::2], results[1::2], strict=True):
        gap = shared.comparison
        scores = f"{uniform.score:.3f} | {shared.score:.3f} | {gap.difference:+.3f}, {gap.low:+.3f} to {gap.high:+.3f}"
        print(f"| {shared.task} | {gap.shared:,} | {scores} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", nargs="+")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--set", action="append", default=[], type=parse_setting)
    parser.add_argument("--neighbours", nargs="+", default=[])
    arguments = parser.parse_args()
    gc.set_threshold(200_000)
    recipe = load_recipe(None, SETTINGS | dict(arguments.set) | {"corpus": arguments.corpus})
    work = arguments.out / "work"
    for way in WAYS:
        describe_sample(load_recipe(recipe, {"sampling": way}), work)
    for sources, weights in SOURCES.items():
        tables = {
            way: build(arguments.out / f"{way} {sources}", recipe, work=work, sampling=way, **weights) for way in WAYS
        }
        print(f"\nRows from the {sources}:")
        compare(tables, PAIRS + SENSES if assigns_senses(recipe) else PAIRS)
        for word in arguments.neighbours:
            for way, table in tables.items():
                print(f"{word}, {way}:", ", ".join(key for key, _ in table.most_similar(word)))


if __name__ == "__main__":
    main()
