"""The speed of `Table.encode` on texts that it has not met, beside model2vec at the same width, in one run.

    python benchmarks/encode_speed.py TEXTS [--table T] [--model2vec ID]

TEXTS has one text to a line, and may be compressed. Without --model2vec, the peer is made from MiniLM's tokenizer
and a random matrix of the table's width, which does the same work as a published model of that width. Each round
starts a process for each library, and no text is encoded twice in it.
"""

import argparse
import io
import random
import tempfile
from itertools import islice
from pathlib import Path

import numpy as np
from fresh import add_wall_flag, run
from huggingface_hub import hf_hub_download
from model2vec import StaticModel
from tokenizers import Tokenizer

import staticlookup
from staticlookup._files import decoding

TOKENIZER = "sentence-transformers/all-MiniLM-L6-v2"
SCRIPT = """
*batches, singles = given
{opening}
times = [clock()]
for batch in batches:
    encode(batch)
    times.append(clock())
for text in singles:
    encode(text)
print(json.dumps([*times, clock()]))
"""
BATCHES = 6
CASES = ["The first batch after opening", "Later batches", "One text a call"]


def peer_of_width(width: int) -> StaticModel:
    tokenizer = Tokenizer.from_file(hf_hub_download(TOKENIZER, "tokenizer.json"))
    tokenizer.no_padding()  # MiniLM's pads every text to 128 tokens; published static models do not
    tokenizer.no_truncation()
    vectors = np.random.default_rng(0).standard_normal((tokenizer.get_vocab_size(), width), dtype=np.float32)
    return StaticModel(vectors, tokenizer, normalize=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("texts", type=Path)
    parser.add_argument("--table")
    parser.add_argument("--model2vec", metavar="ID")
    parser.add_argument("--limit", type=int, default=49_000, help="how many texts to read")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--no-compiler", action="store_true", help="encode in Python, as the pure wheel does")
    add_wall_flag(parser)
    arguments = parser.parse_args()
    with decoding.reading(arguments.texts) as stream, io.TextIOWrapper(stream, encoding="utf-8-sig") as lines:
        texts = list(dict.fromkeys(islice(filter(None, map(str.strip, lines)), arguments.limit)))
    random.Random(0).shuffle(texts)
    size = len(texts) // (BATCHES + 1)
    parts = [texts[i * size : (i + 1) * size] for i in range(BATCHES + 1)]
    table = staticlookup.load(arguments.table)
    peer = StaticModel.from_pretrained(arguments.model2vec) if arguments.model2vec else peer_of_width(table.vector_size)
    if peer.dim != table.vector_size:
        parser.error(f"the table has {table.vector_size} dimensions and the peer {peer.dim}")

    with tempfile.TemporaryDirectory() as saved:
        peer.save_pretrained(saved)
        ours = f"import staticlookup; encode = staticlookup.load({arguments.table!r}).encode"
        openings = [
            ours,
            f"from model2vec import StaticModel; model = StaticModel.from_pretrained({saved!r})\n"
            "encode = lambda texts: model.encode(texts, max_length=None)",  # by default it cuts long texts short
        ]
        if arguments.no_compiler:
            openings[0] = f"sys.modules['staticlookup._encode._compiled'] = None; {ours}"
        scripts = [SCRIPT.format(opening=opening) for opening in openings]
        rounds = [[run(script, parts, arguments.wall)[1] for script in scripts] for _ in range(arguments.rounds)]
    taken = np.diff(rounds)
    times = np.median([taken[..., 0], taken[..., 1:-1].mean(axis=-1), taken[..., -1]], axis=1)
    words = sum(len(text.split()) for text in texts) / len(texts)
    print(f"{table!r}; batches of {size:,} texts of {words:.0f} words on average\n")
    print("| Texts a second | staticlookup | model2vec | Ratio |\n|---|---|---|---|")
    for case, (own, theirs) in zip(CASES, times, strict=True):
        print(f"| {case} | {size / own:,.0f} | {size / theirs:,.0f} | {theirs / own:.3f} |")


if __name__ == "__main__":
    main()
