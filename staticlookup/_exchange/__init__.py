"""Other tools' vector files, in and out; described in docs/exchange.md."""

from staticlookup._exchange.reading import read_vectors

__all__ = ["read_vectors"]
