"""Opening a table by its source. What only the Hub or a vector file needs is imported on first use."""

from staticlookup._format.read import StoredTable
from staticlookup._sources.names import Repository, Source, locate


def open_stored(source: Source = None) -> StoredTable:
    place = locate(source)
    if isinstance(place, Repository):
        from staticlookup._sources.hub.fetch import open_repository

        return open_repository(place)
    if not place.is_dir():
        from staticlookup._sources.cache import cached_table

        place = cached_table(place)
    return StoredTable(place)
