"""The speed of `Table.encode` beside model2vec at the same width, in one run.

    python benchmarks/encode_speed.py TEXTS [--table T] [--model2vec ID]

TEXTS has one text to a line, and may be compressed. Without --model2vec, the peer is made from MiniLM's tokenizer
and a random matrix of the table's width, which does the same work as a published model of that width.
"""

import argparse
import io
import tempfile
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from model2vec import StaticModel
from tokenizers import Tokenizer

import staticlookup
from staticlookup._userfiles import compression

TOKENIZER = "sentence-transformers/all-MiniLM-L6-v2"
LEAST_ROUNDS = 3
LEAST_SECONDS = 2
SINGLES = 1000


def peer_of_width(width: int) -> StaticModel:
    tokenizer = Tokenizer.from_file(hf_hub_download(TOKENIZER, "tokenizer.json"))
    tokenizer.no_padding()  # MiniLM's pads every text to 128 tokens; published static models do not
    tokenizer.no_truncation()
    vectors = np.random.default_rng(0).standard_normal((tokenizer.get_vocab_size(), width), dtype=np.float32)
    return StaticModel(vectors, tokenizer, normalize=True)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def best_seconds(contenders: list[Callable[[], object]]) -> list[float]:
    """The contenders take turns, for long enough that a busy moment of the machine does not decide."""
    rounds: list[list[float]] = []
    while len(rounds) < LEAST_ROUNDS or sum(map(sum, rounds[1:])) < LEAST_SECONDS:
        rounds.append([seconds(work) for work in contenders])
    return [min(times) for times in zip(*rounds, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("texts", type=Path)
    parser.add_argument("--table")
    parser.add_argument("--model2vec", metavar="ID")
    parser.add_argument("--limit", type=int, default=10_000, help="how many texts to read")
    arguments = parser.parse_args()
    with compression.reading(arguments.texts) as stream, io.TextIOWrapper(stream, encoding="utf-8-sig") as lines:
        texts = list(islice(filter(None, map(str.strip, lines)), arguments.limit))
    table = staticlookup.load(arguments.table)
    peer = StaticModel.from_pretrained(arguments.model2vec) if arguments.model2vec else peer_of_width(table.vector_size)
    if peer.dim != table.vector_size:
        parser.error(f"the table has {table.vector_size} dimensions and the peer {peer.dim}")

    def theirs(batch: list[str]) -> object:
        return peer.encode(batch, max_length=None)  # by default it would cut long texts short

    saved = tempfile.TemporaryDirectory()
    peer.save_pretrained(saved.name)
    singles = texts[:SINGLES]
    cases = {
        "open the files, then one batch": (
            texts,
            lambda: staticlookup.load(arguments.table).encode(texts),
            lambda: StaticModel.from_pretrained(saved.name).encode(texts, max_length=None),
        ),
        "one batch, words seen before": (texts, lambda: table.encode(texts), lambda: theirs(texts)),
        "one text a call, words seen before": (
            singles,
            lambda: [table.encode([text]) for text in singles],
            lambda: [theirs([text]) for text in singles],
        ),
    }
    words = sum(len(text.split()) for text in texts) / len(texts)
    print(f"{table!r}; {len(texts):,} texts of {words:.0f} words on average\n")
    print("| Texts a second | staticlookup | model2vec | Ratio |\n|---|---|---|---|")
    for name, (batch, *contenders) in cases.items():
        ours, peers = best_seconds(contenders)
        print(f"| {name} | {len(batch) / ours:,.0f} | {len(batch) / peers:,.0f} | {peers / ours:.2f}x |")


if __name__ == "__main__":
    main()
