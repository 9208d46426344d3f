"""The time of `rsa` with its interval and permutation test, beside rsatoolbox on the same matrices in one run.

    python benchmarks/rsa_speed.py [--stimuli 1000] [--permutations 10000] [--theirs 50]

Ours is the whole call, from a square array and words to the result. rsatoolbox reorders and compares a matrix for each
permutation; it runs only `--theirs` of them, and its time is scaled up.
"""

import argparse
import time

import numpy as np
from rsatoolbox.rdm import RDMs, compare
from scipy.spatial.distance import pdist, squareform

import staticlookup
from staticlookup.analysis import rsa


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--stimuli", type=int, default=1000)
    parser.add_argument("--permutations", type=int, default=10_000)
    parser.add_argument("--theirs", type=int, default=50)
    options = parser.parse_args()
    table, random = staticlookup.load(), np.random.default_rng(0)
    words = table.index_to_key[1000 : 1000 + options.stimuli]
    vectors = table[words]
    distances = squareform(pdist(vectors + random.normal(0, 2 * vectors.std(), vectors.shape), "cosine"))

    start = time.perf_counter()
    ours = rsa(distances, words, table=table, permutations=options.permutations)
    our_seconds = time.perf_counter() - start

    model, data = RDMs(pdist(vectors, "cosine")[None]), RDMs(distances[None])
    score = compare(model, data, "spearman").item()
    start = time.perf_counter()
    for _ in range(options.theirs):
        model.reorder(random.permutation(len(words)))
        compare(model, data, "spearman")
    their_seconds = (time.perf_counter() - start) * options.permutations / options.theirs

    print(f"{len(words):,} stimuli, {options.permutations:,} permutations")
    print(f"staticlookup  {our_seconds:8.1f} s  score {ours.score:.6f}")
    print(f"rsatoolbox    {their_seconds:8.1f} s  score {score:.6f}  {their_seconds / our_seconds:.0f} times as long")


if __name__ == "__main__":
    main()
