"""Safetensors files as views on mapped memory; the library's own reader would copy them."""

import json
import math
import mmap
import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from staticlookup._arrays import Array
from staticlookup._errors import TableError

Buffer = mmap.mmap | bytes

_MAX_HEADER_BYTES = 1 << 20
_MAX_AXES = 8
_CACHE_LINE = 64
_DTYPES = {
    "F64": "<f8", "F32": "<f4", "F16": "<f2", "I64": "<i8", "I32": "<i4", "I16": "<i2", "I8": "i1",
    "U64": "<u8", "U32": "<u4", "U16": "<u2", "U8": "u1", "BOOL": "?",
}  # fmt: skip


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
