"""How well `ambiguity` agrees with people, and how well `match` balances a frequency that it never sees.

    python benchmarks/stimuli.py DATA [--table T] [dev|raw-c|subtlex]...

DATA holds context/raw-c-half.csv, things/things_concepts.tsv, norms/scalar-adjectives/scales.tsv and
norms/Concreteness_ratings_Brysbaert_et_al_BRM.txt, which has SUBTLEX's counts. dev is meanings.csv, which is
model-labelled. That `match` uses both frequencies was chosen by SUBTLEX's counts, on other lists than these.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu, spearmanr

import staticlookup
from staticlookup import Table
from staticlookup.analysis import ambiguity, match


def measured(words: pd.DataFrame, table: Table) -> pd.DataFrame:
    """A word with one meaning counts as wholly related."""
    rows = [ambiguity([word], table=table, pos=pos).words[0] for word, pos in zip(words.index, words.pos, strict=True)]
    return pd.DataFrame(rows, index=words.index).fillna({"relatedness": 1})


def separation(words: pd.DataFrame, ours: pd.DataFrame) -> str:
    polysemes, homonyms = ours.relatedness[~words.is_homonym], ours.relatedness[words.is_homonym]
    area = mannwhitneyu(polysemes, homonyms).statistic / len(polysemes) / len(homonyms)
    return f"  relatedness ranks {len(polysemes)} polysemes above {len(homonyms)} homonyms with an AUC of {area:.2f}"


def dev(data: Path, table: Table) -> Iterator[str]:
    frame = pd.read_csv(Path(__file__).with_name("meanings.csv")).drop_duplicates("word").set_index("word")
    words = frame.assign(pos=None, is_homonym=frame.kind == "H")
    yield separation(words, ours := measured(words, table))
    yield f"  dominance: Spearman {spearmanr(ours.dominance, words.dominance.abs())[0]:.2f}"


def raw_c(data: Path, table: Table) -> Iterator[str]:
    """RAW-C rates two senses of each word, where `ambiguity` counts them all."""
    pairs = pd.read_csv(data / "context/raw-c-half.csv").query("not same")
    words = pairs.groupby("word").agg(
        pos=("Class", "first"),
        is_homonym=("ambiguity_type", lambda kinds: kinds.iloc[0] == "Homonymy"),
        relatedness=("mean_relatedness", "mean"),
        dominance=("dominance_sentence2", lambda each: abs(each.mean())),
    )
    yield separation(words, ours := measured(words, table))
    for name, rated in (
        ("relatedness",) * 2,
        ("diversity", "relatedness"),
        ("dominance",) * 2,
        ("entropy", "dominance"),
    ):
        score, p = spearmanr(ours[name], words[rated])
        yield f"  {name} against rated {rated}, {len(words)} words: Spearman {score:.2f}, p {p:.2g}"


def subtlex(data: Path, table: Table) -> Iterator[str]:
    norms = pd.read_csv(data / "norms/Concreteness_ratings_Brysbaert_et_al_BRM.txt", sep="\t", keep_default_na=False)
    counts = norms.set_index("Word").SUBTLEX[lambda each: each > 0]
    things = pd.read_csv(data / "things/things_concepts.tsv", sep="\t").Word
    adjectives = pd.read_csv(data / "norms/scalar-adjectives/scales.tsv", sep="\t").adjective
    lists = {
        "RAW-C's words": (pd.read_csv(data / "context/raw-c-half.csv").word, "dominance>=0.8"),
        "THINGS' objects": (things, ()),
        "scalar adjectives": (adjectives, ()),
    }
    ways = {"both": {}, "zipf": {"ignore": "corpus_count"}, "corpus_count": {"ignore": "zipf", "on": "corpus_count"}}
    for name, (listed, where) in lists.items():
        known = listed[listed.isin(counts.index)].drop_duplicates()
        words = known.sample(min(60, len(known)), random_state=0).tolist()
        for way, choice in ways.items():
            pairs = [pair for pair in match(words, table=table, where=where, **choice).pairs if pair[1] in counts]
            stimuli, controls = (counts[list(side)].to_numpy() for side in zip(*pairs, strict=True))
            yield (
                f"  {name}, on {way}: medians {np.median(stimuli):,.0f} and {np.median(controls):,.0f}, mean log10 "
                f"ratio {np.log10(stimuli / controls).mean():.2f}, in {len(pairs)} of {len(words)} pairs with counts"
            )


def main() -> None:
    measures = {"dev": dev, "raw-c": raw_c, "subtlex": subtlex}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*", default=list(measures))
    parser.add_argument("--table")
    options = parser.parse_args()
    table = staticlookup.load(options.table)
    print(f"table {table.digest}")
    for name in options.sets:
        print(name, *measures[name](options.data, table), sep="\n", flush=True)


if __name__ == "__main__":
    main()
