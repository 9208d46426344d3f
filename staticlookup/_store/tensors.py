"""Safetensors files as views on mapped memory, and how each dtype stores vectors in them."""

import json
import math
import mmap
import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from staticlookup._errors import InputError, TableError
from staticlookup._maths.linalg import INT4_LEVELS, Array, Floats, blocks, row_norms, unit

Buffer = mmap.mmap | bytes

_MAX_HEADER_BYTES = 1 << 20
_MAX_AXES = 8
_CACHE_LINE = 64
_DTYPES = {
    "F64": "<f8", "F32": "<f4", "F16": "<f2", "I64": "<i8", "I32": "<i4", "I16": "<i2", "I8": "i1",
    "U64": "<u8", "U32": "<u4", "U16": "<u2", "U8": "u1", "BOOL": "?",
}  # fmt: skip

DTYPES = ("float32", "float16", "int8", "int4")
SCALED_DTYPES = ("int8", "int4")
_BOUNDS = (INT4_LEVELS[1:] + INT4_LEVELS[:-1]) / 2
# The two values of each byte, as one item that is quick to gather.
_PAIRS = np.stack([np.tile(INT4_LEVELS, 16), np.repeat(INT4_LEVELS, 16)], axis=1).view(np.uint64).ravel()
_LEAST_INT4_COSINE = 0.98
_GAIN_ROUNDS = 3
_BLOCK_VALUES = 1 << 18


def map_file(path: Path) -> Buffer:
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if file.seek(0, 2) else b""


def view_tensors(buffer: Buffer, path: Path) -> dict[str, Array]:
    """Read-only arrays over `buffer`. Nothing is allocated on the header's word."""
    header_size = int.from_bytes(buffer[:8], "little")
    start = 8 + header_size
    if header_size > _MAX_HEADER_BYTES or start > len(buffer):
        raise TableError(f"{path}: the header claims {header_size:,} bytes of a {len(buffer):,}-byte file")
    try:
        entries = json.loads(buffer[8:start])
        entries.pop("__metadata__", None)
        tensors, end = {}, start
        # Tensors follow one another with no gap or overlap, so one wrong number always shows.
        for name, entry in sorted(entries.items(), key=lambda item: item[1]["data_offsets"]):
            dtype, shape = np.dtype(_DTYPES[entry["dtype"]]), entry["shape"]
            if len(shape) > _MAX_AXES or not all(type(length) is int and length >= 0 for length in shape):
                raise TableError(f"{path}: tensor {name!r:.80} has the impossible shape {shape!r:.80}")
            begin, end = end, end + math.prod(shape) * dtype.itemsize
            if entry["data_offsets"] != [begin - start, end - start] or end > len(buffer):
                raise TableError(
                    f"{path}: tensor {name!r:.80} of shape {shape!r:.80} does not fit its place in the "
                    f"{len(buffer):,}-byte file"
                )
            tensor = np.frombuffer(buffer, dtype, math.prod(shape), begin).reshape(shape)
            tensors[name] = tensor if tensor.flags.aligned else tensor.copy()
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise TableError(f"{path}: the safetensors header is damaged ({error!r:.200})") from None
    if end != len(buffer):
        raise TableError(f"{path}: the tensors end at byte {end:,} of a {len(buffer):,}-byte file")
    return tensors


def save_tensors(path: Path, tensors: Mapping[str, Array], *, aligned: bool = False) -> None:
    """`aligned` starts the first tensor, which is the one of the widest type, on a cache line."""
    from safetensors import SafetensorError
    from safetensors.numpy import save_file

    # safetensors writes the raw buffer, which would scramble an array in Fortran order.
    ordered = {name: np.asarray(tensor, order="C") for name, tensor in tensors.items()}
    try:
        save_file(ordered, path, {"padding": ""} if aligned else None)
        if aligned:
            with path.open("rb") as file:
                start = 8 + int.from_bytes(file.read(8), "little")
            save_file(ordered, path, {"padding": " " * (-start % _CACHE_LINE)})
    except SafetensorError as error:
        # safetensors has one kind of exception, and gives the system's error number only in its text.
        if found := re.search(r"(?:os error|code:) (\d+)", str(error)):
            raise OSError(int(found[1]), str(error), str(path)) from None
        raise OSError(f"{path}: {error}") from None


def unsound_tensor(tensors: Mapping[str, Array]) -> str | None:
    """The name of the first that holds NaN or infinity."""
    return next((name for name, tensor in tensors.items() if not np.isfinite(tensor).all()), None)


def check_dtype(dtype: str | None) -> None:
    if dtype not in (None, *DTYPES):
        raise InputError(f"dtype {dtype!r} is not one of {', '.join(DTYPES)}")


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


@np.errstate(all="ignore")  # an altered scale is reported as NaN or infinity in its row
def unpack_rows(stored: Array, scales: Array | None, dimensions: int) -> Floats:
    """float32 rows are given back as they are."""
    if scales is None:
        return stored.astype(np.float32, copy=False)
    is_int4 = stored.dtype == np.uint8
    vectors: Floats = int4_levels(stored)[:, :dimensions] if is_int4 else stored.astype(np.float32)
    vectors *= scales[:, None]
    return vectors


def int4_levels(codes: Array) -> Floats:
    levels: Floats = _PAIRS.take(codes).view(np.float32)
    return levels


def int4_as_int8(codes: Array, scales: Array) -> tuple[Array, Array]:
    step = INT4_LEVELS[-1] / 127
    pairs = np.rint(_PAIRS.view(np.float32) / step).astype(np.int8).view(np.uint16)
    widened = np.empty(codes.shape, np.uint16)
    for block in blocks(len(codes), _BLOCK_VALUES // (codes.shape[1] + 1) + 1):
        pairs.take(codes[block], out=widened[block], mode="clip")
    return widened.view(np.int8), scales * step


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
