"""A small build, scored at every layer from one pass: python benchmarks/layers.py FOLDER MODEL...

Every second word of MEN (a dev set), alone and in 3 contexts from WordNet's text. Scores are given with the glosses of
a word's two commonest senses, and without. The default comes first, then each layer from 0.
"""

import argparse
import csv
from dataclasses import fields, replace
from pathlib import Path

from scipy.stats import spearmanr

from staticlookup._maths.linalg import unit
from staticlookup.evaluate._tasks.catalogue import load_task
from staticlookup_builder.lexicon.wordnet import load_wordnet
from staticlookup_builder.pipeline.assemble import assemble
from staticlookup_builder.pipeline.encode import Means, encode_plan
from staticlookup_builder.pipeline.inputs import open_inputs
from staticlookup_builder.pipeline.plan import make_plan
from staticlookup_builder.recipe import Recipe
from staticlookup_builder.runtime.work import WorkFolder
from staticlookup_builder.teacher.encoder import Encoder
from staticlookup_builder.teacher.shard import RowStatistics


def at_layers(encoded, layers, width):
    def mean(vectors):
        return sum(vectors[..., layer * width : (layer + 1) * width] for layer in layers) / len(layers)

    sources = {field.name: getattr(encoded, field.name) for field in fields(encoded)}
    rows = {
        name: replace(source, vectors=mean(source.vectors))
        for name, source in sources.items()
        if isinstance(source, RowStatistics)
    }
    return replace(encoded, **rows, means=Means(mean(encoded.means.background)))


def write_glossary(path, words):
    wordnet = load_wordnet(None)
    with path.open("w", encoding="utf-8", newline="") as file:
        sheet = csv.writer(file)
        sheet.writerow(["word", "definition"])
        for word in words:
            senses = sorted(wordnet.senses_by_lemma.get(word, []), key=lambda sense: -sense.tag_count)
            sheet.writerows([word, wordnet.synsets[sense.synset].definition] for sense in senses[:2])


def score(words, men):
    vectors = dict(zip(words.keys, unit(words.matrix), strict=True))
    known = [(vectors[a] @ vectors[b], rating) for a, b, rating in men if a in vectors and b in vectors]
    return spearmanr(known).statistic


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--precision", default="fp32", choices=["fp32", "bf16"])
    arguments = parser.parse_args()
    task = load_task("men")
    men = [(a.lower(), b.lower(), rating) for (a, b), rating in zip(task.word_pairs, task.ratings, strict=True)]
    words = sorted({word.lower() for word in task.words})[::2]
    arguments.folder.mkdir(parents=True, exist_ok=True)
    write_glossary(glossary := arguments.folder / "glossary.csv", words)
    work = WorkFolder(arguments.folder / "work")
    for name in arguments.models:
        recipe = Recipe(model=name, glossary=glossary, corpus="wordnet:", contexts=3, pieces=300, levels="word")
        inputs = open_inputs(recipe)
        layers = tuple(range(inputs.model.depth + 1))
        encoder = Encoder(inputs.model, layers, arguments.precision, inputs.device, each_layer=True)
        with work.locked():
            plan = make_plan(inputs, words, work)
            encoded = encode_plan(inputs, plan, encoder, work)
        for title, weight in (("glosses", recipe.gloss_weight), ("none", 0)):
            blended = replace(inputs, recipe=recipe.model_copy(update={"gloss_weight": weight}))
            choices = [list(inputs.layers), *([layer] for layer in layers)]
            tables = (assemble(blended, plan, at_layers(encoded, each, inputs.model.width), "") for each in choices)
            scores = [f"{score(table.parts['words'], men):.3f}" for table in tables]
            print(f"{name}, {title}: {scores[0]} at the default {inputs.layers};", *scores[1:], flush=True)


if __name__ == "__main__":
    main()
