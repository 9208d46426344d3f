"""The thesis's scores, and its Figure 6.9: an object as its word, its concept, its sense and its synset."""

from itertools import islice
from typing import NamedTuple

import numpy as np

import staticlookup
from staticlookup._maths.linalg import Array, Floats, fit_spectrum, unit
from staticlookup._maths.rsa import rsa_bootstrap
from staticlookup._maths.statistics import Estimate, Statistic, estimate, mean_statistic
from staticlookup.evaluate._tasks.things import Things
from staticlookup.evaluate._tasks.things_fitting import (
    category_hits,
    dimension_scores,
    has_category,
    reweighted_pearson,
)
from staticlookup_builder.runtime.ragged import Ragged, pack_lines
from staticlookup_builder.runtime.work import Tensors, WorkFolder, digest
from staticlookup_builder.study.design import FEW_CONTEXTS
from staticlookup_builder.study.ratings import RatedPairs, View
from staticlookup_builder.study.thesis.contexts import Keys, Occurrences, compared_objects

FEWEST_TO_FIT = 100

LEVELS = ("word", "concept", "sense", "synset")


class Rows(NamedTuple):
    vectors: Floats
    found: Array  # the others are skipped

    def among(self, chosen: Array) -> "Rows":
        return Rows(self.vectors, self.found & chosen)


class Measured(NamedTuple):
    statistic: Statistic
    cases: int

    @property
    def estimate(self) -> Estimate:
        return estimate(self.statistic, self.cases)


def all_but_the_top(rows: Rows) -> Rows:
    """Section 5.3: centred, and less a component to every hundred dimensions."""
    spectrum = fit_spectrum(rows.vectors[rows.found], drop=rows.vectors.shape[1] // 100)
    return Rows(spectrum(rows.vectors), rows.found)


def score_pairs(rated: RatedPairs, rows: Rows) -> Measured:
    cases, items = np.flatnonzero(rated.of_cases(rows.found)), np.arange(len(rows.found) + 1)
    return Measured(rated.statistic(View(rows.vectors, Ragged(items, items[:-1])), cases), len(cases))


def score_rsa(things: Things, rows: Rows, objects: Array | None = None) -> Measured:
    chosen = rows.found & (compared_objects(things) if objects is None else objects)
    vectors = unit(rows.vectors[chosen])
    return Measured(rsa_bootstrap(vectors @ vectors.T, things.similarity[np.ix_(chosen, chosen)]), len(vectors))


def score_reweighted(things: Things, rows: Rows) -> Measured:
    chosen = rows.found & compared_objects(things)
    human = things.similarity[np.ix_(chosen, chosen)]
    return Measured(reweighted_pearson(rows.vectors[chosen], human), len(human))


def score_dimensions(things: Things, rows: Rows) -> dict[str, Measured]:
    """On every object that has a vector."""
    scores = dimension_scores(rows.vectors[rows.found], things.dimensions[rows.found])
    return {name: Measured(statistic, int(rows.found.sum())) for name, statistic in scores.items()}


def score_categories(things: Things, rows: Rows) -> Measured:
    chosen = rows.found & compared_objects(things) & has_category(things.top_down)
    hits = category_hits(rows.vectors[chosen], np.array(things.top_down)[chosen])
    return Measured(mean_statistic(hits), len(hits))


def level_links(things: Things, keys: Keys, found: Occurrences, work: WorkFolder) -> tuple[Array, Array]:
    """Occurrences, and the row that each counts towards: the objects at each of `LEVELS` in turn.

    The thesis tags senses with ARES, a tagger apart from the model studied. Here that is the bundled table.
    """
    table, spans = staticlookup.load("bundled"), found.spans
    of_key = Ragged.grouped(found.key, np.arange(len(found.key)), len(keys.names))

    def likeliest(occurrence: int) -> tuple[str, str | None]:
        text = spans.texts[spans.text[occurrence]]
        word = text[spans.start[occurrence] : spans.end[occurrence]]
        senses = table.disambiguate(word, text)
        return (senses[0].key, senses[0].synset) if senses else ("", "")

    def link() -> Tensors:
        links = []
        for number in np.flatnonzero(list(map(bool, things.sense_keys))):
            word, concept = (of_key.expand(each[[number]])[1].tolist() for each in (keys.words, keys.concepts))
            sense, synset = [], []
            for occurrence in concept:
                key, name = likeliest(occurrence)
                sense += [occurrence] * (key == things.sense_keys[number])
                synset += [occurrence] * (name == things.synsets[number])
                if len(sense) == FEW_CONTEXTS:
                    break
            for level, own in enumerate((word, concept, sense, synset)):
                links += [(each, level * len(things.ids) + number) for each in islice(own, min(len(word), len(sense)))]
        return {"links": np.array(links, np.int64).reshape(-1, 2)}

    identity = table.digest, pack_lines(spans.texts), spans.text, spans.start, found.key, keys.words, keys.concepts
    occurrences, rows = work.cached(f"levels-{digest(*identity)}", link)["links"].T
    return occurrences, rows
