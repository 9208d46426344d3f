"""The speed and the figures of `staticlookup eval` beside gensim's evaluations, on the same vectors in one run.

    python benchmarks/eval_speed.py [--table T]

Both sides start with the vectors open and end with a score. Ours includes checking and reading the data, the bootstrap
intervals, and on the analogies both 3CosAdd and 3CosMul.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from gensim.models import KeyedVectors

import staticlookup
from staticlookup.evaluate import evaluate
from staticlookup.evaluate._datasets import GOOGLE, DataFolder
from staticlookup.evaluate._tasks.catalogue import GROUPS, load_task

T = TypeVar("T")


def timed(work: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def gensim_pairs(theirs: KeyedVectors, name: str) -> tuple[float, float]:
    """gensim reads only three tab-separated columns, so each set is written out that way first."""
    pairs = load_task(name)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "pairs.tsv"
        rows = zip(pairs.first, pairs.second, pairs.ratings, strict=True)
        path.write_text("".join(f"{a}\t{b}\t{rating}\n" for a, b, rating in rows), encoding="utf-8")
        (_, spearman, _), seconds = timed(partial(theirs.evaluate_word_pairs, path))
    return spearman[0], seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--table")
    source = parser.parse_args().table
    table = staticlookup.load(source)
    theirs = KeyedVectors(table.vector_size)
    theirs.add_vectors(list(table), table.vectors)
    theirs.fill_norms()
    print(f"{len(table):,} words in {table.vector_size} dimensions")

    evaluation, our_seconds = timed(partial(evaluate, table, "pairs", match="gensim"))
    scores, seconds = zip(*(gensim_pairs(theirs, task.name) for task in GROUPS["pairs"]), strict=True)
    gap = max(abs(result.score - score) for result, score in zip(evaluation.results, scores, strict=True))
    print(f"{len(scores)} pair tasks: {our_seconds:.2f} s, gensim {sum(seconds):.2f} s; largest gap in score {gap:.0e}")
    command = [sys.executable, "-c", "from staticlookup._cli import main; main()", "eval", "pairs"]
    command += ["--table", source] if source else []
    _, whole = timed(partial(subprocess.run, command, check=True, capture_output=True))
    print(f"`staticlookup eval pairs`, from start to exit: {whole:.2f} s")

    [questions] = DataFolder().files(GOOGLE)
    evaluation, our_seconds = timed(partial(evaluate, table, "google", match="gensim"))
    (_, sections), their_seconds = timed(partial(theirs.evaluate_word_analogies, questions))
    ours, right, wrong = evaluation.results[0], len(sections[-1]["correct"]), len(sections[-1]["incorrect"])
    print(f"Google analogies: {our_seconds:.2f} s, gensim {their_seconds:.2f} s, {their_seconds / our_seconds:.1f}x")
    print(f"  right: {round(ours.score * ours.scored):,} of {ours.scored:,}, gensim {right:,} of {right + wrong:,}")


if __name__ == "__main__":
    main()
