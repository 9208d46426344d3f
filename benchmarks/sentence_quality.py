"""Tables beside WordLlama and a model2vec model on the sentence tasks, all scored by the measures of `eval`.

    python benchmarks/sentence_quality.py [TABLE]... [--tasks NAME...] [--model2vec NAME_OR_FOLDER]

`--tasks stsb-dev banking77-dev` is the pair to choose settings on. WordLlama needs `pip install --group peers`. A peer
that cannot be fetched is left out with a note. Later rows get a paired test against the first: * marks p < .05.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
from peers_models import Encode, wordllama

from staticlookup._maths.linalg import unit
from staticlookup._table import stored_of
from staticlookup.evaluate._evaluated_table import EvaluatedTable, FoundRows, Settings
from staticlookup.evaluate._results import Measure
from staticlookup.evaluate._tasks.catalogue import GROUPS, TASKS, load_task

# Every item counts, so that all rows are scores on the same items.
SETTINGS = Settings(unknown="zero")


class EvaluatedPeer(EvaluatedTable):
    """Has only what the sentence tasks ask of a table."""

    def __init__(self, name: str, encode: Encode) -> None:
        self.name, self.settings, self._encode = name, SETTINGS, encode

    def encode(self, texts):
        vectors = unit(np.asarray(self._encode(list(texts)), np.float32))
        return FoundRows(vectors, vectors.any(axis=1), vectors.any(axis=1))


def open_peers(model2vec_name: str):
    from model2vec import StaticModel

    yield EvaluatedPeer("WordLlama", wordllama(Path(), "float32").sentences)
    try:
        model = StaticModel.from_pretrained(model2vec_name, force_download=False)
    except OSError as error:
        print(f"Left out {model2vec_name}, which could not be fetched: {type(error).__name__}", file=sys.stderr)
    else:
        yield EvaluatedPeer(Path(model2vec_name).name, lambda texts: model.encode(texts, max_length=None))


def cell(measure: Measure, first: Measure) -> str:
    items = np.flatnonzero(measure.scored)
    score, low, high = measure.statistic(items).estimate()
    differs = measure is not first and first.statistic(items).paired_test(measure.statistic(items))[1] < 0.05
    return f"{score:.3f}{'*' if differs else ''} ({low:.3f} to {high:.3f})"


def main() -> None:
    names = [task.name for task in GROUPS["sentences"]]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tables", nargs="*", default=["bundled"], metavar="TABLE")
    parser.add_argument("--tasks", nargs="+", default=names, choices=names)
    parser.add_argument("--model2vec", default="minishlab/potion-base-8M")
    parser.add_argument("--no-peers", action="store_true")
    arguments = parser.parse_args()
    models = [EvaluatedTable(name, stored_of(name), SETTINGS) for name in arguments.tables]
    models += [] if arguments.no_peers else open_peers(arguments.model2vec)

    print(f"| Task | Score | {' | '.join(model.name for model in models)} | Beside the first |")
    print("|---" * (len(models) + 3) + "|")
    for name in arguments.tasks:
        data = load_task(name)
        measures = [next(iter(TASKS[name].measure(data, model))) for model in models]
        cells = " | ".join(cell(measure, measures[0]) for measure in measures)
        beside = ", ".join(f"{label} {value:.3f}" for label, value in measures[0].beside.items())
        print(f"| {name} | {measures[0].metric} | {cells} | {beside} |", flush=True)


if __name__ == "__main__":
    main()
