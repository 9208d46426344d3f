"""The speed of search and of opening, beside gensim, model2vec and raw FAISS, in one run. Needs Linux.

    python benchmarks/search_speed.py SOURCE --work DIR [--rows 200000 2000000]

SOURCE holds real vectors: a .npy matrix, a table or a vector file. Rows beyond those are derived from them.
DIR keeps each library's files for later runs: about 20 bytes for each value.
"""

import argparse
import contextlib
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path

import faiss
import numpy as np
from gensim.models import KeyedVectors
from search_peers import FIRST_NEIGHBOUR, OPEN, prepare

import staticlookup
from staticlookup._maths.linalg import Array, Floats, unit

K = 10
RECALL = 0.99
ROUNDS = 5
STARTS = 3
LONG_START = 10  # seconds; a start that takes longer is not repeated
QUERIES = 1_000
SINGLES = 100
SLOW_VALUES = 600_000_000  # limits the queries in a round for any contender that scores every row
MEMORY_REPORT = """
status = dict(line.split(':') for line in open('/proc/self/status'))
print(status['VmHWM'].split()[0], status['RssAnon'].split()[0], flush=True)"""


@dataclass(frozen=True)
class Contender:
    """Both calls take row numbers; `batch` gives each one's neighbours, itself left out."""

    name: str
    one: Callable[[int], object]
    batch: Callable[[Sequence[int]], list[list[int]]]
    singles: int = SINGLES
    batched: int = QUERIES // ROUNDS


class Judge:
    """Recall at 10 against a plain matrix product."""

    def __init__(self, rows: Floats, queries: Floats, own: Array) -> None:
        self._rows, self._queries = rows, queries
        best = np.full((len(queries), K), -1, np.float32)
        for start in range(0, len(rows), 50_000):
            scores = queries @ rows[start : start + 50_000].T
            inside = np.nonzero((own >= start) & (own < start + 50_000))
            scores[inside[0], own[inside] - start] = -1
            best = np.partition(np.hstack([best, scores]), -K)[:, -K:]
        self._bars = best.min(axis=1, keepdims=True) - 1e-6

    def cosines(self, found: Sequence[Sequence[int]]) -> Floats:
        return np.vecdot(self._rows[np.array(found)], self._queries[: len(found), None])

    def recall(self, found: Sequence[Sequence[int]]) -> float:
        return float((self.cosines(found) >= self._bars[: len(found)]).mean())


def numbers(answers: Sequence[Sequence[tuple[str, float]]]) -> list[list[int]]:
    return [[int(key[1:]) for key, _ in answer] for answer in answers]


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def raw_faiss(name: str, index: faiss.Index, rows: Floats) -> Contender:
    def batch(asked: Sequence[int]) -> list[list[int]]:
        found = index.search(rows[asked], K + 1)[1].tolist()
        return [[row for row in answer if row != own][:K] for own, answer in zip(asked, found, strict=True)]

    return Contender(name, lambda row: index.search(rows[row : row + 1], K + 1), batch)


def tuned(index: faiss.Index, ladder: list[str], recall: Callable[[], float]) -> str:
    """The first settings that reach the recall on the very queries to be timed, which makes raw FAISS a limit."""
    low, high = 0, len(ladder) - 1
    while low < high:
        middle = (low + high) // 2
        faiss.ParameterSpace().set_index_parameters(index, ladder[middle])
        low, high = (low, middle) if recall() >= RECALL else (middle + 1, high)
    faiss.ParameterSpace().set_index_parameters(index, ladder[low])
    return ladder[low]


def tuned_faiss(folder: Path, rows: Floats, asked: list[int], judge: Judge) -> dict[str, tuple[Contender, str]]:
    lists = int(len(rows) ** 0.5)
    steps = [2 ** (step / 3) for step in range(-15, 1)]
    ladders = {
        "FAISS IVF": ("ivf.faiss", [f"nprobe={lists * step:.0f},k_factor_rf={8 + 56 * step:.0f}" for step in steps]),
        "FAISS HNSW": ("hnsw.faiss", [f"efSearch={2048 * step:.0f}" for step in steps]),
    }
    contenders = {}
    for name, (file, ladder) in ladders.items():
        if (folder / file).exists():
            index = faiss.read_index(str(folder / file), faiss.IO_FLAG_MMAP_IFC)
            peer = raw_faiss(name, index, rows)
            contenders[name] = peer, tuned(index, ladder, lambda peer=peer: judge.recall(peer.batch(asked)))
    return contenders


def report_queries(contenders: list[Contender], asked: list[int], judge: Judge) -> None:
    def round_of(contender: Contender, number: int) -> tuple[float, float]:
        singles, batched = asked[number::ROUNDS][: contender.singles], asked[number::ROUNDS][-contender.batched :]
        time.sleep(0.1)  # the last contender's threads spin for a while
        one = seconds(lambda: [contender.one(row) for row in singles]) / len(singles)
        return 1e3 * one, 1e3 * seconds(lambda: contender.batch(batched)) / len(batched)

    # This also maps the pages that each will need.
    recalls = [judge.recall(each.batch(asked[: each.batched * ROUNDS])) for each in contenders]
    # Taking turns spreads any disturbance over all of them.
    results = np.median([[round_of(each, number) for each in contenders] for number in range(ROUNDS)], axis=0)
    print("| | One query, ms | Times gensim | In a batch, ms a query | Times gensim | Recall@10 |\n" + "|---" * 6 + "|")
    for contender, (one, batch), recall in zip(contenders, results, recalls, strict=True):
        gains = results[0, 0] / one, results[0, 1] / batch
        print(f"| {contender.name} | {one:.2f} | {gains[0]:.1f} | {batch:.2f} | {gains[1]:.1f} | {recall:.3f} |")


def report_other_queries(table: staticlookup.Table, rows: Floats, real: int) -> None:
    terms = np.random.default_rng(2).integers(min(real, 30_000), size=(QUERIES // 2, 8))
    for name, weights in {"analogies": [1, -1, 1], "means of eight words": [1] * 8}.items():
        own = terms[:, : len(weights)]
        judge = Judge(rows, unit(np.array(weights, np.float32) @ rows[own]), own)
        queries = [[(f"w{row}", weight) for row, weight in zip(each, weights, strict=True)] for each in own]
        start = time.perf_counter()
        answers = table.most_similar_batch(queries)
        taken, found = time.perf_counter() - start, numbers(answers)
        error = np.abs(judge.cosines(found) - [[score for _, score in answer] for answer in answers]).max()
        print(
            f"\nstaticlookup, {name}: recall {judge.recall(found):.3f}, {1e3 * taken / len(queries):.2f} ms a query "
            f"in a batch, scores within {error:.0e} of the true cosines"
        )


def fresh_process(folder: Path, code: str) -> tuple[float, float, float]:
    """Seconds from starting Python to the end of `code`, and its peak and private memory in MB."""
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, "-c", code + MEMORY_REPORT], cwd=folder, stdout=subprocess.PIPE) as process:
        peak, private = map(int, process.stdout.readline().split())
        taken = time.perf_counter() - start
        process.kill()
    return taken, peak * 1024 / 1e6, private * 1024 / 1e6


def report_starting(folder: Path, ivf_settings: str) -> None:
    scripts = [f"{OPEN[name]}\n{FIRST_NEIGHBOUR[name].format(settings=ivf_settings)}" for name in OPEN]
    runs = [[fresh_process(folder, script)] for script in scripts]
    for _ in range(STARTS - 1):
        for script, taken in zip(scripts, runs, strict=True):
            if taken[0][0] < LONG_START:
                taken.append(fresh_process(folder, script))
    results = [np.median(taken, axis=0) for taken in runs]
    gensim = results[list(OPEN).index("gensim")]
    print("\n| | Start to first neighbour, s | Times gensim | Peak memory, MB | Share of gensim's | Private, MB |")
    print("|---" * 6 + "|")
    for name, (taken, peak, private) in zip(OPEN, results, strict=True):
        gain, share = gensim[0] / taken, peak / gensim[1]
        print(f"| {name} | {taken:.2f} | {gain:.1f} | {peak:,.0f} | {share:.2f} | {private:,.0f} |")


def measure(folder: Path, real: int) -> None:
    table = staticlookup.load(folder / "staticlookup")
    gensim = KeyedVectors.load(str(folder / "gensim.kv"), mmap="r")
    rows = np.asarray(gensim.vectors)
    asked = np.random.default_rng(1).integers(real, size=QUERIES).tolist()
    judge, few = Judge(rows, rows[asked], np.array(asked)[:, None]), max(3, SLOW_VALUES // rows.size)

    def ours(exact: bool, batch: Sequence[int]) -> list[list[int]]:
        return numbers(table.most_similar_batch([f"w{row}" for row in batch], exact=exact))

    def theirs(row: int) -> list[tuple[str, float]]:
        return gensim.most_similar(f"w{row}")

    raw = tuned_faiss(folder, rows, asked, judge)
    contenders = [
        Contender("gensim", theirs, lambda batch: numbers([theirs(row) for row in batch]), few, few),
        Contender("staticlookup", lambda row: table.most_similar(f"w{row}"), partial(ours, False)),
        Contender(
            "staticlookup, exact", lambda row: table.most_similar(f"w{row}", exact=True), partial(ours, True), few, 50
        ),
        *(contender for contender, _ in raw.values()),
    ]
    report_queries(contenders, asked, judge)
    print("\n" + "; ".join(f"{name}: {settings}" for name, (_, settings) in raw.items()))
    report_other_queries(table, rows, real)
    report_starting(folder, raw["FAISS IVF"][1])


def report_opening(folders: list[Path]) -> None:
    def opening(folder: Path, code: str, repeats: int) -> float:
        compiled = compile(code, "<opening>", "exec")
        with contextlib.chdir(folder):
            return float(np.median([seconds(partial(exec, compiled, {})) for _ in range(repeats)]))

    print("\n| Open and read one vector, ms | " + " | ".join(f"{int(folder.name):,} rows" for folder in folders) + " |")
    print("|---" * (len(folders) + 1) + "|")
    for name, code in OPEN.items():
        times = (opening(folder, code, 201 if name == "staticlookup" else 1) for folder in folders)
        print(f"| {name} | " + " | ".join(f"{1e3 * taken:,.2f}" for taken in times) + " |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source")
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--rows", type=int, nargs="+", default=[200_000, 2_000_000])
    parser.add_argument("--hnsw", action="store_true", help="add FAISS's graph index, which is slow to build")
    parser.add_argument("--prepare-only", action="store_true", help="write the files and time nothing")
    arguments = parser.parse_args()
    folders = [arguments.work.resolve() / str(count) for count in arguments.rows]
    records = [prepare(folder, arguments.source, int(folder.name), arguments.hnsw) for folder in folders]
    if arguments.prepare_only:
        return
    print(", ".join(f"{name} {version(name)}" for name in ("gensim", "model2vec", "faiss-cpu", "numpy")))
    for folder, record in zip(folders, records, strict=True):
        written = ", ".join(f"{name} {taken:.1f}" for name, taken in record.items() if isinstance(taken, float))
        print(f"\n## {int(folder.name):,} rows, {record['real']:,} of them real\n")
        print(f"Processor seconds to write: {written}\n")
        measure(folder, int(record["real"]))
    report_opening(folders)


if __name__ == "__main__":
    main()
