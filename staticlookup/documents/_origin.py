"""Recording which table made an index, and finding that table again."""

import os
from contextlib import suppress
from pathlib import Path

from staticlookup._errors import TableError
from staticlookup._sources.opening import pickled
from staticlookup._table import Table, load, stored_of
from staticlookup.documents._storage import Origin


def origin_of(table: Table, folder: Path) -> Origin:
    place, _, *languages = pickled(stored_of(table))
    language = [name for each in languages for name in ([each] if isinstance(each, str) else places_of(each, folder))]
    return Origin(table.digest, table.vector_size, [] if place is None else places_of(place, folder), tuple(language))


def is_installed(origin: Origin) -> bool:
    """Whether it came with the packages, so that a later release may have changed it."""
    return not origin.places and not any(Path(place).is_absolute() for place in origin.language)


def places_of(place: Path, folder: Path) -> list[str]:
    """The second still holds when the table and the index in `folder` are moved together."""
    places = [str(place.resolve())]
    with suppress(ValueError):  # on another of Windows' drives
        places.append(Path(os.path.relpath(place.resolve(), folder.resolve())).as_posix())
    return places


def find_table(origin: Origin, folder: Path) -> Table:
    """The recorded table; failing that, whichever table now stands in its place."""
    table = _find_folder(origin, folder) if origin.places else load()
    if not origin.language:
        return table
    places = [folder / place for place in origin.language if Path(origin.language[0]).is_absolute()]
    return table.language(next(filter(Path.is_dir, places), origin.language[0]))


def _find_folder(origin: Origin, folder: Path) -> Table:
    found = []
    for place in origin.places:
        # Not skipped if it is missing: `load` waits for a table that is being replaced.
        if not (folder / place).is_file():
            with suppress(TableError):
                found.append(load((folder / place).resolve()))
    if not found:
        raise TableError(
            f"{folder} was made with the table {origin.places[0]}, which is no longer there; name it where it is now, "
            "with `table` or --table"
        )
    return next((table for table in found if table.digest == origin.digest), found[0])
