"""What an index keeps beside each text, as a line of JSON; and the checks of the ids and metadata that users pass."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple

import numpy as np

from staticlookup._errors import InputError
from staticlookup._forking import cached_property
from staticlookup._lookup.arguments import as_list, described
from staticlookup._text.english import counted

Id = str | int


class Record(NamedTuple):
    source: str | None = None
    id: Id | None = None
    metadata: dict[str, Any] | None = None
    file: int | None = None  # the number of the file that the command read it from


class File(NamedTuple):
    """One that the command has read. `places` are from the root and from the index's folder. `stamp` differs if the
    file or the way to read it does."""

    number: int
    places: list[str]
    worksheet: str | None
    columns: list[str]
    stamp: list[Any] | None
    depth: int = 0  # below the source that was named
    options: tuple[str | None, str | None, Sequence[str]] = (None, None, ())  # id column, encoding, metadata columns
    is_whole: bool | None = None  # whether it was read as one text; the first indexes do not say


def files_in(line: bytes) -> list[File]:
    return [File(*each) for each in value_of(line)]


def plain(value: Any) -> Any:
    """A date becomes ISO 8601, which sorts as dates do, and pandas' missing values become None."""
    if type(value).__name__ in ("NaTType", "NAType"):
        return None
    if isinstance(value, np.datetime64):
        value = value.astype("M8[us]").item() if isinstance(value.item(), int) else value.item()
    if isinstance(value, date):
        return value.isoformat()
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value


def _for_json(value: object) -> Any:
    if (changed := plain(value)) is value:
        raise TypeError(f"found {described(value)}")
    return changed


_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=_for_json).encode
_decode = json.JSONDecoder().raw_decode


def line_of(value: object) -> bytes:
    # A Python string may hold half an emoji, which comes back as it was.
    return _encode(value).encode("utf-8", "surrogatepass")


def value_of(line: bytes) -> Any:
    return _decode(line.decode("utf-8", "surrogatepass"))[0]


class Lines:
    """JSON lines, each of which is parsed only when it is asked for."""

    def __init__(self, raw: bytes) -> None:
        self.raw = raw

    @classmethod
    def of(cls, lines: Iterable[bytes]) -> "Lines":
        return cls(b"\n".join([*lines, b""]))

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, index: int) -> Any:
        return value_of(self.raw[self._starts[index] : self._starts[index + 1]])

    def __iter__(self) -> Iterator[Any]:
        values: list[Any] = value_of(b"[%b]" % self.raw[:-1].replace(b"\n", b","))
        return iter(values)

    def split(self) -> list[bytes]:
        return self.raw.split(b"\n")[:-1]

    @cached_property
    def _starts(self) -> memoryview:
        ends = np.flatnonzero(np.frombuffer(self.raw, np.uint8) == ord("\n"))
        return np.concatenate([[0], ends + 1]).astype(np.uint32).data


def as_ids(ids: Iterable[Any]) -> list[Id | None]:
    if not isinstance(ids, Iterable):
        raise InputError(f"ids should be a list, found {described(ids)}")
    listed = as_list(ids, "ids")
    if set(map(type, listed)) <= {str, int, type(None)}:
        return listed
    for position, each in enumerate(listed):
        if isinstance(each, bool) or not isinstance(each, str | int | np.integer | None):
            raise InputError(f"an id is a string or a whole number; found {described(each)} at position {position}")
    return list(map(plain, listed))


def as_records(
    count: int, ids: Iterable[Any] | None, metadata: Iterable[Any] | None, sources: Iterable[Any] | None
) -> tuple[list[Id | None], list[bytes]]:
    """Gives the id and the line of each of so many texts."""
    if isinstance(metadata, Mapping):
        raise InputError("metadata should be a list with a dict to each text, found one dict")
    if isinstance(ids, set | frozenset) and len(ids) > 1:
        raise InputError("ids should be a list in the order of the texts, found a set")
    names: list[Id | None] = [None] * count if ids is None else as_ids(ids)
    details: list[Any] = [None] * count if metadata is None else as_list(metadata, "metadata")
    labels: list[Any] = [None] * count if sources is None else as_list(sources, "sources")
    for noun, given in (("id", names), ("metadata record", details), ("source", labels)):
        if len(given) != count:
            raise InputError(f"found {counted(len(given), noun)} for {counted(count, 'text')}; give one to each")
    if ids is metadata is sources is None:
        return names, [line_of(Record())] * count
    firsts: dict[Id, int] = {}
    lines = []
    for position, (source, name, own) in enumerate(zip(labels, names, details, strict=True)):
        if not (source is None or isinstance(source, str)):
            raise InputError(f"expected a string at position {position} of sources, found {source!r:.80}")
        if name is not None and (first := firsts.setdefault(name, position)) != position:
            raise InputError(f"the id {name!r:.80} is given twice, at positions {first} and {position}")
        if own is not None and not (isinstance(own, Mapping) and all(isinstance(key, str) for key in own)):
            raise InputError(f"expected a dict with string keys at position {position} of metadata, found {own!r:.80}")
        try:
            lines.append(line_of((source, name, dict(own) if own else None, None)))
        except (TypeError, ValueError, RecursionError) as error:
            raise InputError(
                f"metadata at position {position} may hold only what JSON can, and dates: {error}"
            ) from None
    return names, lines
