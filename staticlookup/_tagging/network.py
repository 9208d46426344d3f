"""The context model's network: convolutions and one layer of attention over word rows, which make a query for senses.

It is written once for NumPy and torch. The builder trains it by overriding the few operations in which they differ.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

Tensor = Any  # NumPy's or torch's

CLASSES = 5  # noun, verb, adjective, adverb, and no content: a function word, an unlisted name, or no phrase
_DILATIONS = (1, 2, 1)
_HEADS, _KEY_WIDTH = 3, 16
_FARTHEST = 12  # all greater distances are alike
_NEVER = -1e4


class Words(NamedTuple):
    """Distinct words. The first stands for the padding after a short sentence."""

    rows: Tensor  # unit vectors
    marks: Tensor  # which learnt rows each adds: for the word itself if it is common, for its ending and for its case
    features: Tensor


class Senses(NamedTuple):
    rows: Tensor  # unit vectors
    synsets: Tensor  # which learnt row each has
    categories: Tensor
    features: Tensor
    priors: Tensor  # logs of how common it is, by several measures


class States(NamedTuple):
    """Each has a row to a token."""

    own: Tensor
    attended: Tensor  # the states of other words, by two heads
    topic: Tensor  # their rows, by the third


class Network:
    def __init__(self, weights: Mapping[str, Tensor]) -> None:
        self.weights = weights

    @staticmethod
    def shapes(sizes: Mapping[str, int]) -> dict[str, tuple[int, ...]]:
        width, state, hidden, learnt = (sizes[name] for name in ("width", "state", "hidden", "learnt"))
        layers = {
            "input": (width + sizes["word features"], state),
            **{f"convolution{layer}": (3 * state, state) for layer in range(len(_DILATIONS))},
            "attention": (state, 2 * _HEADS * _KEY_WIDTH),
            "class hidden": (2 * state + sizes["word features"], state // 2),
            "class": (state // 2 + sizes["word features"], CLASSES),
            "hidden": (3 * state + width, hidden),
            "query": (hidden, width + learnt + sizes["sense features"]),
        }
        return {
            **layers,
            **{f"{name} bias": shape[1:] for name, shape in layers.items()},
            "marks": (sizes["marks"], state),
            "distances": (2 * _FARTHEST + 1, _HEADS),
            "prior": (sizes["priors"],),
            "topic gain": (width,),
            "categories": (sizes["categories"], learnt),
            "synsets": (sizes["synsets"], learnt),
        }

    def inputs(self, words: Words) -> tuple[Tensor, Tensor]:
        """Gives each word's row, and its state before any context."""
        alone = self.layer("input", self.join([self.scaled(words.rows), words.features]))
        return words.rows, alone + self.take(self.weights["marks"], words.marks).sum(1)

    def states(self, inputs: tuple[Tensor, Tensor], grid: Tensor) -> States:
        """`grid` has a sentence to a row, as places in the `inputs`."""
        (count, length), is_word, (rows, alone) = grid.shape, self.floats(grid > 0)[:, :, None], inputs
        own = self.noisy(self.take(alone, grid)) * is_word
        for layer, dilation in enumerate(_DILATIONS):
            own = (own + self.relu(self.layer(f"convolution{layer}", self.neighbours(own, dilation)))) * is_word
        heads = self.layer("attention", own).reshape(count, length, 2 * _HEADS, _KEY_WIDTH).swapaxes(1, 2)
        distances = (np.arange(length) - np.arange(length)[:, None]).clip(-_FARTHEST, _FARTHEST) + _FARTHEST
        logits = heads[:, :_HEADS] @ heads[:, _HEADS:].swapaxes(2, 3) * _KEY_WIDTH**-0.5
        logits = logits + self.take(self.weights["distances"], distances).swapaxes(0, 2)
        shares = self.softmax(logits + self.floats(grid == 0)[:, None, None] * _NEVER)
        attended = self.join([shares[:, head] @ own for head in range(1, _HEADS)])
        topic = shares[:, 0] @ self.take(rows, grid)
        return States(*(each.reshape(count * length, -1) for each in (own, attended, topic)))

    def classes(self, states: States, first: Tensor, last: Tensor, features: Tensor) -> Tensor:
        """Gives the logits of each word or phrase, which runs from the token `first` to the token `last`."""
        ends = [self.take(states.own, first), self.take(states.own, last)]
        hidden = self.relu(self.layer("class hidden", self.noisy(self.join([*ends, features]))))
        return self.layer("class", self.join([hidden, features]))

    def queries(self, states: States, first: Tensor, last: Tensor) -> Tensor:
        """A sense's logit is the product of its `keys` with the query of the word or phrase, plus its prior."""
        own = (self.take(states.own, first) + self.take(states.own, last)) / 2
        topic = self.scaled(self.take(states.topic, first))
        hidden = self.layer("hidden", self.noisy(self.join([own, self.take(states.attended, last), topic])))
        queries, width = self.layer("query", self.noisy(self.relu(hidden))), topic.shape[1]
        return self.join([queries[:, :width] + self.weights["topic gain"] * topic, queries[:, width:]])

    def keys(self, senses: Senses) -> Tensor:
        learnt = self.take(self.weights["synsets"], senses.synsets)
        learnt = learnt + self.take(self.weights["categories"], senses.categories)
        return self.join([senses.rows, learnt, senses.features])

    def scaled(self, rows: Tensor) -> Tensor:
        """Gives the values of unit vectors a variance of 1."""
        return rows * rows.shape[-1] ** 0.5

    def layer(self, name: str, inputs: Tensor) -> Tensor:
        outputs = inputs.reshape(-1, inputs.shape[-1]) @ self.weights[name]
        outputs += self.weights[f"{name} bias"]
        return outputs.reshape(*inputs.shape[:-1], outputs.shape[-1])

    def neighbours(self, states: Tensor, distance: int) -> Tensor:
        """Puts beside each state those that lie at this distance on either side."""
        count, length, width = states.shape
        joined = np.zeros((count, length, 3, width), np.float32)
        joined[:, distance:, 0], joined[:, :, 1] = states[:, :-distance], states
        joined[:, :-distance, 2] = states[:, distance:]
        return joined.reshape(count, length, 3 * width)

    def relu(self, values: Tensor) -> Tensor:
        return np.maximum(values, np.zeros(values.shape[-1], np.float32), out=values)  # a row is quicker than a scalar

    def take(self, rows: Tensor, places: Tensor) -> Tensor:
        return rows.take(places, 0)

    def join(self, parts: Sequence[Tensor]) -> Tensor:
        return np.concatenate(parts, -1)

    def floats(self, values: Tensor) -> Tensor:
        return values.astype(np.float32)

    def softmax(self, logits: Tensor) -> Tensor:
        # The floor keeps clear of subnormal numbers, which are slow.
        shares = np.exp((logits - logits.max(-1, keepdims=True)).clip(min=-40))
        return shares / shares.sum(-1, keepdims=True)

    def noisy(self, values: Tensor) -> Tensor:
        """Dropout, in training."""
        return values
