"""One level of a table: a mapping from keys to vectors."""

from collections.abc import Iterator

from staticlookup._arrays import Floats, unit
from staticlookup._errors import UnknownKeyError
from staticlookup._format.read import StoredPart


class Vectors:
    def __init__(self, part: StoredPart) -> None:
        self._part = part

    def __len__(self) -> int:
        return len(self._part)

    def __iter__(self) -> Iterator[str]:
        return iter(self._part.keys)

    def __contains__(self, key: object) -> bool:
        return key in self._part.keys

    def __getitem__(self, key: str) -> Floats:
        position = self._part.keys.find(key)
        if position is None:
            raise UnknownKeyError(key)
        return self._part.take([position]).reshape(-1)

    def similarity(self, w1: str, w2: str) -> float:
        return float(unit(self[w1]) @ unit(self[w2]))
