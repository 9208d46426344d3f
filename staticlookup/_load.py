"""Finding a table by its source."""

import os
from pathlib import Path

from staticlookup._format.read import StoredTable
from staticlookup._table import Table


def open_stored(source: str | os.PathLike[str]) -> StoredTable:
    return StoredTable(Path(source))


def load(source: str | os.PathLike[str]) -> Table:
    return Table(open_stored(source))
