"""Search your own texts by meaning, and find the near-duplicates and clusters among them."""

from staticlookup.documents._index import Index
from staticlookup.documents._results import Cluster, Duplicate, DuplicateGroup, Hit

__all__ = ["Cluster", "Duplicate", "DuplicateGroup", "Hit", "Index"]
