"""How each dtype stores vectors: from float32 rows to tensors, and back."""

from collections.abc import Mapping

import numpy as np

from staticlookup._arrays import Array, Floats
from staticlookup._errors import InputError

DTYPES = ("float32", "float16", "int8")


def check_dtype(dtype: str | None) -> None:
    if dtype not in (None, *DTYPES):
        raise InputError(f"dtype {dtype!r} is not one of {', '.join(DTYPES)}")


def largest_value(dtype: str) -> float:
    """Below this bound, squared lengths also stay finite in float32."""
    return float(np.finfo(np.float16).max) if dtype == "float16" else 1e16


def pack_rows(vectors: Array, dtype: str) -> dict[str, Array]:
    if dtype != "int8":
        return {"vectors": vectors.astype(dtype, copy=False)}
    scales = np.maximum(vectors.max(axis=1), -vectors.min(axis=1)) / np.float32(127)
    # A subnormal scale is too coarse to keep its row within -127 to 127.
    scales = np.where(scales > 0, np.maximum(scales, np.finfo(np.float32).tiny), 0)
    scaled = vectors / np.where(scales > 0, scales, 1)[:, None]
    return {"vectors": np.rint(scaled, out=scaled).astype(np.int8), "scales": scales}


def unpack_rows(tensors: Mapping[str, Array], rows: Array | list[int] | slice) -> Floats:
    """A slice of float32 rows is a view."""
    stored = tensors["vectors"]
    chosen = stored[rows] if isinstance(rows, slice) else stored.take(rows, axis=0)
    vectors: Floats = chosen.astype(np.float32, copy=False)
    if stored.dtype == np.int8:
        with np.errstate(all="ignore"):  # an altered scale is reported as NaN or infinity in its row
            vectors *= tensors["scales"][rows, None]
    return vectors
