"""The keys, vectors, texts and numbers that users pass, and their checks."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from staticlookup._errors import InputError
from staticlookup._lookup.results import Meaning, Sense, Synset
from staticlookup._maths.linalg import Array, Floats

Key = str | int | np.integer[Any]
Term = Key | Array | Sense | Synset | Meaning
Terms = Term | Iterable[Term | tuple[Term, float]] | None
KEY_TYPES = (str, int, np.integer)
RESULT_TYPES = (Sense, Synset, Meaning)
_BYTES = (bytes, bytearray)


def checked_vector(vector: Any, width: int) -> Floats:
    try:
        with np.errstate(over="ignore"):
            checked = np.asarray(vector, dtype=np.float32)
    except (TypeError, ValueError):
        raise InputError(f"expected a key or a vector, found {described(vector)}") from None
    if checked.shape != (width,):
        raise InputError(f"a vector of shape {checked.shape} does not fit this table's {width} dimensions")
    if not np.isfinite(checked).all():
        raise InputError("the vector holds NaN or infinity")
    return checked


def as_text(text: object, name: str) -> str:
    if not isinstance(text, str):
        raise InputError(f"{name} should be a string, found {described(text)}")
    return text


def as_texts(texts: Any) -> list[str]:
    """Refuses a mapping too, whose keys may be the headings of columns."""
    if type(texts) is not list:
        if isinstance(texts, Mapping):
            raise InputError(f"expected texts, found a {type(texts).__name__}; pass one column, or its keys or values")
        texts = as_list(texts, "texts")
    if not all(issubclass(kind, str) for kind in set(map(type, texts))):
        position, item = next((i, item) for i, item in enumerate(texts) if not isinstance(item, str))
        raise InputError(f"expected a text at position {position}, found {described(item)}")
    return texts  # type: ignore[no-any-return]


def each_text(texts: Any) -> Iterator[str]:
    """Checks as `as_texts` does, but leaves a generator or an open file to be read a text at a time."""
    if isinstance(texts, (str, Mapping, *_BYTES)) or hasattr(texts, "columns") or not isinstance(texts, Iterable):
        as_texts(texts)
    return (as_text(text, f"the text at position {position}") for position, text in enumerate(texts))


def as_list(items: Iterable[Any], name: str) -> list[Any]:
    """Refuses a lone string, which would pass for a list of its letters, and a data frame, for its headings."""
    if isinstance(items, str):
        raise InputError(f"{name} should be a list, found the string {items!r:.80}")
    if isinstance(items, _BYTES) or not isinstance(items, Iterable):
        raise InputError(f"{name} should be a string or a list, found {described(items)}")
    if hasattr(items, "columns") or (isinstance(items, Mapping) and any(map(_is_column, items.values()))):
        raise InputError(f"{name} should be a list, found a {type(items).__name__}; pass one column")
    return list(items)


def _is_column(values: object) -> bool:
    return isinstance(values, (list, tuple)) or getattr(values, "dtype", np.dtype(float)).kind in "OUT"


def described(item: object) -> str:
    return f"the {type(item).__name__} {item!r:.80}" + ("; decode it" if isinstance(item, _BYTES) else "")


def whole(number: object, name: str = "topn") -> int:
    """NumPy's own integers would overflow, or wrap round when negated."""
    if not isinstance(number, (int, np.integer)):
        raise InputError(f"{name} should be a whole number, found {number!r:.80}")
    return int(number)
