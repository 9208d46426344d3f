"""How much each word counts in a sum: smooth inverse frequency (Arora, Liang and Ma 2017)."""

import numpy as np

from staticlookup._arrays import Array, Floats
from staticlookup._format.read import StoredPart

SMOOTHING = 1e-3


def corpus_size(words: StoredPart) -> int:
    """The running words that the frequencies were counted in: as recorded, else those that the table has rows for."""
    if type(recorded := words.table.manifest.about.get("corpus_words")) is int and recorded > 0:
        return recorded
    frequency = words.numbers("frequency")
    return 0 if frequency is None else int(frequency.sum(dtype=np.float64, where=frequency > 0))


class Weights:
    def __init__(self, words: StoredPart) -> None:
        self._total = float(corpus_size(words))
        self._frequency = words.numbers("frequency") if self._total else None

    def of(self, positions: Array | list[int]) -> Floats:
        if self._frequency is None:
            # Zipf's law, as rows come commonest first.
            share = 0.1 / (np.asarray(positions) + 2.0)
        else:
            share = np.maximum(self._frequency[positions], 0) / self._total
        return np.asarray(SMOOTHING / (SMOOTHING + share), dtype=np.float32)
