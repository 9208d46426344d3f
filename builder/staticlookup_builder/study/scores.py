"""A study's comparisons at every layer, and contextuality (Ethayarajh 2019; Garí Soler and Apidianaki 2021)."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import rankdata

from staticlookup._maths.linalg import Array, Floats, fit_spectrum
from staticlookup._maths.statistics import Estimate, Statistic
from staticlookup._text.english import counted
from staticlookup_builder.lexicon.wordnet import WordNet
from staticlookup_builder.runtime.ragged import Ragged
from staticlookup_builder.study.design import level_rows, window_name
from staticlookup_builder.study.passes import POOLINGS, Observed, Setup
from staticlookup_builder.study.ratings import Ratings
from staticlookup_builder.teacher.shard import RowStatistics, regroup

FEWEST_CASES = 3
FEWEST_TO_FIT = 100
_BANDS = 4
_FEWEST_IN_BAND = 20

POLYSEMY = {"1 sense": (1, 1), "2 to 3 senses": (2, 3), "4 to 6 senses": (4, 6), "7 or more senses": (7, np.inf)}


class Variant(NamedTuple):
    """One way to make vectors. They are asked for a layer at a time, by its place among those studied."""

    vectors: Callable[[int], Floats]
    rows: Ragged

    def at(self, layer: int) -> tuple[Floats, Ragged]:
        return self.vectors(layer), self.rows


class Curve(NamedTuple):
    """A variant's score at each layer. At the best layer, it is tested against its comparison's first variant."""

    variant: str
    cases: int
    scores: list[Estimate]
    difference: Estimate | None = None
    p: float | None = None

    @property
    def best(self) -> int:
        return int(np.nan_to_num([found.score for found in self.scores], nan=-np.inf).argmax())


@dataclass(frozen=True)
class Scored:
    """`best` is the place of the layer where the mean of all contexts scores highest."""

    rated: Ratings
    cases: Array
    best: int
    comparisons: dict[str, list[Curve]]
    cosines: dict[int, Floats]  # at the best layer and the last
    layer_agreement: dict[str, Array]


def contexts_name(count: int) -> str:
    return counted(count, "context")


def score(rated: Ratings, setup: Setup, observed: Observed) -> Scored:
    scorer = _Scorer(rated, setup, observed)
    whole, most = scorer.first(None), observed.design.steps[-1]
    cases = scorer.covered({"": whole})
    if len(cases) < (FEWEST_TO_FIT if rated.is_fitted else FEWEST_CASES):
        return Scored(rated, cases, 0, {}, {}, {})
    # Fitting takes seconds a layer, so reweighting is done for the mean of all contexts alone.
    main = {contexts_name(most): whole} | ({} if rated.is_fitted else {contexts_name(1): scorer.first(1)})
    by_layer = [scorer.curve(name, variant, cases, scorer.layers) for name, variant in main.items()]
    best = by_layer[0].best
    if rated.is_fitted:
        return Scored(rated, cases, best, {"layer": by_layer}, {}, {})

    comparisons = {
        "layer": by_layer,
        "contexts": scorer.by_contexts(cases, best),
        "length": scorer.compare(scorer.lengths(), best),
        "pooling": scorer.compare(scorer.poolings(), best),
        "aggregation": scorer.compare(scorer.aggregations(), best),
        "level": scorer.compare({level: scorer.level(level) for level in setup.inputs.recipe.levels}, best),
        "frequency": [scorer.curve(name, whole, band, [best]) for name, band in scorer.bands(cases)],
        "all-but-the-top": scorer.compare(scorer.postprocessed(), best),
    }
    made = {name: curves for name, curves in comparisons.items() if curves}
    cosines = {layer: rated.cosines(*whole.at(layer), cases) for layer in (best, scorer.layers[-1])}
    agreement = {name: scorer.layer_agreement(variant, cases) for name, variant in main.items()}
    return Scored(rated, cases, best, made, cosines, agreement)


def level_vectors(observed: Observed, level: str, layer: int) -> RowStatistics:
    design, totals, build_keys = observed.design, observed.totals, observed.design.plan.build_keys
    if level == "word":
        return mean_rows(observed.sums(layer, design.few), observed.counts(design.few))
    if level == "concept":
        pools = design.plan.targets.pool_of_concept
        needed = np.flatnonzero(np.isin(pools, design.pools))
        read = mean_rows(totals["pool sums"][:, layer], totals["pool counts"])
        return regroup(read, np.searchsorted(design.pools, pools[needed]), needed, len(build_keys.synsets))
    senses = mean_rows(totals["sense sums"][:, layer], totals["sense counts"])
    read_senses = np.arange(len(senses.counts))  # none, if the corpus holds no form of any
    if level == "sense":
        return regroup(senses, read_senses, read_senses, len(build_keys.senses))
    places = {synset.name: place for place, synset in enumerate(build_keys.synsets)}
    synset_of = np.array([places[sense.synset] for sense in build_keys.senses], np.int64)
    return regroup(senses, read_senses, synset_of[read_senses], len(build_keys.synsets))


def mean_rows(sums: Floats, counts: Array) -> RowStatistics:
    return RowStatistics(sums / counts.clip(1).astype(np.float32)[:, None], counts)


def _correlations(rows: list[Array]) -> Array:
    with np.errstate(invalid="ignore", divide="ignore"):  # a constant row gives NaN
        return np.asarray(np.corrcoef(rows))


class _Scorer:
    def __init__(self, rated: Ratings, setup: Setup, observed: Observed) -> None:
        self.layers = list(range(len(setup.layers)))
        self._rated, self._recipe, self._observed = rated, setup.inputs.recipe, observed
        self._width, self._items = setup.inputs.model.width, len(rated.words)
        # At a level, each row that an item has, after that item's number.
        self._rows = cache(lambda level: level_rows(observed.design.plan, rated, level).expand(np.arange(self._items)))

    def covered(self, variants: Mapping[str, Variant]) -> Array:
        present = np.logical_and.reduce([np.diff(variant.rows.bounds) > 0 for variant in variants.values()])
        return np.flatnonzero(self._rated.of_cases(present))

    def curve(self, name: str, variant: Variant, cases: Array, with_interval: list[int]) -> Curve:
        """An interval takes many times as long as a score, so only the layers in `with_interval` get one."""
        human = rankdata(self._rated.human(cases))

        def at(layer: int) -> Estimate:
            if layer in with_interval:
                return self._rated.statistic(*variant.at(layer), cases).estimate()
            return Estimate(float(_correlations([self._ranks(variant, layer, cases), human])[0, 1]), np.nan, np.nan)

        return Curve(name, len(cases), [at(layer) for layer in self.layers])

    def compare(self, variants: Mapping[str, Variant], best: int, cases: Array | None = None) -> list[Curve]:
        cases = self.covered(variants) if cases is None else cases
        if len(variants) < 2 or len(cases) < FEWEST_CASES:
            return []
        curves: list[Curve] = []
        statistics: list[Any] = []
        for name, variant in variants.items():
            curve = self.curve(name, variant, cases, [])
            statistics.append(self._rated.statistic(*variant.at(best), cases))
            curve.scores[best] = statistics[-1].estimate()
            if curves:
                difference, p = statistics[0].paired_test(statistics[-1])
                curve = curve._replace(difference=difference, p=p)
            curves.append(curve)
        return curves

    def layer_agreement(self, variant: Variant, cases: Array) -> Array:
        """Spearman's correlation between the cosines of each two layers."""
        return _correlations([self._ranks(variant, layer, cases) for layer in self.layers])

    def first(self, contexts: int | None) -> Variant:
        return self._variant(partial(self._observed.sums, contexts=contexts), self._observed.counts(contexts))

    def by_contexts(self, cases: Array, best: int) -> list[Curve]:
        """Up to the most contexts that half the cases have, on those cases, so that every step means what it says."""
        reached = self._of_cases(self._observed.counts())[cases]
        steps = [step for step in self._observed.design.steps if 2 * (reached >= step).sum() >= len(cases)]
        variants = {contexts_name(step): self.first(step) for step in reversed(steps)}
        return self.compare(variants, best, cases[reached >= steps[-1]])

    def lengths(self) -> dict[str, Variant]:
        recipe, observed = self._recipe, self._observed
        own = window_name(recipe.window) if recipe.context == "window" else recipe.context
        return {own: self.first(observed.design.few)} | {
            name: self._stored(totals["sums"], totals["counts"]) for name, totals in reversed(observed.shorter.items())
        }

    def poolings(self) -> dict[str, Variant]:
        others = self._observed.totals["other poolings"]
        return {"mean": self.first(None)} | {name: self._stored(others[:, i]) for i, name in enumerate(POOLINGS[1:])}

    def aggregations(self) -> dict[str, Variant]:
        stored = {"mean of unit vectors": "unit sums", "min": "min", "max": "max"}
        others = {name: self._stored(self._observed.totals[key]) for name, key in stored.items()}
        return {"mean": self.first(None)} | (others if self._observed.design.steps[-1] > 1 else {})

    def level(self, level: str) -> Variant:
        at = partial(level_vectors, self._observed, level)
        return self._variant(lambda layer: at(layer).vectors, at(0).counts, level)

    def postprocessed(self) -> dict[str, Variant]:
        """Mu and Viswanath 2018, fitted on the task's own words."""
        plain, drop = self.first(None), self._recipe.remove_top or max(1, round(self._width / 100))
        own = np.unique(plain.rows.values)
        counts = self._observed.counts()

        def less_top(count: int, layer: int) -> Floats:
            means = mean_rows(plain.vectors(layer), counts).vectors
            return fit_spectrum(means[own], drop=count)(means) if count else means - means[own].mean(axis=0)

        variants = {"unchanged": plain, "centred": Variant(partial(less_top, 0), plain.rows)}
        # Of a few words, nothing would be left.
        if len(own) > 2 * (drop + 1):
            variants[f"centred, less the top {drop}"] = Variant(partial(less_top, drop), plain.rows)
        return variants

    def bands(self, cases: Array) -> Iterator[tuple[str, Array]]:
        """Quantiles of how often the corpus has a case's rarer word."""
        frequency = self._of_cases(self._observed.design.plan.sample.frequency)[cases]
        count = min(_BANDS, len(cases) // _FEWEST_IN_BAND)
        edges = np.unique([*np.sort(frequency)[len(cases) * np.arange(count) // max(count, 1)], frequency.max() + 1])
        for low, high in pairwise(edges.tolist() if len(edges) > 2 else []):
            yield f"{low:,} to {high - 1:,} times", cases[(frequency >= low) & (frequency < high)]

    def _ranks(self, variant: Variant, layer: int, cases: Array) -> Array:
        return np.asarray(rankdata(self._rated.cosines(*variant.at(layer), cases)))

    def _of_cases(self, of_words: Array) -> Array:
        of_items, (items, rows) = np.zeros(self._items, np.int64), self._rows("word")
        of_items[items] = of_words[rows]
        return self._rated.of_cases(of_items)

    def _variant(self, vectors: Callable[[int], Floats], counts: Array, level: str = "word") -> Variant:
        """Each item has those of its rows at this level that have contexts."""
        items, rows = self._rows(level)
        return Variant(vectors, Ragged.grouped(items[counts[rows] > 0], rows[counts[rows] > 0], self._items))

    def _stored(self, rows: Floats, counts: Array | None = None) -> Variant:
        found = self._observed.counts() if counts is None else counts
        # The minimum of no vectors is infinite.
        return self._variant(lambda layer: np.where(found[:, None] > 0, rows[:, layer], 0), found)


def self_similarity(unit_sums: Array, counts: Array) -> Array:
    """The mean cosine between a word's distinct occurrences, from the sum of their unit vectors; NaN if it has one."""
    counts = np.where(counts > 1, counts, np.nan)[:, None]
    return np.asarray((_squares(unit_sums) - counts) / (counts**2 - counts))


def anisotropy(unit_sums: Array, counts: Array) -> Array:
    """The mean cosine between occurrences of different words, at each layer."""
    pairs = float(counts.sum()) ** 2 - (counts.astype(np.float64) ** 2).sum()
    between = _squares(unit_sums.sum(axis=0, dtype=np.float64)) - _squares(unit_sums).sum(axis=0)
    return np.asarray(between / (pairs or np.nan))


def measure_contextuality(observed: Observed, wordnet: WordNet | None) -> dict[str, list[Curve]]:
    """For each measure: its mean, its value between unrelated words, and its mean in each band of polysemy."""
    totals, counts, design = observed.totals, observed.counts(), observed.design
    senses = np.array([len(wordnet.senses_by_lemma.get(word.lower(), ())) if wordnet else 0 for word in design.words])
    unrelated = [Estimate(float(value), np.nan, np.nan) for value in anisotropy(totals["unit sums"], counts)]
    baseline = Curve("different words", int(np.count_nonzero(counts)), unrelated)
    own = self_similarity(totals["unit sums"], counts)
    with_context = totals["cosines with context"] / np.where(counts > 0, counts, np.nan)[:, None]
    measures = {
        "self-similarity": [*_mean("all words", own), baseline, *_by_polysemy(own, senses)],
        "intra-sentence similarity": [
            *_mean("all words of a context", totals["intra-sentence"]),
            baseline,
            *_by_polysemy(with_context, senses),
        ],
        "maximum explainable variance": [
            *_mean("all words", totals["explainable"]),
            *_mean("different words", totals["explainable by chance"]),
            *_by_polysemy(totals["explainable"], senses[design.probed_words]),
        ],
    }
    if design.few == 1:
        del measures["self-similarity"], measures["maximum explainable variance"]
    return {name: curves for name, curves in measures.items() if curves}


def _squares(vectors: Array) -> Array:
    return np.asarray(np.einsum("...d,...d->...", vectors, vectors, dtype=np.float64))


def _mean(name: str, values: Array) -> Iterator[Curve]:
    """From a row to each word or context and a column to each layer. Nothing, if no row has values."""
    if len(known := values[np.isfinite(values).all(axis=1)]):
        yield Curve(name, len(known), [Statistic.mean(column).estimate() for column in known.T])


def _by_polysemy(values: Array, senses: Array) -> Iterator[Curve]:
    for name, (fewest, most) in POLYSEMY.items():
        yield from _mean(name, values[(senses >= fewest) & (senses <= most)])
