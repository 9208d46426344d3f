"""The means that are taken from each source of vectors, remembered so that later rows can join the same space."""

import numpy as np

from staticlookup._arrays import Floats, row_norms
from staticlookup_builder.teacher.merge import RowStatistics

_ENOUGH_ROWS = 200


class Means:
    """A mean of a few rows would take their meaning with it, so up to 200 rows are made up with `background`."""

    def __init__(self, background: Floats, fitted: dict[str, Floats] | None = None) -> None:
        self.background = background
        self.fitted = dict(fitted or {})

    def of(self, source: str, rows: RowStatistics) -> Floats:
        if source not in self.fitted:
            self.fitted[source] = steady_mean(rows.vectors, int(np.count_nonzero(rows.counts)), self.background)
        return self.fitted[source]

    def standardised(self, source: str, rows: RowStatistics) -> Floats:
        """Centred and of unit length; zero where a row has no vector."""
        centred = rows.vectors - self.of(source, rows)
        centred[rows.counts == 0] = 0
        centred /= row_norms(centred).clip(1e-20)[:, None]
        return centred


def steady_mean(vectors: Floats, count: int, background: Floats) -> Floats:
    lacking = max(_ENOUGH_ROWS - count, 0)
    mean: Floats = ((vectors.sum(axis=0, dtype=np.float64) + lacking * background) / (count + lacking)).astype(
        np.float32
    )
    return mean
