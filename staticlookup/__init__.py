"""Static word, sense, concept and synset vectors that open in milliseconds."""

from staticlookup._errors import InputError, StaticLookupError, TableError, UnknownKeyError
from staticlookup._lookup.results import Match, Neighbour, ScoredSense, Sense, Synset
from staticlookup._moved import answer_to_old_names
from staticlookup._table import Table, load
from staticlookup._vectors import Vectors

__all__ = [
    "InputError",
    "Match",
    "Neighbour",
    "ScoredSense",
    "Sense",
    "StaticLookupError",
    "Synset",
    "Table",
    "TableError",
    "UnknownKeyError",
    "Vectors",
    "load",
]


answer_to_old_names()
