"""The script that `arrays.py` runs to read a .mat file, in a process of its own: damage can crash SciPy's reader.

It imports nothing else of the package. It writes the arrays' names and then each array, or else why it refuses.
"""

import io
import math
import sys
import warnings
from collections.abc import Iterator
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

REFUSED = 64  # an exit status that neither Python nor a crash gives


def _arrays(raw: bytes, max_bytes: int) -> dict[str, NDArray[Any]]:
    from scipy.io import loadmat, whosmat

    try:
        if sum(8 * math.prod(shape) for _, shape, _ in whosmat(io.BytesIO(raw))) > max_bytes:
            _refuse(f"it unpacks to more than the limit of {max_bytes:,} bytes")
        with warnings.catch_warnings():
            warnings.filterwarnings("error", "Unreadable variable")
            stored = loadmat(io.BytesIO(raw), simplify_cells=True)
        if "__function_workspace__" in stored and "None" in stored and len(stored) <= 5:
            _refuse("it holds only a table or strings; save `table2array(...)` and `cellstr(...)` of them")
        named = _flattened({name: value for name, value in stored.items() if not name.startswith("__")})
        return {name: array for name, array in named if array.dtype.kind in "biufUS"}
    except NotImplementedError:
        _refuse("it is in MATLAB's format 7.3; save it again with `save(..., '-v7')`")
    except Exception as error:  # noqa: BLE001 - SciPy has no one error for damage
        _refuse(f"it is damaged or no MATLAB file ({error!s:.200}); save it again")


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


def _refuse(cause: str) -> NoReturn:
    sys.stdout.buffer.write(cause.encode(errors="replace"))
    sys.exit(REFUSED)


if __name__ == "__main__":
    arrays = _arrays(sys.stdin.buffer.read(), int(sys.argv[1]))
    for each in (np.array(list(arrays), str), *arrays.values()):
        np.save(saved := io.BytesIO(), each, allow_pickle=False)  # NumPy cannot write straight to a pipe
        sys.stdout.buffer.write(saved.getbuffer())
