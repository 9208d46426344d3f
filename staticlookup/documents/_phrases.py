"""Finding the texts that hold a phrase exactly. Postings tell which hold its terms, and those are then read."""

import heapq
from bisect import bisect_right
from collections.abc import Callable, Iterator

import numpy as np

from staticlookup._maths.linalg import Array
from staticlookup.documents._contents import Contents
from staticlookup.documents._encoding import Analyser
from staticlookup.documents._queries import Word

_ALONE = 2

Ranked = list[tuple[float, int]]  # scores and positions


class Phrase:
    """Case, accents, and the signs and spaces between its words do not count. Of a long text, the best `most_rows` are
    read."""

    def __init__(
        self,
        contents: Contents,
        analyser: Analyser,
        words: list[Word],
        scores_of_rows: Callable[[int], list[float]],
        most_rows: int | None,
    ) -> None:
        self._scores_of_rows, self._most_rows = scores_of_rows, most_rows
        self._contents, self._analyser = contents, analyser
        self._written = " ".join([word.text for word in words])
        self._spelling, self._reach = "", 2 * len(self._written)
        self._has_code = any(word.is_code for word in words)
        content = [word for word in words if not word.is_stop]
        self._terms = list({term for word in (content if len(content) > 1 else words) for term in word.required})

    def may_hold(self) -> list[int]:
        return self._contents.scanner.holding(self._terms)

    def row_in(self, position: int) -> int | None:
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
        for row in sorted(rows, key=self._scores_of_rows(position).__getitem__, reverse=True)[: self._most_rows]:
            start, end = segment.span(own, row)
            # It may run on into the passages beside it, but does not count if it lies in one of them.
            before, after = text[max(0, start - self._reach) : start], text[end : end + self._reach]
            closeness = self._closeness(before + text[start:end] + after)
            if closeness and (self._closeness(before) or self._closeness(after)):
                closeness = self._closeness(text[start:end])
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


def holding_first(
    may_hold: dict[Phrase, list[int]], ranked: Ranked, scores_of: Callable[[Array], Array], step: float, count: int
) -> list[tuple[float, int, int]]:
    """Gives the score, position and row of the best texts that hold any of the phrases. `scores_of` is for those that
    are not `ranked`."""
    found: list[tuple[float, int, int]] = []
    for hope, score, position in _by_hope(list(may_hold.values()), ranked, scores_of, step):
        if len(found) == count and found[0][0] >= hope:
            break
        held = (phrase for phrase, texts in may_hold.items() if _has(texts, position))
        if rows := [row for phrase in held if (row := phrase.row_in(position)) is not None]:
            push = heapq.heappush if len(found) < count else heapq.heappushpop
            push(found, (score + step * len(rows), -position, rows[0]))
    return [(score, -negated, row) for score, negated, row in sorted(found, reverse=True)]


def _has(ordered: list[int], position: int) -> bool:
    return ordered[bisect_right(ordered, position) - 1] == position


def _by_hope(
    may_hold: list[list[int]], ranked: Ranked, scores_of: Callable[[Array], Array], step: float
) -> Iterator[tuple[float, float, int]]:
    """Gives each text's score if it holds all that it may, its score if it holds nothing, and its position. Those
    that are `ranked` and may hold everything are mostly enough."""
    least, holders = 1e-6 * step, set(may_hold[0]).intersection(*may_hold[1:])
    first = {position: max(score, least) for score, position in ranked if position in holders}
    yield from ((score + step * len(may_hold), score, position) for position, score in first.items())
    if len(first) * len(may_hold) == sum(map(len, may_hold)):
        return
    positions, chances = np.unique(np.concatenate(may_hold), return_counts=True)
    scores, known = scores_of(positions), {position: score for score, position in ranked}
    for position in known.keys() & positions.tolist():
        scores[positions.searchsorted(position)] = -np.inf if position in first else known[position]
    kept = np.flatnonzero(scores > -np.inf)
    hopes = (scores := scores.clip(min=least)) + step * chances
    for i in kept[np.argsort(-hopes[kept], kind="stable")]:
        yield hopes.item(i), scores.item(i), positions.item(i)
