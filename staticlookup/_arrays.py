"""Array types, and the row arithmetic that every part shares."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

__all__ = ["Array", "Floats", "row_norms", "unit"]

Array = NDArray[Any]
Floats = NDArray[np.float32]


def row_norms(vectors: Array) -> Floats:
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors, dtype=np.float32, casting="same_kind"))  # type: ignore[no-any-return]


def unit(vectors: Array) -> Floats:
    """Scale each row, or a single vector, to length 1. Zero stays zero."""
    norms = row_norms(vectors)[..., None]
    return np.asarray(vectors / np.where(norms > 0, norms, 1), dtype=np.float32)
