"""Retraining on rated pairs with a siamese network (Hansen 2022). Importing this imports torch."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from staticlookup import InputError
from staticlookup._maths.linalg import Array, Floats, unit
from staticlookup._maths.statistics import Statistic
from staticlookup_builder.train.network import as_row_map, feed_forward, seeded, tensor, train
from staticlookup_builder.train.pairs import Items, RatedPairs

MARGIN = 1.0
# A small set is gone through several times in an epoch, so that one epoch can show progress.
_FEWEST_STEPS = 20


@dataclass(frozen=True)
class Training:
    loss: str
    rate: float
    dropout: float
    batch: int
    decay: float
    neurons: int
    layers: int
    dimensions: int
    epochs: int
    seed: int


class Fitted(NamedTuple):
    function: Callable[[Floats], Floats]
    training: Training
    validation: float  # Spearman's correlation on the validation pairs
    epoch: int


def pair_loss(kind: str, cosines: Tensor, ratings: Tensor) -> Tensor:
    """`ratings` run from 0 to 1."""
    if kind == "contrastive":
        distances = 1 - cosines
        return (ratings * distances**2 + (1 - ratings) * (MARGIN - distances).clamp(min=0) ** 2).mean()
    return ((cosines - ratings) ** 2 if kind == "mse" else (cosines - ratings).abs()).mean()


def fit_siamese(items: Items, pairs: RatedPairs, validation: RatedPairs, training: Training) -> Fitted:
    """Train on `pairs`, in which an item is each time one of its views, and stop early on `validation`."""
    random = np.random.default_rng(training.seed)
    width = items.vectors.shape[1]
    # Entries of about unit size suit torch's initial weights.
    scale = np.float32(width**0.5)
    views, own = tensor(unit(items.views) * scale), tensor(unit(items.vectors) * scale)

    def losses() -> Iterator[Tensor]:
        for batch in _batches(pairs, training.batch, random):
            present = np.bincount(batch.items.ravel()) > 0
            members, local = np.flatnonzero(present), (present.cumsum() - 1)[batch.items]
            outputs = network(views[items.draw(members, random)])
            yield pair_loss(training.loss, _cosines(outputs, local), tensor(batch.ratings))

    judged, judged_pairs = np.unique(validation.items, return_inverse=True)

    def score() -> float:
        cosines = _cosines(network(own[judged]), judged_pairs.reshape(-1, 2)).numpy()
        return Statistic.spearman(cosines, validation.ratings).score if np.isfinite(cosines).all() else np.nan

    with seeded(training.seed):
        network = feed_forward([width, *[training.neurons] * training.layers, training.dimensions], training.dropout)
        best, epoch = train(network, losses, score, rate=training.rate, decay=training.decay, epochs=training.epochs)
    apply = as_row_map(network)

    def function(rows: Floats) -> Floats:
        return apply(unit(rows) * scale)

    return Fitted(function, training, best, epoch)


def search(items: Items, pairs: RatedPairs, validation: RatedPairs, first: Training, trials: int) -> Fitted:
    """The best of `trials` trainings: `first`, then those that Optuna draws from the published ranges."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    best = fit_siamese(items, pairs, validation, first)

    def objective(trial: optuna.Trial) -> float:
        nonlocal best
        training = replace(
            first,
            rate=trial.suggest_float("rate", 1e-5, 0.1, log=True),
            dropout=trial.suggest_float("dropout", 0, 0.9),
            batch=trial.suggest_categorical("batch", [1000, 5000, 10000]),
            decay=trial.suggest_categorical("decay", [0.0, 1e-3, 1e-4, 1e-5]),
            neurons=trial.suggest_categorical("neurons", [10, 50, 100, 300, 600]),
            layers=trial.suggest_categorical("layers", [1, 2, 3]),
        )
        try:
            fitted = fit_siamese(items, pairs, validation, training)
        except InputError:
            return -1.0  # it diverged
        best = max(best, fitted, key=lambda each: each.validation)
        return fitted.validation

    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=first.seed))
    study.optimize(objective, n_trials=trials - 1)
    return best


def _batches(pairs: RatedPairs, size: int, random: np.random.Generator) -> Iterator[RatedPairs]:
    """Items are dealt into groups and the pairs sorted by group. Where most pairs are rated, a batch of n pairs then
    sends some 2 * sqrt(n) items through the network and not 2 * n."""
    starts = np.arange(0, len(pairs.items), size)
    for _ in range(math.ceil(_FEWEST_STEPS / len(starts))):
        groups = (random.permutation(pairs.items.max() + 1) // max(1, round(size**0.5)))[pairs.items]
        cells = np.minimum(*groups.T) * (groups.max() + 1) + np.maximum(*groups.T)
        order = np.argsort(cells.astype(np.min_scalar_type(cells.max())), kind="stable")  # a radix sort if they are few
        for start in random.permutation(starts):
            yield pairs.select(order[start : start + size])


def _cosines(outputs: Tensor, pairs: Array) -> Tensor:
    directions = nn.functional.normalize(outputs)
    first, second = torch.from_numpy(pairs).T
    if len(directions) ** 2 <= 32 * len(pairs):
        return (directions @ directions.T).ravel().index_select(0, first * len(directions) + second)
    return (directions[first] * directions[second]).sum(dim=1)
