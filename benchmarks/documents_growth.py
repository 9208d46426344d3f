"""Time and memory of `documents.Index` as the texts grow in number, beside `encode` alone in the same run.

    python benchmarks/documents_growth.py [--sizes 100000 300000 1000000] [--table T]

Each text joins the start of one of the table's glosses to the end of another, so nearly all differ.
Each size has a process of its own.
"""

import argparse
import resource
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import staticlookup
from staticlookup._table import stored_of
from staticlookup.documents import Index

BATCH = 10_000
QUERIES = 20


def make_texts(table: staticlookup.Table, count: int) -> list[str]:
    glosses = [gloss.split() for gloss in stored_of(table).part("synsets").texts("gloss")]
    random = np.random.default_rng(0)
    return [" ".join(glosses[a][:8] + glosses[b][-8:]) for a, b in random.integers(len(glosses), size=(count, 2))]


def timed(function, *arguments, **options):
    start = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - start


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def measure(source: str | None, count: int) -> dict[str, str]:
    table = staticlookup.load(source)
    texts = make_texts(table, count)
    Index(texts[:BATCH], source)  # so that neither timing pays for imports
    _, encoding = timed(lambda: [len(table.encode(texts[i : i + BATCH])) for i in range(0, count, BATCH)])
    table, before = staticlookup.load(source), peak_megabytes()  # a table that has met none of the texts
    index, indexing = timed(Index, texts, table, progress=True)
    query = statistics.median(timed(index.search, text)[1] for text in texts[:QUERIES])
    with tempfile.TemporaryDirectory() as folder:
        _, saving = timed(index.save, folder)
        memory, size = peak_megabytes() - before, Path(folder, "index.zip").stat().st_size
        del index
        index, opening = timed(Index.open, folder, table)
    return {
        "Texts": f"{count:,}",
        "Index": f"{indexing:.1f} s",
        "To `encode` alone": f"{indexing / encoding:.2f}x",
        "Peak memory added": f"{memory:,.0f} MB",
        "File": f"{size / 1e6:,.0f} MB",
        "Save": f"{saving:.1f} s",
        "Open": f"{opening:.1f} s",
        "Query": f"{1000 * query:.0f} ms",
        "10 clusters": f"{timed(index.clusters)[1]:.1f} s",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sizes", nargs="+", type=int, default=[100_000, 300_000, 1_000_000])
    parser.add_argument("--table")
    arguments = parser.parse_args()
    rows = []
    for count in arguments.sizes:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            rows.append(pool.submit(measure, arguments.table, count).result())
    print(f"| {' | '.join(rows[0])} |\n{'|---' * len(rows[0])}|")
    for row in rows:
        print(f"| {' | '.join(row.values())} |")


if __name__ == "__main__":
    main()
