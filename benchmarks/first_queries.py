"""A fresh process's first 300 queries, beside gensim on the rows that the table offers as neighbours.

python benchmarks/first_queries.py TABLE
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors

import staticlookup
from staticlookup._sources.opening import open_stored

QUERIES = 300
ROUNDS = 5
SCRIPT = """
import json, sys, time
{opening}
words, times = json.load(sys.stdin), []
for word in words:
    start = time.perf_counter()
    table.most_similar(word)
    times.append(time.perf_counter() - start)
print(json.dumps(times))
"""


def run(opening: str, words: list[str]) -> tuple[float, list[float]]:
    """The whole process's seconds, and each query's."""
    start = time.perf_counter()
    printed = subprocess.check_output(
        [sys.executable, "-c", SCRIPT.format(opening=opening)], input=json.dumps(words).encode()
    )
    return time.perf_counter() - start, json.loads(printed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table")
    source = parser.parse_args().table
    table, minor = staticlookup.load(source), open_stored(source).part("words").numbers("minor")
    offered = [key for row, key in enumerate(table) if minor is None or not minor[row]]
    words = np.random.default_rng(0).choice(offered, QUERIES, replace=False).tolist()
    exact = table.most_similar_batch(words, exact=True)
    recall = np.mean(
        [len(dict(table.most_similar(word)).keys() & dict(best)) / 10 for word, best in zip(words, exact, strict=True)]
    )
    print(f"{len(offered):,} offered rows of {table.vector_size} dimensions; recall@10 {recall:.4f}")

    with tempfile.TemporaryDirectory() as folder:
        theirs = KeyedVectors(table.vector_size)
        theirs.add_vectors(offered, table[offered])
        theirs.save(path := str(Path(folder, "gensim.kv")))
        openings = {
            "staticlookup": f"import staticlookup; table = staticlookup.load({source!r})",
            "gensim": f"from gensim.models import KeyedVectors; table = KeyedVectors.load({path!r}, mmap='r')",
        }
        rounds = {name: [] for name in openings}
        for _ in range(ROUNDS):
            for name, opening in openings.items():
                times = run(opening, words)[1]
                rounds[name].append(
                    (sum(times), times[0], statistics.median(times), max(times[1:]), run(opening, words[:1])[0])
                )
    measures = [
        f"queries 1 to {QUERIES}",
        "the first",
        "the median",
        "the slowest later one",
        "start to first neighbour",
    ]
    print("| ms | staticlookup | gensim | Ratio |\n|---|---|---|---|")
    for measure, ours, peer in zip(
        measures, *(np.median(each, axis=0) * 1000 for each in rounds.values()), strict=True
    ):
        print(f"| {measure} | {ours:.2f} | {peer:.2f} | {peer / ours:.1f} |")


if __name__ == "__main__":
    main()
