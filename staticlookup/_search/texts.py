"""Scoring every text for a query, by its 4-bit vectors and by its terms.

`PythonScanner` is the definition. `_texts.c` does the same faster, and the tests hold the two equal.
"""

from bisect import bisect_right
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from staticlookup._maths.linalg import Array, Floats, blocks, row_norms

# A posting is 64 bits: a term's hash, a row that holds the term, and how often it does.
COUNT_BITS, ROW_BITS = 5, 20
MOST_COUNTED = (1 << COUNT_BITS) - 1
BELOW_HASH = (1 << ROW_BITS + COUNT_BITS) - 1
HASH = (1 << 64) - 1 - BELOW_HASH

_TOP_CODE = 7
_ROWS_AT_ONCE = 1024
_LEAST_NORM = 0.01  # what is left of texts that are all alike is rounding


class TextRows(NamedTuple):
    """Some texts. Each has a row, and then one for each of its passages, which hold its postings in its place."""

    codes: Array
    steps: Floats
    firsts: Array  # each text's first row, and then the number of rows
    owners: Array  # each row's text
    lengths: Array  # each text's number of terms
    postings: Array  # in order


def quantised(vectors: Floats) -> tuple[Array, Floats]:
    """Gives `codes` and `steps`. The first half of the dimensions is in the low bits of the bytes."""
    steps = np.maximum(vectors.max(axis=1), -vectors.min(axis=1)) / np.float32(_TOP_CODE)
    levels = vectors / np.where(steps, steps, 1)[:, None]
    levels += _TOP_CODE + 0.5
    whole, half = levels.astype(np.uint8), (vectors.shape[1] + 1) // 2
    codes = whole[:, :half].copy()
    codes[:, : vectors.shape[1] - half] |= whole[:, half:] << 4
    return codes, steps


def decoded(codes: Array, steps: Floats, dimensions: int) -> Floats:
    levels = np.concatenate([codes & 15, codes >> 4], axis=1)[:, :dimensions].astype(np.float32)
    return (levels - _TOP_CODE) * steps[:, None]  # type: ignore[no-any-return, unused-ignore]


def postings_of(hashes: Array, rows: Array) -> Array:
    """Takes each occurrence of a term, with its row."""
    pairs, counts = np.unique(hashes | rows.astype(np.uint64) << COUNT_BITS, return_counts=True)
    return pairs | counts.clip(max=MOST_COUNTED).astype(np.uint64)  # type: ignore[no-any-return, unused-ignore]


def rows_in(postings: Array) -> Array:
    return ((postings & BELOW_HASH) >> COUNT_BITS).astype(np.intp)


def moved(postings: Array, targets: Array) -> Array:
    """Gives the postings of the rows whose target is not negative, as those of their targets."""
    rows = targets[rows_in(postings)]
    kept = rows >= 0
    return postings[kept] & (HASH | MOST_COUNTED) | rows[kept].astype(np.uint64) << COUNT_BITS


class PythonScanner:
    """Texts are numbered through all the `parts`, and `terms` are hashes."""

    def __init__(self, parts: list[TextRows], dimensions: int) -> None:
        self._parts, self._dimensions = parts, dimensions
        self._starts = [0, *accumulate(len(part.lengths) for part in parts)]

    def holders(self, terms: list[int]) -> list[int]:
        """Counts the texts that hold each term."""
        return [sum(len(np.unique(part.owners[rows_in(_found(part, term))])) for part in self._parts) for term in terms]

    def holding(self, terms: list[int]) -> list[int]:
        """Gives the texts that hold all the terms."""
        self.bm25(terms, [1] * len(terms), 0, 0, counts := np.empty(self._starts[-1], np.float32))
        return np.flatnonzero(counts == len(terms)).tolist() if terms else []

    def cosines(self, query: Floats, slack: float, out: Floats, shares: int = 1, own: int = 0) -> None:
        """Estimates each text's best cosine, with so many of its row's steps added. Threads each take one share."""
        for start, part in list(zip(self._starts, self._parts, strict=False))[own::shares]:
            found = [self._cosines(part, block, query, slack) for block in blocks(len(part.steps), _ROWS_AT_ONCE)]
            out[start : start + len(part.lengths)] = np.maximum.reduceat(np.concatenate(found), part.firsts[:-1])

    def bm25(self, terms: list[int], weights: Sequence[float], base: float, slope: float, out: Floats) -> None:
        """Sums each weight times count / (count + base + slope * length)."""
        out[:] = 0
        for start, part in zip(self._starts, self._parts, strict=False):
            for term, weight in zip(terms, weights, strict=True):
                if len(found := _found(part, term)):
                    texts, firsts = np.unique(part.owners[rows_in(found)], return_index=True)
                    counts = np.add.reduceat(found & MOST_COUNTED, firsts)
                    out[start + texts] += weight * counts / (counts + base + slope * part.lengths[texts])

    def rows(self, text: int, query: Floats, slack: float, terms: list[int], weights: Sequence[float]) -> list[float]:
        """Gives the estimate for each row of one text, plus the weights of the terms that the row holds."""
        part, first, last = self._place(text)
        scores = self._cosines(part, slice(first, last), query, slack)
        for term, weight in zip(terms, weights, strict=True):
            rows = rows_in(_found(part, term))
            scores[rows[(rows >= first) & (rows < last)] - first] += weight
        return scores.tolist()  # type: ignore[no-any-return, unused-ignore]

    def likeness(self, texts: list[int], shares: list[float]) -> list[float]:
        """Gives each text's mean cosine with the first few, by their `shares`, after centring these texts."""
        rows = [(part.codes[first], part.steps[first]) for part, first, _ in map(self._place, texts)]
        codes, steps = map(np.array, zip(*rows, strict=True))
        vectors = decoded(codes, steps, self._dimensions)
        vectors -= vectors.mean(axis=0)
        vectors /= row_norms(vectors)[:, None] + _LEAST_NORM
        return np.vecdot(vectors, np.array(shares) @ vectors[: len(shares)]).tolist()  # type: ignore[no-any-return]

    def _place(self, text: int) -> tuple[TextRows, int, int]:
        number = bisect_right(self._starts, text) - 1
        part, own = self._parts[number], text - self._starts[number]
        return part, int(part.firsts[own]), int(part.firsts[own + 1])

    def _cosines(self, part: TextRows, rows: slice, query: Floats, slack: float) -> Floats:
        """The query is rounded to 8 bits, so every sum is of whole numbers and does not depend on its order."""
        step = np.abs(query).max() / np.float32(127) or np.float32(1)
        codes, rounded = part.codes[rows], np.rint(query / step)
        half = codes.shape[1]
        sums = (codes & 15).astype(np.float32) @ rounded[:half]
        sums += (codes >> 4)[:, : len(query) - half].astype(np.float32) @ rounded[half:]
        estimates: Floats = ((sums - _TOP_CODE * rounded.sum()) * step + np.float32(slack)) * part.steps[rows]
        return estimates


def _found(part: TextRows, term: int) -> Array:
    first, last = part.postings.searchsorted(np.array([term, term | BELOW_HASH], np.uint64))
    return part.postings[first:last]


def python_best(first: Floats, second: Floats, weight: float, count: int) -> tuple[list[int], list[float]]:
    """Gives the places and values of the highest of first + weight * second, but for minus infinity. Ties go to the
    earlier place."""
    values = first + np.float32(weight) * second
    floor = np.partition(values, -count)[-count] if count < len(values) else -np.inf
    places = np.flatnonzero((values >= floor) & (values > -np.inf))
    places = places[np.argsort(-values[places], kind="stable")[:count]]
    return places.tolist(), values[places].tolist()


def python_mean_and_top(values: Floats) -> tuple[float, float]:
    """Passes over minus infinity. Both are 0 if nothing is left."""
    kept = values[values > -np.inf]
    return (float(kept.mean(dtype=np.float64)), float(kept.max())) if len(kept) else (0.0, 0.0)


Scanner, best, mean_and_top = PythonScanner, python_best, python_mean_and_top
with suppress(ImportError):
    _compiled = import_module("staticlookup._search._texts")
    Scanner, best, mean_and_top = _compiled.Scanner, _compiled.best, _compiled.mean_and_top
