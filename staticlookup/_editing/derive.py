"""Smaller tables from a larger one: fewer words, or fewer dimensions."""

import numpy as np

from staticlookup._editing.cutting import keep_words
from staticlookup._editing.history import record_step
from staticlookup._editing.mapping import map_table
from staticlookup._errors import InputError
from staticlookup._format.data import LEVELS, TableData
from staticlookup._format.read import StoredTable
from staticlookup._maths.spectrum import Affine, fit_spectrum

_FITTED_ROWS = 200_000


def derive(table: StoredTable, words: list[int] | None, dimensions: int | None) -> TableData:
    """`words` are the positions of the words to keep."""
    table.check_checksums()
    projection = None if dimensions is None else _principal_components(table, dimensions)
    data = table.read()
    if words is not None:
        data = record_step(keep_words(table, data, sorted(set(words))), "subset", {"words": len(set(words))})
    if projection is not None:
        data = record_step(map_table(data, projection), "pca", {"dimensions": projection.matrix.shape[1]})
    return data


def _principal_components(table: StoredTable, dimensions: int) -> Affine:
    """Fitted before any subset is taken, so that subsets of one table stay in one space."""
    width = table.manifest.dimensions
    if not isinstance(dimensions, (int, np.integer)) or not 0 < dimensions <= width:
        raise InputError(f"dimensions should be a whole number from 1 to the table's {width}, found {dimensions!r}")
    levels = [name for name in LEVELS.values() if table.manifest.parts.get(name)]
    if not levels:
        raise InputError(f"{table.folder} has no rows to fit fewer dimensions on")
    return fit_spectrum(table.part(levels[0]).take_checked(slice(_FITTED_ROWS)), dimensions=dimensions)
