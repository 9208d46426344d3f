"""Pairs of rows as training examples: their cosines, their ratings, and splits in which no pair crosses over."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from staticlookup._maths.linalg import Array, Floats, blocks, unit


def pair_array(pairs: Iterable[tuple[int, int]]) -> Array:
    return np.fromiter(pairs, np.dtype((np.int64, 2)))


def pair_cosines(first: Floats, second: Floats, pairs: Array, rotation: Floats | None = None) -> Floats:
    """The cosine of `first[i] @ rotation` with `second[j]` for each pair (i, j)."""
    cosines = np.empty(len(pairs), np.float32)
    for block in blocks(len(pairs)):
        rows = first[pairs[block, 0]]
        cosines[block] = np.vecdot(unit(rows if rotation is None else rows @ rotation), unit(second[pairs[block, 1]]))
    return cosines


class RatedPairs(NamedTuple):
    items: Array  # two item numbers to a pair
    ratings: Floats

    def select(self, chosen: Array) -> "RatedPairs":
        return RatedPairs(self.items[chosen], self.ratings[chosen])

    def cosines(self, vectors: Floats) -> Floats:
        return pair_cosines(vectors, vectors, self.items)

    def split(self, held: Array) -> tuple["RatedPairs", "RatedPairs"]:
        """The pairs that have none of the `held` items, and those that have two. The others are dropped."""
        inside = np.isin(self.items, held).sum(axis=1)
        return self.select(inside == 0), self.select(inside == 2)

    def draw_items(self, share: float, random: np.random.Generator) -> Array:
        """Draws that share of the items pair by pair: few pairs of a sparse set join items that are drawn singly."""
        items, first_seen = np.unique(random.permutation(self.items).ravel(), return_index=True)
        return np.asarray(items[np.argsort(first_seen)][: round(share * len(items))])


@dataclass(frozen=True)
class Items:
    """Item i has the row `vectors[i]`, and may be shown in training as any of `views[starts[i]:starts[i + 1]]`."""

    vectors: Floats
    views: Floats
    starts: Array

    def draw(self, items: Array, random: np.random.Generator) -> Array:
        """Draws positions in `views`: half the time the item's own row, which is the first, and otherwise any."""
        others = random.integers(self.starts[items], self.starts[items + 1])
        return np.where(random.random(len(items)) < 0.5, self.starts[items], others)
