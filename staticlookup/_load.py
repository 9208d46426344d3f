"""Finding a table by its source."""

import os
from pathlib import Path

from staticlookup._errors import TableError
from staticlookup._format.read import StoredTable
from staticlookup._table import Table

BUNDLED = Path(__file__).with_name("_bundled")


def open_stored(source: str | os.PathLike[str] | None = None) -> StoredTable:
    if source is None:
        if not BUNDLED.is_dir():
            raise TableError(
                "this installation has no bundled table; name one (a folder, a vector file or OWNER/NAME on the Hub), "
                "or make one with `builder build`"
            )
        return StoredTable(BUNDLED)
    return StoredTable(Path(source).expanduser())


def load(source: str | os.PathLike[str] | None = None) -> Table:
    return Table(open_stored(source))
