"""A table: several levels in one space, acting as its word level."""

from staticlookup._format.read import StoredTable
from staticlookup._vectors import Vectors


class Table(Vectors):
    def __init__(self, stored: StoredTable) -> None:
        super().__init__(stored.part("words"))
        self._stored = stored
