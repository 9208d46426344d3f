"""Time and peak memory of `builder refine` on a large table: python benchmarks/refine_scale.py [STEP]...

The vectors are random, and the keys are WordNet's lemmas, so that the lexical steps meet all of its constraints.
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

STEPS = [
    *["abtt", "standardise", "clusters"],  # whiten, spectrum, pca and raunak run the code of abtt
    *["hypernyms", "retrofit", "ridge", "align:{table}"],
]


def write_source(folder: Path, rows: int, width: int) -> None:
    import numpy as np

    from staticlookup._store.data import Part, TableData
    from staticlookup._store.write import write_table
    from staticlookup_builder.lexicon.wordnet import load_wordnet

    keys = list(load_wordnet().senses_by_lemma)[:rows]
    keys += [f"word{i}" for i in range(rows - len(keys))]
    vectors = np.random.default_rng(0).standard_normal((rows, width), np.float32)
    vectors *= np.geomspace(3, 0.3, width, dtype=np.float32)
    write_table(folder, TableData({"words": Part(keys, vectors)}))


def run(table: Path, chain: str) -> tuple[float, int]:
    """Seconds and peak resident bytes of the whole command, the mapped source included."""
    steps = [part for step in chain.split() for part in ("--step", step.format(table=table))]
    command = [sys.executable, "-c", "from staticlookup_builder.cli import main; main()", "refine"]
    start = time.perf_counter()
    process = subprocess.Popen([*command, str(table), str(table.with_name("out")), *steps], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{chain} failed")
    return time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", nargs="*", default=STEPS, help="a step, or several in one argument for a chain")
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--width", type=int, default=768)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "table")
        # A child's peak memory counts its parent's, so this process must stay small.
        writer = multiprocessing.Process(target=write_source, args=(table, arguments.rows, arguments.width))
        writer.start()
        writer.join()
        print("| Step | Seconds | Peak memory, in matrices |\n|---|---|---|")
        for chain in arguments.steps:
            seconds, peak = run(table, chain)
            matrices = peak / (4 * arguments.rows * arguments.width)
            print(f"| `{chain.removesuffix(':{table}')}` | {seconds:.0f} | {matrices:.2f} |", flush=True)


if __name__ == "__main__":
    main()
