"""The texts of JSON records, whose fields may differ from one record to the next."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

from staticlookup._errors import InputError
from staticlookup._files.decoding import lines_of
from staticlookup._files.sheets import heading_key
from staticlookup._text.english import counted

Record = dict[str, Any]

_RECORDS_SAMPLED = 1000


def read_records(
    path: Path, text: str, fields: Sequence[str], id_field: str | None, headings: Sequence[str], notes: list[str]
) -> Iterator[tuple[str, list[str]]]:
    """Each record's source, and the values of `fields`; without them, of a field with one of these `headings`."""
    reader = _NamedFields(fields) if fields else _TextField(tuple(headings))
    records = _parsed(path, text)
    sample = list(islice(records, _RECORDS_SAMPLED))
    if not fields and (usual := _usual([each for each in sample if isinstance(each[1], dict)])):
        reader.values(f"{path}:{usual[0]}", usual[1])  # it settles the field, since the first record may lack its text
    for number, record in chain(sample, records):
        place = f"{path}:{number}"
        if not isinstance(record, dict):
            yield place, [_as_text(place, record)]
        elif values := reader.values(place, record):
            yield (id_field and _id(place, record, id_field)) or place, values
    notes += reader.finish(path)


class _NamedFields:
    """The user's fields, in any case. A record may lack one, but some record must have it."""

    def __init__(self, fields: Sequence[str]) -> None:
        self._fields = tuple(fields)
        self._unseen = dict.fromkeys(fields)
        self._first = self._first_lacking = ""
        self._lacking = 0

    def values(self, place: str, record: Record) -> list[str]:
        self._first = self._first or f"{place} has {_names(record)}"
        values = []
        for field in self._fields:
            if (name := _field(record, field)) is not None:
                self._unseen.pop(field, None)
                value = record[name]
                values.append(json.dumps(value) if isinstance(value, int | float) else _as_text(place, value))
        if not values:
            self._lacking += 1
            self._first_lacking = self._first_lacking or f"{place} has {_names(record)}"
        return values

    def finish(self, path: Path) -> list[str]:
        if self._first and self._unseen:
            raise InputError(f"{path} has no field {next(iter(self._unseen))!r}; {self._first}")
        if not self._lacking:
            return []
        wanted = " or ".join(map(repr, self._fields))
        return [
            f"left out {counted(self._lacking, 'record')} with no field {wanted}: {self._first_lacking}; "
            "a further --column reads another field too"
        ]


class _TextField:
    """Finds the text of each record. A field that a record had beside its text is never taken for a later one."""

    def __init__(self, headings: tuple[str, ...]) -> None:
        self._headings = headings
        self._taken: dict[str, None] = {}
        self._beside: set[str] = set()

    def values(self, place: str, record: Record) -> list[str]:
        names = tuple(record)
        own = _named(names, tuple(self._taken))
        headed = [name for name in _named(names, self._headings) if name not in self._beside]
        filled = [name for name in (*own, *headed) if record[name] not in (None, "")]
        if not (own or headed):
            filled = self._only_string(place, record)
        if not filled:
            return [""]
        self._taken[filled[0]] = None
        self._beside.update(name for name in names if name != filled[0] and record[name] not in (None, ""))
        return [_as_text(place, record[filled[0]])]

    def _only_string(self, place: str, record: Record) -> list[str]:
        """Once a text's field is known, a record without it is empty only if no other could hold its text."""
        if self._taken:
            possible = [*_named(tuple(record), self._headings), *(record.keys() - self._beside)]
            if not any(record[name] and isinstance(record[name], str | list | dict) for name in possible):
                return []
        elif len(strings := [name for name in record if isinstance(record[name], str)]) == 1 or not record:
            return strings
        before = f", and earlier texts are in {_names(self._taken)}" if self._taken else ""
        raise InputError(
            f"{place}: say with --column which field holds the text, once for each; it has {_names(record)}{before}"
        )

    def finish(self, path: Path) -> list[str]:
        if not self._beside and len(self._taken) < 2:
            return []
        fields = "field" if len(self._taken) == 1 else "fields"
        return [f"{path}: took texts from the {fields} {_names(self._taken)}; --column chooses others"]


def _parsed(path: Path, text: str) -> Iterator[tuple[int, Any]]:
    """JSON lines by their line, or the items of one JSON list by their number."""
    is_list = bool(re.match(r"\s*\[", text))
    for number, line in enumerate([text] if is_list else lines_of(text), 1):
        if line.isspace():
            continue
        try:
            parsed = json.loads(line, parse_constant=lambda _: None)  # Python writes a missing value as NaN
        except json.JSONDecodeError as error:
            place = error.lineno if is_list else number
            raise InputError(
                f"{path} line {place}: expected one JSON object to a line, or one list of them ({error.msg})"
            ) from None
        except (RecursionError, ValueError):
            raise InputError(f"{path} line {number}: nested too deeply, or a number is too long") from None
        yield from enumerate(parsed, 1) if is_list else [(number, parsed)]


def _usual(records: list[tuple[int, Record]]) -> tuple[int, Record] | None:
    """The first with the commonest set of filled fields; of equally common sets, the largest."""
    filled = {
        number: frozenset(name for name in record if record[name] not in (None, "")) for number, record in records
    }
    counts = Counter(filled.values())
    return max(records, key=lambda each: (counts[filled[each[0]]], len(filled[each[0]])), default=None)


@lru_cache(maxsize=1024)
def _named(names: tuple[str, ...], wanted: tuple[str, ...]) -> list[str]:
    """Those of `names` that are wanted, whatever their case and punctuation, in the order of `wanted`."""
    keys = list(map(heading_key, names))
    return [name for each in map(heading_key, wanted) for name, key in zip(names, keys, strict=True) if key == each]


def _field(record: Record, wanted: str) -> str | None:
    if record.get(wanted) is not None:
        return wanted
    alike = _named(tuple(record), (wanted,))
    return max(alike, key=lambda name: record[name] is not None, default=None)


def _id(place: str, record: Record, field: str) -> str:
    if (name := _field(record, field)) is None:
        raise InputError(f"{place} has no field {field!r}; it has {_names(record)}")
    return "" if record[name] is None else str(record[name])


def _as_text(place: str, value: Any) -> str:
    if not isinstance(value, str | None):
        raise InputError(f"{place}: expected a text, found {json.dumps(value):.80}")
    return value or ""


def _names(record: Record) -> str:
    return f"{', '.join(map(repr, record)) or 'none':.200}"
