"""Gradient descent on the directions of some rows at a time."""

import numpy as np

from staticlookup._maths.linalg import Array, Floats, map_rows, row_norms, unit


class Descent:
    """Adagrad with one accumulator to a row, which starts at `damping`. `rows` always have unit length."""

    def __init__(self, vectors: Floats, rate: float, damping: float) -> None:
        self.rows = map_rows(unit, vectors)
        self._start = vectors
        self._rate = rate
        self._squares = np.full(len(vectors), damping, np.float32)

    def step(self, members: Array, gradient: Floats, anchor: float | Floats) -> None:
        """Move distinct rows. To the cost is added `anchor` times half the squared distance from where each began."""
        present = self.rows[members]
        if np.any(anchor):
            gradient = gradient + np.reshape(np.float32(anchor), (-1, 1)) * (present - unit(self._start[members]))
        along_sphere = gradient - np.vecdot(gradient, present)[:, None] * present
        self._squares[members] += row_norms(along_sphere) ** 2
        self.rows[members] = unit(present - (self._rate / np.sqrt(self._squares[members]))[:, None] * along_sphere)
