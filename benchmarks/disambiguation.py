"""Accuracy of the builder's own disambiguation on the WSD sets, which give each lemma and part of speech.

python benchmarks/disambiguation.py wsd-dev [wsd wsd-all] [--model ID] [--no-semcor] [--all-lemmas] [--work DIR]

With --all-lemmas the anchors are those of a build of all WordNet, whose work folder then has them ready.
"""

import argparse
import gc
from itertools import accumulate
from pathlib import Path

import numpy as np

from staticlookup.evaluate._tasks.catalogue import load_task
from staticlookup_builder.pipeline.encode import encode_plan, make_disambiguator, pinned_encoder
from staticlookup_builder.pipeline.inputs import open_inputs
from staticlookup_builder.pipeline.plan import make_plan
from staticlookup_builder.recipe import Recipe
from staticlookup_builder.runtime.ragged import Ragged
from staticlookup_builder.runtime.work import WorkFolder
from staticlookup_builder.teacher.shard import Job, run_job
from staticlookup_builder.teacher.tokenizer import Spans


def as_job(instances, senses):
    """One ambiguous span to an instance, whose candidates are its lemma's senses in its part of speech."""
    texts, spans, candidates = {}, [], {}
    for number, sense in enumerate(senses):
        candidates.setdefault((sense.key.partition("%")[0], sense.pos), []).append(number)
    for instance in instances:
        ends = list(accumulate(len(token) + 1 for token in instance.tokens))
        end = ends[instance.position] - 1
        text = texts.setdefault(" ".join(instance.tokens), len(texts))
        spans.append((text, end - len(instance.tokens[instance.position]), end))
    each, none = np.arange(len(spans)), np.arange(0)
    lists = Ragged.of([candidates[instance.lemma, instance.pos] for instance in instances])
    return Job(
        "wsd", Spans.of(list(texts), spans), len(senses), none, none, ambiguous=each, groups=each, candidates=lists
    )


def prepare(tasks, recipe, work, all_lemmas):
    inputs = open_inputs(recipe)
    lemmas = sorted({instance.lemma.replace("_", " ") for instances in tasks.values() for instance in instances})
    plan = make_plan(inputs, list(inputs.wordnet.senses_by_lemma) if all_lemmas else lemmas, work)
    encoder = pinned_encoder(inputs, plan, work)
    return inputs, plan, encoder, encode_plan(inputs, plan, encoder, work)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="+", choices=["wsd-dev", "wsd", "wsd-all"])
    parser.add_argument("--model", default=Recipe().model)
    parser.add_argument("--no-semcor", action="store_true")
    parser.add_argument("--all-lemmas", action="store_true")
    parser.add_argument("--work", type=Path, default=Path("out/disambiguation.work"))
    arguments = parser.parse_args()
    gc.set_threshold(200_000)
    tasks = {name: load_task(name) for name in arguments.tasks}
    recipe = Recipe(
        model=arguments.model, levels="sense", wordnet_lemmas=True, contexts=0, semcor=not arguments.no_semcor
    )
    with (work := WorkFolder(arguments.work)).locked():
        inputs, plan, encoder, encoded = prepare(tasks, recipe, work, arguments.all_lemmas)
        senses = plan.build_keys.senses
        confident = make_disambiguator(inputs, plan.build_keys, encoded)
        forced = confident._replace(anchors=confident.anchors._replace(confidence=0))
        print(f"{recipe.model} in {encoder.backend}, {'with' if inputs.semcor else 'without'} SemCor\n")
        print("| Set | Instances | First sense | F1 | Share kept as certain | Right among those |\n" + "|---" * 6 + "|")
        for name, instances in tasks.items():
            job = as_job(instances, senses)
            first = job.candidates.values[job.candidates.bounds[:-1]]
            chosen, kept = (run_job(job, encoder, work, how).senses for how in (forced, confident))
            first_right, right = (
                np.array([senses[sense].key in each.gold for sense, each in zip(answers, instances, strict=True)])
                for answers in (first, chosen)
            )
            shares = (first_right.mean(), right.mean(), (kept >= 0).mean(), right[kept >= 0].mean())
            print(f"| {name} | {len(instances):,} | {' | '.join(f'{100 * share:.1f}' for share in shares)} |")


if __name__ == "__main__":
    main()
