"""Which table made a saved index, and where to find it again."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from staticlookup._errors import TableError
from staticlookup._sources.opening import pickled
from staticlookup._store.language import StoredLanguage
from staticlookup._table import Table, load, stored_of


class Origin(NamedTuple):
    """The table that made the vectors. `places` are where it was, from the root and from the index's folder; the
    bundled table has none. For a language they are its English table's, and `language` has its code or its own."""

    digest: str
    dimensions: int
    places: list[str]
    language: tuple[str, ...] = ()

    @classmethod
    def of(cls, saved: dict[str, Any]) -> "Origin":
        places, language = list(map(str, saved["places"])), tuple(map(str, saved.get("language", ())))
        return cls(str(saved["digest"]), int(saved["dimensions"]), places, language)


def origin_of(table: Table, folder: Path) -> Origin:
    place, _, *languages = pickled(stored_of(table))
    language = [name for each in languages for name in ([each] if isinstance(each, str) else places_of(each, folder))]
    return Origin(table.digest, table.vector_size, [] if place is None else places_of(place, folder), tuple(language))


def is_changed_by_release(origin: Origin, table: Table, folder: Path) -> bool:
    """Whether `table` is the recorded one but for what comes with the packages: the bundled table and its languages,
    which an adapted table builds on."""
    own, stored = origin_of(table, folder), stored_of(table)
    if stored.base is not stored:
        return origin.digest in stored.digests
    if not isinstance(stored, StoredLanguage):
        return not (origin.places or origin.language or own.places)
    is_installed = not Path(own.language[0]).is_absolute()
    return (is_installed and own.language == origin.language) or origin.digest in stored.digests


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
