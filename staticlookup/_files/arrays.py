"""Reading the numbers and the lists of words in NumPy's and MATLAB's files. Nothing is ever unpickled."""

import io
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np

from staticlookup._errors import InputError
from staticlookup._files import matlab
from staticlookup._files.decoding import plain_suffix, read_bytes
from staticlookup._maths.linalg import Array

MAX_BYTES = 1_000_000_000
STUDY_COLUMNS = "study_columns"  # the structure in which a result carries them


class Variables(NamedTuple):
    """By name. A field of a structure is `outer.inner`, and the array of a .npy file has no name."""

    numbers: dict[str, Array]
    texts: dict[str, list[str]]


def is_array_file(path: Path) -> bool:
    return plain_suffix(path) in (".npy", ".npz", ".mat")


def read_variables(path: Path) -> Variables:
    """Single numbers, single strings and a study's other columns, which describe the data, are left out."""
    raw = read_bytes(path, MAX_BYTES)
    stored = _from_matlab(path, raw) if plain_suffix(path) == ".mat" else _from_numpy(path, raw)
    found = Variables({}, {})
    for name, array in stored.items():
        if name.startswith(f"{STUDY_COLUMNS}."):
            continue
        if array.size > 1 and array.dtype.kind in "biuf":
            found.numbers[name] = array
        elif array.size > 1 and array.dtype.kind in "US" and array.squeeze().ndim == 1:
            try:
                texts = [text.decode() if isinstance(text, bytes) else text for text in array.ravel().tolist()]
            except UnicodeDecodeError as error:
                cause = f"{error.object[:80]!r} in {name!r} is not UTF-8 text"
                raise InputError(f"{path}: {cause}; save the words with dtype=str") from None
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


def _from_numpy(path: Path, raw: bytes) -> dict[str, Array]:
    try:
        stored = np.load(io.BytesIO(raw), allow_pickle=False)
        if isinstance(stored, np.ndarray):
            return {"": stored}
        with stored:
            if sum(member.file_size for member in stored.zip.infolist()) <= MAX_BYTES:
                return {name: value for name, value in stored.items() if isinstance(value, np.ndarray)}
    except Exception as error:  # noqa: BLE001 - zipfile, zlib and the header's parser each have errors of their own
        if "pickle" in str(error):
            raise InputError(
                f"{path} holds Python objects or is no NumPy file; save plain numbers, and words with dtype=str"
            ) from None
        raise InputError(f"cannot read {path}: {error}; save it again") from None
    raise InputError(f"{path} unpacks to more than the limit of {MAX_BYTES:,} bytes")


def _from_matlab(path: Path, raw: bytes) -> dict[str, Array]:
    command = [sys.executable, "-P", matlab.__file__, str(MAX_BYTES)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    child = subprocess.run(command, input=raw, capture_output=True, env=environment, check=False)
    if child.returncode == matlab.REFUSED:
        raise InputError(f"cannot read {path}: {child.stdout.decode()}")
    if child.returncode:
        raise InputError(f"cannot read {path}: it is damaged, and stopped SciPy's reader; save it again")
    arrays = io.BytesIO(child.stdout)
    return {name: np.load(arrays) for name in np.load(arrays).tolist()}
