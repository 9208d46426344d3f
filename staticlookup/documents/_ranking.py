"""Ranking an index's texts for a query: by keywords, by vectors, or by both."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from operator import itemgetter
from typing import Literal

import numpy as np

from staticlookup._maths.linalg import Array, Floats, blocks
from staticlookup._search.bm25 import inverse_frequency
from staticlookup._search.texts import best, mean_and_top
from staticlookup._search.threads import spread, thread_count
from staticlookup.documents._contents import Contents
from staticlookup.documents._filters import Where
from staticlookup.documents._phrases import Phrase, Ranked, holding_first
from staticlookup.documents._queries import PARAGRAPH, Query, QueryReader, Word
from staticlookup.documents._results import Hit, hit_of

Mode = Literal["hybrid", "vector", "keyword"]
MODES = ("hybrid", "vector", "keyword")

# BM25's k1 and b.
_SATURATION = 1.2
_LENGTH_WEIGHT = 0.75
_REPEAT_POWER = 0.75
_VECTOR_SHARE = 0.45
_RARITY_SHARE = 0.6  # of the query's vector, which is that of its words weighted by their rarity here
_TRUSTED_MATCH = 0.3  # keywords count for less if even the best text has less of the query than this
_POOL, _EXAMPLES, _SHARPNESS, _FEEDBACK = 32, 8, 7.0, 0.55
_EXACT_SHARE = 0.3  # of the query's weight, which a name must have to come first
_RARE_SHARE = 0.01  # of the texts
_LONGEST_PHRASE, _ROWS_READ = 50, 3
# An estimate's error is a sum of roundings, with a deviation of 0.29 steps.
_SLACK = 1.6
_FIRST_BATCH = 16
_SEGMENTS_TO_A_SHARE = 16
_MINUS_INFINITY = np.float32(-np.inf).view(np.uint32)
_QUERIES_AT_ONCE, _SCORES_AT_ONCE = 32, 1 << 20


def search(
    contents: Contents, reader: QueryReader, queries: list[str], where: Where | None, mode: Mode, count: int
) -> list[list[Hit]]:
    """Takes each step for many queries in turn, which keeps its code in the processor's cache."""
    allowed = contents.has_words if where is None else contents.matching(where) & contents.has_words
    if not (count := min(count, left := int(np.count_nonzero(allowed)))):
        return [[] for _ in queries]
    # Multiplying its bits is several times quicker than `where`.
    excluded = np.multiply(~allowed, _MINUS_INFINITY).view(np.float32) if left < len(contents) else None
    answers: list[list[Hit]] = []
    for some in blocks(len(queries), min(_QUERIES_AT_ONCE, _SCORES_AT_ONCE // len(contents) + 1)):
        read = [reader.read(query, contents.scanner.holders) for query in queries[some]]
        rankings = [Ranking(contents, reader, query, excluded) for query in read]
        for each in rankings:
            each.encode(mode)
        rank = {"hybrid": Ranking.by_both, "vector": Ranking.by_vector, "keyword": Ranking.by_keywords}[mode]
        found = [rank(each, count) for each in rankings]
        if mode != "vector":
            found = [each.exact_first(ranked, count) for each, ranked in zip(rankings, found, strict=True)]
        answers += map(Ranking.hits, rankings, found)
    return answers


class Ranking:
    """One query's search among the texts that are not `excluded`, which is minus infinity for those and else 0."""

    # Ranking leaves the way to score any other text, and a step that no score exceeds.
    _scores_of: Callable[[Array], Array]
    _step: float

    def __init__(self, contents: Contents, reader: QueryReader, query: Query, excluded: Floats | None) -> None:
        self._contents, self._reader, self._query, self._excluded = contents, reader, query, excluded
        self._scanner = contents.scanner
        self._rows: dict[int, int] = {}  # the passages that are already chosen
        counts: dict[int, float] = {}
        for word in query.words:
            share = len(word.required) / len(word.terms)  # `time-sharing` is two words, though it has three terms
            for term in word.terms:
                counts[term] = counts.get(term, 0) + share
        self._terms = list(counts)
        self._holders = dict(zip(counts, self._scanner.holders(self._terms), strict=True))
        total = len(contents)
        self._rarity = {term: inverse_frequency(held, total) for term, held in self._holders.items()}
        self._weights = [self._rarity[term] * count**_REPEAT_POWER for term, count in counts.items()]
        self._vector = np.zeros(contents.dimensions, np.float32)

    def encode(self, mode: Mode) -> None:
        if mode == "hybrid":
            self._vector = self._weighted_vector()
        elif mode == "vector":
            self._vector = self._reader.own.table.encode(self._query.text)

    def hits(self, ranked: Ranked) -> list[Hit]:
        matches, place, hits = partial(self._reader.matches, self._query), self._contents.place, []
        for score, position in ranked:
            segment, own = place(position)
            text, (source, name, metadata, _) = segment.texts[own], segment.records[own]
            start, end = segment.span(own, self._row(position)) if segment.has_passages(own) else (0, len(text))
            fields = {"index": position, "text": text, "score": score, "source": source, "start": start, "end": end}
            fields["id"], fields["metadata"] = name, metadata or {}
            hits.append(hit_of(fields, matches))
        return hits

    def by_keywords(self, count: int) -> Ranked:
        scores = self._bm25()
        scores[scores <= 0] = -np.inf
        positions, values = best(scores, scores, 1, max(count, _POOL))
        ranked = [(value / 2, position) for value, position in zip(values, positions, strict=True)]
        self._scores_of, self._step = lambda some: scores[some].astype(float), ranked[0][0] if ranked else 0
        return ranked

    def by_both(self, count: int) -> Ranked:
        """Adds the two scores, each as (score - mean) / (best - mean)."""
        keywords, cosines = self._bm25(), self._cosines(0)
        (mean_keyword, top_keyword), (mean_cosine, top_cosine) = mean_and_top(keywords), mean_and_top(cosines)
        trust = min(1, top_keyword / (_TRUSTED_MATCH * sum(self._weights))) if top_keyword else 0
        vector_share = _VECTOR_SHARE if top_cosine or mean_cosine else 0
        if not vector_share:
            cosines[keywords <= 0] = -np.inf
        if not (total := vector_share + (keyword_share := (1 - _VECTOR_SHARE) * trust)):
            return []
        # Among a few texts the mean is near the best, and would make much of small differences.
        known = len(self._contents) / (len(self._contents) + 2)
        by_cosine = _VECTOR_SHARE / total / max(top_cosine - known * mean_cosine, 0.1)
        by_keyword = keyword_share / total / (top_keyword - known * mean_keyword) if trust else 0
        offset = (vector_share + keyword_share) / total - by_cosine * top_cosine - by_keyword * top_keyword
        weight = max(by_keyword / by_cosine, 1e-30)
        positions, values = best(cosines, keywords, weight, max(count, _POOL))
        if not positions:
            return []
        # A text that is just what was asked for needs no examples.
        strength = min(_FEEDBACK, max(2 * (1 - top_cosine), 0))
        scale, shift = by_cosine / (1 + strength), offset / (1 + strength)
        scores = self._with_feedback(positions, [scale * value + shift for value in values], strength / (1 + strength))
        ranked = sorted(zip(scores, positions, strict=True), key=itemgetter(0), reverse=True)

        def scores_of(some: Array) -> Array:
            values = (cosines[some] + np.float32(weight) * keywords[some]).astype(float)
            return scale * values + shift  # type: ignore[no-any-return, unused-ignore]

        self._scores_of, self._step = scores_of, 1
        return ranked

    def by_vector(self, count: int) -> Ranked:
        """The stored vectors tell which rows may be among the best, and those are encoded again."""
        if not self._vector.any():
            return []
        bounds, ranked, floor = self._cosines(_SLACK), list[tuple[float, int]](), -math.inf
        done, depth = 0, 2 * count + _FIRST_BATCH
        while True:
            positions, doubled = best(bounds, bounds, 1, depth)
            some = [each for each, bound in zip(positions[done:], doubled[done:], strict=True) if bound / 2 >= floor]
            ranked = sorted(ranked + self._encoded_again(some, floor), key=_order)[:count]
            floor = ranked[-1][0] if len(ranked) == count else floor
            if len(positions) < depth or doubled[-1] / 2 < floor:
                return ranked
            done, depth = depth, max(int(np.count_nonzero(bounds >= floor)) + 1, depth + 1)

    def _encoded_again(self, positions: list[int], floor: float) -> Ranked:
        rows, pieces = [], []
        for position in positions:
            segment, own = self._contents.place(position)
            text, bounds = segment.texts[own], self._scanner.rows(position, self._vector, _SLACK, [], [])
            least = max(floor, max(self._scanner.rows(position, self._vector, -_SLACK, [], []))) if bounds[1:] else -2
            for row in (row for row, bound in enumerate(bounds) if bound >= least):
                rows.append((position, row))
                pieces.append(text[slice(*segment.span(own, row))] if bounds[1:] else text)
        numbers = {piece: number for number, piece in enumerate(dict.fromkeys(pieces))}  # copies must tie
        vectors = self._reader.analyser.table.encode(list(numbers))[[numbers[piece] for piece in pieces]]
        cosines = np.where(vectors.any(axis=1), np.vecdot(vectors, self._vector).clip(-1, 1), -np.inf)
        found: dict[int, float] = {}
        for (position, row), cosine in zip(rows, cosines.tolist(), strict=True):
            if cosine > found.get(position, -math.inf):
                found[position], self._rows[position] = cosine, row
        return [(cosine, position) for position, cosine in found.items()]

    def _bm25(self) -> Floats:
        scores = np.empty(len(self._contents), np.float32)
        base, slope = _SATURATION * (1 - _LENGTH_WEIGHT), _SATURATION * _LENGTH_WEIGHT / self._contents.mean_length
        self._scanner.bm25(self._terms, [weight * (_SATURATION + 1) for weight in self._weights], base, slope, scores)
        return self._without_excluded(scores)

    def _cosines(self, slack: float) -> Floats:
        cosines = np.empty(len(self._contents), np.float32)
        shares = len(self._contents.segments) // _SEGMENTS_TO_A_SHARE + 1
        scan = partial(self._scanner.cosines, self._vector, slack, cosines, shares)
        spread(scan, range(shares), thread_count() if shares > 1 else 1)
        return self._without_excluded(cosines)

    def _without_excluded(self, scores: Floats) -> Floats:
        if self._excluded is not None:
            scores += self._excluded
        return scores

    def _weighted_vector(self) -> Floats:
        words = self._query.words
        vectors = self._reader.own.table.encode([self._query.text, *(word.text for word in words)])
        # A word that no text holds may be rare, or only a typo or in another language.
        rarity = {term: own if self._holders[term] else own / 2 for term, own in self._rarity.items()}.__getitem__
        total: Floats = np.dot(np.array([0, *[max(map(rarity, word.terms)) for word in words]], np.float32), vectors)
        total *= _RARITY_SHARE / (1 - _RARITY_SHARE) / (math.sqrt(total.dot(total)) or 1)
        total += vectors[0]
        total /= math.sqrt(total.dot(total)) or 1
        return total

    def _with_feedback(self, positions: list[int], scores: list[float], strength: float) -> list[float]:
        """Raises the scores of the best texts by their likeness to the first few (after Rocchio 1971)."""
        shares = [math.exp(_SHARPNESS * (score - scores[0]) / max(scores[0], 0.1)) for score in scores[:_EXAMPLES]]
        total = sum(shares)
        likeness = self._scanner.likeness(positions[:_POOL], [share / total for share in shares])
        least = min(likeness)
        # None sinks below a text outside the pool, nor rises by more than `strength`.
        gain = strength / max(max(likeness) - least, 1)
        return [score + gain * (own - least) for score, own in zip(scores, likeness, strict=False)] + scores[_POOL:]

    def _row(self, position: int) -> int:
        """Gives the passage with the most of the query's meaning and terms, unless one is already chosen."""
        if position in self._rows:
            return self._rows[position]
        scores = self._scores_of_rows(position)
        return scores.index(max(scores[1:]), 1)

    def _scores_of_rows(self, position: int) -> list[float]:
        total = sum(self._weights)
        return self._scanner.rows(position, self._vector, 0, self._terms, [each / total for each in self._weights])

    def exact_first(self, ranked: Ranked, count: int) -> Ranked:
        """A text's score rises by a step for each phrase that it holds exactly."""
        query, may_hold = self._query, dict[Phrase, list[int]]()
        phrases = {tuple(word.text for word in words): (words, True) for words in self._exact_phrases()}
        if not query.quoted and 0 < len(query.whole) <= _LONGEST_PHRASE and self._reader.own is self._reader.analyser:
            phrases.setdefault(tuple(word.text for word in query.whole), (query.whole, False))
        for words, is_asked_for in phrases.values():
            if all(self._holders.get(term, 1) for word in words for term in word.required):
                # Many texts may hold a plain query's words in another order, so only the best are read for it.
                rows = None if is_asked_for else _ROWS_READ
                found = (
                    phrase := Phrase(self._contents, self._reader.analyser, words, self._scores_of_rows, rows)
                ).may_hold()
                if found and not is_asked_for:
                    found = sorted({position for _, position in ranked[:_POOL]}.intersection(found))
                if found:
                    may_hold[phrase] = found
        if not (may_hold and ranked):
            return ranked[:count]
        first = holding_first(may_hold, ranked, self._scores_of, self._step, count)
        self._rows = {position: row for _, position, row in first}
        return [*(each[:2] for each in first), *(each for each in ranked if each[1] not in self._rows)][:count]

    def _exact_phrases(self) -> Iterator[list[Word]]:
        """A name or a common code counts only if it has much of the query's weight. In a whole paragraph, that holds
        for every code and quotation too."""
        query, least = self._query, _EXACT_SHARE * sum(self._weights)

        def is_weighty(words: list[Word]) -> bool:
            return sum(self._rarity.get(term, 0) for word in words for term in word.terms) >= least

        def is_rare_code(word: Word) -> bool:
            most = _RARE_SHARE * len(self._contents) + 2
            return word.is_code and min(self._holders.get(term, 0) for term in word.terms) <= most

        is_paragraph = len(query.words) > PARAGRAPH
        yield from (words for words in query.quoted if not is_paragraph or is_weighty(words))
        yield from (
            words for words in query.named if is_weighty(words) or (is_rare_code(words[0]) and not is_paragraph)
        )


def _order(ranked: tuple[float, int]) -> tuple[float, int]:
    return -ranked[0], ranked[1]
