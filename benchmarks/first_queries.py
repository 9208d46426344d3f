"""A fresh process's first queries, beside gensim on the rows that the table offers as neighbours.

python benchmarks/first_queries.py [TABLE]

gensim has no filters, so it answers a plain query in their place.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from fresh import add_wall_flag, run
from gensim.models import KeyedVectors

import staticlookup
from staticlookup._sources.opening import open_stored

QUERIES = 300
# Each takes three words. A vector lies between two words, as a phrase's does.
KINDS = {
    "A word": "table.most_similar(a)",
    "A vector": "table.most_similar(table[a] + table[b])",
    "An analogy": "table.most_similar([a, b], [c])",
    "A word, among the nouns": "table.most_similar(a, pos='n')",
    "A word, without its variants": "table.most_similar(a, exclude_variants=True)",
}
SCRIPT = """
{opening}
times = []
for kind, queries in given:
    query = eval(f"lambda a, b, c: {{kind}}")
    times.append([])
    for words in queries:
        start = clock()
        query(*words)
        times[-1].append(clock() - start)
print(json.dumps(times))
"""


def recall(table: staticlookup.Table, kind: str, queries: list[list[str]]) -> float:
    usual, exact = (eval(f"lambda table, a, b, c: {each}") for each in (kind, f"{kind[:-1]}, exact=True)"))
    return np.mean([len(set(usual(table, *words)) & set(exact(table, *words))) / 10 for words in queries])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", nargs="?", default="bundled")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--checked", type=int, default=100, help="queries of each kind to compare with exact search")
    add_wall_flag(parser)
    arguments = parser.parse_args()
    source = arguments.table
    table, minor = staticlookup.load(source), open_stored(source).part("words").numbers("minor")
    offered = [key for row, key in enumerate(table) if minor is None or not minor[row]]
    queries = np.random.default_rng(0).choice(offered, (len(KINDS), QUERIES, 3)).tolist()
    ours = list(zip(KINDS.values(), queries, strict=True))

    with tempfile.TemporaryDirectory() as folder:
        peer = KeyedVectors(table.vector_size)
        peer.add_vectors(offered, table[offered])
        peer.save(path := str(Path(folder, "gensim.kv")))
        contenders = [
            (f"import staticlookup; table = staticlookup.load({source!r})", ours),
            (f"from gensim.models import KeyedVectors; table = KeyedVectors.load({path!r}, mmap='r')", ours[:3]),
        ]
        times, starts = ([], []), ([], [])
        for _ in range(arguments.rounds):
            for (opening, kinds), own_times, own_starts in zip(contenders, times, starts, strict=True):
                script = SCRIPT.format(opening=opening)
                own_times.append(run(script, kinds, arguments.wall)[1])
                own_starts.append(run(script, [(ours[0][0], queries[0][:1])], arguments.wall)[0])
    own, theirs = (1000 * np.median(each, axis=0) for each in times)
    print(f"{len(offered):,} searchable rows of {table.vector_size} dimensions; queries 1 to {QUERIES} of each kind\n")
    print("| ms | Mean | gensim | Ratio | First | Median | Slowest later | Recall@10 |\n" + "|---" * 8 + "|")
    for name, (kind, asked), each, peer in zip(KINDS, ours, own, theirs[[0, 1, 2, 0, 0]].mean(axis=1), strict=True):
        found = f"{recall(table, kind, asked[: arguments.checked]):.4f}" if arguments.checked else ""
        spread = f"{each[0]:.1f} | {np.median(each):.3f} | {each[1:].max():.2f}"
        print(f"| {name} | {each.mean():.3f} | {peer:.2f} | {peer / each.mean():.1f} | {spread} | {found} |")
    start, peer = 1000 * np.median(starts, axis=1)
    print(f"| From starting Python to the first neighbour | {start:.0f} | {peer:.0f} | {peer / start:.1f} | | | | |")


if __name__ == "__main__":
    main()
