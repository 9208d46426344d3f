"""How much each word counts in a sum: smooth inverse frequency (Arora, Liang and Ma 2017)."""

import numpy as np

from staticlookup._arrays import Array, Floats
from staticlookup._format.read import StoredPart

SMOOTHING = 1e-3


class Weights:
    def __init__(self, words: StoredPart) -> None:
        frequency = words.numbers("frequency")
        self._total = 0.0 if frequency is None else float(frequency.sum(dtype=np.float64, where=frequency > 0))
        self._frequency = frequency if self._total else None

    def of(self, positions: Array | list[int]) -> Floats:
        if self._frequency is None:
            # Zipf's law, as rows come commonest first.
            share = 0.1 / (np.asarray(positions) + 2.0)
        else:
            share = np.maximum(self._frequency[positions], 0) / self._total
        return np.asarray(SMOOTHING / (SMOOTHING + share), dtype=np.float32)
