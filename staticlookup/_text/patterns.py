"""Regular expressions that are compiled on first use. Compiling them all would take a fifth of the package's import."""

import re
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from re import compile as lazy_pattern
else:

    class lazy_pattern:
        def __init__(self, pattern: str | bytes, flags: int = 0) -> None:
            self.pattern, self._flags = pattern, flags

        def __getattr__(self, name: str) -> Any:
            if name.startswith("_"):
                raise AttributeError(name)
            setattr(self, name, value := getattr(re.compile(self.pattern, self._flags), name))
            return value


__all__ = ["lazy_pattern"]
