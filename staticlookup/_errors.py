"""The one exception tree. Messages give the value, the cause and the way out."""

from collections.abc import Iterable
from typing import Any

from staticlookup._forking import cached_property

__all__ = ["InputError", "StaticLookupError", "TableError", "UnavailableError", "UnknownKeyError"]


class StaticLookupError(Exception):
    """A fault that the user can mend; the command line prints it without a traceback."""


class InputError(StaticLookupError, ValueError):
    """A file, argument or setting that cannot be used."""


class TableError(StaticLookupError):
    """A table that is missing, damaged or too new, or that lacks what was asked of it."""


class UnknownKeyError(StaticLookupError, KeyError):
    """A `key` with no row."""

    def __init__(self, key: str, suggestions: Iterable[str] = ()) -> None:
        super().__init__(key)
        self.key = key
        self._suggestions = suggestions

    @cached_property
    def suggestions(self) -> tuple[str, ...]:
        """Keys spelt nearly like it. They are sought only when they are asked for."""
        return tuple(self._suggestions)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.key, self.suggestions)

    def __str__(self) -> str:
        hint = f"; did you mean {', '.join(map(repr, self.suggestions))}?" if self.suggestions else ""
        return f"{self.key!r} is not in the table{hint}"


class UnavailableError(StaticLookupError):
    """A task that cannot run here, for want of its data, an extra or a level of the table."""
