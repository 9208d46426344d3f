"""Finding the texts that hold a phrase exactly. Postings tell which hold its terms, and those are then read."""

from collections.abc import Callable

import numpy as np

from staticlookup.documents._contents import Contents
from staticlookup.documents._encoding import Analyser
from staticlookup.documents._queries import Word

_ALONE = 2


class Phrase:
    """Case, accents, and the signs and spaces between its words do not count."""

    def __init__(self, contents: Contents, analyser: Analyser, words: list[Word]) -> None:
        self._contents, self._analyser = contents, analyser
        self._written = " ".join([word.text for word in words])
        self._spelling, self._reach = "", 2 * len(self._written)
        self._has_code = any(word.is_code for word in words)
        content = [word for word in words if not word.is_stop]
        self._terms = list({term for word in (content if len(content) > 1 else words) for term in word.required})

    def may_hold(self) -> list[int]:
        return self._contents.scanner.holding(self._terms)

    def row_in(self, position: int, scores_of_rows: Callable[[int], list[float]]) -> int | None:
        """Gives the text's best row among those that hold it most closely."""
        segment, own = self._contents.place(position)
        if not segment.has_passages(own):
            return 0 if self._closeness(segment.texts[own]) else None
        no_vector, ones = np.zeros(self._contents.dimensions, np.float32), [1.0] * len(self._terms)
        counts = [*self._contents.scanner.rows(position, no_vector, 0, self._terms, ones), 0]
        rows = [row for row in range(1, len(counts) - 1) if counts[row] and sum(counts[row : row + 2]) >= len(ones)]
        if not rows:
            return None
        text, closest, chosen = segment.texts[own], 0, None
        for row in sorted(rows, key=scores_of_rows(position).__getitem__, reverse=True):
            start, end = segment.span(own, row)
            closeness = self._closeness(text[start:end]) if counts[row] == len(ones) else 0
            # It may run on into the next passage, or the one before may have its stop words.
            before, after = text[max(0, start - self._reach) : start], text[end : end + self._reach]
            if not (closeness or self._closeness(before) or self._closeness(after)):
                closeness = self._closeness(before + text[start:end] + after)
            if closeness == _ALONE:
                return row
            if closeness > closest:
                closest, chosen = closeness, row
        return chosen

    def _closeness(self, text: str) -> int:
        terms, text = self._analyser.terms, self._analyser.mended(text)
        self._spelling = self._spelling or terms.spelling(self._written)
        if self._spelling not in terms.spelling(text):
            return 0
        return terms.closeness(self._spelling, text) if self._has_code else _ALONE
