"""How much each word counts in a sum: smooth inverse frequency (Arora, Liang and Ma 2017)."""

import numpy as np

from staticlookup._forking import cached_property
from staticlookup._maths.linalg import Array, Floats
from staticlookup._store.read import StoredPart

SMOOTHING = 3e-4  # chosen on the STS benchmark's dev set
_FULL_WORD_LETTERS = 5
_SAMPLE = 100
_SMALL_TABLE = 1000
# In a few pages of text every word has a large share, which does not make it a common word.
_SMALLEST_CORPUS = 10_000


class Weights:
    """Without frequencies, it estimates them from the order of the rows or, failing that, from the words' lengths."""

    def __init__(self, words: StoredPart) -> None:
        self._keys = words.keys
        frequency, recorded = words.numbers("frequency"), words.table.manifest.about.get("corpus_words")
        # The running words that the frequencies were counted in: as recorded, else those that the table has rows for.
        self.corpus_size = recorded if type(recorded) is int and recorded > 0 else 0
        if not self.corpus_size and frequency is not None:
            self.corpus_size = int(frequency.sum(dtype=np.float64, where=frequency > 0))
        self._frequency = frequency if self.corpus_size else None
        self._log_weights = words.numbers("emphasis")

    def of(self, positions: list[int]) -> Floats:
        weights = self.by_frequency(positions)
        if self._log_weights is None:
            return weights
        return np.asarray(weights * np.exp(self._log_weights[positions].astype(np.float32).clip(-10, 10)))

    def by_frequency(self, positions: list[int]) -> Floats:
        if (shares := self.shares(positions)) is None:
            return _by_length([self._keys[position] for position in positions])
        return np.asarray(SMOOTHING / (SMOOTHING + shares), dtype=np.float32)

    def shares(self, positions: list[int]) -> Array | None:
        """Gives these words' shares of running text, if the table tells."""
        if self._frequency is not None:
            return np.maximum(self._frequency[positions], 0) / float(max(self.corpus_size, _SMALLEST_CORPUS))
        return 0.1 / (np.array(positions) + 2.0) if self._commonest_first else None  # Zipf's law

    def of_unknown(self, words: list[str]) -> Floats:
        """What a large table lacks is rare, but a short list of terms lacks `the` too."""
        return _by_length(words) if len(self._keys) < _SMALL_TABLE else np.ones(len(words), np.float32)

    @cached_property
    def _commonest_first(self) -> bool:
        """In any language the commonest words are short. A small table is taken to be in that order."""
        if len(self._keys) < _SMALL_TABLE:
            return True
        spread = self._keys[:: len(self._keys) // _SAMPLE][:_SAMPLE]
        return len("".join(self._keys[:_SAMPLE])) < 0.8 * len("".join(spread))


def _by_length(words: list[str]) -> Floats:
    lengths = np.array(list(map(len, words)), np.float32)
    return np.asarray(np.minimum(lengths / _FULL_WORD_LETTERS, 1) ** 2, dtype=np.float32)
