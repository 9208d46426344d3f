"""The arrays of a .mat file, read by a process of its own, since a damaged file can crash SciPy's reader.

That process runs this file as a script, and so imports nothing else of the package.
"""

import io
import math
import os
import subprocess
import sys
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

_REFUSED = 64  # an exit status that neither Python nor a crash gives


class MatlabError(Exception):
    """Why the file cannot be read, and the way out."""


def read_matlab(raw: bytes, max_bytes: int) -> dict[str, NDArray[Any]]:
    """Returns the arrays by name. A field of a structure is `outer.inner`."""
    child = subprocess.run(
        [sys.executable, "-P", __file__, str(max_bytes)],
        input=raw,
        capture_output=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        check=False,
    )
    if child.returncode == _REFUSED:
        raise MatlabError(child.stdout.decode())
    if child.returncode:
        raise MatlabError("it is damaged, and stopped SciPy's reader; save it again")
    arrays = io.BytesIO(child.stdout)
    return {name: np.load(arrays) for name in np.load(arrays).tolist()}


def _arrays(raw: bytes, max_bytes: int) -> dict[str, NDArray[Any]]:
    from scipy.io import loadmat, whosmat

    try:
        if sum(8 * math.prod(shape) for _, shape, _ in whosmat(io.BytesIO(raw))) > max_bytes:
            raise MatlabError(f"it unpacks to more than the limit of {max_bytes:,} bytes")
        with warnings.catch_warnings():
            warnings.filterwarnings("error", "Unreadable variable")
            stored = loadmat(io.BytesIO(raw), simplify_cells=True)
        if "__function_workspace__" in stored and "None" in stored and len(stored) <= 5:
            raise MatlabError("it holds only a table or strings; save `table2array(...)` and `cellstr(...)` of them")
        named = _flattened({name: value for name, value in stored.items() if not name.startswith("__")})
        return {name: array for name, array in named if array.dtype.kind in "biufUS"}
    except MatlabError:
        raise
    except NotImplementedError:
        raise MatlabError("it is in MATLAB's format 7.3; save it again with `save(..., '-v7')`") from None
    except Exception as error:  # noqa: BLE001 - SciPy has no one error for damage
        raise MatlabError(f"it is damaged or no MATLAB file ({error!s:.200}); save it again") from None


def _flattened(fields: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, NDArray[Any]]]:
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


def _main() -> int:
    try:
        arrays = _arrays(sys.stdin.buffer.read(), int(sys.argv[1]))
    except MatlabError as error:
        sys.stdout.buffer.write(str(error).encode(errors="replace"))
        return _REFUSED
    for array in (np.array(list(arrays), str), *arrays.values()):
        np.save(saved := io.BytesIO(), array, allow_pickle=False)  # NumPy cannot write straight to a pipe
        sys.stdout.buffer.write(saved.getbuffer())
    return 0


if __name__ == "__main__":
    sys.exit(_main())
