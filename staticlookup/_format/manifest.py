"""A pickle of a table from the Hub holds its manifest, and those that users have stored name this module."""

from staticlookup._store.manifest import Manifest

__all__ = ["Manifest"]
