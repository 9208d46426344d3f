"""The thesis's scores, and its Figure 6.9: an object as its word, its concept, its sense and its synset."""

import warnings
from itertools import islice
from typing import NamedTuple

import numpy as np

import staticlookup
from staticlookup._maths.linalg import Array, Floats, fit_spectrum, unit
from staticlookup._maths.statistics import Statistic
from staticlookup.evaluate._tasks.things import Folds, Things
from staticlookup_builder.runtime.ragged import Ragged, pack_lines
from staticlookup_builder.runtime.work import Tensors, WorkFolder, digest
from staticlookup_builder.study.design import FEW_CONTEXTS
from staticlookup_builder.study.ratings import RatedPairs
from staticlookup_builder.study.thesis.contexts import Keys, Occurrences, compared_objects

LEVELS = ("word", "concept", "sense", "synset")

_DIMENSION_FOLDS, _CATEGORY_FOLDS = 2, 5
_L1_SHARE = 0.5
# The thesis asks scikit-learn for a path of one penalty, and gets its weakest: this share of the one that zeroes all.
_PENALTY_SHARE = 1e-3
# An object that has one of these and no broader category is left out.
_SUBCATEGORIES = ("bird", "clothing accessory", "dessert", "drink", "fruit", "insect", "vegetable")


class ItemVectors(NamedTuple):
    vectors: Floats
    found: Array  # the others are skipped

    def among(self, chosen: Array) -> "ItemVectors":
        return ItemVectors(self.vectors, self.found & chosen)


def all_but_the_top(rows: ItemVectors) -> ItemVectors:
    """Section 5.3: centred, and less a component to every hundred dimensions."""
    spectrum = fit_spectrum(rows.vectors[rows.found], drop=rows.vectors.shape[1] // 100)
    return ItemVectors(spectrum(rows.vectors), rows.found)


def score_pairs(rated: RatedPairs, rows: ItemVectors) -> Statistic:
    cases, items = np.flatnonzero(rated.of_cases(rows.found)), np.arange(len(rows.found) + 1)
    return rated.statistic(rows.vectors, Ragged(items, items[:-1]), cases)


def score_rsa(things: Things, rows: ItemVectors) -> Statistic:
    return things.bootstrap_rsa(rows.vectors, rows.found & compared_objects(things))


def score_reweighted(things: Things, rows: ItemVectors) -> Statistic:
    """Feature-reweighted RSA on z-scored vectors, by Pearson's correlation within each of five folds."""
    chosen = rows.found & compared_objects(things)
    vectors, human = rows.vectors[chosen], things.similarity[np.ix_(chosen, chosen)]
    folds = Folds.assign(len(vectors))
    model = folds.reweighted_similarity(unit(vectors - vectors.mean(axis=1, keepdims=True)), human)

    def of_fold(test: Array) -> Statistic:
        pairs = np.triu_indices(len(test), 1)
        x, y = (matrix[np.ix_(test, test)] for matrix in (model, human))
        x, y = ((each - each[pairs].mean()) / each[pairs].std() for each in (x, y))
        # This is the correlation plus each pair's influence on it.
        return Statistic.pair_mean(np.triu(x * y + (x * y)[pairs].mean() * (1 - (x**2 + y**2) / 2), 1))

    return folds.mean(of_fold)


def score_dimensions(things: Things, rows: ItemVectors) -> dict[str, Statistic]:
    """Table 6.4, on every object that has a vector. C2 compares the cosines of predicted and true rows, and C3 the
    distances along each dimension."""

    def cosines(values: Array) -> Array:
        return unit(values) @ unit(values).T

    def distances(values: Array) -> Array:
        return np.asarray(np.abs(values[:, None] - values))

    true = things.dimensions[rows.found]
    folds = Folds.assign(len(true), _DIMENSION_FOLDS)
    predicted, human = predict_dimensions(rows.vectors[rows.found], true, folds), cosines(true)
    metrics = "C1", "C2", "R2", "C3"
    return {metric: folds.dimension_score(metric, predicted, true, human, cosines, distances) for metric in metrics}


def predict_dimensions(vectors: Array, dimensions: Array, folds: Folds) -> Array:
    """Fits an elastic net to the vectors as they are, with no intercept, one penalty, and no prediction below zero."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import ElasticNet

    predicted = np.empty(dimensions.shape)
    for train, test in folds.splits():
        x, y = (np.asfortranarray(each[train], np.float64) for each in (vectors, dimensions))
        penalties = _PENALTY_SHARE * np.abs(x.T @ y).max(axis=0) / (len(x) * _L1_SHARE)
        net = ElasticNet(l1_ratio=_L1_SHARE, fit_intercept=False, precompute=x.T @ x)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # the thesis's fits stop at 1,000 passes too
            for column, penalty in enumerate(penalties):
                predicted[test, column] = net.set_params(alpha=penalty).fit(x, y[:, column]).predict(vectors[test])
    return predicted.clip(0)


def has_category(things: Things) -> Array:
    return np.array([label not in ("", *_SUBCATEGORIES) for label in things.top_down])


def score_categories(things: Things, rows: ItemVectors) -> Statistic:
    """Figure 6.20: how often a linear SVC gives a held-out object its label. `animal, bird` is a label of its own."""
    from sklearn.model_selection import cross_val_predict
    from sklearn.svm import SVC

    chosen = rows.found & compared_objects(things) & has_category(things)
    vectors, labels = rows.vectors[chosen], np.array(things.top_down)[chosen]
    kernel = vectors.astype(np.float64) @ vectors.T
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")  # some labels have a single object
        predicted = cross_val_predict(SVC(kernel="precomputed"), kernel, labels, cv=_CATEGORY_FOLDS)
    return Statistic.mean(predicted == labels)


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
