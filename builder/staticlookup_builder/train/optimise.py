"""Adagrad, for the steps that train some of a table's rows at a time."""

import numpy as np

from staticlookup._maths.linalg import Array, Floats, map_rows, row_norms, unit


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
