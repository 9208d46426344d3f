"""The keys, vectors and weights that make up a query, in the shapes that gensim takes them."""

import math
from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np

from staticlookup._arrays import Array, Floats
from staticlookup._errors import InputError

Key = str | int | np.integer[Any]
Term = Key | Array
Terms = Term | Iterable[Term | tuple[Term, float]] | None
KEY_TYPES = (str, int, np.integer)
_TERM_TYPES = (*KEY_TYPES, np.ndarray)


class EmptyListError(InputError, ZeroDivisionError):
    """gensim's `n_similarity` raises ZeroDivisionError, which scripts catch."""


def weighted_terms(terms: Terms, weight: float) -> list[tuple[Term, float]]:
    """Each term with `weight`, unless it comes in a pair with its own."""
    if terms is None:
        return []
    if isinstance(terms, KEY_TYPES) or (
        isinstance(terms, np.ndarray) and terms.ndim == 1 and terms.dtype.kind in "fiu"
    ):
        return [(terms, weight)]
    if not isinstance(terms, Iterable):
        raise InputError(f"expected a key, a numpy vector or a list of them, found {terms!r:.80}")
    return [(item, weight) if isinstance(item, _TERM_TYPES) else _pair(item) for item in terms]


def checked_vector(vector: Any, width: int) -> Floats:
    try:
        with np.errstate(over="ignore"):
            checked = np.asarray(vector, dtype=np.float32)
    except (TypeError, ValueError):
        raise InputError(f"expected a key or a vector, found {vector!r:.80}") from None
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
        raise InputError(f"{name} should be a string, found {text!r:.80}")
    return text


def as_list(items: Iterable[Any], name: str) -> list[Any]:
    """Refuses a lone string, which would pass for a list of its letters."""
    if isinstance(items, str):
        raise InputError(f"{name} should be a list, found the string {items!r:.80}")
    return list(items)


def _pair(item: Any) -> tuple[Term, float]:
    match item:
        case (term, Real() as weight) if isinstance(term, _TERM_TYPES) and math.isfinite(weight):
            return term, float(weight)
    raise InputError(f"expected a key, a numpy vector or a (key, weight) pair, found {item!r:.80}")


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
