"""Static word, sense, concept and synset vectors that open in milliseconds."""

from typing import TYPE_CHECKING

from staticlookup._errors import InputError, StaticLookupError, TableError, UnknownKeyError
from staticlookup._lookup.as_json import to_json
from staticlookup._lookup.results import Match, Matches, Meaning, Neighbour, ScoredSense, Sense, Synset, Tag
from staticlookup._table import Table, load
from staticlookup._vectors import Vectors

__all__ = [
    "InputError",
    "Match",
    "Matches",
    "Meaning",
    "Neighbour",
    "ScoredSense",
    "Sense",
    "StaticLookupError",
    "Synset",
    "Table",
    "TableError",
    "Tag",
    "UnknownKeyError",
    "Vectors",
    "load",
    "to_json",
]


__version__: str

if not TYPE_CHECKING:

    def __getattr__(name: str) -> str:
        if name != "__version__":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib.metadata import version  # takes longer to import than this package

        return version(__name__)
