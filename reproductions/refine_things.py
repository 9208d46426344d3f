"""THINGS scores of the steps that learn from THINGS, on objects that they never saw.

python reproductions/refine_things.py TABLE [--step STEP]...

Each fold takes a share of the odd-one-out triplets and keeps all their objects out of training. Every triplet is then
answered by a map that saw none of its three objects, and RSA is the mean over folds within the objects kept out.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from staticlookup._maths.linalg import unit
from staticlookup._maths.rsa import odd_one_out_hits, rsa
from staticlookup._sources.opening import open_stored
from staticlookup._store.data import TableData
from staticlookup.evaluate._tasks.catalogue import load_task
from staticlookup_builder.refine.chain import apply_steps, parse_steps
from staticlookup_builder.refine.judgements import object_vectors

STEPS = ["", "ridge", "siamese:loss=mse", "siamese:loss=mae", "siamese:loss=contrastive"]


def objects_only(data: TableData) -> TableData:
    """Without the synsets and levels that play no part, which saves mapping them in every fold."""
    parts, wanted = {"words": data.parts["words"]}, set(load_task("things-rsa").synsets)
    if synsets := data.parts.get("synsets"):
        parts["synsets"] = synsets.select([row for row, key in enumerate(synsets.keys) if key in wanted])
    return replace(data, parts=parts, extras={name: data.extras[name] for name in data.extras.keys() & {"contexts"}})


def fold_scores(data: TableData, step: str, fold: np.ndarray, folder: Path) -> tuple[float, float, int]:
    """RSA, and the hits and trials of the odd-one-out task."""
    things = load_task("things-rsa")
    unseen = np.unique(things.triplets[fold])
    if step:
        (folder / "unseen.txt").write_text("".join(f"{things.ids[i]}\n" for i in unseen), encoding="utf-8")
        spec = f"{step}{',' if ':' in step else ':'}holdout=0,without={folder / 'unseen.txt'}"
        data = apply_steps(data, parse_steps([spec]))
    found, _ = object_vectors(data, things)
    known = np.array([vector is not None for vector in found])
    vectors = np.zeros((len(found), data.parts["words"].matrix.shape[1]), np.float32)
    vectors[known] = unit(np.array([vector for vector in found if vector is not None]))
    similarity, among = vectors @ vectors.T, np.ix_(unseen[known[unseen]], unseen[known[unseen]])
    fold = fold[known[things.triplets[fold]].all(axis=1)]
    hits = odd_one_out_hits(similarity, things.triplets[fold], things.choices[fold])
    return rsa(similarity[among], things.similarity[among]), hits.sum(), things.choices[fold].sum()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table")
    parser.add_argument("--step", action="append")
    parser.add_argument("--folds", type=int, default=8)
    arguments = parser.parse_args()
    data = objects_only(open_stored(arguments.table).read())
    folds = np.array_split(np.random.default_rng(0).permutation(len(load_task("things-rsa").triplets)), arguments.folds)
    print("| Step | RSA | Its standard error over folds | Odd one out | Trials |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for step in arguments.step or STEPS:
            scores, hits, trials = np.array([fold_scores(data, step, fold, Path(folder)) for fold in folds]).T
            error = scores.std(ddof=1) / len(folds) ** 0.5
            cells = f"{scores.mean():.3f} | {error:.3f} | {hits.sum() / trials.sum():.1%} | {trials.sum():,.0f}"
            print(f"| {f'`{step}`' if step else 'none'} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
