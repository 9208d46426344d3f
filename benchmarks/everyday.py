"""Everyday terms and what a table makes of them: python -m benchmarks.everyday [--table TABLE] [PROBES ...]

A probe is a query and the answers that would do, joined by `|`. Those of everyday_terms.tsv are model-labelled; its odd
rows are the dev half. It also gives the share of Google's analogies that are right with every row as a rival.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np

import staticlookup
from staticlookup.evaluate._tasks.catalogue import load_task

FIRST, ANALOGIES = 5, 2000


def plain(word: str) -> str:
    return word.lower().replace("-", "").replace(" ", "").removesuffix("s")


def read_probes(path: Path) -> list[list[str]]:
    return [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()[1:]]


def answered(table: staticlookup.Table, probes: list[list[str]], show: bool) -> float:
    right = 0
    for query, expected in probes:
        match = table.lookup(query)
        found = [key for key, _ in table.most_similar(match.key or match.vector, topn=FIRST, exclude_variants=True)]
        right += (is_right := not set(map(plain, found)).isdisjoint(map(plain, expected.split("|"))))
        if show and not is_right:
            print(f"  {query}: {', '.join(found)}")
    return right / len(probes)


def analogies(table: staticlookup.Table) -> float:
    """A seeded sample of the questions. As in gensim, no case of the three given words may answer; a tie is wrong."""
    questions = [each for relation in load_task("google").values() for each in relation]
    rows, keys, right = table.get_normed_vectors(), np.array([key.lower() for key in table]), 0
    chosen = [questions[i] for i in np.random.default_rng(0).permutation(len(questions))[:ANALOGIES]]
    for start in range(0, len(chosen), 200):
        block = chosen[start : start + 200]
        a, b, c = (table.lookup_batch([each[i] for each in block]).vectors for i in range(3))
        a, b, c = (each / np.linalg.norm(each, axis=1, keepdims=True) for each in (a, b, c))
        for question, scores in zip(block, (b + c - a) @ rows.T, strict=True):
            best = np.argpartition(-scores, 20)[:20]
            best = best[~np.isin(keys[best], [word.lower() for word in question[:3]])]
            winners = best[scores[best] > scores[best].max() - 1e-6]
            right += (keys[winners] == question.answers[0].lower()).all()
    return right / len(chosen)


def own_rows(table: staticlookup.Table) -> float:
    """The share of the words whose row no other word has, unless that is another spelling of it."""
    words = {(row.tobytes(), plain(key)) for key, row in zip(table, table.vectors, strict=True)}
    holders = Counter(row for row, _ in words)
    return sum(holders[row] == 1 for row, _ in words) / len(words)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("probes", nargs="*", type=Path)
    parser.add_argument("--table", default="bundled")
    parser.add_argument("--show", action="store_true", help="print the lists that have no right answer")
    arguments = parser.parse_args()
    table, own = staticlookup.load(arguments.table), read_probes(Path(__file__).with_name("everyday_terms.tsv"))
    sets = {"dev": own[::2], "test": own[1::2]} | {path.name: read_probes(path) for path in arguments.probes}
    for name, probes in sets.items():
        print(f"{name}: a right answer in the first {FIRST} for {answered(table, probes, arguments.show):.1%}")
    print(f"words with a row of their own: {own_rows(table):.2%}")
    print(f"analogies, with every row as a rival: {analogies(table):.3f}")


if __name__ == "__main__":
    main()
