"""The quality of our tables beside the peers that run on a CPU, all scored by `staticlookup.evaluate`.

    python benchmarks/peers.py [LABEL=PATH]... [--svg FILE] [--cache DIR] [--dtype bfloat16]

PATH is a table, or the JSON of `staticlookup eval headline --unknown lookup --json`, such as `make release` leaves.
The peers need `pip install --group peers` and `python -m nltk.downloader word2vec_sample`. Each is scored once and
kept in the cache; delete its file there to score it again.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
from peers_models import PEERS, Encode, Peer
from peers_picture import draw

from staticlookup._maths.linalg import unit
from staticlookup._maths.statistics import Statistic
from staticlookup._store.data import Part, TableData
from staticlookup._store.write import write_table
from staticlookup.evaluate import evaluate
from staticlookup.evaluate._tasks.catalogue import load_task

WORD_TASKS = ["simlex", "ws353", "things-rsa", "men", "simverb", "rw"]
# A column is a task at a level, since THINGS is scored on an object's word and, where a table has one, on its synset.
COLUMNS = {
    ("simlex", "word"): "SimLex-999 (test)",
    ("ws353", "word"): "WS-353 (test)",
    ("things-rsa", "word"): "THINGS RSA, words (test)",
    ("things-rsa", "mixed"): "THINGS RSA, synsets (test)",
    ("stsb", "word"): "STS-B (test)",
    ("men", "word"): "MEN (dev)",
    ("simverb", "word"): "SimVerb (dev)",
    ("rw", "word"): "RW (dev)",
}
PANELS = {
    ("simlex", "word"): ("Similarity", "SimLex-999"),
    ("ws353", "word"): ("Relatedness", "WordSim-353"),
    ("things-rsa", "word"): ("Objects", "THINGS, by word"),
    ("stsb", "word"): ("Sentences", "STS-B"),
}


def score_peer(peer: Peer) -> list[dict]:
    if isinstance(peer.words, Path):
        results = evaluate(peer.words, WORD_TASKS).to_list()
    else:
        words = sorted({word for task in WORD_TASKS for word in load_task(task).words})
        with tempfile.TemporaryDirectory() as folder:
            write_table(Path(folder, "words"), TableData({"words": Part(words, np.float32(peer.words(words)))}))
            results = evaluate(Path(folder, "words"), WORD_TASKS, match="exact").to_list()
    return results + ([score_sentences(peer.sentences)] if peer.sentences else [])


def score_sentences(encode: Encode) -> dict:
    """As the task `stsb` does for a table: a pair counts if both of its sentences get a vector."""
    pairs = load_task("stsb")
    first, second = (unit(encode(list(side))) for side in (pairs.first, pairs.second))
    scored = first.any(axis=1) & second.any(axis=1)
    estimate = Statistic.spearman(np.vecdot(first, second)[scored], pairs.ratings[scored]).estimate()
    return {"task": "stsb", "level": "word", **estimate._asdict(), "scored": int(scored.sum()), "total": len(pairs)}


def cached_peer(open_peer, cache: Path, dtype: str) -> dict:
    path = cache / f"{open_peer.__name__}.json"
    if not path.is_file():
        cache.mkdir(parents=True, exist_ok=True)
        peer = open_peer(cache, dtype)
        path.write_text(json.dumps({"about": peer.about, "results": score_peer(peer)}, indent=2), encoding="utf-8")
    return json.loads(path.read_text(encoding="utf-8"))


def score_table(path: str) -> list[dict]:
    if path.endswith(".json"):
        return json.loads(Path(path).read_text(encoding="utf-8"))
    return evaluate(path, [*WORD_TASKS, "stsb"], unknown="lookup").to_list()


def by_column(results: list[dict]) -> dict[tuple[str, str], dict]:
    scored = (result for result in results if result["score"] is not None)
    return {(result["task"].removesuffix("-word"), result["level"]): result for result in scored}


def cell(result: dict | None) -> str:
    if result is None:
        return "-"
    share = "" if result["scored"] == result["total"] else f" on {result['scored']:,} of {result['total']:,}"
    return f"{result['score']:.3f}{share}"


def labelled(argument: str) -> tuple[str, str]:
    label, _, path = argument.partition("=")
    if not (label and path):
        raise argparse.ArgumentTypeError(f"expected LABEL=PATH, found {argument!r}")
    return label, path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tables", nargs="*", type=labelled, metavar="LABEL=PATH")
    parser.add_argument("--svg", type=Path, help="draw the first table beside the peers")
    parser.add_argument("--cache", type=Path, default=Path("out/peers"))
    parser.add_argument("--dtype", default="float32", choices=["float32", "bfloat16"], help="in which mpnet runs")
    arguments = parser.parse_args()
    ours = {label: by_column(score_table(path)) for label, path in arguments.tables}
    peers = {name: cached_peer(open_peer, arguments.cache, arguments.dtype) for name, open_peer in PEERS.items()}
    theirs = {name: by_column(peer["results"]) for name, peer in peers.items()}

    print(f"| Spearman | {' | '.join(COLUMNS.values())} |\n{'|---' * (len(COLUMNS) + 1)}|")
    for name, results in (*ours.items(), *theirs.items()):
        print(f"| {name} | {' | '.join(cell(results.get(column)) for column in COLUMNS)} |")
    print("", *(f"- {name}: {peer['about']}" for name, peer in peers.items()), sep="\n")
    if arguments.svg:
        headline = list(ours)[:1]
        shown = {name: ours[name] for name in headline} | theirs
        rows = {name: [results.get(column) for column in PANELS] for name, results in shown.items()}
        arguments.svg.write_text(draw(list(PANELS.values()), rows, headline), encoding="utf-8")


if __name__ == "__main__":
    main()
