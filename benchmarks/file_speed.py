"""Reading and writing vector files, beside gensim in the same run.

python benchmarks/file_speed.py VECTORS.txt [--rows 20000]
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors

import staticlookup
from staticlookup._sources.convert import convert
from staticlookup._sources.vector_files.reading import read_vectors


def seconds(job: Callable[[], object], repeats: int = 2) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def report(name: str, ours: float, theirs: float) -> None:
    print(f"| {name} | {ours:.3g} s | {theirs:.3g} s | {theirs / ours:,.1f}x |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vectors", type=Path)
    parser.add_argument("--rows", type=int, default=20_000)
    arguments = parser.parse_args()
    part = read_vectors(arguments.vectors)
    peer = KeyedVectors(part.matrix.shape[1])
    peer.add_vectors(list(part.keys[: arguments.rows]), part.matrix[: arguments.rows])
    print(f"{len(peer):,} rows of {peer.vector_size} dimensions\n\n| Job | staticlookup | gensim | Ratio |")
    print("|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        source, table, target = (Path(scratch, name) for name in ("gensim.out", "table", "ours.out"))
        for kind, to, binary in (("binary", "word2vec-binary", True), ("text", "word2vec", False)):
            # Both read the file that gensim writes.
            written = seconds(partial(peer.save_word2vec_format, str(source), binary=binary))
            read = seconds(partial(KeyedVectors.load_word2vec_format, str(source), binary=binary))
            report(f"Read {kind}", seconds(partial(read_vectors, source)), read)
            report(f"Read {kind}, index it and write a table", seconds(partial(convert, source, table)), read)
            report(f"Write {kind}", seconds(partial(convert, table, target, to=to)), written)
            np.testing.assert_array_equal(staticlookup.load(table).vectors, peer.vectors)


if __name__ == "__main__":
    main()
