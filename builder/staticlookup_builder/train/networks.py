"""Small networks that learn a map of rows, and the loop that trains them. Importing this imports torch."""

import copy
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from staticlookup import InputError
from staticlookup._maths.linalg import Array, Floats, unit
from staticlookup._maths.statistics import Statistic
from staticlookup_builder.train.optimise import Items, RatedPairs

_PATIENCE = 2  # epochs
_HIDDEN = 512
_BATCH = 256

# GLEN.
ENTAILS, SYNONYM, ANTONYM = range(3)
_MOST_HELD_OUT = 4096
_COSINE_MARGIN = 0.5
_LENGTH_MARGIN = 0.3
_LENGTH_WEIGHT = 2.0

# The siamese network.
_CONTRASTIVE_MARGIN = 1.0
# A small set is gone through several times in an epoch, so that one epoch can show progress.
_FEWEST_STEPS = 20


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield


def tensor(values: Array) -> Tensor:
    return torch.from_numpy(np.array(values))


def _shuffled(rows: Tensor) -> Tensor:
    return rows[torch.randperm(len(rows))]


def feed_forward(widths: list[int], dropout: float = 0.0) -> nn.Sequential:
    """Linear layers with ReLU between them, and dropout before each."""
    layers = [(nn.Dropout(dropout), nn.Linear(*shape), nn.ReLU()) for shape in pairwise(widths)]
    return nn.Sequential(*[module for layer in layers for module in layer][:-1])


def train(
    network: nn.Module,
    losses: Callable[[], Iterable[Tensor]],
    score: Callable[[], float],
    *,
    rate: float,
    epochs: int,
    decay: float = 0,
) -> tuple[float, int]:
    """Run Adam on each epoch's `losses` until `score` stops rising. The best weights are left in the network, and
    their score and epoch returned."""
    optimiser = torch.optim.Adam(network.parameters(), lr=rate, weight_decay=decay, fused=True)
    best, best_epoch, weights = -np.inf, 0, None
    for epoch in range(1, epochs + 1):
        network.train()
        for loss in losses():
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
        network.eval()
        with torch.no_grad():
            found = score()
        if found > best:
            best, best_epoch, weights = found, epoch, copy.deepcopy(network.state_dict())
        elif epoch - best_epoch >= _PATIENCE:
            break
    if weights is None:
        raise InputError(f"training diverged at rate={rate:g}; lower it")
    network.load_state_dict(weights)
    return best, best_epoch


def as_row_map(network: nn.Module) -> Callable[[Floats], Floats]:
    def apply(rows: Floats) -> Floats:
        with torch.no_grad():
            return np.asarray(network(tensor(rows)).numpy())

    return apply


def fit_shifts(inputs: Floats, shifts: Floats, seed: int) -> Callable[[Floats], Floats]:
    """Learns how unit rows move (post-specialisation, Vulić et al. 2018), starting from no move at all."""
    # Entries of about unit size suit torch's initial weights.
    scale = np.float32(inputs.shape[1] ** 0.5)
    x, y = tensor(inputs * scale), tensor(shifts * scale)
    with seeded(seed):
        network = feed_forward([x.shape[1], _HIDDEN, x.shape[1]], dropout=0.1)
        for parameter in network[-1].parameters():
            nn.init.zeros_(parameter)
        validation, training = torch.randperm(len(x)).tensor_split([max(1, len(x) // 10)])

        def error(rows: Tensor) -> Tensor:
            return functional.mse_loss(network(x[rows]), y[rows])

        def epoch() -> Iterator[Tensor]:
            return map(error, _shuffled(training).split(_BATCH))

        train(network, epoch, lambda: -float(error(validation)), rate=1e-3, epochs=30)
    predict = as_row_map(network)
    return lambda directions: predict(directions * scale) / scale


class Specialiser(nn.Module):
    """GLEN's network is the mean of several tanh layers, each of which starts near the identity."""

    def __init__(self, width: int, maps: int) -> None:
        super().__init__()
        self.layers = nn.Linear(width, maps * width)
        with torch.no_grad():
            self.layers.weight += torch.eye(width).repeat(maps, 1)
        self._maps = maps
        self._scale: float = width**0.5 / 2  # gives a unit row entries at which tanh begins to bend

    def forward(self, directions: Tensor) -> Tensor:
        layers: Tensor = self.layers(directions * self._scale).tanh()
        return layers.view(*directions.shape[:-1], self._maps, directions.shape[-1]).mean(dim=-2) / self._scale


def glen_loss(before: Tensor, after: Tensor, rows: Tensor, kinds: Tensor, anchor: float) -> Tensor:
    """The loss of a batch of pairs, narrower word first. `before` and `after` hold vectors, and `rows` their numbers.

    A related word should be nearer than a rival from the batch, and an antonym further. A hypernym should be longer.
    """
    directions, lengths = functional.normalize(after, dim=-1), after.norm(dim=-1)
    flat, words = directions.flatten(0, 1), rows.flatten()
    cosines = flat @ flat.T
    own = (rows.repeat_interleave(2, dim=0)[:, :, None] == words).any(dim=1)
    nearest = cosines.masked_fill(own, -1).amax(dim=1).view(-1, 2)
    at_random = cosines.gather(1, (torch.arange(len(words))[:, None] + 2) % len(words)).view(-1, 2)
    paired = torch.linalg.vecdot(*directions.unbind(1))[:, None]
    attract = ((_COSINE_MARGIN + nearest - paired).relu() + (_COSINE_MARGIN + at_random - paired).relu()) / 2
    by_cosine = torch.where(kinds[:, None] == ANTONYM, (paired - at_random).relu(), attract)
    excess = (lengths[:, 0] - lengths[:, 1]) / lengths.sum(dim=1).clamp(min=1e-12)
    by_length = (_LENGTH_MARGIN + excess).relu() * (kinds == ENTAILS) + excess.abs() * (kinds == SYNONYM)
    drift = 1 - torch.linalg.vecdot(directions, before)
    loss: Tensor = by_cosine.mean() + _LENGTH_WEIGHT * by_length.mean() + anchor * drift.mean()
    return loss


def fit_glen(
    words: Floats, related: Sequence[Array], *, maps: int, anchor: float, epochs: int, rate: float, seed: int
) -> tuple[Callable[[Floats], Floats], dict[str, float]]:
    """GLEN (Glavaš and Vulić 2019) learns from the `related` hypernyms, synonyms and antonyms. It gives the map, which
    ignores a row's own length, and the share of held-out hypernyms that are the longer word."""
    pairs, kinds = np.concatenate(related), np.repeat([ENTAILS, SYNONYM, ANTONYM], list(map(len, related)))
    rows, kind = tensor(pairs), tensor(kinds)
    with seeded(seed):
        network = Specialiser(words.shape[1], maps)
        held_out, rest = torch.randperm(len(rows)).tensor_split([min(len(rows) // 10, _MOST_HELD_OUT)])

        def losses(chosen: Tensor) -> Iterator[Tensor]:
            for batch in chosen.split(_BATCH):
                before = tensor(unit(words[pairs[batch.numpy()]]))
                yield glen_loss(before, network(before), rows[batch], kind[batch], anchor)

        train(network, lambda: losses(_shuffled(rest)), lambda: -float(sum(losses(held_out))), rate=rate, epochs=epochs)
    predict = as_row_map(network)

    def specialise(vectors: Floats) -> Floats:
        return predict(unit(vectors)) * vectors.any(axis=-1, keepdims=True)

    tested = words[pairs[held_out.numpy()[kinds[held_out.numpy()] == ENTAILS]]]
    found = {}
    for when, vectors in (("before", tested), ("after", specialise(tested))) if len(tested) else ():
        narrower, broader = np.linalg.norm(vectors, axis=-1).T
        found[f"held_out_direction_{when}"] = float((narrower < broader).mean())
    return specialise, found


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
        return (ratings * distances**2 + (1 - ratings) * (_CONTRASTIVE_MARGIN - distances).clamp(min=0) ** 2).mean()
    return ((cosines - ratings) ** 2 if kind == "mse" else (cosines - ratings).abs()).mean()


def fit_siamese(items: Items, pairs: RatedPairs, validation: RatedPairs, training: Training) -> Fitted:
    """Trains on `pairs` (Hansen 2022), each item as one of its views at a time, and stops early on `validation`."""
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
    return Fitted(lambda rows: apply(unit(rows) * scale), training, best, epoch)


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
    directions = functional.normalize(outputs)
    first, second = torch.from_numpy(pairs).T
    if len(directions) ** 2 <= 32 * len(pairs):
        return (directions @ directions.T).ravel().index_select(0, first * len(directions) + second)
    return (directions[first] * directions[second]).sum(dim=1)
