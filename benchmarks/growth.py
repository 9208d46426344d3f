"""How processor time and peak memory grow with ten times the input: python benchmarks/growth.py [JOB]...

The text is drawn from made-up words by Zipf's law. Builds use one layer of random weights behind a real tokenizer, so
that the model's share stays small. Each run is a forked process, which does not pay for the imports.
"""

import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import transformers
from transformers import AutoTokenizer, BertConfig, BertModel

import staticlookup
from staticlookup._files.pairs import Pairs
from staticlookup._sources.vector_files.reading import read_vectors
from staticlookup._store.data import Part, TableData
from staticlookup._store.write import write_table
from staticlookup_builder import build

TOKENIZER = "sentence-transformers/all-MiniLM-L6-v2"
WIDTH = 64
TABLE_ROWS = 100_000
SYLLABLES = [consonant + vowel for consonant in "bdklmnprst" for vowel in "aeiou"]


def words(count: int) -> list[str]:
    base = len(SYLLABLES)
    return ["".join(SYLLABLES[n // base**i % base] for i in range(4) if n >= base**i) for n in range(1, count + 1)]


def sentences(count: int, vocabulary: int) -> list[str]:
    known = np.array(words(vocabulary), object)
    ranks = (vocabulary ** np.random.default_rng(0).random((count, 12))).astype(int) - 1
    return [" ".join(row) + "." for row in known[ranks].tolist()]


def write_inputs(folder: Path) -> None:
    transformers.logging.disable_progress_bar()
    tokenizer = AutoTokenizer.from_pretrained(TOKENIZER)
    config = BertConfig(hidden_size=WIDTH, num_hidden_layers=1, num_attention_heads=1, intermediate_size=WIDTH)
    BertModel(config).save_pretrained(folder / "model")
    tokenizer.save_pretrained(folder / "model")
    random = np.random.default_rng(0)
    centres = random.standard_normal((1_000, WIDTH), np.float32)
    vectors = centres[random.integers(1_000, size=TABLE_ROWS)] + random.standard_normal((TABLE_ROWS, WIDTH), np.float32)
    write_table(folder / "table", TableData({"words": Part(words(TABLE_ROWS), vectors)}))
    for scale in (1, 10):
        (folder / f"corpus{scale}.txt").write_text("\n".join(sentences(150_000 * scale, 200_000)))
        (folder / f"words{scale}.txt").write_text("\n".join(words(20_000 * scale)))
        (folder / f"texts{scale}.txt").write_text("\n".join(sentences(10_000 * scale, TABLE_ROWS)))
        (folder / f"pairs{scale}.csv").write_text("".join(f"{word},a,1.5\n" for word in words(20_000 * scale)))
        row = " 0.123456" * WIDTH + "\n"
        (folder / f"vectors{scale}.txt").write_text("".join(word + row for word in words(20_000 * scale)))


def building(folder: Path, **settings: Any) -> Callable[[], object]:
    common = {"model": str(folder / "model"), "levels": "word", "precision": "fp32", "pieces": 0, "contexts": 1}
    return partial(build, Path(tempfile.mkdtemp(dir=folder), "out"), device="cpu", **(common | settings))


def corpus(folder: Path, scale: int) -> Callable[[], object]:
    return building(folder, corpus=str(folder / f"corpus{scale}.txt"), common_words=2_000)


def vocabulary(folder: Path, scale: int) -> Callable[[], object]:
    return building(folder, corpus=str(folder / "corpus1.txt"), vocab=str(folder / f"words{scale}.txt"))


def queries(folder: Path, scale: int) -> Callable[[], object]:
    table = staticlookup.load(folder / "table")
    table.most_similar_batch(words(100))
    return partial(table.most_similar_batch, words(2_000 * scale))


def texts(folder: Path, scale: int) -> Callable[[], object]:
    table = staticlookup.load(folder / "table")
    table.encode(words(2))
    return partial(table.encode, (folder / f"texts{scale}.txt").read_text().split("\n"))


def vector_file(folder: Path, scale: int) -> Callable[[], object]:
    return partial(read_vectors, folder / f"vectors{scale}.txt")


def pair_file(folder: Path, scale: int) -> Callable[[], object]:
    return partial(Pairs.read, folder / f"pairs{scale}.csv")


JOBS = {job.__name__: job for job in (corpus, vocabulary, queries, texts, vector_file, pair_file)}


def measure(name: str, folder: Path, scale: int) -> tuple[float, float]:
    """Processor seconds, and the peak of resident megabytes above those at the start."""
    run = JOBS[name](folder, scale)
    resident, start = psutil.Process().memory_info().rss, time.process_time()
    run()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.process_time() - start, (peak - resident) / 1e6


def in_a_child(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        in_a_child(write_inputs, folder)
        print(f"the smaller corpus has {(folder / 'corpus1.txt').stat().st_size / 1e6:.0f} MB")
        print("| Job | Seconds | At ten times | Ratio | MB | At ten times | Ratio |", flush=True)
        for job in sys.argv[1:] or JOBS:
            (time1, peak1), (time10, peak10) = (in_a_child(measure, job, folder, scale) for scale in (1, 10))
            cells = f"{time1:.2f} | {time10:.2f} | {time10 / time1:.1f} | {peak1:.0f} | {peak10:.0f}"
            print(f"| {job} | {cells} | {peak10 / peak1:.1f} |", flush=True)


if __name__ == "__main__":
    main()
