"""Array types, arithmetic over many rows a block at a time, and linear maps fitted to a matrix."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from staticlookup._errors import InputError

Array = np.ndarray[Any, np.dtype[Any]]
Floats = np.ndarray[Any, np.dtype[np.float32]]
RowMap = Callable[[Floats], Floats]

# The best 16 levels for a standard normal value (Max 1960).
_UPPER_LEVELS = np.array([0.1284, 0.3881, 0.6568, 0.9424, 1.2562, 1.6181, 2.0690, 2.7326], np.float32)
INT4_LEVELS = np.concatenate([-_UPPER_LEVELS[::-1], _UPPER_LEVELS])

_CACHE_LINE = 64
_BLOCK_ROWS = 1024
_ROWS_PER_PRODUCT = 8192
_PAIRS_PER_PRODUCT = 4096


def row_norms(vectors: Array) -> Floats:
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors, dtype=np.float32, casting="same_kind"))  # type: ignore[no-any-return]


def unit(vectors: Array) -> Floats:
    """Scale each row, or a single vector, to length 1. Zero stays zero."""
    norms = row_norms(vectors)[..., None]
    return np.asarray(vectors / np.where(norms > 0, norms, 1), dtype=np.float32)


def direction(vector: Array) -> Floats:
    """Does what `unit` does for one vector, but is quicker and safe from overflow."""
    wide = vector.astype(np.float64)
    wide /= math.sqrt(wide.dot(wide)) or 1
    return wide.astype(np.float32)


def cosine(first: Floats, second: Floats) -> float:
    return min(1.0, max(-1.0, float(direction(first) @ direction(second))))


@dataclass(frozen=True)
class Affine:
    """The map `x @ matrix + shift`."""

    matrix: Floats
    shift: Floats

    @classmethod
    def fit(cls, inputs: Array, targets: Array, penalty: float = 1e-6) -> "Affine":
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
        return cls(matrix.astype(np.float32), (target_centre - centre @ matrix).astype(np.float32))

    def __call__(self, vectors: Array) -> Floats:
        mapped: Floats = np.asarray(vectors, dtype=np.float32) @ self.matrix
        mapped += self.shift
        return mapped

    def then(self, other: "Affine") -> "Affine":
        return Affine(self.matrix @ other.matrix, other(self.shift))


def principal_axes(vectors: Array) -> tuple[Array, Array, Array]:
    """The mean, the principal axes as columns, and the standard deviation along each, widest first."""
    mean = vectors.mean(axis=0, dtype=np.float64)
    scatter = np.zeros((vectors.shape[1],) * 2)
    for block in blocks(len(vectors), _ROWS_PER_PRODUCT):
        centred = vectors[block] - mean
        scatter += centred.T @ centred
    variances, axes = np.linalg.eigh(scatter / len(vectors))
    # An eigenvector's sign is arbitrary; fixing it makes results repeat across machines.
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(len(axes))])
    return mean, axes[:, ::-1], np.sqrt(variances[::-1].clip(0))


def fit_spectrum(vectors: Array, *, drop: int = 0, dimensions: int | None = None, power: float = 1.0) -> Affine:
    """Centre, remove the top `drop` components (Mu and Viswanath 2018), keep the next `dimensions` (PCA), and raise
    the singular values to `power`: 0 whitens, 1 changes nothing, 2 brings out broad categories.

    Without `dimensions` the result stays in the original axes. The mean squared length of what is kept is preserved.
    """
    width = vectors.shape[1]
    if drop < 0 or drop >= width or (dimensions is not None and not 0 < dimensions <= width - drop):
        raise InputError(f"cannot remove {drop} and keep {dimensions or 'the rest'} of {width} dimensions")
    mean, axes, spread = principal_axes(vectors)
    kept = slice(drop, None if dimensions is None else drop + dimensions)
    # Axes that the rows do not span hold only rounding noise, which whitening would blow up.
    spanned = spread[kept] > 1e-5 * spread[0]
    axes, spread = axes[:, kept], spread[kept]
    gain = np.ones(len(spread))
    if power != 1 and spanned.any():
        gain[~spanned] = 0
        gain[spanned] = (spread[spanned] / spread[0]) ** (power - 1)
        gain *= np.linalg.norm(spread) / np.linalg.norm(spread * gain)
    matrix = axes * gain if dimensions is not None else (axes * gain) @ axes.T
    return Affine(matrix.astype(np.float32), (-mean @ matrix).astype(np.float32))


def aligned_copy(array: Array) -> Array:
    """It starts on a cache line."""
    room = np.empty(array.nbytes + _CACHE_LINE, np.uint8)
    copy: Array = room[-room.ctypes.data % _CACHE_LINE :][: array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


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


def entailment_distance(narrow: Array, broad: Array) -> Floats:
    """LEAR's asymmetric distance between two vectors, or rows of them: lowest where `narrow` is a kind of `broad`."""
    first, second = row_norms(narrow), row_norms(broad)
    cosine = np.einsum("...i,...i->...", unit(narrow), unit(broad))
    return np.asarray(1 - cosine + (first - second) / np.maximum(first + second, np.float32(1e-30)))


def fit_rotation(source: Floats, target: Floats, pairs: Array) -> Floats:
    """The orthogonal matrix that best turns the directions of `source[pairs[:, 0]]` to those of
    `target[pairs[:, 1]]` (Schönemann 1966). Where the widths differ, it is orthogonal along its shorter side."""
    cross = np.zeros((source.shape[1], target.shape[1]))
    for block in blocks(len(pairs), _PAIRS_PER_PRODUCT):
        first, second = pairs[block].T
        cross += unit(source[first]).T @ unit(target[second])
    left, _, right = np.linalg.svd(cross, full_matrices=False)
    return np.asarray(left @ right, dtype=np.float32)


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
