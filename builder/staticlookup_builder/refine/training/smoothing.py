"""Averaging rows with their neighbours in a graph: retrofitting, and hypernym smoothing as its one-way case."""

import numpy as np
from scipy.sparse import csr_array

from staticlookup._arrays import Array, Floats, row_norms, unit
from staticlookup._maths import blocks, map_rows

_ROUNDS = 10


def link_matrix(
    pairs: Array, shape: tuple[int, int], weights: Array | None = None, kept: Array | slice = slice(None)
) -> csr_array:
    """Row i averages the rows that i is paired with. Pairs that are not `kept` count as rows of zeros."""
    weights = np.ones(len(pairs)) if weights is None else weights
    shares = weights / np.bincount(pairs[:, 0], weights, shape[0])[pairs[:, 0]]
    return csr_array((shares[kept].astype(np.float32), (pairs[kept, 0], pairs[kept, 1])), shape)


def linked_rows(links: csr_array) -> Array:
    return np.flatnonzero(np.diff(links.indptr))


def smooth(vectors: Floats, links: csr_array, weight: float) -> Floats:
    """Solve q = (unit row + weight * mean of the linked q) / (1 + weight) by sweeps (Faruqui et al. 2015)."""
    smoothed = map_rows(unit, vectors)
    rows = linked_rows(links)
    for _ in range(_ROUNDS):
        for block in blocks(len(rows)):
            chosen = rows[block]
            smoothed[chosen] = (unit(vectors[chosen]) + weight * (links[chosen] @ smoothed)) / (1 + weight)
    return smoothed


def pull(vectors: Floats, links: csr_array, towards: Floats, weight: float) -> Floats:
    """Add to each row's direction `weight` of the mean of its links among `towards`. Lengths are kept."""
    pulled = np.empty_like(vectors)
    for block in blocks(len(vectors)):
        pulled[block] = unit(vectors[block]) + weight * (links[block] @ towards)
    return restore_lengths(pulled, vectors, linked_rows(links))


def restore_lengths(directions: Floats, original: Floats, changed: Array) -> Floats:
    """In place: the `changed` rows get their original lengths, and the others are the originals, bit for bit."""
    is_changed = np.zeros((len(original), 1), bool)
    is_changed[changed] = True
    for block in blocks(len(original)):
        rescaled = unit(directions[block]) * row_norms(original[block])[:, None]
        directions[block] = np.where(is_changed[block], rescaled, original[block])
    return directions
