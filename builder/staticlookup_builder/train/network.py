"""The small feed-forward network that the learned maps share. Importing this imports torch."""

import copy
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from staticlookup import InputError
from staticlookup._maths.linalg import Array, Floats

_PATIENCE = 2  # epochs
_HIDDEN = 512
_BATCH = 256


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield


def tensor(values: Array) -> Tensor:
    return torch.from_numpy(np.array(values))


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
    """Learns how unit rows move, starting from no move at all."""
    # Entries of about unit size suit torch's initial weights.
    scale = np.float32(inputs.shape[1] ** 0.5)
    x, y = tensor(inputs * scale), tensor(shifts * scale)
    with seeded(seed):
        network = feed_forward([x.shape[1], _HIDDEN, x.shape[1]], dropout=0.1)
        for parameter in network[-1].parameters():
            nn.init.zeros_(parameter)
        validation, training = torch.randperm(len(x)).tensor_split([max(1, len(x) // 10)])

        def error(rows: Tensor) -> Tensor:
            return nn.functional.mse_loss(network(x[rows]), y[rows])

        def epoch() -> Iterator[Tensor]:
            return map(error, training[torch.randperm(len(training))].split(_BATCH))

        train(network, epoch, lambda: -float(error(validation)), rate=1e-3, epochs=30)
    predict = as_row_map(network)
    return lambda directions: predict(directions * scale) / scale
