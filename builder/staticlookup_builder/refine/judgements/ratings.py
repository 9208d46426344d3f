"""What people judged: items with their vectors, rated pairs of them, and splits in which no pair crosses over."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from staticlookup._maths.linalg import Array, Floats, pair_cosines
from staticlookup._store.data import TableData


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
        """That share of the items, drawn pair by pair: few pairs of a sparse set join items that are drawn singly."""
        items, first_seen = np.unique(random.permutation(self.items).ravel(), return_index=True)
        return np.asarray(items[np.argsort(first_seen)][: round(share * len(items))])


@dataclass(frozen=True)
class Items:
    """Item i has the row `vectors[i]`, and may be shown in training as any of `views[starts[i]:starts[i + 1]]`."""

    vectors: Floats
    views: Floats
    starts: Array

    def draw(self, items: Array, random: np.random.Generator) -> Array:
        """Positions in `views`: half the time the item's own row, which is the first, and otherwise any."""
        others = random.integers(self.starts[items], self.starts[items + 1])
        return np.where(random.random(len(items)) < 0.5, self.starts[items], others)


def with_views(data: TableData, vectors: Floats, word_rows: Sequence[int | None], contexts: int) -> Items:
    """Items seen as their own `vectors`, as their words' rows, and in up to `contexts` of the kept contexts."""
    words, kept = data.parts["words"].matrix, data.extras.get("contexts")
    if kept is not None:
        order = np.argsort(kept["words"], kind="stable")
        bounds = np.searchsorted(kept["words"][order], np.arange(len(words) + 1))
    views = []
    for vector, row in zip(vectors, word_rows, strict=True):
        seen = [vector]
        if row is not None and not np.array_equal(words[row], vector):
            seen.append(words[row])
        if row is not None and kept is not None:
            seen += list(kept["vectors"][order[bounds[row] : bounds[row + 1]][:contexts]])
        views.append(np.array(seen, np.float32))
    return Items(vectors, np.concatenate(views), np.cumsum([0, *map(len, views)]))
