"""Adagrad, and what the steps that train rows with it share: batches, and the gradient of the cosine loss."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from staticlookup._maths.linalg import Array, Floats, blocks, map_rows, row_norms, unit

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


class TextBatch(NamedTuple):
    texts: Array
    members: Array  # the rows that those texts use
    weights: csr_array  # of each member in each text
    uses: Array  # how many entries of `weights` each member has


def text_batches(weights: csr_array, training: Array, epochs: int, random: np.random.Generator) -> Iterator[TextBatch]:
    """`weights` has a row to each text. Each epoch takes the `training` texts in a new order."""
    for _ in range(epochs):
        order = random.permutation(training)
        for block in blocks(len(order), _BATCH_TEXTS):
            batch = weights[texts := order[block]]
            members, columns, uses = np.unique(batch.indices, return_inverse=True, return_counts=True)
            narrowed = csr_array((batch.data, columns, batch.indptr), (len(texts), len(members)))
            yield TextBatch(texts, members, narrowed, uses)


def hold_out(count: int, share: float, random: np.random.Generator) -> list[Array]:
    """The positions of a random share of so many examples, and those of the rest."""
    return np.split(random.permutation(count), [round(share * count)])


def cosine_gradient(weights: csr_array, rest: Floats | float, rows: Floats, targets: Floats) -> Floats:
    """The gradient, by `rows`, of the summed 1 - cosine of `weights @ rows + rest` with the unit `targets`."""
    sums = weights @ rows + rest
    directions = unit(sums)
    slopes = (np.vecdot(directions, targets)[:, None] * directions - targets) / np.maximum(row_norms(sums), 1)[:, None]
    return np.asarray(weights.T @ slopes)


def held_out_cosines(
    weights: csr_array, rest: Floats | float, targets: Floats, before: Floats, after: Floats
) -> dict[str, float]:
    """The mean of those cosines with the rows from before training, and with those from after it."""
    return {
        f"held_out_cosine_{when}": float(np.vecdot(unit(weights @ rows + rest), targets).mean())
        for when, rows in (("before", before), ("after", after))
    }
