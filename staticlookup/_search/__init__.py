"""Nearest neighbours by cosine."""

from staticlookup._search.searcher import Searcher

__all__ = ["Searcher"]
