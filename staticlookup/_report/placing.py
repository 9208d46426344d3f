"""Setting labels beside their points so that none covers another."""

import numpy as np

from staticlookup._arrays import Array

_POINT_SIZE = 0.06  # inches, as are all lengths here
_SIDES = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])


def place_labels(points: Array, extents: Array, order: Array) -> Array:
    """The centre of each label, taken in `order`; NaN where every side of its point is taken."""
    centres = np.full(points.shape, np.nan)
    for i in order:
        reach = (extents[i] + _POINT_SIZE) / 2
        choices = points[i] + 1.02 * _SIDES * reach
        on_points = (np.abs(choices[:, None] - points) < reach).all(axis=2).any(axis=1)
        on_labels = (
            (np.abs(choices[:, None] - centres) < (extents[i] + extents) / 2 + [0.02, 0]).all(axis=2).any(axis=1)
        )
        if len(free := np.flatnonzero(~on_points & ~on_labels)):
            centres[i] = choices[free[0]]
    return centres
