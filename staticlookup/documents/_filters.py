"""Choosing texts by their metadata: by a value, one of several, or a range."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import accumulate, chain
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


class Range(NamedTuple):
    """Only values of one `kind` are compared. One value is a range too."""

    kind: str
    bounds: dict[str, Any]


def conditions_of(where: Where) -> dict[str, list[Range]]:
    """A text must lie in one range of each field."""
    if not isinstance(where, Mapping) or not all(isinstance(field, str) for field in where):
        raise InputError(f"where should be a dict from fields to what they must hold, found {described(where)}")
    return {field: [_range(field, each) for each in _listed(plain(wanted))] for field, wanted in where.items()}


def typed_conditions(conditions: list[str]) -> Where:
    """Reads `year=2021` or `year>=2020`. What is typed may mean a string, or the number or bool that it spells."""
    values, bounds = defaultdict[str, list[Any]](list), defaultdict[str, dict[str, str]](dict)
    for condition in conditions:
        if not (found := re.fullmatch(r"\s*([^<>=!]+?)\s*(==?|[<>]=?)\s*(.*?)\s*", condition, re.DOTALL)):
            raise InputError(f"--where takes FIELD=VALUE, or <, <=, > or >= in place of =; found {condition!r:.80}")
        field, sign, text = found.groups()
        if sign in _SIGNS:
            bounds[field][_SIGNS[sign]] = text
        else:
            values[field] += [text, _spelt(text)]
    for field, own in bounds.items():
        if field in values:
            raise InputError(f"--where gives {field!r:.80} both a value and a range; give one of the two")
        values[field].append(own)
        if all(type(_spelt(text)) in (int, float) for text in own.values()):
            values[field].append({name: _spelt(text) for name, text in own.items()})
    return values


def _spelt(text: str) -> Any:
    if re.fullmatch(r"-?[0-9]{1,300}(\.[0-9]+)?", text):
        return float(text) if "." in text else int(text)
    return {"true": True, "false": False}.get(text.lower(), text)


def _range(field: str, wanted: Any) -> Range:
    if not isinstance(wanted, Mapping):
        kind, value = _checked(field, wanted)
        return Range(kind, {"gte": value, "lte": value})
    if not wanted or wanted.keys() - _CUTS:
        raise InputError(f"where[{field!r}]: a range has some of the keys {', '.join(_CUTS)}; found {wanted!r:.80}")
    checked = {name: _checked(field, value) for name, value in wanted.items()}
    if (kinds := {kind for kind, _ in checked.values()}) not in ({"number"}, {"string"}):
        raise InputError(f"where[{field!r}]: a range is of numbers, or of strings or dates; found {wanted!r:.80}")
    bounds = {name: value for name, (_, value) in checked.items()}
    for name in bounds.keys() & {"gt", "lte"} if kinds == {"string"} else ():
        if re.fullmatch(r"\d{4}(-\d\d){0,2}", bounds[name]):  # a year, month or day lasts to its end
            bounds[name] += "~"
    return Range(kinds.pop(), bounds)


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
        self._kinds: dict[str, tuple[list[Any], Array, Array]] = {}
        for kind, own in holders.items():
            groups = [own[value] for value in sorted(own)]
            starts = np.array([0, *accumulate(map(len, groups))], np.uint32)
            self._kinds[kind] = sorted(own), starts, np.array(list(chain.from_iterable(groups)), np.uint32)

    def mark(self, ranges: list[Range], out: Array) -> None:
        for kind, bounds in ranges:
            if kind in self._kinds:
                values, starts, positions = self._kinds[kind]
                cuts = [(name.startswith("g"), _CUTS[name](values, value)) for name, value in bounds.items()]
                first = max((cut for is_lower, cut in cuts if is_lower), default=0)
                last = min((cut for is_lower, cut in cuts if not is_lower), default=len(values))
                out[positions[starts[first] : starts[last]]] = True
