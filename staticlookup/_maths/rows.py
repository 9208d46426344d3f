"""Moving a whole table to another space: every level, the pieces, kept contexts and sentences, and the transform."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from staticlookup._arrays import Array, Floats, unit
from staticlookup._format.data import TableData
from staticlookup._maths.spectrum import Affine

RowMap = Callable[[Floats], Floats]

_BLOCK_ROWS = 1024
_FIT_ROWS = 20_000


def blocks(rows: int, size: int = _BLOCK_ROWS) -> list[slice]:
    return [slice(start, min(start + size, rows)) for start in range(0, rows, size)]


def spread_sample(rows: int, size: int) -> slice:
    """At most `size` rows from the whole range, since a table's first rows are only its commonest words."""
    return slice(None, None, -(-rows // size))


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


def moved(data: TableData, function: RowMap, **ready: Floats) -> TableData:
    """Send every vector through `function`, but for the parts whose new vectors are `ready`.

    The transform takes the function exactly if it is affine, and otherwise its least-squares fit.
    """
    if isinstance(function, Affine):
        linear = function
    else:
        rows = data.parts.get("words") or next(part for part in data.parts.values() if part.vectors is not None)
        sample = rows.matrix[spread_sample(len(rows.keys), _FIT_ROWS)]
        linear = fit_affine(sample, map_rows(function, sample))
    extras = {name: _moved_extra(tensors, function) for name, tensors in data.extras.items()}
    transform = extras.get("transform", {})
    if "matrix" in transform:
        linear = Affine(transform["matrix"], transform["shift"]).then(linear)
    extras["transform"] = {**transform, "matrix": linear.matrix, "shift": linear.shift}
    vectors = {
        name: ready[name] if name in ready else map_rows(function, part.vectors)
        for name, part in data.parts.items()
        if part.vectors is not None
    }
    return replace(with_vectors(data, **vectors), extras=extras)


def with_vectors(data: TableData, **vectors: Floats) -> TableData:
    """The table with other vectors in the named parts."""
    changed = {name: replace(data.parts[name], vectors=rows) for name, rows in vectors.items()}
    return replace(data, parts=data.parts | changed)


def _moved_extra(tensors: dict[str, Array], function: RowMap) -> dict[str, Array]:
    if "vectors" not in tensors:
        return tensors
    vectors, dtype = map_rows(function, tensors["vectors"]), tensors["vectors"].dtype
    fits = not vectors.size or max(vectors.max(), -vectors.min()) <= np.finfo(dtype).max
    return {**tensors, "vectors": vectors.astype(dtype, copy=False) if fits else vectors}
