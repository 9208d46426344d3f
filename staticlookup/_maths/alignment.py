"""Rotating one space onto another, and finding neighbours across the two."""

import numpy as np

from staticlookup._arrays import Array, Floats, row_norms, unit

_SCORES_AT_ONCE = 1 << 23
_BLOCK_ROWS = 4096
_CSLS_NEIGHBOURS = 10
# A target's crowding is measured among so many of the source's commonest rows.
_CSLS_SOURCE_ROWS = 50_000


def fit_rotation(source: Floats, target: Floats, pairs: Array) -> Floats:
    """The orthogonal matrix that best turns the directions of `source[pairs[:, 0]]` to those of
    `target[pairs[:, 1]]` (Schönemann 1966). Where the widths differ, it is orthogonal along its shorter side."""
    cross = np.zeros((source.shape[1], target.shape[1]))
    for start in range(0, len(pairs), _BLOCK_ROWS):
        first, second = pairs[start : start + _BLOCK_ROWS].T
        cross += unit(source[first]).T @ unit(target[second])
    left, _, right = np.linalg.svd(cross, full_matrices=False)
    return np.asarray(left @ right, dtype=np.float32)


def nearest_rows(queries: Floats, rows: Floats, count: int, handicap: Floats | None = None) -> tuple[Array, Floats]:
    """For each query, best first, the `count` rows of highest cosine less their `handicap`, and those scores.

    This is plain numpy for the builder's sake: FAISS and torch in one process can crash on macOS.
    """
    count = min(int(count), len(rows))
    lengths = row_norms(rows)
    lengths[lengths == 0] = 1
    positions, scores = np.empty((len(queries), count), np.int64), np.empty((len(queries), count), np.float32)
    step = max(64, _SCORES_AT_ONCE // len(rows))
    for block in (slice(start, start + step) for start in range(0, len(queries), step)):
        cosines = unit(queries[block]) @ rows.T
        cosines /= lengths
        if handicap is not None:
            cosines -= handicap
        best = np.argpartition(cosines, -count, axis=1)[:, -count:]
        found = np.take_along_axis(cosines, best, axis=1)
        order = np.lexsort((best, -found), axis=1)
        positions[block], scores[block] = np.take_along_axis(best, order, 1), np.take_along_axis(found, order, 1)
    return positions, scores


def nearest_by_csls(queries: Floats, source: Floats, target: Floats, count: int) -> tuple[Array, Floats]:
    """The best rows of `target` for vectors of `source`, both in one space, by cross-domain similarity local scaling
    (Conneau et al. 2018): twice the cosine, less each side's mean cosine with its ten nearest on the other side."""
    query_crowding = nearest_rows(queries, target, _CSLS_NEIGHBOURS)[1].mean(axis=1, keepdims=True)
    target_crowding = nearest_rows(target, source[:_CSLS_SOURCE_ROWS], _CSLS_NEIGHBOURS)[1].mean(axis=1)
    positions, scores = nearest_rows(queries, target, count, target_crowding / 2)
    return positions, 2 * scores - query_crowding
