"""The passes of each model behind results.md, and the scores that can be asked of them.

A run is `builder study --protocol thesis`, with only the scores that the page needs. The work folder keeps both.
"""

from dataclasses import replace
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

import numpy as np

import staticlookup
from staticlookup._maths.linalg import unit
from staticlookup._maths.rsa import rsa_bootstrap
from staticlookup._maths.statistics import Estimate, Statistic, centred_ranks
from staticlookup.evaluate._tasks.catalogue import load_task
from staticlookup_builder.corpus.stream import Corpus
from staticlookup_builder.recipe import load_recipe
from staticlookup_builder.runtime.progress import note
from staticlookup_builder.runtime.work import digest
from staticlookup_builder.study.passes import set_up
from staticlookup_builder.study.ratings import open_ratings
from staticlookup_builder.study.thesis import measures
from staticlookup_builder.study.thesis.contexts import compared_objects
from staticlookup_builder.study.thesis.measures import LEVELS, ItemVectors
from staticlookup_builder.study.thesis.run import encode, make_design, sample_keys
from staticlookup_builder.teacher.backends import Backend
from staticlookup_builder.train.networks import Training, fit_siamese
from staticlookup_builder.train.optimise import Items, RatedPairs

MODELS = {
    "BERT-base": "google-bert/bert-base-uncased",
    "BERT-large": "google-bert/bert-large-uncased",
    "GPT-2": "openai-community/gpt2",
    "GPT-2-medium": "openai-community/gpt2-medium",
    "Sentence-BERT": "sentence-transformers/bert-base-nli-mean-tokens",
    "Sentence-RoBERTa": "sentence-transformers/all-distilroberta-v1",
}
WINDOW = 8
# The one variant of int8 that agrees with fp32 on processors that lack VNNI.
INT8 = "int8-mixed"
# GPT-2's layer 0 is the sum of two look-ups, so with no block run it can have far more contexts than the others.
LOOK_UPS = "look-ups"
# Table 6.2, with the first column's settings where it gives none.
RETRAINING = {
    "mse": Training("mse", 1.9e-5, 0.048, 1000, 1e-6, 600, 1, 300, 20, 0),
    "mae": Training("mae", 4.5e-5, 0.048, 1000, 1e-6, 600, 1, 300, 20, 0),
    "contrastive": Training("contrastive", 5.7e-5, 0.1948, 5000, 1e-5, 600, 1, 300, 20, 0),
}
# Table 6.1.
WORST_PAIRS = {
    "too alike": (
        "piglet-ratchet", "gyro-periscope", "cornucopia-unicycle", "scaffold-scallop", "cornucopia-tripod",
        "gyro-tripod", "eggbeater-seagull", "gyro-gyroscope", "jackhammer-meatball", "jackhammer-pancake",
        "skunk-whisk",
    ),
    "too unlike": (
        "beaver-cardinal", "cardinal-vulture", "target-volleyball", "blouse-tag", "cobra-moth", "beetle-cobra",
        "beetle-earwig", "sweater-tag", "fox-lizard",
    ),
}  # fmt: skip


class Run(NamedTuple):
    model: str
    context: str
    contexts: int
    backend: str
    levels: bool = False
    is_trial: bool = False  # if so, contexts are drawn for every second compared object, and no rated word


class Cell(NamedTuple):
    """A score of a run, or with no run of word2vec. `contexts` is by default every occurrence that was read."""

    run: Run | None
    task: str
    layer: int = 0
    contexts: int = 0
    variant: str = ""
    beside: int | None = None  # a layer whose cosines take the place of the human ratings


class Lab:
    def __init__(self, corpus, word2vec, device, work):
        self.things, self.word2vec = load_task("things-rsa"), word2vec and staticlookup.load(word2vec)
        self.pairs = {rated.name: rated for rated in open_ratings(["simlex", "ws353"])}
        self._corpus, self._device, self._work = corpus, device, work
        self.means = lru_cache(2)(self._means)

    def score(self, cell):
        if cell.task in ("C1", "C2", "R2", "C3"):
            return self._kept(self._dimensions, cell._replace(task="dimensions"))[cell.task]
        return self._kept(lambda cell: {"score": self._measure(cell, self._rows(cell)).estimate()}, cell)["score"]

    def difference(self, first, second):
        """`second` less `first`, on the items that both cover."""

        def paired(*cells):
            rows = list(map(self._rows, cells))
            both = rows[0].found & rows[1].found
            one, other = (self._measure(cell, own.among(both)) for cell, own in zip(cells, rows, strict=True))
            return {"difference": one.paired_test(other)[0]}

        return self._kept(paired, first, second)["difference"]

    def extent(self, run):
        """The tokens read, and the occurrences that the median rated word and the median compared object have."""

        def count(run):
            means = self.means(run)
            counts, keys = means.counts(), means.design.keys
            words = counts[keys.of_words(sorted({word for rated in self.pairs.values() for word in rated.words}))]
            objects = counts[keys.concepts[compared_objects(self.things)]]
            return {"extent": (means.totals["tokens"][0], np.median(words), np.median(objects))}

        return self._kept(count, run)["extent"]

    @cached_property
    def _sources(self):
        recipe = load_recipe("thesis", {"corpus": self._corpus})
        return Corpus(recipe, None).identity, self.word2vec and self.word2vec.digest

    def _kept(self, compute, *cells):
        def stored():
            return {name: np.array(found, float) for name, found in compute(*cells).items()}

        tensors = self._work.cached(f"scores-{digest(self._sources, cells)}", stored)
        return {name: Estimate(*found.tolist()) for name, found in tensors.items()}

    def _means(self, run):
        note(f"reading {run}")
        return encode(*self._prepared(run), self._work)

    def _prepared(self, run):
        settings = {"model": MODELS[run.model], "context": run.context, "window": WINDOW, "contexts": run.contexts}
        settings |= {"corpus": self._corpus, "levels": LEVELS if run.levels else "word", "semcor": False}
        layers = [0] if run.backend == LOOK_UPS else []
        setup = set_up(load_recipe("thesis", settings), list(self.pairs.values()), layers, [], self._device)
        keys, sample = sample_keys(setup, self.things, self._work)
        drawn = keys
        if run.is_trial:
            setup = replace(setup, ratings=[])
            drawn = replace(keys, concepts=keys.concepts[compared_objects(self.things)][::2])
        design = make_design(setup, self.things, drawn, sample, self._work)
        encoder = setup.encoder(run.backend)
        if run.backend == LOOK_UPS:
            network = setup.inputs.model.load(1).to(encoder.device)
            encoder.loaded = Backend(lambda ids, mask: [network.wte(ids) + network.wpe.weight[: ids.shape[1]]])
        return replace(design, keys=keys), encoder

    def _rows(self, cell):
        rated = self.pairs.get(cell.task)
        if cell.run is None:
            found = self.word2vec.lookup_batch(rated.words if rated else self.things.words, correct=False)
            rows = ItemVectors(found.vectors, np.array(found.how) == "exact")
        elif cell.variant in LEVELS:
            rows = self.means(cell.run).level_rows(cell.variant, cell.layer)
        else:
            means = self.means(cell.run)
            keys = means.design.keys
            objects = keys.words if cell.variant == "no synonyms" else keys.concepts
            wanted = keys.of_words(rated.words) if rated else objects
            rows = means.rows(wanted, cell.layer, cell.contexts or None)
            if cell.variant == "second context":
                two = means.rows(wanted, cell.layer, 2)
                rows = ItemVectors(2 * two.vectors - rows.vectors, rows.found)
        if cell.variant == "word2vec's objects":
            return rows.among(self._rows(Cell(None, cell.task)).found)
        return measures.all_but_the_top(rows) if cell.variant == "all-but-the-top" else rows

    def _measure(self, cell, rows):
        things = self.things
        if rated := self.pairs.get(cell.task):
            cases = np.flatnonzero(rated.of_cases(rows.found))
            cosines = partial(_cosines, rated, cases)
            if cell.variant == "mean cosine":
                return Statistic.mean(cosines(rows))
            if cell.beside is not None:
                other = cosines(self._rows(cell._replace(layer=cell.beside)))
                return Statistic.spearman(other, cosines(rows))
            return measures.score_pairs(rated, rows)
        if cell.task in RETRAINING:
            return self._retrained(rows, RETRAINING[cell.task])
        if cell.task == "frequency":
            return self._rarer_less_commoner(rows)
        if cell.task in WORST_PAIRS:
            return self._worst_pairs(cell, rows)
        if cell.beside is not None:
            chosen = rows.found & compared_objects(things)
            one, other = (unit(each.vectors[chosen]) for each in (rows, self._rows(cell._replace(layer=cell.beside))))
            return rsa_bootstrap(one @ one.T, other @ other.T)
        scores = {"things": measures.score_rsa, "reweighted": measures.score_reweighted}
        return (scores | {"categories": measures.score_categories})[cell.task](things, rows)

    def _dimensions(self, cell):
        return {
            name: found.estimate() for name, found in measures.score_dimensions(self.things, self._rows(cell)).items()
        }

    def _worst_pairs(self, cell, rows):
        """The mean cosine of Table 6.1's pairs, or of as many that our own vectors rank worst."""
        things, listed = self.things, WORST_PAIRS[cell.task]
        cosines = unit(rows.vectors) @ unit(rows.vectors).T
        if cell.variant == "our own":
            chosen = np.flatnonzero(rows.found & compared_objects(things))
            ends = chosen[np.stack(np.triu_indices(len(chosen), 1), axis=1)]
            order = np.argsort(centred_ranks(cosines[*ends.T]) - centred_ranks(things.similarity[*ends.T]))
            ends = ends[order[-len(listed) :] if cell.task == "too alike" else order[: len(listed)]]
        else:
            ends = np.array([[things.words.index(word) for word in pair.split("-")] for pair in listed])
            ends = ends[rows.found[ends].all(axis=1)]
        return Statistic.mean(cosines[*ends.T])

    def _rarer_less_commoner(self, rows):
        """RSA within the rarer half of the objects, less that within the commoner."""
        frequency, chosen = self.things.frequencies, rows.found & compared_objects(self.things)
        is_rare = frequency < np.median(frequency[chosen])
        rarer, commoner = (measures.score_rsa(self.things, rows.among(half)).weighted for half in (is_rare, ~is_rare))
        is_rare = is_rare[chosen]
        return Statistic(lambda weights: rarer(weights[:, is_rare]) - commoner(weights[:, ~is_rare]), len(is_rare))

    def _retrained(self, rows, training):
        """Section 5.4. Of the objects that are no homonyms, 28% train, 12% stop the training and 60% test it."""
        usable = np.flatnonzero(rows.found & np.array([not name[-1].isdigit() for name in self.things.ids]))
        order = np.random.default_rng(0).permutation(usable)
        train, stop, test = np.split(order, [round(0.28 * len(order)), round(0.4 * len(order))])

        def pairs(objects):
            items = objects[np.stack(np.triu_indices(len(objects), 1), axis=1)]
            return RatedPairs(items, self.things.similarity[*items.T])

        items = Items(rows.vectors, rows.vectors, np.arange(len(rows.vectors) + 1))
        retrained = fit_siamese(items, pairs(train), pairs(stop), training).function(rows.vectors)
        return self.things.bootstrap_rsa(retrained, np.sort(test))


def _cosines(rated, cases, rows):
    directions = unit(rows.vectors)
    return np.vecdot(directions[rated.first[cases]], directions[rated.second[cases]])
