"""How well `predict`, `project` and `fluency` do on public data.

    python benchmarks/analyses.py DATA [--table T]

DATA holds norms/Concreteness_ratings_Brysbaert_et_al_BRM.txt, norms/mcrae/McRae_properties.gold,
norms/scalar-adjectives/scales.tsv (set, scale, rank, adjective), and SNAFU's fluency/snafu_sample.csv and
fluency/animals_snafu_scheme.csv. No setting was chosen on them.
"""

import argparse
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

import staticlookup
from staticlookup import Table
from staticlookup.analysis import File, fluency, predict, project


def norms(data: Path, table: Table) -> Iterator[str]:
    file = File(data / "norms/Concreteness_ratings_Brysbaert_et_al_BRM.txt", value_columns=["Conc.M"])
    [found] = predict(file, [], table=table).norms
    yield f"concreteness: held-out r {found.score:.3f} on {found.rated:,} words"
    features = predict(data / "norms/mcrae/McRae_properties.gold", [], table=table)
    tested = [each for each in features.norms if not np.isnan(each.score)]
    yield f"McRae: mean held-out r {features.score:.3f} over {len(tested)} features of {tested[0].rated} nouns"


def intensity(data: Path, table: Table) -> Iterator[str]:
    """The poles are the ends of one set's scales. Only scales of the other sets that share no word with them count."""
    frame = pd.read_csv(data / "norms/scalar-adjectives/scales.tsv", sep="\t")
    frame = frame[[word in table for word in frame.adjective]].sort_values("rank", kind="stable")
    ends = frame[frame.set == "wilkinson"].groupby("scale").adjective
    low, high = list(ends.first()), list(ends.last())
    right = []
    for _, scale in frame[frame.set != "wilkinson"].groupby(["set", "scale"]):
        if not scale.adjective.isin(low + high).any():
            scores = project(scale.adjective, low, high, table=table).scores
            pairs = combinations(zip(scale["rank"], scores, strict=True), 2)
            right += [mild < strong for (first, mild), (second, strong) in pairs if first < second]
    yield f"intensity: {np.mean(right):.1%} of {len(right)} pairs of adjectives in the right order"


def animals(data: Path, table: Table) -> Iterator[str]:
    frame = pd.read_csv(data / "fluency/snafu_sample.csv", keep_default_na=False).query("category == 'animals'")
    frame = frame.sort_values(["id", "listnum"], kind="stable")
    scheme = pd.read_csv(data / "fluency/animals_snafu_scheme.csv", comment="#", names=["category", "animal"])
    categories = scheme.groupby("animal").category.agg(set)
    lists = {name: list(items) for name, items in frame.groupby(["id", "listnum"])["item"]}
    steps = pd.DataFrame(fluency(lists, table=table).steps).assign(rt=frame.rt.to_numpy())
    yield f"fluency: {steps.key.notna().mean():.1%} of {len(steps):,} animal responses found, in {len(lists)} lists"
    steps["own"] = steps.response.map(categories)
    steps["before"] = steps.groupby("name").own.shift()
    steps = steps[steps.key.shift().notna()].dropna(subset=["cosine", "own", "before"])
    steps["leaves"] = [own.isdisjoint(before) for own, before in zip(steps.own, steps.before, strict=True)]
    for is_switch, each in steps.groupby("switch"):
        name = "switches" if is_switch else "other steps"
        share, median = each.leaves.mean(), each.rt.median()
        yield f"  {len(each):,} {name}: {share:.0%} leave SNAFU's categories, median {median:.0f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--table")
    options = parser.parse_args()
    table = staticlookup.load(options.table)
    print(f"table {table.digest}")
    for measure in (intensity, animals, norms):
        print(*measure(options.data, table), sep="\n", flush=True)


if __name__ == "__main__":
    main()
