"""k-means (Lloyd 1982), by Euclidean distance or by cosine (Dhillon and Modha 2001)."""

from dataclasses import dataclass

import numpy as np

from staticlookup._maths.linalg import Array, Floats, blocks, row_norms, unit

_STARTS = 4
_CANDIDATES = 5  # for each first centre
_SAME = 1e-5
_SCORES_AT_ONCE = 1 << 20


@dataclass(frozen=True)
class KMeans:
    """The centres are plain means, not scaled to unit length. One that loses all its members stays where it was."""

    centres: Floats
    cosine: bool = True

    @classmethod
    def from_centres(cls, vectors: Floats, first: Floats, rounds: int, *, cosine: bool = True) -> "KMeans":
        return cls(_lloyd(vectors, first[None], rounds, cosine), cosine)

    # The annotations are quoted since evaluating them would import numpy.random at every start.
    @classmethod
    def best_of_starts(cls, vectors: Floats, count: int, rounds: int, random: "np.random.Generator") -> "KMeans":
        """Cluster unit vectors by cosine. There are fewer than `count` centres if the distinct vectors run out."""
        return cls(_lloyd(vectors, _first_centres(vectors, count, random), rounds, cosine=True))

    def assign(self, vectors: Floats) -> Array:
        """The number of each vector's nearest centre."""
        return _nearest_centres(vectors, self.centres[None], self.cosine)[0][:, 0]


def _lloyd(vectors: Floats, starts: Floats, rounds: int, cosine: bool) -> Floats:
    """Each of `starts` is a set of first centres. They run side by side, and the set that fits best is returned."""
    from scipy.sparse import csc_array

    centres = starts.reshape(-1, vectors.shape[1]).copy()
    offsets = np.arange(0, len(centres), starts.shape[1])
    # A row to each centre and a column to each vector, which has one centre in each set.
    entries = len(vectors) * len(starts)
    layout = np.ones(entries, np.float32), np.zeros(entries, np.intp), np.arange(0, entries + 1, len(starts))
    members = csc_array(layout, shape=(len(centres), len(vectors)))
    before: Array = np.empty(0)
    for _ in range(rounds):
        labels, scores = _nearest_centres(vectors, centres.reshape(starts.shape), cosine)
        labels = (labels + offsets).ravel()
        if np.array_equal(labels, before):
            break
        members.indices[:] = labels
        sizes = np.bincount(labels, minlength=len(centres)).astype(np.float32)[:, None]
        np.divide(members @ vectors, sizes, out=centres, where=sizes > 0)
        before = labels
    best: Floats = centres.reshape(starts.shape)[scores.sum(axis=0, dtype=np.float64).argmax()]
    return best


def _nearest_centres(vectors: Floats, sets: Floats, cosine: bool) -> tuple[Array, Floats]:
    """For each vector and each set of centres, the nearest centre and a score that is higher the nearer it lies."""
    centres = sets.reshape(-1, sets.shape[2])
    directions = unit(centres) if cosine else centres
    labels, best = np.empty((len(vectors), len(sets)), np.intp), np.empty((len(vectors), len(sets)), np.float32)
    for block in blocks(len(vectors), _SCORES_AT_ONCE // len(centres) + 1):
        scores = vectors[block] @ directions.T
        if not cosine:
            scores -= row_norms(centres) ** 2 / 2
        scores = scores.reshape(-1, sets.shape[1])
        nearest = scores.argmax(axis=1)
        labels[block] = nearest.reshape(-1, len(sets))
        best[block] = scores[np.arange(len(scores)), nearest].reshape(-1, len(sets))
    return labels, best


def _first_centres(vectors: Floats, count: int, random: "np.random.Generator") -> Floats:
    """Choose a set for each start, side by side, by greedy k-means++ (Arthur and Vassilvitskii 2007)."""
    count, starts = min(count, len(vectors)), np.arange(_STARTS)
    firsts, draws = zip(
        *((random.integers(len(vectors)), random.random((count - 1, _CANDIDATES))) for _ in starts), strict=True
    )
    chosen = [np.array(firsts)]
    distances = 1 - vectors[chosen[0]] @ vectors.T
    for drawn in np.stack(draws, axis=1):
        chances = np.where(distances > _SAME, distances, 0).cumsum(axis=1, dtype=np.float64)
        if not chances[:, -1].all():
            break
        candidates = np.array(
            [own.searchsorted(each * own[-1], "right") for own, each in zip(chances, drawn, strict=True)]
        )
        cosines = (vectors[candidates.ravel()] @ vectors.T).reshape(_STARTS, _CANDIDATES, -1)
        tried = np.minimum(distances[:, None], 1 - cosines)
        best = tried.sum(axis=2).argmin(axis=1)
        chosen.append(candidates[starts, best])
        distances = tried[starts, best]
    return vectors.take(np.stack(chosen, axis=1), axis=0)
