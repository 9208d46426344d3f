"""From keys and texts to rows, senses, synsets and neighbours."""

from staticlookup._lookup.columns import lemmas_of, pos_of_synset
from staticlookup._lookup.in_memory import RowFinder, lemmas_by_form
from staticlookup._lookup.language import LETTERS
from staticlookup._lookup.matching import has_names
from staticlookup._lookup.near_keys import SEARCHED_KEYS
from staticlookup._lookup.senses import sense_positions

__all__ = [
    "LETTERS",
    "SEARCHED_KEYS",
    "RowFinder",
    "has_names",
    "lemmas_by_form",
    "lemmas_of",
    "pos_of_synset",
    "sense_positions",
]
