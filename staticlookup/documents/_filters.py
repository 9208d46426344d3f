"""Choosing texts by their metadata: by a value, one of several, or a range."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from staticlookup._errors import InputError
from staticlookup._lookup.arguments import described
from staticlookup._maths.linalg import Array
from staticlookup.documents._records import plain

Where = Mapping[str, Any]

_KINDS = {str: "string", int: "number", float: "number", bool: "truth value", type(None): "nothing"}
_CUTS = {"gt": bisect_right, "gte": bisect_left, "lt": bisect_left, "lte": bisect_right}
_SIGNS = {">": "gt", ">=": "gte", "<": "lt", "<=": "lte"}
_PERIOD = re.compile(r"\d{4}(-\d\d){0,2}")  # a year, month or day
_NUMBER = re.compile(r"[-+]?(?:[0-9]{1,300}|([0-9]*\.[0-9]+|[0-9]+(?=[eE]))(?:[eE][-+]?[0-9]+)?)")
_LAST = "~"  # sorts after whatever may follow in a date


class Range(NamedTuple):
    """Only values of one `kind` are compared. One value is a range too."""

    kind: str
    bounds: dict[str, Any]


def conditions_of(where: Where) -> dict[str, list[Range]]:
    """A text must lie in one range of each field."""
    if not isinstance(where, Mapping) or not all(isinstance(field, str) for field in where):
        raise InputError(f"where should be a dict from fields to what they must hold, found {described(where)}")
    return {
        field: [own for each in _listed(plain(wanted)) for own in _ranges(field, each)]
        for field, wanted in where.items()
    }


def typed_conditions(conditions: list[str]) -> Where:
    """Reads `year=2021` or `year>=2020`. What is typed may mean a string, or the number or bool that it spells."""
    values, bounds = defaultdict[str, list[Any]](list), defaultdict[str, dict[str, str]](dict)
    for condition in conditions:
        if not (found := re.fullmatch(r"\s*([^<>=!]+?)\s*(==?|[<>]=?)\s*(.*?)\s*", condition, re.DOTALL)):
            raise InputError(f"--where takes FIELD=VALUE, or <, <=, > or >= in place of =; found {condition!r:.80}")
        field, sign, text = found.groups()
        if sign in _SIGNS:
            if re.match(r"\d\d?[-/.]\d\d?[-/.]\d{4}\b|\d\d?/\d\d?/\d\d\b", text):
                raise InputError(f"--where compares dates that are written like 2024-06-30; found {text!r:.80}")
            bounds[field][_SIGNS[sign]] = text
        else:
            values[field] += [text, *_spelt(text)]
    for field, own in bounds.items():
        if field in values:
            raise InputError(f"--where gives {field!r:.80} both a value and a range; give one of the two")
        numbers = {name: _number(text) for name, text in own.items()}
        if None in numbers.values():
            values[field].append(own)
            continue
        values[field] += [numbers, Range("numeral", numbers)]
        if all(map(_PERIOD.fullmatch, own.values())):
            values[field].append(Range("date", _to_their_ends(own)))
    return values


def _spelt(text: str) -> list[Any]:
    if text.lower() in ("true", "false"):
        return [text.lower() == "true", text.lower(), text.title(), text.upper()]
    return [] if (number := _number(text)) is None else [number]


def _number(text: str) -> float | None:
    found = _NUMBER.fullmatch(text)
    return None if found is None else float(text) if found[1] else int(text)


def _time(text: str) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(text) if re.match(r"\d{4}-\d\d-\d\d(?:[T ]|$)", text) else None
    return None


def _date(text: str) -> str | None:
    """One spelling for each local time, in which midnight is its day."""
    if time := _time(text):
        return time.replace(tzinfo=None).isoformat().removesuffix("T00:00:00")
    return text if re.match(r"\d{4}(?:-\d\d|$)", text) else None


def _instant(text: str) -> datetime | None:
    time = _time(text)
    return time and time.replace(tzinfo=time.tzinfo or UTC)


# The kinds that a string may also be, and its value as each.
_READINGS: dict[str, Callable[[str], Any]] = {"numeral": _number, "date": _date, "instant": _instant}


def _ranges(field: str, wanted: Any) -> list[Range]:
    if isinstance(wanted, Range):
        return [wanted]
    if not isinstance(wanted, Mapping):
        kind, value = _checked(field, wanted)
        if kind != "string" or not _time(value):
            return [Range(kind, {"gte": value, "lte": value})]
        hours = [Range("date", {"gte": f"{value}T", "lte": f"{value}T{_LAST}"})] if _PERIOD.fullmatch(value) else []
        return [_of_times({"gte": value, "lte": value}, ends={}), *hours]
    if not wanted or wanted.keys() - _CUTS:
        raise InputError(f"where[{field!r}]: a range has some of the keys {', '.join(_CUTS)}; found {wanted!r:.80}")
    checked = {name: _checked(field, value) for name, value in wanted.items()}
    if (kinds := {kind for kind, _ in checked.values()}) not in ({"number"}, {"string"}):
        raise InputError(f"where[{field!r}]: a range is of numbers, or of strings or dates; found {wanted!r:.80}")
    bounds = {name: value for name, (_, value) in checked.items()}
    if kinds == {"number"}:
        return [Range("number", bounds)]
    if all(len(text) == 4 and text.isdigit() for text in bounds.values()):  # years or codes, so no word is among them
        return [Range("string", {"gte": "0", "lt": ":"} | _to_their_ends(bounds))]
    if all(_PERIOD.fullmatch(text) or _time(text) for text in bounds.values()):
        periods = {name: text for name, text in bounds.items() if _PERIOD.fullmatch(text)}
        return [_of_times(bounds, _to_their_ends(periods))]
    return [Range("string", _to_their_ends(bounds))]


def _of_times(bounds: dict[str, str], ends: dict[str, str]) -> Range:
    """Times are compared as they are written, unless a bound has a time zone."""
    if not ends and any(time and time.tzinfo for time in map(_time, bounds.values())):
        return Range("instant", {name: _instant(text) for name, text in bounds.items()})
    return Range("date", {name: _date(text) for name, text in bounds.items()} | ends)


def _to_their_ends(bounds: dict[str, str]) -> dict[str, str]:
    """A year, month or day lasts to its end."""
    return {
        name: text + _LAST if name in ("gt", "lte") and _PERIOD.fullmatch(text) else text
        for name, text in bounds.items()
    }


def _listed(wanted: Any) -> Iterable[Any]:
    return wanted if isinstance(wanted, Iterable) and not isinstance(wanted, str | bytes | Mapping) else [wanted]


def _checked(field: str, given: Any) -> tuple[str, Any]:
    if (keyed := _keyed(plain(given))) is None:
        raise InputError(f"where[{field!r}]: expected a string, number, date, bool or None, found {described(given)}")
    return keyed


def _keyed(value: Any) -> tuple[str, Any] | None:
    """Pandas writes NaN for a missing value."""
    if value is None or (isinstance(value, float) and np.isnan(value)):
        return _KINDS[type(None)], 0
    kind = _KINDS.get(type(value)) or next((_KINDS[base] for base in (str, int) if isinstance(value, base)), None)
    return None if kind is None else (kind, value)


class Column:
    """The texts of a segment, sorted by one field. A text whose field is a list stands under each of its items."""

    def __init__(self, values: Iterable[Any]) -> None:
        holders: dict[str, dict[Any, list[int]]] = defaultdict(lambda: defaultdict(list))
        for position, value in enumerate(values):
            for kind, each in filter(None, map(_keyed, value if isinstance(value, list) else [value])):
                holders[kind][each].append(position)
        self._kinds = {kind: _in_order(own) for kind, own in holders.items()}

    def mark(self, ranges: list[Range], out: Array) -> None:
        for kind, bounds in ranges:
            if kind in _READINGS and kind not in self._kinds and "string" in self._kinds:
                self._kinds[kind] = self._strings_as(_READINGS[kind])
            if kind in self._kinds:
                values, starts, positions = self._kinds[kind]
                cuts = [(name.startswith("g"), _CUTS[name](values, value)) for name, value in bounds.items()]
                first = max((cut for is_lower, cut in cuts if is_lower), default=0)
                last = min((cut for is_lower, cut in cuts if not is_lower), default=len(values))
                out[positions[starts[first] : starts[last]]] = True

    def _strings_as(self, read: Callable[[str], Any]) -> tuple[list[Any], Array, Array]:
        values, starts, positions = self._kinds["string"]
        holders, listed = defaultdict[Any, list[int]](list), positions.tolist()
        for value, (first, last) in zip(map(read, values), pairwise(starts.tolist()), strict=True):
            if value is not None:
                holders[value] += listed[first:last]
        return _in_order(holders)


def _in_order(holders: dict[Any, list[int]]) -> tuple[list[Any], Array, Array]:
    """Gives the values, where each one's texts start, and those texts."""
    values = sorted(holders)
    groups = [holders[value] for value in values]
    starts = np.array([0, *accumulate(map(len, groups))], np.uint32)
    return values, starts, np.array(list(chain.from_iterable(groups)), np.uint32)
