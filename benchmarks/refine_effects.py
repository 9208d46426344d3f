"""What each step of `builder refine` does to a table's scores, as the Markdown table of reproductions/survey.md.

python benchmarks/refine_effects.py TABLE [--imported TABLE] [--step CHAIN]...

Pairs with an unknown word are skipped. For intervals and other tasks, run `staticlookup eval` on a refined table.
"""

import argparse
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

import staticlookup
from staticlookup._lookup.lexicon import Lexicon
from staticlookup._maths.linalg import unit
from staticlookup._maths.rsa import rsa
from staticlookup._maths.statistics import Statistic
from staticlookup._sources.opening import open_stored
from staticlookup._store.data import TableData
from staticlookup._store.write import write_table
from staticlookup.evaluate._tasks.catalogue import load_task
from staticlookup_builder.refine.chain import apply_steps, parse_steps
from staticlookup_builder.refine.judgements import object_vectors
from staticlookup_builder.refine.step import find_pairs
from staticlookup_builder.train.optimise import RatedPairs

CHAINS = [
    "",
    *["abtt", "standardise", "whiten", "spectrum:2", "pca:128", "raunak:128", "clusters"],
    "hypernyms:without=all",
    "retrofit:without=all",
    "counter-fit:without=all",
    "counter-fit:synonyms=none,without=all,post=linear",
    "counter-fit:synonyms=none,without=all,post=linear,rho=0",
    "counter-fit:synonyms=none",
    "attract-repel:without=all",
    "lear:without=all",
    *["ridge", "siamese", "distil"],
]
PAIR_SETS = {"men-disjoint": "MEN (dev)", "simverb-disjoint": "SimVerb (dev)", "simlex": "SimLex", "ws353": "WS-353"}
EXTRA_NEEDED = {"siamese": "contexts", "distil": "sentences"}
task = cache(load_task)


def refined(data: TableData, chain: str) -> TableData:
    """Without the parts and extras that are not scored, since carrying them takes longer than most steps."""
    steps = parse_steps(chain.split())
    needed = {EXTRA_NEEDED.get(step.name) for step in steps}
    parts = {name: part for name, part in data.parts.items() if name not in ("senses", "concepts")}
    return apply_steps(replace(data, parts=parts, extras={n: data.extras[n] for n in needed & set(data.extras)}), steps)


def pair_scores(data: TableData, names: list[str]) -> list[float]:
    words = data.parts["words"]
    find, scores = Lexicon(words.keys).find, []
    for pairs in map(task, names):
        rows, known, _ = find_pairs(pairs.word_pairs, find, find)
        scores.append(
            Statistic.spearman(RatedPairs(rows, pairs.ratings[known]).cosines(words.matrix), pairs.ratings[known]).score
        )
    return scores


def sts_score(data: TableData) -> float:
    pairs, parts = task("stsb"), {name: part for name, part in data.parts.items() if name != "synsets"}
    with tempfile.TemporaryDirectory() as folder:
        write_table(Path(folder, "table"), TableData(parts, data.about))
        table = staticlookup.load(Path(folder, "table"))
        return Statistic.spearman(np.vecdot(table.encode(pairs.first), table.encode(pairs.second)), pairs.ratings).score


def things_score(data: TableData) -> float | None:
    if "human-judgements" in data.about.get("knowledge", ()):
        return None  # the objects that a step was trained on are no test of it: see reproductions/
    things = task("things-rsa")
    found, _ = object_vectors(data, things)
    known = [i for i, vector in enumerate(found) if vector is not None]
    vectors = unit(np.array([found[i] for i in known]))
    return rsa(vectors @ vectors.T, things.similarity[np.ix_(known, known)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", help="a built table with synsets, kept contexts and kept sentences")
    parser.add_argument("--imported", help="a table of words alone, whose SimLex score is shown beside it")
    parser.add_argument("--step", action="append", help="a step, or several in one argument; by default, each step")
    arguments = parser.parse_args()
    built = open_stored(arguments.table).read()
    imported = open_stored(arguments.imported).read() if arguments.imported else None
    header = ["Step", *PAIR_SETS.values(), "STS-B", "THINGS", *(["Imported: SimLex"] if imported else [])]
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for chain in arguments.step or CHAINS:
        data = refined(built, chain)
        scores = [*pair_scores(data, list(PAIR_SETS)), sts_score(data), things_score(data)]
        if imported:
            is_trained = any(name in chain for name in EXTRA_NEEDED)
            scores += [None] if is_trained else pair_scores(refined(imported, chain), ["simlex"])
        cells = ["" if score is None else f"{score:.3f}" for score in scores]
        print(f"| {f'`{chain}`' if chain else 'none'} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
