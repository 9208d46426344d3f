"""Opening a table by its source. What only the Hub or a vector file needs is imported on first use."""

from staticlookup._format.read import StoredTable
from staticlookup._sources.names import Repository, Source, locate
from staticlookup._table import Table


def open_stored(source: Source = None) -> StoredTable:
    place = locate(source)
    if isinstance(place, Repository):
        from staticlookup._sources.hub.fetch import open_repository

        return open_repository(place)
    if not place.is_dir():
        from staticlookup._sources.cache import cached_table

        place = cached_table(place)
    return StoredTable(place)


def load(source: Source = None) -> Table:
    """Open a table's folder, a word2vec, GloVe or fastText file, or `"OWNER/NAME[@REVISION]"` on the Hugging Face Hub.

    With no source, or `"bundled"`, open the bundled table. A vector file is converted once, into the user's cache.
    From the Hub, the words are fetched now and every other level on its first use.
    """
    stored = open_stored(source)
    if "words" in stored.manifest.parts:
        stored.part("words")
    return Table(stored)
