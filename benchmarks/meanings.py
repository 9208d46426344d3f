"""How well `meanings` and `in_context` tell two uses of a word apart.

    python benchmarks/meanings.py [--table T] [dev|raw-c]...

Settings are chosen on dev, whose pairs come from meanings.csv and are model-labelled. A line has a homonym (H) or a
polyseme (P), two cues for each of two senses, and how much commoner the second sense is, from -2 to 2.
"""

import argparse
import csv
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.stats import spearmanr

import staticlookup
from staticlookup.evaluate._datasets import RAW_C

KINDS = ("Homonymy", "Polysemy", "same")


class Pair(NamedTuple):
    word: str
    sentences: tuple[str, str]
    kind: str
    relatedness: float
    dominance: float


def rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def dev() -> Iterator[Pair]:
    for row in rows(Path(__file__).with_suffix(".csv")):
        uses = [(side, row["frame"].replace("_", cue)) for side in ("first", "second") for cue in row[side].split("|")]
        for (side, one), (other_side, other) in combinations(uses, 2):
            kind = 2 if side == other_side else "HP".index(row["kind"])
            yield Pair(row["word"], (one, other), KINDS[kind], kind, float(row["dominance"]))


def raw_c() -> Iterator[Pair]:
    for row in rows(*RAW_C.files()):
        kind = "same" if row["same"] == "True" else row["ambiguity_type"]
        ratings = float(row["mean_relatedness"]), float(row["dominance_sentence2"] or "nan")
        yield Pair(row["string"], (row["sentence1"], row["sentence2"]), kind, *ratings)


def likeliest(table: staticlookup.Table, word: str, sentence: str) -> staticlookup.Meaning:
    best = table.disambiguate(word, sentence)[0].key
    return next(meaning for meaning in table.meanings(word) if best in (sense.key for sense in meaning.senses))


def report(table: staticlookup.Table, name: str) -> None:
    pairs = list({"dev": dev, "raw-c": raw_c}[name]())
    kinds = np.array([pair.kind for pair in pairs])
    cosines = [np.dot(*(table.in_context(pair.word, each) for each in pair.sentences)) for pair in pairs]
    print(f"{name}: in_context against relatedness {spearmanr(cosines, [each.relatedness for each in pairs])[0]:.3f}")
    chosen = [[likeliest(table, pair.word, each) for each in pair.sentences] for pair in pairs]
    is_joined = np.array([one == other for one, other in chosen])
    has_one_sense = np.array([len({table.disambiguate(w, s)[0].key for s in both}) == 1 for w, both, *_ in pairs])
    for kind in KINDS:
        meaning, sense = (flags[kinds == kind].mean() for flags in (is_joined, has_one_sense))
        print(f"  {kind}: one meaning in {meaning:.0%} of {(kinds == kind).sum()} pairs, one sense in {sense:.0%}")
    leads = np.array([(other.share - one.share) / (other.share + one.share) for one, other in chosen])
    rated = np.array([pair.dominance for pair in pairs])
    for label, kept in (("of different senses", kinds != "same"), ("told apart", (kinds != "same") & ~is_joined)):
        print(f"  shares against dominance, {kept.sum()} pairs {label}: {spearmanr(leads[kept], rated[kept])[0]:.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=["dev"])
    parser.add_argument("--table")
    arguments = parser.parse_args()
    for each in arguments.sets:
        report(staticlookup.load(arguments.table), each)
