"""How much a word's vector changes with its context (Ethayarajh 2019), and how that goes with its number of senses
(Garí Soler and Apidianaki 2021).
"""

from collections.abc import Iterator

import numpy as np

from staticlookup._arrays import Array
from staticlookup._maths import Estimate, estimate, mean_statistic
from staticlookup_builder.lexicon.wordnet import WordNet
from staticlookup_builder.study.observe import Observed
from staticlookup_builder.study.scores import Curve

_POLYSEMY = {"1 sense": (1, 1), "2 to 3 senses": (2, 3), "4 to 6 senses": (4, 6), "7 or more senses": (7, np.inf)}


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


def is_band(curve: Curve) -> bool:
    return curve.variant in _POLYSEMY


def _squares(vectors: Array) -> Array:
    return np.asarray(np.einsum("...d,...d->...", vectors, vectors, dtype=np.float64))


def _mean(name: str, values: Array) -> Iterator[Curve]:
    """From a row to each word or context and a column to each layer. Nothing, if no row has values."""
    if len(known := values[np.isfinite(values).all(axis=1)]):
        yield Curve(name, len(known), [estimate(mean_statistic(column), len(known)) for column in known.T])


def _by_polysemy(values: Array, senses: Array) -> Iterator[Curve]:
    for name, (fewest, most) in _POLYSEMY.items():
        yield from _mean(name, values[(senses >= fewest) & (senses <= most)])
