"""Search done slowly and obviously, and rows to try it on."""

import numpy as np

from staticlookup._lookup.searcher import Searcher
from staticlookup._store.read import StoredTable


def lifelike(count, width, seed):
    """Loose topics about a common direction, with a falling spectrum and uneven lengths."""
    random = np.random.default_rng(seed)
    topics = random.standard_normal((300, width))
    rows = topics[random.integers(300, size=(2, count))].sum(axis=0) + 1.2 * random.standard_normal((count, width))
    return ((rows + 0.5) * np.linspace(1, 0.3, width) * random.uniform(0.1, 9, (count, 1))).astype(np.float32)


def directions(vectors):
    vectors = np.asarray(vectors, np.float64)
    norms = np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors / np.where(norms > 0, norms, 1)


def true_cosines(queries, rows):
    return directions(queries) @ directions(rows).T


def recall(queries, rows, positions, among=slice(None)):
    cosines, k = true_cosines(queries, rows), positions.shape[1]
    bar = np.partition(cosines[:, among], -k, axis=1)[:, [-k]]
    return (np.take_along_axis(cosines, positions, axis=1) >= bar - 1e-6).mean()


def searcher_of(folder):
    return Searcher(StoredTable(folder).part("words"))
