"""Moving a whole table to another space: every level, the pieces, and the extras."""

from dataclasses import replace

import numpy as np

from staticlookup._arrays import Array, Floats
from staticlookup._format.data import TableData
from staticlookup._format.encoder import ENCODER, SentenceRows
from staticlookup._format.levels import TRANSFORM
from staticlookup._maths.rows import RowMap, fit_affine, map_rows, spread_sample
from staticlookup._maths.spectrum import Affine

_FIT_ROWS = 20_000


def map_table(data: TableData, function: RowMap, **ready: Floats) -> TableData:
    """Send every vector through `function`, but for the parts whose new vectors are `ready`.

    The transform takes the function exactly if it is affine, and otherwise its least-squares fit.
    """
    if isinstance(function, Affine):
        linear = function
    else:
        rows = data.parts.get("words") or next(part for part in data.parts.values() if part.vectors is not None)
        sample = rows.matrix[spread_sample(len(rows.keys), _FIT_ROWS)]
        linear = fit_affine(sample, map_rows(function, sample))
    extras = {name: _mapped_extra(tensors, function) for name, tensors in data.extras.items()}
    if ENCODER in extras:
        # A shift would add up with the length of a text.
        keys, sentence_rows = SentenceRows.from_tensors(extras[ENCODER]).unpack()
        extras[ENCODER] = SentenceRows.of(keys, sentence_rows @ linear.matrix).to_tensors()
    transform = extras.get(TRANSFORM, {})
    if "matrix" in transform:
        linear = Affine(transform["matrix"], transform["shift"]).then(linear)
    extras[TRANSFORM] = {**transform, "matrix": linear.matrix, "shift": linear.shift}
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


def _mapped_extra(tensors: dict[str, Array], function: RowMap) -> dict[str, Array]:
    if "vectors" not in tensors:
        return tensors
    vectors, dtype = map_rows(function, tensors["vectors"]), tensors["vectors"].dtype
    fits = not vectors.size or max(vectors.max(), -vectors.min()) <= np.finfo(dtype).max
    return {**tensors, "vectors": vectors.astype(dtype, copy=False) if fits else vectors}
