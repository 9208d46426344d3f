"""Safetensors files as views on mapped memory; the library's own reader would copy them."""

import json
import math
import mmap
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from staticlookup._arrays import Array
from staticlookup._errors import TableError

Buffer = mmap.mmap | bytes

_MAX_HEADER_BYTES = 1 << 20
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
    tensors = {}
    try:
        for name, entry in json.loads(buffer[8:start]).items():
            if name == "__metadata__":
                continue
            dtype, shape, (begin, end) = np.dtype(_DTYPES[entry["dtype"]]), entry["shape"], entry["data_offsets"]
            size = math.prod(int(length) for length in shape)
            if min(begin, *shape, 0) < 0 or end - begin != size * dtype.itemsize or start + end > len(buffer):
                raise TableError(f"{path}: tensor {name!r} of shape {shape} does not fit the {len(buffer):,}-byte file")
            tensors[name] = np.frombuffer(buffer, dtype, size, start + begin).reshape(shape)
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise TableError(f"{path}: the safetensors header is damaged ({error!r})") from None
    return tensors


def save_tensors(path: Path, tensors: Mapping[str, Array]) -> None:
    from safetensors import SafetensorError
    from safetensors.numpy import save_file

    try:
        # safetensors writes the raw buffer, which would scramble an array in Fortran order.
        save_file({name: np.asarray(tensor, order="C") for name, tensor in tensors.items()}, path)
    except SafetensorError as error:
        raise OSError(f"{path}: {error}") from None
