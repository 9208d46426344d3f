"""Training with NumPy: Adagrad, and examples that are pairs of rows or texts as weighted sums of rows."""

import tempfile
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from staticlookup._encode.word_rows import SifEncoder
from staticlookup._lookup import open_lexicon
from staticlookup._maths.linalg import Array, Floats, blocks, map_rows, row_norms, unit
from staticlookup._store.data import TableData
from staticlookup._store.read import StoredTable
from staticlookup._store.write import write_table

_TEXTS_AT_ONCE = 4096
_BATCH_TEXTS = 1024


class Adagrad:
    """Duchi, Hazan and Singer 2011. There are `shape` accumulators, and each starts at `damping`."""

    def __init__(self, shape: int | tuple[int, ...], rate: float, damping: float) -> None:
        self._rate = rate
        self._squares = np.full(shape, damping, np.float32)

    def rates(self, squares: Floats, members: Array | slice = slice(None)) -> Floats:
        """Adds squared gradients to distinct accumulators, and gives their learning rates."""
        self._squares[members] += squares
        return np.asarray(self._rate / np.sqrt(self._squares[members]))

    def step(self, gradient: Floats, members: Array) -> Floats:
        """What to subtract from distinct numbers, or rows, that have one accumulator each."""
        if gradient.ndim == 1:
            return self.rates(gradient**2, members) * gradient
        return self.rates(row_norms(gradient) ** 2, members)[:, None] * gradient


class UnitRows:
    """Trains the directions of some rows at a time. `rows` always have unit length."""

    def __init__(self, vectors: Floats, rate: float, damping: float) -> None:
        self.rows = map_rows(unit, vectors)
        self._start = vectors
        self._adagrad = Adagrad(len(vectors), rate, damping)

    def step(self, members: Array, gradient: Floats, anchor: float | Array) -> None:
        """Moves distinct rows. The cost includes `anchor` times half the squared distance from where each began."""
        present = self.rows[members]
        if np.any(anchor):
            gradient = gradient + np.reshape(np.float32(anchor), (-1, 1)) * (present - unit(self._start[members]))
        along_sphere = gradient - np.vecdot(gradient, present)[:, None] * present
        self.rows[members] = unit(present - self._adagrad.step(along_sphere, members))


def hold_out(count: int, share: float, random: np.random.Generator) -> list[Array]:
    """The positions of a random share of so many examples, and those of the rest."""
    return np.split(random.permutation(count), [round(share * count)])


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

    @classmethod
    def among(cls, items: Array, similarity: Array) -> "RatedPairs":
        """Pairs all the `items`, over which `similarity` is a matrix."""
        first, second = np.triu_indices(len(items), 1)
        return cls(np.stack([items[first], items[second]], axis=1), similarity[first, second].astype(np.float32))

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


class Items(NamedTuple):
    """Item i has the row `vectors[i]`, and may be shown in training as any of `views[starts[i]:starts[i + 1]]`."""

    vectors: Floats
    views: Floats
    starts: Array

    def draw(self, items: Array, random: np.random.Generator) -> Array:
        """Draws positions in `views`: half the time the item's own row, which is the first, and otherwise any."""
        others = random.integers(self.starts[items], self.starts[items + 1])
        return np.where(random.random(len(items)) < 0.5, self.starts[items], others)


def term_weights(table: StoredTable, texts: list[str]) -> tuple[csr_array, Floats]:
    """Gives the SIF encoder as a sparse matrix, so that it can be trained through. Before it scales to unit length,
    `encode` gives `weights @ unit(word rows) + rest`, and hashed features; `rest` is what words without a row add."""
    lexicon, words = open_lexicon(table), table.part("words")
    encoder = SifEncoder(lexicon, hashed=False)
    row_shares, directions = cache(encoder.terms.row_shares), unit(words.take(slice(None)))
    weights, rest = [], np.empty((len(texts), directions.shape[1]), np.float32)
    for block in blocks(len(texts), _TEXTS_AT_ONCE):
        counts, cached = encoder.count_terms(texts[block])
        entries = [(i, *share) for i in np.unique(counts.indices).tolist() for share in row_shares(cached.terms[i])]
        of_term, rows, shares = np.array(entries).reshape(-1, 3).T
        values = shares.astype(np.float32) * lexicon.weights.of(rows.astype(int).tolist())
        by_term = csr_array((values, (of_term.astype(int), rows.astype(int))), (counts.shape[1], len(words)))
        weights.append(counts @ by_term)
        rest[block] = counts @ cached.rows[: counts.shape[1]] - weights[-1] @ directions
    return vstack(weights, format="csr"), rest


def sentence_sums(data: TableData, texts: list[str]) -> tuple[csr_array, Floats]:
    """Does the same for a table in memory. The library's own encoder reads the texts, and it needs a stored table."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        write_table(Path(folder, "table"), data.word_level(), compact=True)  # spares a search index
        return term_weights(StoredTable(Path(folder, "table")), texts)


class TextBatch(NamedTuple):
    texts: Array
    members: Array  # the rows that those texts use
    weights: csr_array  # of each member in each text
    shares: Array  # of each member's uses in an epoch, how many are in this batch


class Texts:
    """Each text's `weights @ rows + rest` should point along its unit target. A `share` of the texts is held out."""

    def __init__(
        self, weights: csr_array, rest: Floats, targets: Floats, share: float, random: np.random.Generator
    ) -> None:
        self._weights, self._rest, self._targets, self._random = weights, rest, targets, random
        self._held, self.training = hold_out(len(targets), share, random)
        self.uses = np.bincount(weights[self.training].indices)  # of each row, in an epoch

    def batches(self, epochs: int) -> Iterator[TextBatch]:
        """Each epoch takes the training texts in a new order."""
        for _ in range(epochs):
            order = self._random.permutation(self.training)
            for block in blocks(len(order), _BATCH_TEXTS):
                batch = self._weights[texts := order[block]]
                members, columns, uses = np.unique(batch.indices, return_inverse=True, return_counts=True)
                narrowed = csr_array((batch.data, columns, batch.indptr), (len(texts), len(members)))
                yield TextBatch(texts, members, narrowed, uses / self.uses[members])

    def gradient(self, batch: TextBatch, rows: Floats) -> Floats:
        """Differentiates the batch's summed 1 - cosine by the `rows` of its members."""
        sums, targets = batch.weights @ rows + self._rest[batch.texts], self._targets[batch.texts]
        directions, lengths = unit(sums), np.maximum(row_norms(sums), 1)[:, None]
        slopes = (np.vecdot(directions, targets)[:, None] * directions - targets) / lengths
        return np.asarray(batch.weights.T @ slopes)

    def findings(self, before: Floats, after: Floats, **counts: int) -> dict[str, float]:
        """Adds to `counts` the held-out texts' mean cosine with the rows from before training, and from after it."""
        weights, rest, targets = self._weights[self._held], self._rest[self._held], self._targets[self._held]
        cosines = {
            f"held_out_cosine_{when}": float(np.vecdot(unit(weights @ rows + rest), targets).mean())
            for when, rows in (("before", before), ("after", after))
        }
        return {"sentences": len(self.training), **counts, **cosines}
