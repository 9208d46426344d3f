"""Arithmetic over many rows, a block at a time so that temporaries stay small."""

import math
from collections.abc import Callable

import numpy as np

from staticlookup._arrays import Array, Floats, row_norms, unit
from staticlookup._maths.spectrum import Affine

RowMap = Callable[[Floats], Floats]

_BLOCK_ROWS = 1024


def blocks(rows: int, size: int = _BLOCK_ROWS) -> list[slice]:
    return [slice(start, min(start + size, rows)) for start in range(0, rows, size)]


def spread_sample(rows: int, size: int) -> slice:
    """At most `size` rows from the whole range, since a table's first rows are only its commonest words."""
    return slice(None, None, math.ceil(rows / size))


def map_rows(function: RowMap, vectors: Array) -> Floats:
    """Apply a function of each row in blocks, so that its temporaries stay small."""
    width = function(np.zeros((1, vectors.shape[1]), np.float32)).shape[1]
    mapped = np.empty((len(vectors), width), np.float32)
    for block in blocks(len(vectors)):
        mapped[block] = function(np.asarray(vectors[block], dtype=np.float32))
    return mapped


def pair_cosines(first: Floats, second: Floats, pairs: Array, rotation: Floats | None = None) -> Floats:
    """The cosine of `first[i] @ rotation` with `second[j]` for each pair (i, j)."""
    cosines = np.empty(len(pairs), np.float32)
    for block in blocks(len(pairs)):
        rows = first[pairs[block, 0]]
        cosines[block] = np.vecdot(unit(rows if rotation is None else rows @ rotation), unit(second[pairs[block, 1]]))
    return cosines


def entailment_distance(narrow: Array, broad: Array) -> Floats:
    """LEAR's asymmetric distance between two vectors, or rows of them: lowest where `narrow` is a kind of `broad`."""
    first, second = row_norms(narrow), row_norms(broad)
    cosine = np.einsum("...i,...i->...", unit(narrow), unit(broad))
    return np.asarray(1 - cosine + (first - second) / np.maximum(first + second, np.float32(1e-30)))


def fit_affine(inputs: Array, targets: Array, penalty: float = 1e-6) -> Affine:
    """Ridge regression with an intercept. `penalty` is in units of the inputs' mean variance along an axis."""
    centre, target_centre = inputs.mean(axis=0, dtype=np.float64), targets.mean(axis=0, dtype=np.float64)
    scatter = np.zeros((inputs.shape[1],) * 2)
    cross = np.zeros((inputs.shape[1], targets.shape[1]))
    for block in blocks(len(inputs)):
        centred = inputs[block] - centre
        scatter += centred.T @ centred
        cross += centred.T @ (targets[block] - target_centre)
    scatter[np.diag_indices_from(scatter)] += penalty * (scatter.diagonal().mean() or 1)
    matrix = np.linalg.solve(scatter, cross)
    return Affine(matrix.astype(np.float32), (target_centre - centre @ matrix).astype(np.float32))
