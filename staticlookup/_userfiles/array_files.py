"""Reading the numbers and the lists of words in NumPy's and MATLAB's files. Nothing is ever unpickled."""

import io
import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from staticlookup._arrays import Array
from staticlookup._errors import InputError
from staticlookup._userfiles.compression import plain_suffix
from staticlookup._userfiles.decoding import read_bytes

MAX_BYTES = 1_000_000_000


class Variables(NamedTuple):
    """By name. A field of a structure is `outer.inner`, and the array of a .npy file has no name."""

    numbers: dict[str, Array]
    texts: dict[str, list[str]]


def is_array_file(path: Path) -> bool:
    return plain_suffix(path) in (".npy", ".npz", ".mat")


def read_variables(path: Path) -> Variables:
    """Single numbers and single strings, which describe the data, are left out."""
    raw = read_bytes(path, MAX_BYTES)
    with _explaining_damage(path):
        stored = _from_matlab(path, raw) if plain_suffix(path) == ".mat" else _from_numpy(path, raw)
    found = Variables({}, {})
    for name, array in _flattened(stored):
        if array.size > 1 and array.dtype.kind in "biuf":
            found.numbers[name] = array
        elif array.size > 1 and array.dtype.kind in "US" and array.squeeze().ndim == 1:
            texts = (
                text.decode(errors="replace") if isinstance(text, bytes) else text for text in array.ravel().tolist()
            )
            found.texts[name] = [" ".join(text.split()) for text in texts]
    return found


def choose_variable(path: Path, names: list[str], wanted: str | None, what: str) -> str:
    listing = ", ".join(map(repr, names))
    if not names:
        raise InputError(f"{path} holds no {what}")
    if wanted is None and len(names) > 1:
        raise InputError(f"{path} holds more than one {what}: {listing:.200}; name one, as in {path}:{names[0]}")
    if wanted is not None and wanted not in names:
        raise InputError(f"{path} has no {what} named {wanted!r}; it has {listing:.200}")
    return names[0] if wanted is None else wanted


@contextmanager
def _explaining_damage(path: Path) -> Iterator[None]:
    from scipy.io.matlab import MatReadError

    try:
        yield
    except InputError:
        raise
    except NotImplementedError:
        raise InputError(f"{path} is in MATLAB's format 7.3; save it again with `save(..., '-v7')`") from None
    except (
        MatReadError,
        ValueError,
        TypeError,
        LookupError,
        OSError,
        EOFError,
        zlib.error,
        zipfile.BadZipFile,
    ) as error:
        if "pickle" in str(error):
            raise InputError(
                f"{path} holds Python objects or is no NumPy file; save plain numbers, and words with dtype=str"
            ) from None
        raise InputError(f"cannot read {path}: {error}; save it again") from None


def _from_numpy(path: Path, raw: bytes) -> dict[str, Any]:
    stored = np.load(io.BytesIO(raw), allow_pickle=False)
    if isinstance(stored, np.ndarray):
        return {"": stored}
    with stored:
        _check_size(path, sum(member.file_size for member in stored.zip.infolist()))
        return dict(stored)


def _from_matlab(path: Path, raw: bytes) -> dict[str, Any]:
    from scipy.io import loadmat, whosmat

    _check_size(path, sum(8 * math.prod(shape) for _, shape, _ in whosmat(io.BytesIO(raw))))
    stored = loadmat(io.BytesIO(raw), simplify_cells=True)
    if "__function_workspace__" in stored and "None" in stored and len(stored) <= 5:
        raise InputError(f"{path} holds only a table or strings; save `table2array(...)` and `cellstr(...)` of them")
    return {name: value for name, value in stored.items() if not name.startswith("__")}


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{path} unpacks to more than the limit of {MAX_BYTES:,} bytes")


def _flattened(fields: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Array]]:
    """A cell array or an array of structures, such as one matrix to a participant, is stacked."""
    for name, value in fields.items():
        if isinstance(value, np.ndarray) and value.dtype == object:
            value = list(value.ravel())
        if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
            value = {field: [item.get(field) for item in value] for field in value[0]}
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        elif isinstance(value, np.ndarray):
            yield prefix + name, value
        elif isinstance(value, list) and _are_alike(value):
            yield prefix + name, np.array(value)


def _are_alike(items: list[Any]) -> bool:
    return all(isinstance(item, str | np.ndarray) for item in items) and len(set(map(np.shape, items))) == 1
