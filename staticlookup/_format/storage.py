"""How each dtype stores vectors: from float32 rows to tensors, and back."""

import numpy as np

from staticlookup._arrays import Array, Floats, row_norms, unit
from staticlookup._errors import InputError

DTYPES = ("float32", "float16", "int8", "int4")
SCALED_DTYPES = ("int8", "int4")
# The best 16 levels for a standard normal value (Max 1960).
_UPPER_LEVELS = np.array([0.1284, 0.3881, 0.6568, 0.9424, 1.2562, 1.6181, 2.0690, 2.7326], np.float32)
INT4_LEVELS = np.concatenate([-_UPPER_LEVELS[::-1], _UPPER_LEVELS])
_BOUNDS = (INT4_LEVELS[1:] + INT4_LEVELS[:-1]) / 2
# The two values of each byte, as one item that is quick to gather.
_PAIRS = np.stack([np.tile(INT4_LEVELS, 16), np.repeat(INT4_LEVELS, 16)], axis=1).view(np.uint64).ravel()
_LEAST_INT4_COSINE = 0.98
_GAIN_ROUNDS = 3
_BLOCK_VALUES = 1 << 18


def check_dtype(dtype: str | None) -> None:
    if dtype not in (None, *DTYPES):
        raise InputError(f"dtype {dtype!r} is not one of {', '.join(DTYPES)}")


def dtype_after_moving(dtype: str) -> str:
    """For rows that have left the levels that they were rounded to. Rounding to 4 bits again would double the error."""
    return "int8" if dtype == "int4" else dtype


def largest_value(dtype: str) -> float:
    """Below this bound, squared lengths also stay finite in float32."""
    return float(np.finfo(np.float16).max) if dtype == "float16" else 1e16


def stored_form(dtype: str, dimensions: int) -> tuple[str, int]:
    """The type and the width of the tensor `vectors`."""
    return ("uint8", (dimensions + 1) // 2) if dtype == "int4" else (dtype, dimensions)


def pack_rows(vectors: Array, dtype: str) -> dict[str, Array]:
    if dtype == "int4":
        return _pack_int4(vectors)
    if dtype != "int8":
        return {"vectors": vectors.astype(dtype, copy=False)}
    scales = np.maximum(vectors.max(axis=1), -vectors.min(axis=1)) / np.float32(127)
    # A subnormal scale is too coarse to keep its row within -127 to 127.
    scales = np.where(scales > 0, np.maximum(scales, np.finfo(np.float32).tiny), 0)
    scaled = vectors / np.where(scales > 0, scales, 1)[:, None]
    return {"vectors": np.rint(scaled, out=scaled).astype(np.int8), "scales": scales}


def unpack_rows(stored: Array, scales: Array | None, dimensions: int) -> Floats:
    """float32 rows are given back as they are."""
    if scales is None:
        return stored.astype(np.float32, copy=False)
    is_int4 = stored.dtype == np.uint8
    vectors: Floats = _PAIRS.take(stored).view(np.float32)[:, :dimensions] if is_int4 else stored.astype(np.float32)
    with np.errstate(all="ignore"):  # an altered scale is reported as NaN or infinity in its row
        vectors *= scales[:, None]
    return vectors


def _pack_int4(vectors: Floats) -> dict[str, Array]:
    count, width = vectors.shape
    codes, scales = np.zeros((count, width + width % 2), np.uint8), row_norms(vectors)
    cosines, step = np.empty(count), _BLOCK_VALUES // width
    for start in range(0, count, step):
        block = slice(start, start + step)
        directions = unit(vectors[block])
        codes[block, :width] = _nearest_levels(directions)
        levels = INT4_LEVELS[codes[block, :width]]
        cosines[block] = np.vecdot(unit(levels), directions)
        scales[block] = _exact_if_possible(scales[block] / row_norms(levels), levels, vectors[block])
    if scales.any() and (cosine := cosines[scales > 0].mean()) < _LEAST_INT4_COSINE:
        raise InputError(
            f"in int4 these vectors would keep a cosine of only {cosine:.2f} with themselves, since some dimensions "
            "are far larger than others; use int8, or `builder compact --dtype int4`, which evens them out"
        )
    return {"vectors": codes[:, 0::2] | codes[:, 1::2] << 4, "scales": scales}


def _exact_if_possible(scales: Floats, levels: Floats, vectors: Floats) -> Floats:
    """Rows that came from int4 get their very scales back, which rounding would move by a last bit."""
    guess = vectors[:, 0] / levels[:, 0]
    for candidate in (guess, np.nextafter(guess, np.float32(0)), np.nextafter(guess, np.float32(np.inf))):
        scales = np.where((levels * candidate[:, None] == vectors).all(axis=1) & (scales > 0), candidate, scales)
    return scales


def _nearest_levels(directions: Floats) -> Array:
    """At the gain that gives every row's levels one length, so that a scan of the codes alone ranks rows by cosine."""
    length = np.float32(np.sqrt(directions.shape[1]))
    gains = np.full(len(directions), length)
    for _ in range(_GAIN_ROUNDS):
        codes = _BOUNDS.searchsorted(directions * gains[:, None])
        gains *= length / row_norms(INT4_LEVELS[codes])
    return codes
