"""The thesis's scores, each from a row to every word or object of a task."""

from typing import NamedTuple

import numpy as np

from staticlookup._arrays import Array, Floats, unit
from staticlookup._maths import Estimate, Statistic, estimate, fit_spectrum, mean_statistic, rsa_statistic
from staticlookup.evaluate._tasks import Things, category_hits, dimension_scores, has_category, reweighted_pearson
from staticlookup_builder.runtime.ragged import Ragged
from staticlookup_builder.study.ratings import RatedPairs, View
from staticlookup_builder.study.thesis.keys import compared_objects

FEWEST_TO_FIT = 100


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
    return Measured(rsa_statistic(vectors @ vectors.T, things.similarity[np.ix_(chosen, chosen)]), len(vectors))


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
