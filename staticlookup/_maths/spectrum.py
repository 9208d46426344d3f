"""Linear maps fitted to the singular values of a matrix."""

from dataclasses import dataclass

import numpy as np

from staticlookup._arrays import Array, Floats
from staticlookup._errors import InputError

_BLOCK_ROWS = 8192


@dataclass(frozen=True)
class Affine:
    """The map `x @ matrix + shift`."""

    matrix: Floats
    shift: Floats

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
    for start in range(0, len(vectors), _BLOCK_ROWS):
        block = vectors[start : start + _BLOCK_ROWS] - mean
        scatter += block.T @ block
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
