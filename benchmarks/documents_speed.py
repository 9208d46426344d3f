"""Time, memory and size of `documents.Index`, beside bm25s in the same run.

    pip install bm25s
    python benchmarks/documents_speed.py [--sizes 10000 100000 1000000] [--table T]

Each text joins the start of one of the table's glosses to the end of another, and has an id and a year. A query is the
first six words of a gloss, and none is asked twice.

bm25s has Snowball's stems and its own stop words, and its time includes tokenising; it is left out above 100,000
texts. Times are of the processor, in one thread, but those of files are by the clock. Each size is made in a process
of its own, and opened in another.
"""

import argparse
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import psutil

import staticlookup
from staticlookup._table import stored_of
from staticlookup.documents import Index

QUERIES, ROUNDS, JOBS = 60, 5, 7
MOST_FOR_THE_PEER = 100_000


def make_texts(table, count):
    glosses = [gloss.split() for gloss in stored_of(table).part("synsets").texts("gloss")]
    random = np.random.default_rng(0)
    queries = [" ".join(glosses[a][:6]) for a in random.integers(len(glosses), size=QUERIES * ROUNDS * JOBS)]
    pairs = random.integers(len(glosses), size=(count, 2)).tolist()
    return [" ".join(glosses[a][:8] + glosses[b][-8:]) for a, b in pairs], queries


def timed(function, *arguments, clock=time.process_time, **options):
    start = clock()
    return function(*arguments, **options), clock() - start


def megabytes():
    return psutil.Process().memory_info().rss / 1e6


def bm25s_of(texts):
    import bm25s
    import Stemmer

    stemmer, peer = Stemmer.Stemmer("english"), bm25s.BM25()

    def tokens(some):
        return bm25s.tokenize(some, stopwords="en", stemmer=stemmer, show_progress=False)

    _, seconds = timed(lambda: peer.index(tokens(texts), show_progress=False))
    return lambda queries: peer.retrieve(tokens(queries), k=10, show_progress=False), seconds


def make(source, count, folder):
    table = staticlookup.load(source)
    texts, queries = make_texts(table, count)
    ids, metadata = [f"text-{i}" for i in range(count)], [{"year": 2000 + i % 25} for i in range(count)]
    Index(texts[:1000], table).search(queries[0])  # so that nothing pays for imports and the table
    before = megabytes()
    index, indexing = timed(Index, texts, table, ids=ids, metadata=metadata)
    index.search(queries[0])
    row = {
        "Texts": f"{count:,}",
        "Indexing": f"{indexing:.2f} s",
        "Memory beyond the texts": f"{megabytes() - before:.0f} MB",
    }
    jobs = {
        "A query": lambda some: list(map(index.search, some)),
        "In a batch": index.search_batch,
        "With a filter": lambda some: [index.search(query, where={"year": {"gte": 2020}}) for query in some],
        "By keywords": lambda some: index.search_batch(some, mode="keyword"),
        "By vectors": lambda some: index.search_batch(some, mode="vector"),
    }
    if count <= MOST_FOR_THE_PEER:
        peer, seconds = bm25s_of(texts)
        row["bm25s: indexing"] = f"{seconds:.2f} s"
        jobs |= {"bm25s: a query": lambda some: list(map(peer, some)), "bm25s: in a batch": peer}
    times = {name: [] for name in jobs}
    for turn, (name, job) in enumerate(list(jobs.items()) * ROUNDS):
        times[name].append(timed(job, queries[turn :: ROUNDS * JOBS])[1] / QUERIES)
    row |= {name: f"{1000 * statistics.median(own):.2f} ms" for name, own in times.items()}
    row["Saving"] = f"{timed(index.save, folder, clock=time.perf_counter)[1]:.2f} s"
    return row | {"File": f"{Path(folder, 'index.sqlite').stat().st_size / 1e6:.0f} MB"}, sum(map(len, texts)) / 1e6


def reopen(source, folder, text_megabytes):
    def both(function, *arguments):
        (result, processor), wall = timed(timed, function, *arguments, clock=time.perf_counter)
        return result, f"{wall:.2f} s ({processor:.2f})"

    def change():
        changed.add(["A text in place of another"], ids=["text-5000"])
        changed.save(folder)

    table = staticlookup.load(source)
    Index(["The table's own rows are read unrebootably"], table).search("once")
    before = megabytes()
    index, opening = both(Index.open, folder, table)
    _, first = both(index.search, "a small dog")
    memory = megabytes() - before - text_megabytes
    changed = Index.open(folder, table)
    return {
        "Opening (processor)": opening,
        "The first query (processor)": first,
        "Memory beyond the texts, opened": f"{memory:.0f} MB",
        "Replacing a text and saving (processor)": both(change)[1],
    }


def apart(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sizes", nargs="+", type=int, default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--table")
    arguments = parser.parse_args()
    columns = []
    for count in arguments.sizes:
        with tempfile.TemporaryDirectory() as folder:
            made, text_megabytes = apart(make, arguments.table, count, folder)
            columns.append(made | apart(reopen, arguments.table, folder, text_megabytes))
    for name in columns[0]:
        print(f"| {name} | {' | '.join(column.get(name, '') for column in columns)} |")


if __name__ == "__main__":
    main()
