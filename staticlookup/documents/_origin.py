"""Recording which table made an index, and finding that table again."""

import os
from contextlib import suppress
from pathlib import Path

from staticlookup._errors import TableError
from staticlookup._sources.opening import address_of
from staticlookup._table import Table, load, stored_of
from staticlookup.documents._storage import Origin


def origin_of(table: Table, folder: Path) -> Origin:
    """The second place still holds when the table and the index in `folder` are moved together."""
    places = []
    if (place := address_of(stored_of(table))[0]) is not None:
        places.append(str(place.resolve()))
        with suppress(ValueError):  # on another of Windows' drives
            places.append(Path(os.path.relpath(place.resolve(), folder.resolve())).as_posix())
    return Origin(table.digest, table.vector_size, places)


def find_table(origin: Origin, folder: Path) -> Table:
    """The recorded table; failing that, whichever table now stands in its place."""
    if not origin.places:
        return load()
    found = []
    for place in origin.places:
        if (folder / place).is_dir():
            with suppress(TableError):
                found.append(load((folder / place).resolve()))
    if not found:
        raise TableError(
            f"{folder} was made with the table {origin.places[0]}, which is no longer there; name it where it is now, "
            "with `table` or --table"
        )
    return next((table for table in found if table.digest == origin.digest), found[0])
