"""The keys, vectors and weights that make up a query, in the shapes that gensim takes them."""

import math
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

import numpy as np

from staticlookup._errors import InputError
from staticlookup._maths.linalg import Array, Floats

Key = str | int | np.integer[Any]
Term = Key | Array
Terms = Term | Iterable[Term | tuple[Term, float]] | None
KEY_TYPES = (str, int, np.integer)
_TERM_TYPES = (*KEY_TYPES, np.ndarray)
_BYTES = (bytes, bytearray)


class EmptyListError(InputError, ZeroDivisionError):
    """gensim's `n_similarity` raises ZeroDivisionError, which scripts catch."""


def weighted_terms(terms: Terms, weight: float) -> list[tuple[Term, float]]:
    """Each term with `weight`, unless it comes in a pair with its own."""
    if terms is None:
        return []
    terms = _as_vector_if_floats(terms)
    if isinstance(terms, KEY_TYPES) or (
        isinstance(terms, np.ndarray) and terms.ndim == 1 and terms.dtype.kind in "fiu"
    ):
        return [(terms, weight)]
    if not isinstance(terms, Iterable):
        raise InputError(f"expected a key, a numpy vector or a list of them, found {terms!r:.80}")
    items = map(_as_vector_if_floats, terms if isinstance(terms, Mapping) else as_list(terms, "a query"))
    return [(item, weight) if isinstance(item, _TERM_TYPES) else _pair(item) for item in items]


def _as_vector_if_floats(item: Any) -> Any:
    """A pandas Series or a tensor of floats is a vector, and not a list of keys."""
    if isinstance(item, _TERM_TYPES) or getattr(item, "ndim", None) != 1:
        return item
    return array if (array := np.asarray(item)).dtype.kind == "f" else item


def checked_vector(vector: Any, width: int) -> Floats:
    try:
        with np.errstate(over="ignore"):
            checked = np.asarray(vector, dtype=np.float32)
    except (TypeError, ValueError):
        raise InputError(f"expected a key or a vector, found {_described(vector)}") from None
    if checked.shape != (width,):
        raise InputError(f"a vector of shape {checked.shape} does not fit this table's {width} dimensions")
    if not np.isfinite(checked).all():
        raise InputError("the vector holds NaN or infinity")
    return checked


def direction(vector: Array) -> Floats:
    """`unit` for one vector: quicker, and safe from overflow."""
    wide = vector.astype(np.float64)
    return np.asarray(wide / (math.sqrt(wide @ wide) or 1), dtype=np.float32)


def as_text(text: object, name: str) -> str:
    if not isinstance(text, str):
        raise InputError(f"{name} should be a string, found {_described(text)}")
    return text


def as_texts(texts: Any) -> list[str]:
    """Refuses a mapping too, whose keys may be the headings of columns."""
    if type(texts) is not list:
        if isinstance(texts, Mapping):
            raise InputError(f"expected texts, found a {type(texts).__name__}; pass one column, or its keys or values")
        texts = as_list(texts, "texts")
    if not all(issubclass(kind, str) for kind in set(map(type, texts))):
        position, item = next((i, item) for i, item in enumerate(texts) if not isinstance(item, str))
        raise InputError(f"expected a text at position {position}, found {_described(item)}")
    return texts  # type: ignore[no-any-return]


def as_list(items: Iterable[Any], name: str) -> list[Any]:
    """Refuses a lone string, which would pass for a list of its letters, and a data frame, for its headings."""
    if isinstance(items, str):
        raise InputError(f"{name} should be a list, found the string {items!r:.80}")
    if isinstance(items, _BYTES) or not isinstance(items, Iterable):
        raise InputError(f"{name} should be a string or a list, found {_described(items)}")
    if hasattr(items, "columns") or (isinstance(items, Mapping) and any(map(_is_column, items.values()))):
        raise InputError(f"{name} should be a list, found a {type(items).__name__}; pass one column")
    return list(items)


def _is_column(values: object) -> bool:
    return isinstance(values, (list, tuple)) or getattr(values, "dtype", np.dtype(float)).kind in "OUT"


def _described(item: object) -> str:
    return f"the {type(item).__name__} {item!r:.80}" + ("; decode it" if isinstance(item, _BYTES) else "")


def _pair(item: Any) -> tuple[Term, float]:
    match item:
        case (term, Real() as weight) if isinstance(term, _TERM_TYPES) and math.isfinite(weight):
            return term, float(weight)
    raise InputError(f"expected a key, a numpy vector or a (key, weight) pair, found {_described(item)}")


def whole(number: object, name: str = "topn") -> int:
    """NumPy's own integers would overflow, or wrap round when negated."""
    if not isinstance(number, (int, np.integer)):
        raise InputError(f"{name} should be a whole number, found {number!r:.80}")
    return int(number)


def row_window(restrict_vocab: int | None, start: int = 0, end: int | None = None) -> slice | None:
    if restrict_vocab:
        return slice(0, whole(restrict_vocab, "restrict_vocab"))
    return slice(whole(start or 0, "clip_start"), whole(end, "clip_end") if end else None) if start or end else None


def cosine(first: Floats, second: Floats) -> float:
    return min(1.0, max(-1.0, float(direction(first) @ direction(second))))
