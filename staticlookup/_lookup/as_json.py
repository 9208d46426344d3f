"""Results as JSON."""

import json
import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from staticlookup._errors import InputError
from staticlookup._lookup.arguments import described

_VECTOR_FIELDS = ("vector", "vectors")


def to_json(results: object, *, vectors: bool = False, indent: int | None = None) -> str:
    """JSON for a result, such as a `Tag`, `Meaning`, `Neighbour` or `Hit`, or for lists and dicts of them.

    A result becomes an object of its fields, less its vector unless `vectors` is set. NaN and infinity become `null`.
    Raises `InputError` for anything that is neither a result nor plain data.
    """
    return json.dumps(plain(results, vectors), indent=indent)


def plain(value: Any, vectors: bool = False) -> Any:
    """Gives the dicts, lists, strings and numbers that `value` consists of."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if names := _field_names(value):
        return {name: plain(getattr(value, name), vectors) for name in names if vectors or name not in _VECTOR_FIELDS}
    if isinstance(value, Mapping):
        return {str(key): plain(item, vectors) for key, item in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, bytes | bytearray) and not hasattr(value, "columns"):
        return [plain(item, vectors) for item in value]
    raise InputError(f"expected results or plain data to turn into JSON, found {described(value)}")


def _field_names(value: object) -> list[str]:
    if is_dataclass(value) and not isinstance(value, type):
        return [field.name for field in fields(value) if not field.name.startswith("_")]
    return list(getattr(value, "_fields", ())) if isinstance(value, tuple) else []
