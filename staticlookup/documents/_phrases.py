"""Finding the texts that hold a phrase exactly. Postings tell which hold its terms, and those are then read."""

import numpy as np

from staticlookup._maths.linalg import Array
from staticlookup.documents._contents import Contents
from staticlookup.documents._encoding import Analyser
from staticlookup.documents._queries import Word


class Phrase:
    """Case, accents, and the signs and spaces between its words do not count."""

    def __init__(self, contents: Contents, analyser: Analyser, words: list[Word]) -> None:
        self._contents, self._analyser = contents, analyser
        self._spelling = analyser.terms.spelling(" ".join(word.text for word in words))
        content = [word for word in words if not word.is_stop]
        self._terms = list({term for word in (content if len(content) > 1 else words) for term in word.required})
        self._ones, self._no_vector = [1.0] * len(self._terms), np.zeros(contents.dimensions, np.float32)

    def may_hold(self, excluded: Array) -> Array:
        counts = np.empty(len(self._contents), np.float32)
        self._contents.scanner.bm25(self._terms, self._ones, 0, 0, counts)
        counts[excluded] = -1
        return np.flatnonzero(counts == len(self._terms))

    def row_in(self, position: int) -> int | None:
        """Gives the row of the text's own that holds it, or in which it starts."""
        segment, own = self._contents.place(position)
        counts = self._contents.scanner.rows(position, self._no_vector, 0, self._terms, self._ones)
        text = None
        for row in range(len(counts) > 1, len(counts)):
            if counts[row] and sum(counts[row : row + 2]) >= len(self._terms):
                text = text or segment["texts"][own]
                start, end = segment.span(own, row)
                if counts[row] == len(self._terms) and self._is_in(text[start:end]):
                    return row
                if row + 1 < len(counts) and counts[row + 1]:
                    later = segment.span(own, row + 1)[1]
                    if self._is_in(text[start:later]):
                        return row + self._is_in(text[end:later])
        return None

    def _is_in(self, text: str) -> bool:
        return self._spelling in self._analyser.terms.spelling(self._analyser.mended(text))
