"""Comparing sets of vectors."""

import math

import numpy as np

from staticlookup._arrays import Array, Floats, unit
from staticlookup._errors import InputError
from staticlookup._maths.spectrum import fit_spectrum


def cosine_matrix(vectors: Floats, power: float | None = None) -> Floats:
    """With `power`, the rows' directions are first centred, and their singular values raised to it."""
    directions = unit(vectors)
    if power is not None:
        if not (math.isfinite(power) and power >= 0):
            raise InputError(f"power should be 0 or more, found {power}")
        if len(vectors) < 3:
            raise InputError(f"a spectrum power needs at least 3 items to be fitted on, found {len(vectors)}")
        directions = unit(fit_spectrum(directions, power=power)(directions))
    matrix: Floats = directions @ directions.T
    np.fill_diagonal(matrix, directions.any(axis=1))
    return matrix.clip(-1, 1, out=matrix)


def movers_distance(first: Floats, first_counts: Array, second: Floats, second_counts: Array) -> float:
    """The least Euclidean distance over which one bag of words moves onto another (Kusner et al. 2015)."""
    from scipy import sparse
    from scipy.optimize import linprog
    from scipy.spatial.distance import cdist

    rows, columns = len(first), len(second)
    sent = sparse.kron(sparse.eye(rows), np.ones((1, columns)))
    received = sparse.kron(np.ones((1, rows)), sparse.eye(columns))
    shares = np.concatenate([first_counts / first_counts.sum(), second_counts / second_counts.sum()])
    return float(linprog(cdist(first, second).ravel(), A_eq=sparse.vstack([sent, received]), b_eq=shares).fun)
