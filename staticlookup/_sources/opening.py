"""Opening a table by its source. What only the Hub or a vector file needs is imported on first use."""

from pathlib import Path
from typing import Any

from staticlookup._errors import TableError
from staticlookup._format.language import StoredLanguage
from staticlookup._format.manifest import MIXTURES
from staticlookup._format.read import Fetch, StoredTable, find_folder, has_manifest
from staticlookup._sources.languages import name_of, open_language
from staticlookup._sources.names import BUNDLED, Repository, Source, locate


def open_stored(source: Source = None, language: str | None = None) -> StoredTable:
    if language is not None:
        return open_language(open_stored(source), language)
    place = locate(source)
    if isinstance(place, Repository):
        from staticlookup._sources.hub.fetch import open_repository

        return _beside_english(open_repository(place))
    if not find_folder(place):
        from staticlookup._sources.cache import cached_table

        place = cached_table(place)
    elif not has_manifest(place):
        from staticlookup._exchange.lookalikes import refuse_lookalike_folder

        refuse_lookalike_folder(place)
    return _beside_english(StoredTable(place))


def _beside_english(stored: StoredTable) -> StoredTable:
    """A language that is opened by itself is taken for one of the bundled table's."""
    if MIXTURES not in stored.manifest.files:
        return stored
    folder, fetch = stored.address()
    return StoredLanguage(folder, open_stored(), fetch)


def address_of(stored: StoredTable) -> tuple[Path | None, Fetch | None]:
    """What a pickle holds. The bundled table is None, since each installation has it in a folder of its own."""
    folder, fetch = stored.address()
    return None if folder == BUNDLED else folder, fetch


def pickled(stored: StoredTable) -> tuple[Any, ...]:
    """The arguments of `reopen`."""
    if not isinstance(stored, StoredLanguage):
        return address_of(stored)
    return *address_of(stored.english), name_of(stored)


def reopen(folder: Path | None, fetch: Fetch | None, language: str | Path | None = None) -> StoredTable:
    if language is not None:
        return open_language(reopen(folder, fetch), language)
    # Version 0.1 pickled the bundled table's path too.
    if folder is None or (folder.parts[-2:] == BUNDLED.parts[-2:] and not folder.is_dir()):
        return StoredTable(BUNDLED)
    if not has_manifest(folder):
        raise TableError(
            f"a pickle holds only the path of a table, and there is none at {folder} any more; put the table back "
            "there, or `load` it from where it is now"
        )
    return StoredTable(folder, fetch)
