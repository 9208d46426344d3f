"""THINGS: 1,854 objects and people's judgements of how alike they are. Every array follows its concept list."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from staticlookup._errors import UnavailableError
from staticlookup._files.pairs import Pairs
from staticlookup._files.sheets import read_sheet
from staticlookup._forking import cached_property
from staticlookup._maths.linalg import Array, Floats, unit
from staticlookup._maths.rsa import (
    RsaJackknife,
    choice_probabilities,
    odd_one_out_hits,
    rsa_bootstrap,
    upper_triangle,
    with_spectrum,
)
from staticlookup._maths.statistics import Statistic, pearson
from staticlookup._report.plots import DotPlot, Heatmap
from staticlookup._store.data import LEVELS
from staticlookup.evaluate._datasets import split_lines
from staticlookup.evaluate._evaluated_table import MIXED, EvaluatedTable, FoundRows
from staticlookup.evaluate._results import Measure, accuracy_measure
from staticlookup.evaluate._tasks import things_fitting
from staticlookup.evaluate._tasks.pairs import against_people
from staticlookup.evaluate._tasks.things_fitting import Folds, among

_FEWEST_TO_FIT = 100
_FITTED_NOTE = "fitted to human judgements, and scored on held-out objects"
_DIMENSION_SCORES = {"R2": "", "C1": "-c1", "C2": "-c2", "C3": "-c3"}  # with their suffixes


class Things:
    def __init__(self, *paths: Path) -> None:
        from scipy.io import loadmat

        files = {path.name: path for path in paths}

        def matlab(name: str, variable: str) -> Array:
            return np.asarray(loadmat(files[name], simplify_cells=True)[variable])

        header, *rows = read_sheet(files["things_concepts.tsv"]).rows
        concepts = {name: [row.cell(i) for row in rows] for i, name in enumerate(header.cells)}
        self.ids = concepts["uniqueID"]  # as in `bat1`
        self.words = concepts["Word"]
        self.sense_keys = concepts["Wordnet ID2"]  # empty for the 57 objects that WordNet lacks, as are their synsets
        self.listed_synsets = concepts["Wordnet ID4"]
        # THINGS names a synset after the object's own word, not its first lemma, and at times miscounts: `beaver.n.06`
        # is a hat. Its sense keys are sound, so synset_names.tsv holds WordNet 3.0's name wherever the two differ.
        names = dict(split_lines(Path(__file__).with_name("synset_names.tsv")))
        listed = zip(self.sense_keys, self.listed_synsets, strict=True)
        self.synsets: list[str] = [names.get(key, name.lower()) for key, name in listed]
        self.top_down = concepts["Top-down Category (manual selection)"]  # as in `animal, bird`; empty for some
        self.frequencies: Array = np.array([float(count or 0) for count in concepts["COCA word freq (online)"]])

        self.dimensions: Floats = np.loadtxt(files["spose_embedding_49d_sorted.txt"], dtype=np.float32)
        self.dimension_names: list[str] = matlab("labels_49.mat", "labels").tolist()
        self.category_names, *memberships = (row.cells for row in read_sheet(files["category_mat_manual.tsv"]).rows)
        self.categories: Array = np.array(memberships) == "1"  # objects by categories

        trials = np.loadtxt(files["test_triplets.csv"], dtype=np.int64)[:, :4] - 1
        odd_ones = trials[np.arange(len(trials)), trials[:, 3]]
        self.triplets, which = np.unique(np.sort(trials[:, :3]), axis=0, return_inverse=True)
        self.choices: Array = np.zeros_like(self.triplets)  # how many people took each object for the odd one out
        np.add.at(self.choices, which.ravel(), self.triplets[which.ravel()] == odd_ones[:, None])

        # These were measured directly. Two of the 48 words name several objects, and both mean the first of them.
        self.objects48: Array = np.array([self.words.index(word) for word in matlab("words48.mat", "words48")])
        self.similarity48: Floats = (1 - matlab("RDM48_triplet.mat", "RDM48_triplet")).astype(np.float32)

    @cached_property
    def similarity(self) -> Floats:
        """What the dimensions imply for every pair of objects. It takes a few seconds."""
        return choice_probabilities(self.dimensions)

    def bootstrap_rsa(self, vectors: Array, chosen: Array) -> Statistic:
        """Scores the `chosen` objects, given a row to every object, with the bootstrap of the thesis protocol."""
        directions = unit(vectors[chosen])
        return rsa_bootstrap(directions @ directions.T, among(self.similarity, chosen))


read_things = cache(Things)
# Takes the objects' rows, and whether to make plots and listings. `FoundRows.found` says which objects count.
Scorer = Callable[[Things, FoundRows, bool], Iterator[Measure]]


def _object_rows(things: Things, evaluated: EvaluatedTable, level: str) -> FoundRows:
    """A row to each object. The mixed level takes its synset, or failing that its word."""
    if level == "word":
        return evaluated.rows(things.words)
    if level == MIXED:
        words, synsets = _object_rows(things, evaluated, "word"), _object_rows(things, evaluated, "synset")
        vectors = np.where(synsets.known[:, None], synsets.vectors, words.vectors)
        return FoundRows(vectors, words.known | synsets.known, words.found | synsets.found)
    keys = evaluated.part(LEVELS[level]).keys
    positions = map(keys.find, things.sense_keys if level == "sense" else things.synsets)
    return evaluated.take(LEVELS[level], [-1 if position is None else position for position in positions])


def measure_things(
    scorer: Scorer, things: Things, evaluated: EvaluatedTable, fixed_power: float | None = None
) -> Iterator[Measure]:
    """Scores each level. A `fixed_power` takes the place of the setting, and is for the first level alone."""
    levels, power = [level for level, part in LEVELS.items() if evaluated.has(part)], evaluated.settings.spectrum
    if {"word", "synset"} <= set(levels):
        levels.insert(0, MIXED)
    if (wanted := evaluated.settings.level) is not None:
        if wanted not in levels:
            raise UnavailableError(f"the table has no {wanted} level")
        levels = [wanted]
    if fixed_power is not None:
        levels, power = levels[:1], fixed_power
    for level in levels:
        rows = _object_rows(things, evaluated, level)
        rows = FoundRows(with_spectrum(rows.vectors, power), rows.known, evaluated.scored(rows.found))
        is_main = level == levels[0]
        unknown = evaluated.settings.unknown if level in ("word", MIXED) else evaluated.policy_without_lookup
        notes = [] if power == 1 else [f"spectrum power {power:g}, fitted on the objects"]
        for measure in scorer(things, rows, is_main):
            suffix = measure.suffix + ("" if is_main else f"-{level}")
            yield replace(measure, level=level, suffix=suffix, unknown=unknown, notes=[*measure.notes, *notes])


def _rsa_measure(model: Array, human: Array, rows: FoundRows) -> Measure:
    linear = pearson(*(upper_triangle(among(matrix, rows.found)).astype(np.float64) for matrix in (model, human)))
    return Measure(
        "Spearman",
        lambda chosen: RsaJackknife(among(model, chosen), among(human, chosen)),
        rows.known,
        rows.found,
        beside={"Pearson": linear},
    )


def score_rsa(things: Things, rows: FoundRows, detailed: bool) -> Iterator[Measure]:
    model = rows.vectors @ rows.vectors.T
    measure = _rsa_measure(model, things.similarity, rows)
    if detailed and rows.found.sum() > 2:
        first, second = np.nonzero(np.triu(np.outer(rows.found, rows.found), 1))
        names = np.array(things.ids, dtype=object)
        pairs = Pairs(names[first].tolist(), names[second].tolist(), things.similarity[first, second], ())
        measure = replace(measure, details=against_people(pairs, model[first, second]))
    yield measure


def score_48(things: Things, rows: FoundRows, detailed: bool) -> Iterator[Measure]:
    from scipy.cluster.hierarchy import leaves_list, linkage

    rows = FoundRows(*(column[things.objects48] for column in rows))
    model = rows.vectors @ rows.vectors.T
    measure = _rsa_measure(model, things.similarity48, rows)
    if detailed and rows.found.sum() > 2:
        order = leaves_list(linkage(upper_triangle(1 - things.similarity48), "average"))
        order = order[rows.found[order]]
        names = [things.words[i] for i in things.objects48[order]]
        maps = [
            Heatmap(title, "", "", np.where(np.eye(len(order)), np.nan, among(matrix, order)), names)
            for title, matrix in (("People", things.similarity48), ("Model", model))
        ]
        measure = replace(measure, details=maps)
    yield measure


def score_odd_one_out(things: Things, rows: FoundRows, detailed: bool) -> Iterator[Measure]:
    hits = odd_one_out_hits(rows.vectors @ rows.vectors.T, things.triplets, things.choices)
    sizes = things.choices.sum(axis=1)
    triplet = np.repeat(np.arange(len(sizes)), sizes)  # of each response
    covered, scored = (
        np.logical_and.reduce(mask[things.triplets[triplet]], axis=1) for mask in (rows.known, rows.found)
    )
    majority = (things.choices.max(axis=1) / sizes)[triplet]
    yield accuracy_measure((hits / sizes)[triplet], covered, scored, clusters=triplet, baselines={"ceiling": majority})


def _folds(things: Things, usable: Array) -> Folds:
    if usable.sum() < _FEWEST_TO_FIT:
        raise UnavailableError(f"the table covers {usable.sum()} of the objects, and fitting takes {_FEWEST_TO_FIT}")
    return Folds.assign(len(things.ids))


def _fitted(measure: Measure) -> Measure:
    return replace(measure, fitted_to=("human-judgements",), notes=[_FITTED_NOTE])


def score_reweighted(things: Things, rows: FoundRows, detailed: bool) -> Iterator[Measure]:
    folds, found, human = _folds(things, rows.found), rows.found, things.similarity
    model = np.full(human.shape, np.nan)
    model[np.ix_(found, found)] = folds[found].reweighted_similarity(rows.vectors[found], among(human, found))

    def statistic(chosen: Array) -> Statistic:
        return folds[chosen].rsa(among(model, chosen), among(human, chosen))

    yield _fitted(Measure("Spearman", statistic, rows.known, found))


def score_dimensions(things: Things, rows: FoundRows, detailed: bool) -> Iterator[Measure]:
    folds, found, true = _folds(things, rows.found), rows.found, things.dimensions
    predicted = np.full(true.shape, np.nan)
    predicted[found] = things_fitting.predict_dimensions(rows.vectors[found], true[found], folds[found])

    def statistic(metric: str, chosen: Array) -> Statistic:
        return folds[chosen].dimension_score(metric, predicted[chosen], true[chosen], among(things.similarity, chosen))

    each = things_fitting.explained_variance(predicted[found], true[found])
    plot = DotPlot("By dimension", "R2", "", things.dimension_names, {"R2": each})
    for metric, suffix in _DIMENSION_SCORES.items():
        details = [plot] if detailed and not suffix else []
        yield _fitted(Measure(metric, partial(statistic, metric), rows.known, found, suffix=suffix, details=details))


def score_categories(things: Things, rows: FoundRows, detailed: bool) -> Iterator[Measure]:
    """Categories nest, as birds are animals. An object trains as its smallest, and any of its own is a right answer."""
    has_category = np.asarray(things.categories.any(axis=1))
    folds = _folds(things, rows.found & has_category)[has_category]
    vectors, known, found = rows.vectors[has_category], rows.known[has_category], rows.found[has_category]
    belongs: Array = things.categories[has_category]
    labels = np.where(belongs, belongs.sum(axis=0), np.inf).argmin(axis=1)
    predicted = np.full(len(labels), -1)
    try:
        predicted[found] = things_fitting.predict_categories(vectors[found], labels[found], folds[found])
    except ModuleNotFoundError:
        raise UnavailableError("it needs scikit-learn: pip install 'staticlookup[eval]'") from None
    names = things.category_names
    confusions = np.zeros((len(names), len(names)))
    np.add.at(confusions, (labels[found], predicted[found]), 1)
    shares = confusions / confusions.sum(axis=1, keepdims=True).clip(1)
    commonest = belongs[:, belongs[found].sum(axis=0).argmax()]
    right = found & belongs[np.arange(len(labels)), predicted]
    measure = accuracy_measure(right, known, found, baselines={"commonest category": commonest})
    plot = Heatmap("Share of each category's objects", "predicted", "smallest category", shares, names)
    yield _fitted(replace(measure, details=[plot] if detailed else []))
