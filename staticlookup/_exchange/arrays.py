"""Vectors in NumPy's .npz and MATLAB's .mat: one array of keys, and one matrix."""

from pathlib import Path

import numpy as np

from staticlookup._errors import InputError
from staticlookup._exchange.rows import Imported, Options, RowCollector
from staticlookup._format.manifest import MAX_DIMENSIONS
from staticlookup._userfiles.array_files import Variables, read_variables

_KEY_NAMES = ("keys", "words", "labels", "vocab", "tokens")
_MATRIX_NAMES = ("vectors", "embeddings", "matrix")


def read_arrays(path: Path, options: Options) -> Imported:
    """In a file of nothing but equally long vectors, as `numpy.savez(**vectors)` leaves it, their names are keys."""
    found = read_variables(path)
    shapes = {array.shape for array in found.numbers.values()}
    if not found.texts and len(found.numbers) > 1 and len(shapes) == 1 and len(shapes.pop()) == 1:
        keys, matrix, notes = list(found.numbers), np.stack(list(found.numbers.values())), []
    else:
        of_keys, of_matrix = _names(path, found, options.column)
        keys, matrix = found.texts[of_keys], found.numbers[of_matrix]
        is_turned = len(matrix) != len(keys)
        matrix = matrix.T if is_turned else matrix
        side = "columns" if is_turned else "rows"
        notes = [f"took the keys from {of_keys!r}; the vectors from the {side} of {of_matrix!r}"]
    if matrix.shape[1] > MAX_DIMENSIONS:
        raise InputError(f"{path} has {matrix.shape[1]:,} dimensions; the limit is {MAX_DIMENSIONS:,}")
    rows = RowCollector(path, "row", None, options.lenient)
    with np.errstate(over="ignore"):  # reported as a row that is not finite
        vectors = matrix.astype(np.float32, copy=False)
    rows.add(range(1, len(keys) + 1), [key.encode(errors="replace") for key in keys], vectors)
    return rows.finish(notes)


def _names(path: Path, found: Variables, choice: str | None) -> tuple[str, str]:
    matrices = _preferring(_MATRIX_NAMES, [name for name, array in found.numbers.items() if array.ndim == 2])
    lists = [name for name in found.texts if name == choice] if choice else _preferring(_KEY_NAMES, list(found.texts))
    fitting = [
        (keys, name) for keys in lists for name in matrices if len(found.texts[keys]) in found.numbers[name].shape
    ]
    if len(fitting) != 1:
        held = [f"{name!r} ({len(texts):,} texts)" for name, texts in found.texts.items()]
        held += [f"{name!r} {array.shape}" for name, array in found.numbers.items()]
        raise InputError(
            f"{path}: expected one array of keys and one matrix with a row to each, found "
            f"{', '.join(held) or 'neither':.300}; name them 'keys' and 'vectors'"
        )
    return fitting[0]


def _preferring(usual: tuple[str, ...], names: list[str]) -> list[str]:
    return next(([name] for name in usual if name in names), names)
