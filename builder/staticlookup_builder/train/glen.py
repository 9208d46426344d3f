"""GLEN (Glavaš and Vulić 2019): one learned map for entailment, which serves words that no constraint names.

Importing this imports torch.
"""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from staticlookup._maths.linalg import Array, Floats, unit
from staticlookup_builder.train.network import as_row_map, seeded, tensor, train

ENTAILS, SYNONYM, ANTONYM = range(3)
_BATCH = 256
_MOST_HELD_OUT = 4096
_COSINE_MARGIN = 0.5
_LENGTH_MARGIN = 0.3
_LENGTH_WEIGHT = 2.0


class Specialiser(nn.Module):
    """The mean of several tanh layers, each of which starts near the identity."""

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
    words: Floats,
    hypernyms: Array,
    synonyms: Array,
    antonyms: Array,
    *,
    maps: int,
    anchor: float,
    epochs: int,
    rate: float,
    seed: int,
) -> tuple[Callable[[Floats], Floats], dict[str, float]]:
    """The map, which ignores a row's own length; and the share of held-out hypernyms that are the longer word."""
    pairs = np.concatenate([hypernyms, synonyms, antonyms])
    kinds = np.repeat([ENTAILS, SYNONYM, ANTONYM], [len(hypernyms), len(synonyms), len(antonyms)])
    rows, kind = tensor(pairs), tensor(kinds)
    with seeded(seed):
        network = Specialiser(words.shape[1], maps)
        held_out, rest = torch.randperm(len(rows)).tensor_split([min(len(rows) // 10, _MOST_HELD_OUT)])

        def losses(chosen: Tensor) -> Iterator[Tensor]:
            for batch in chosen.split(_BATCH):
                before = tensor(unit(words[pairs[batch.numpy()]]))
                yield glen_loss(before, network(before), rows[batch], kind[batch], anchor)

        def epoch() -> Iterator[Tensor]:
            return losses(rest[torch.randperm(len(rest))])

        train(network, epoch, lambda: -float(sum(losses(held_out))), rate=rate, epochs=epochs)
    predict = as_row_map(network)

    def specialise(vectors: Floats) -> Floats:
        return predict(unit(vectors)) * vectors.any(axis=-1, keepdims=True)

    tested = words[pairs[held_out.numpy()[kinds[held_out.numpy()] == ENTAILS]]]
    lengths = {"before": np.linalg.norm(tested, axis=-1), "after": np.linalg.norm(specialise(tested), axis=-1)}
    found = {
        f"held_out_direction_{when}": float((each[:, 0] < each[:, 1]).mean())
        for when, each in lengths.items()
        if len(each)
    }
    return specialise, found
