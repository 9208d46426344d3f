"""THINGS: 1,854 objects, people's judgements of how alike they are, and models fitted to those from vectors.

Every array follows its concept list.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import product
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
    rsa_contributions,
    upper_triangle,
    with_spectrum,
)
from staticlookup._maths.statistics import Statistic, pearson
from staticlookup._report import DotPlot, Heatmap
from staticlookup._store.data import LEVELS
from staticlookup.evaluate._datasets import split_lines
from staticlookup.evaluate._evaluated_table import MIXED, EvaluatedTable, FoundRows
from staticlookup.evaluate._results import Measure, accuracy_measure
from staticlookup.evaluate._tasks.pairs import against_people

_FEWEST_TO_FIT = 100
_FITTED_NOTE = "fitted to human judgements, and scored on held-out objects"
_DIMENSION_SCORES = {"R2": "", "C1": "-c1", "C2": "-c2", "C3": "-c3"}  # with their suffixes

_INNER_FOLDS = 3
_RIDGE_PENALTIES = np.geomspace(1e-3, 1e2, 11)
# Pairs of L2 and L1 penalties on standardised data, in an order that suits warm starts.
_NET_PENALTIES = list(product((3.0, 0.3, 0.03), (0.1, 0.05, 0.025, 0.012, 0.006, 0.003)))
_NET_TOLERANCE = 2e-4
_NET_ITERATIONS = 500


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


def among(matrix: Array, chosen: Array) -> Array:
    return np.asarray(matrix[np.ix_(chosen, chosen)])


@dataclass(frozen=True)
class Folds:
    """Cross-validation over objects, each of which has a vector."""

    of_objects: Array

    @classmethod
    def assign(cls, objects: int, folds: int = 5) -> "Folds":
        """Assign them before dropping unknown objects, so that all tables meet the same folds."""
        return cls(np.random.default_rng(0).permutation(objects) % folds)

    def __getitem__(self, chosen: Array) -> "Folds":
        return Folds(self.of_objects[chosen])

    def splits(self) -> Iterator[tuple[Array, Array]]:
        """Yields the positions of the training objects and of the held-out ones."""
        for fold in np.unique(self.of_objects):
            yield np.flatnonzero(self.of_objects != fold), np.flatnonzero(self.of_objects == fold)

    def mean(self, statistic_of: Callable[[Array], Statistic]) -> Statistic:
        """Returns the mean over folds of a statistic that is given the positions of a fold's objects."""
        each = [(statistic_of(test).weighted, test) for _, test in self.splits()]
        return Statistic(
            lambda weights: np.mean([score(weights[:, test]) for score, test in each], axis=0), len(self.of_objects)
        )

    def rsa(self, model: Array, human: Array) -> Statistic:
        return self.mean(lambda test: rsa_bootstrap(among(model, test), among(human, test)))

    def reweighted_similarity(self, vectors: Array, human: Array) -> Array:
        """Feature-reweighted RSA (Kaniuth and Hebart 2022): a dot product with a weight to each dimension, fitted by
        ridge regression on the pairs of the other folds. Only pairs within a fold are filled in; the rest are NaN."""
        vectors = vectors.astype(np.float64)
        predicted = np.full(human.shape, np.nan)
        for train, test in self.splits():
            fits = np.zeros(len(_RIDGE_PENALTIES))
            for inner, held in Folds.assign(len(train), _INNER_FOLDS).splits():
                rows, wanted = vectors[train[held]], upper_triangle(among(human, train[held]))
                weights = pair_ridge(vectors[train[inner]], among(human, train[inner]), _RIDGE_PENALTIES)
                fits += [pearson(upper_triangle(rows * each @ rows.T), wanted) for each in weights]
            [best] = pair_ridge(vectors[train], among(human, train), _RIDGE_PENALTIES[[fits.argmax()]])
            predicted[np.ix_(test, test)] = vectors[test] * best @ vectors[test].T
        return predicted

    def dimension_score(
        self,
        metric: str,
        predicted: Array,
        true: Array,
        human: Array,
        implied: Callable[[Array], Array] = choice_probabilities,
        along: Callable[[Array], Array] = lambda values: np.outer(values, values),
    ) -> Statistic:
        """Returns one of Hansen's (2022) scores of predicted dimensions: R2, C1, C2 or C3.

        C1 correlates predicted with true values. C2 is the RSA with `human` of the similarities that all the predicted
        dimensions have `implied`, and C3 that of the matrices `along` one predicted and one true dimension. C1 and C3
        are means over dimensions, where one that is predicted to be constant counts as 0.
        """

        def of_fold(test: Array) -> Statistic:
            if metric == "R2":
                return _r2_statistic(predicted[test], true[test])
            if metric == "C2":
                return rsa_bootstrap(implied(predicted[test]), among(human, test))
            columns = zip(predicted[test].T, true[test].T, strict=True)
            if metric == "C1":
                each = [Statistic.spearman(guess, actual).weighted for guess, actual in columns]
                return Statistic(lambda drawn: np.nan_to_num([score(drawn) for score in each]).mean(axis=0), len(test))
            total = sum(np.nan_to_num(rsa_contributions(along(guess), along(actual))) for guess, actual in columns)
            return Statistic.pair_mean(np.asarray(total) / true.shape[1])

        return self.mean(of_fold)


def pair_ridge(vectors: Array, similarity: Array, penalties: Array) -> Array:
    """For each penalty, the ridge weights from the standardised products `vectors[i] * vectors[j]` to
    `similarity[i, j]`. Sums over pairs follow from sums over objects, so the pairs are never listed."""
    pairs = len(vectors) * (len(vectors) - 1)
    squares = vectors**2
    mean = (vectors.sum(axis=0) ** 2 - squares.sum(axis=0)) / pairs
    covariance = ((vectors.T @ vectors) ** 2 - squares.T @ squares) / pairs - np.outer(mean, mean)
    target = similarity - upper_triangle(similarity).mean(dtype=np.float64)
    np.fill_diagonal(target, 0)
    moments = np.vecdot(vectors.T, (target @ vectors).T) / pairs
    spread = np.sqrt(covariance.diagonal().clip(0))
    spread[spread <= 1e-6 * np.abs(mean)] = np.inf
    variances, axes = np.linalg.eigh(covariance / np.outer(spread, spread))
    return np.asarray((moments / spread) @ axes / (variances + penalties[:, None]) @ axes.T / spread)


def predict_dimensions(vectors: Array, dimensions: Array, folds: Folds) -> Array:
    """Each dimension by an elastic net (Zou and Hastie 2005), with penalties chosen by inner cross-validation."""
    predicted = np.empty(dimensions.shape)
    for train, test in folds.splits():
        errors = np.zeros((len(_NET_PENALTIES), dimensions.shape[1]))
        for inner, held in Folds.assign(len(train), _INNER_FOLDS).splits():
            guesses = elastic_nets(vectors[train[inner]], dimensions[train[inner]], vectors[train[held]])
            errors += ((guesses - dimensions[train[held]]) ** 2).sum(axis=1)
        guesses = elastic_nets(vectors[train], dimensions[train], vectors[test])
        predicted[test] = guesses[errors.argmin(axis=0), :, np.arange(dimensions.shape[1])].T
    return predicted


def elastic_nets(x: Array, y: Array, unseen: Array, penalties: Sequence[tuple[float, float]] = _NET_PENALTIES) -> Array:
    """Predictions for `unseen` under each pair of L2 and L1 penalties.

    ADMM (Boyd et al. 2011) fits all the columns of `y` in one matrix product a step, where coordinate descent would
    take them one by one.
    """
    x_mean, y_mean = x.mean(axis=0), y.mean(axis=0)
    x_spread, y_spread = (np.where(spread > 1e-9, spread, 1) for spread in (x.std(axis=0), y.std(axis=0)))
    x, unseen = (((rows - x_mean) / x_spread).astype(np.float32) for rows in (x, unseen))
    moments = (x.T @ ((y - y_mean) / y_spread) / len(x)).astype(np.float32)
    gram = x.T @ x / len(x)
    sparse, dual = np.zeros_like(moments), np.zeros_like(moments)
    inverses, predictions = {}, []
    for l2, l1 in penalties:
        step = 0.5 + l2
        if l2 not in inverses:
            inverses[l2] = np.linalg.inv(gram + (l2 + step) * np.eye(len(gram), dtype=np.float32))
        for _ in range(_NET_ITERATIONS):
            dense = inverses[l2] @ (moments + step * (sparse - dual))
            pushed = 1.6 * dense - 0.6 * sparse + dual  # over-relaxed, which about halves the steps
            dual = pushed.clip(-l1 / step, l1 / step)
            previous, sparse = sparse, pushed - dual
            if max(np.abs(dense - sparse).max(), np.abs(sparse - previous).max()) < _NET_TOLERANCE:
                break
        predictions.append(unseen @ sparse * y_spread + y_mean)
    return np.array(predictions)


def explained_variance(predicted: Array, true: Array) -> Array:
    """R2 of each dimension."""
    return np.asarray(1 - ((predicted - true) ** 2).mean(axis=0) / true.var(axis=0))


def _r2_statistic(predicted: Array, true: Array) -> Statistic:
    """To first order in the weights. Most dimensions are large for a few objects only, and a resample that missed
    those would divide by next to nothing."""
    each = explained_variance(predicted, true)
    influence = ((1 - each) * (true - true.mean(axis=0)) ** 2 - (predicted - true) ** 2) / true.var(axis=0)
    return Statistic.mean((each + influence).mean(axis=1))


def predict_categories(vectors: Array, labels: Array, folds: Folds) -> Array:
    """By scikit-learn's support vector classifier, with its default settings."""
    from sklearn.svm import SVC

    predicted = np.empty_like(labels)
    for train, test in folds.splits():
        if len(set(labels[train])) == 1:
            predicted[test] = labels[train[0]]
            continue
        # The default kernel, worked out by BLAS in a fraction of the time that libsvm takes over it.
        lengths = np.vecdot(vectors, vectors)
        distances = lengths[:, None] + lengths[train] - 2 * vectors @ vectors[train].T
        kernel = np.exp(-distances / (vectors.shape[1] * vectors[train].var() or 1))
        predicted[test] = SVC(kernel="precomputed").fit(kernel[train], labels[train]).predict(kernel[test])
    return predicted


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
    covered, scored = (np.asarray(mask[things.triplets[triplet]].all(axis=1)) for mask in (rows.known, rows.found))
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
    predicted[found] = predict_dimensions(rows.vectors[found], true[found], folds[found])

    def statistic(metric: str, chosen: Array) -> Statistic:
        return folds[chosen].dimension_score(metric, predicted[chosen], true[chosen], among(things.similarity, chosen))

    each = explained_variance(predicted[found], true[found])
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
        predicted[found] = predict_categories(vectors[found], labels[found], folds[found])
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
