"""Extending norms to words that nobody rated, by ridge regression."""

import importlib.util
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from staticlookup._errors import InputError, UnavailableError
from staticlookup._files.norms import MAX_VALUES, Norms
from staticlookup._lookup.senses import check_version
from staticlookup._maths.linalg import Affine, Array, Floats, blocks, unit
from staticlookup._table import Table, TableOrSource, lexicon_of, stored_of
from staticlookup._vectors import vectors_at
from staticlookup.analysis._columns import Cells
from staticlookup.analysis._finding import Finder, FoundItems
from staticlookup.analysis._inputs import Item, Stimuli, about_file, as_file, described, items_of, stimuli_of
from staticlookup.analysis._result import Result, record, save_matrix

FOLDS = 5
_PENALTIES = np.geomspace(1e-2, 1e3, 16)  # for rows of length 1

_FEWEST_TO_FIT = 3
_FEWEST_TO_TEST = 20
_FEWEST_UNUSUAL = 5  # words that differ from the commonest value, such as those that have a rare feature
# Fisher's 95% interval, at twice the variance: each word is also in the fits that predict the others.
_INTERVAL_REACH = 1.96 * np.sqrt(2)
_LARGEST = 1e12


def require_scikit_learn(purpose: str) -> None:
    if importlib.util.find_spec("sklearn") is None:
        raise UnavailableError(f"{purpose} needs scikit-learn: pip install 'staticlookup[eval]'")


def _fit_norms(vectors: Array, norms: Array) -> Affine:
    """Each column has the penalty with its least leave-one-out error."""
    from sklearn.linear_model import RidgeCV

    model = RidgeCV(_PENALTIES, alpha_per_target=True).fit(vectors.astype(np.float64), norms)
    weights = model.coef_.reshape(norms.shape[1], -1).T
    return Affine(weights.astype(np.float32), np.ravel(model.intercept_).astype(np.float32))


def _held_out_predictions(vectors: Array, norms: Array, seed: int) -> Array:
    """Each row's, by a model that saw neither it nor any row equal to it, with penalties chosen without them too."""
    distinct = np.unique(vectors, axis=0, return_inverse=True)[1].ravel()
    folds = np.random.default_rng(seed).permutation(distinct.max() + 1)[distinct] % FOLDS
    predicted = np.empty(norms.shape)
    for fold in np.unique(folds):
        test, training = folds == fold, folds != fold
        # A fold with high values leaves a low mean to train on, which alone would make the correlation negative.
        drift = norms[training].mean(axis=0) - norms.mean(axis=0)
        predicted[test] = _fit_norms(vectors[training], norms[training])(vectors[test]) - drift
    return predicted


@dataclass(frozen=True)
class HeldOut:
    """How well a norm is predicted for `rated` words that the model did not see: Pearson's correlation as `score`, with
    its 95% interval, then Spearman's, and the root mean squared error. All are NaN where too few words can tell."""

    name: str
    rated: int
    score: float = np.nan
    low: float = np.nan
    high: float = np.nan
    spearman: float = np.nan
    error: float = np.nan


@dataclass(frozen=True, kw_only=True, eq=False)
class Prediction(Result):
    """`values` has a row to each of `labels` and a column to each of `norms`, and is NaN for a missing word. `score` is
    the mean of the norms' held-out correlations. `stimuli` are the rated words, then any that were asked for."""

    _analysis = "predict"

    score: float
    norms: list[HeldOut]
    labels: Array = field(repr=False)
    values: Floats = field(repr=False)
    _cells: list[Cells] = field(repr=False)

    def _write(self, path: Path | None) -> None:
        names = [norm.name for norm in self.norms]
        save_matrix(path, self.values, self.labels.tolist(), names, name="predictions", cells=self._cells)


def predict(
    norms: Any,
    words: Stimuli | None = None,
    *,
    table: TableOrSource = None,
    seed: int = 0,
    level: str | None = None,
    compose: bool = False,
) -> Prediction:
    """Returns a prediction of each norm, by ridge regression, for `words` or else for every key of the level.

    `norms` is a file; a mapping or Series from words to numbers; or a mapping or DataFrame of such by name. Raises
    `InputError` if they cannot be read or none can be fitted, and `StaticLookupError` without scikit-learn.
    """
    require_scikit_learn("predicting norms")
    if seed < 0:
        raise InputError(f"the seed should be 0 or more, found {seed}")
    finder = Finder(table, level, compose)
    items, names, values, notes = read_norms(norms, finder.table)
    if np.nan_to_num(np.abs(values)).max(initial=0) > _LARGEST:
        raise InputError(f"the norms hold a value over {_LARGEST:g}; rescale them")
    wanted, more_notes, cells, _ = (None, [], [], ()) if words is None else stimuli_of(words, finder.table)
    # Norms of senses or synsets are predicted for every synset.
    are_senses = not finder.level and 2 * sum(item.sense is not None for item in items) > len(items)
    keys = vectors_at(finder.table, finder.table.levels[-1] if are_senses else finder.default_level)
    if (count := len(keys if wanted is None else wanted)) * len(names) > MAX_VALUES:
        raise InputError(
            f"{len(names):,} norms of {count:,} words pass the limit of {MAX_VALUES:,} values; give --words"
        )
    rated, values = _one_row_each(finder, items, values, notes)
    finder.require(rated.found, _FEWEST_TO_FIT, "a prediction")
    model, scores = _fit(unit(rated.vectors[rated.present]), values[rated.present], names, seed)
    notes += [*more_notes, *finder.notes(rated.found, "left out of the fit"), *_notes(scores, model)]
    notes += stored_of(finder.table).supervision.cautions("things")

    found = rated.found
    if wanted is None:
        labels = list(keys)
        predicted = np.concatenate([model(unit(lexicon_of(keys).part.take(block))) for block in blocks(len(keys))])
    else:
        rows = finder.find(wanted, cells)
        labels, predicted, found = [each.label for each in rows.found], model(unit(rows.vectors)), found + rows.found
        notes += (f"of the words to predict, {note}" for note in finder.notes(rows.found, "their values are NaN"))
    tested = [each.score for each in scores if not np.isnan(each.score)]
    return Prediction(
        **record(finder, norms=described(norms), words=described(words), folds=FOLDS, seed=int(seed)),
        stimuli=found,
        notes=notes,
        score=float(np.mean(tested)) if tested else np.nan,
        norms=scores,
        labels=np.array(labels, dtype=object),
        values=predicted,
        _cells=cells,
    )


def _one_row_each(finder: Finder, items: list[Item], values: Array, notes: list[str]) -> tuple[FoundItems, Array]:
    """A word that is listed again, in any spelling, is one observation: the mean of its values."""
    distinct = list(dict.fromkeys(items))
    found, vectors = finder.find(distinct)
    firsts: dict[str | Item, int] = {}
    first = {item: firsts.setdefault(found[place].key or item, place) for place, item in enumerate(distinct)}
    kept, rows = np.unique([first[item] for item in items], return_inverse=True)
    if len(kept) == len(items):
        return FoundItems(found, vectors), values
    sums, counts = np.zeros((2, len(kept), values.shape[1]))
    np.add.at(sums, rows, np.nan_to_num(values))
    np.add.at(counts, rows, ~np.isnan(values))
    notes.append(f"{(np.bincount(rows) > 1).sum():,} of the words are on several rows, whose values were averaged")
    return FoundItems([found[place] for place in kept], vectors[kept]), sums / np.where(counts, counts, np.nan)


def read_norms(source: Any, table: Table) -> tuple[list[Item], list[str], Array, list[str]]:
    if file := as_file(source):
        check_version(stored_of(table), file.wordnet)
        words, senses, names, values, notes = Norms.read(
            Path(file.path),
            columns=[file.word_column, *file.value_columns],
            sense_column=file.sense_column,
            encoding=file.encoding,
            worksheet=file.sheet,
        )
        items, more_notes = items_of(list(zip(words, senses, strict=True)), table)
        return items, names, values, about_file(file, notes + more_notes)
    try:
        columns: Mapping[Any, Any] = dict(source.items())
        if not all(hasattr(column, "items") for column in columns.values()):
            columns = {getattr(source, "name", None) or "norm": source}
        # A Series may have a word several times, and then each time is a row.
        columns = {name: dict(_numbered(column.items())) for name, column in columns.items()}
        listed = list(dict.fromkeys(entry for column in columns.values() for entry in column))
        values = np.array([[column.get(entry) for column in columns.values()] for entry in listed], np.float64)
    except (AttributeError, TypeError, ValueError):
        raise InputError(f"norms should be a file, or map words to numbers; found {source!r:.80}") from None
    items, notes = items_of([word for word, _ in listed], table)
    return items, list(map(str, columns)), values, notes


def _numbered(entries: Iterable[tuple[Any, Any]]) -> Iterator[tuple[tuple[Any, int], Any]]:
    times: Counter[Any] = Counter()
    for word, value in entries:
        times[word] += 1
        yield (word, times[word]), value


def _fit(vectors: Floats, values: Array, names: list[str], seed: int) -> tuple[Affine, list[HeldOut]]:
    """Norms that the same words have share their fits. One that cannot be fitted predicts NaN."""
    weights, shift = np.zeros((vectors.shape[1], len(names)), np.float32), np.full(len(names), np.nan, np.float32)
    scores = [HeldOut(name, int(count)) for name, count in zip(names, np.isfinite(values).sum(axis=0), strict=True)]
    groups: dict[bytes, list[int]] = {}
    for column, norm in enumerate(values.T):
        if scores[column].rated >= _FEWEST_TO_FIT and np.nanmax(norm) > np.nanmin(norm):
            groups.setdefault(np.isfinite(norm).tobytes(), []).append(column)
    if not groups:
        raise InputError(f"no norm has values that differ, for {_FEWEST_TO_FIT} or more words that the table knows")
    for columns in groups.values():
        rated = np.isfinite(values[:, columns[0]])
        inputs, targets = vectors[rated], values[:, columns][rated]
        model = _fit_norms(inputs, targets)
        weights[:, columns], shift[columns] = model.matrix, model.shift
        if len(np.unique(inputs, axis=0)) >= _FEWEST_TO_TEST:
            guesses = _held_out_predictions(inputs, targets, seed)
            for column, guess, target in zip(columns, guesses.T, targets.T, strict=True):
                scores[column] = _held_out(names[column], guess, target)
    return Affine(weights, shift), scores


def _held_out(name: str, guess: Array, target: Array) -> HeldOut:
    from scipy.stats import pearsonr, spearmanr

    if len(target) - np.unique(target, return_counts=True)[1].max() < _FEWEST_UNUSUAL or not np.ptp(guess):
        return HeldOut(name, len(target))
    pearson, error = pearsonr(guess, target), np.sqrt(np.mean((guess - target) ** 2))
    reach = _INTERVAL_REACH / np.sqrt(len(target) - 3)
    interval = np.tanh(np.arctanh(np.clip(pearson.statistic, -1 + 1e-12, 1 - 1e-12)) + np.array([-reach, reach]))
    figures = (pearson.statistic, *interval, spearmanr(guess, target).statistic, error)
    return HeldOut(name, len(target), *map(float, figures))


def _notes(scores: list[HeldOut], model: Affine) -> Iterator[str]:
    unfitted = [each.name for each, shift in zip(scores, model.shift, strict=True) if np.isnan(shift)]
    untested = [each.name for each in scores if np.isnan(each.score) and each.name not in unfitted]
    if unfitted:
        yield f"{len(unfitted):,} not predicted, for want of values that differ: {', '.join(unfitted):.200}"
    if untested:
        yield (
            f"{len(untested):,} predicted but not tested, which takes {_FEWEST_TO_TEST} words, {_FEWEST_UNUSUAL} of "
            f"them off the commonest value: {', '.join(untested):.200}"
        )
