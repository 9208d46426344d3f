"""The tokens and phrases met so far, each with its row of weighted vector. Threads may read while one of them adds."""

from collections.abc import Sequence

import numpy as np

from staticlookup._arrays import Array, Floats
from staticlookup._forking import LOCK
from staticlookup._sentences.phrases import token_codes
from staticlookup._sentences.terms import Terms

_MOST_BYTES = 256 << 20
_BYTES_TO_A_TERM = 300
NOTHING = 0  # the row of zeros


class TokenCache:
    def __init__(self, terms: Terms, table_size: int) -> None:
        self._terms = terms
        self.terms: list[bytes | int] = [b""]  # what each row in use stands for
        self.rows: Floats = np.zeros((1024, terms.width), np.float32)
        self.codes: Array = np.zeros((1024, 2), np.uint64)  # of each row's token, as `Phrases` takes them
        self.is_full = False
        self._bytes = 0
        self._token_rows: dict[bytes, int] = {}
        self._phrase_rows = np.zeros(table_size, np.int32)

    def token_rows(self, tokens: list[bytes]) -> list[int]:
        try:
            return list(map(self._token_rows.__getitem__, tokens))
        except KeyError:
            with LOCK:
                new = [token for token in dict.fromkeys(tokens) if token not in self._token_rows]
                codes = np.array(list(map(token_codes, new)), np.uint64).reshape(-1, 2)
                self._bytes += sum(map(len, new))
                self._token_rows.update(zip(new, self._append(new, self._terms.of_tokens(new), codes), strict=True))
            return list(map(self._token_rows.__getitem__, tokens))

    def phrase_row(self, position: int) -> int:
        return int(self._phrase_rows.item(position) or self.phrase_rows(np.array([position]))[0])

    def phrase_rows(self, positions: Array) -> Array:
        if not (rows := self._phrase_rows[positions]).all():
            with LOCK:
                new = np.unique(positions[self._phrase_rows[positions] == NOTHING]).tolist()
                self._phrase_rows[new] = self._append(new, self._terms.of_phrases(new), np.zeros((len(new), 2)))
            rows = self._phrase_rows[positions]
        return np.asarray(rows)

    def _append(self, terms: Sequence[bytes | int], rows: Floats, codes: Array) -> range:
        """Arrays are filled before anything points into them."""
        first = len(self.terms)
        self.rows, self.codes = _extended(self.rows, first, rows), _extended(self.codes, first, codes)
        self.terms += terms
        self._bytes += rows.nbytes + len(terms) * _BYTES_TO_A_TERM
        self.is_full = self._bytes > _MOST_BYTES
        return range(first, len(self.terms))


def _extended(array: Array, used: int, more: Array) -> Array:
    """`array`, or a larger copy, with `more` after its first `used` rows."""
    if used + len(more) > len(array):
        array, old = np.zeros((2 * (used + len(more)), *array.shape[1:]), array.dtype), array
        array[:used] = old[:used]
    array[used : used + len(more)] = more
    return array
