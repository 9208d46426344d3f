"""From what a user names to an open table: a folder, a vector file, the Hub or the bundled table."""

from staticlookup._sources.names import BUNDLED_NAME, REVISION, Repository, Source, parse_repository
from staticlookup._sources.opening import open_stored

__all__ = ["BUNDLED_NAME", "REVISION", "Repository", "Source", "open_stored", "parse_repository"]
