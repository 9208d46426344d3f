"""Ranking an index's texts for a query: by keywords, by vectors, or by both."""

import heapq
import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Literal

import numpy as np

from staticlookup._maths.linalg import Array, Floats
from staticlookup._search.bm25 import inverse_frequency
from staticlookup._search.texts import best, mean_and_top
from staticlookup.documents._contents import Contents
from staticlookup.documents._phrases import Phrase
from staticlookup.documents._queries import Query, QueryReader, Word
from staticlookup.documents._results import Hit, hit_of

Mode = Literal["hybrid", "vector", "keyword"]
MODES = ("hybrid", "vector", "keyword")

# BM25's k1 and b.
_SATURATION = 1.2
_LENGTH_WEIGHT = 0.65
_REPEAT_POWER = 0.75
_VECTOR_SHARE = 0.45
_RARITY_SHARE = 0.6  # of the query's vector, which is that of its words weighted by their rarity here
_TRUSTED_MATCH = 0.3  # keywords count for less if even the best text has less of the query than this
_POOL, _EXAMPLES, _SHARPNESS, _FEEDBACK = 32, 8, 7.0, 0.55
_EXACT_SHARE = 0.3  # of the query's weight, which a name must have to come first
_RARE_SHARE = 0.01  # of the texts
_LONGEST_PHRASE = 50
# An estimate's error is a sum of roundings, with a deviation of 0.29 steps.
_SLACK = 1.6
_FIRST_BATCH = 16

Ranked = list[tuple[float, int]]  # scores and positions


class Ranking:
    """One query's search among the texts that are not `excluded`, which is a mask or their positions."""

    def __init__(self, contents: Contents, reader: QueryReader, query: Query, excluded: Array) -> None:
        self._contents, self._reader, self._query, self._excluded = contents, reader, query, excluded
        self._scanner = contents.scanner
        self._rows: dict[int, int] = {}  # the passages that are already chosen
        counts: dict[int, int] = {}
        for word in query.words:
            for term in word.terms:
                counts[term] = counts.get(term, 0) + 1
        self._terms = list(counts)
        self._holders = dict(zip(counts, self._scanner.holders(self._terms), strict=True))
        total = len(contents)
        self._rarity = {term: inverse_frequency(held, total) for term, held in self._holders.items()}
        self._weights = [self._rarity[term] * count**_REPEAT_POWER for term, count in counts.items()]
        self._vector = np.zeros(contents.dimensions, np.float32)

    def hits(self, mode: Mode, count: int) -> list[Hit]:
        ranked = {"hybrid": self._by_both, "vector": self._by_vector, "keyword": self._by_keywords}[mode](count)
        matches, hits = partial(self._reader.matches, self._query), []
        for score, position in ranked:
            segment, own = self._contents.place(position)
            text = segment["texts"][own]
            start, end = 0, len(text)
            if segment.row_count > segment.count:
                start, end = segment.span(own, self._rows[position] if position in self._rows else self._row(position))
            source, name, metadata, _ = segment["records"][own]
            found = {"index": position, "text": text, "score": score, "source": source, "start": start, "end": end}
            hits.append(hit_of(found | {"id": name, "metadata": metadata or {}}, matches))
        return hits

    def _by_keywords(self, count: int) -> Ranked:
        scores = self._bm25()
        scores[scores <= 0] = -np.inf
        positions, values = best(scores, scores, 1, count)
        ranked = [(value / 2, position) for value, position in zip(values, positions, strict=True)]
        return self._exact_first(ranked, count, lambda some: scores[some].astype(float), ranked[0][0] if ranked else 0)

    def _by_both(self, count: int) -> Ranked:
        """Adds the two scores, each as (score - mean) / (best - mean)."""
        self._vector = self._weighted_vector()
        keywords, cosines = self._bm25(), self._cosines(0)
        (mean_keyword, top_keyword), (mean_cosine, top_cosine) = mean_and_top(keywords), mean_and_top(cosines)
        trust = min(1, top_keyword / (_TRUSTED_MATCH * sum(self._weights))) if top_keyword else 0
        vector_share = _VECTOR_SHARE if self._vector.any() else 0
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
        scores = [by_cosine * value + offset for value in values]
        # A text that is just what was asked for needs no examples.
        strength = min(_FEEDBACK, max(2 * (1 - top_cosine), 0))
        gains = self._feedback(positions[:_POOL], scores) + [0.0] * (len(positions) - _POOL)
        scores = [(score + strength * gain) / (1 + strength) for score, gain in zip(scores, gains, strict=True)]
        ranked = sorted(zip(scores, positions, strict=True), key=_order)

        def scores_of(some: Array) -> Array:
            values = (cosines[some] + np.float32(weight) * keywords[some]).astype(float)
            return (by_cosine * values + offset) / (1 + strength)  # type: ignore[no-any-return, unused-ignore]

        return self._exact_first(ranked, count, scores_of, 1)

    def _by_vector(self, count: int) -> Ranked:
        """The stored vectors tell which rows may be among the best, and those are encoded again."""
        self._vector = self._reader.own.table.encode(self._query.text)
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
            text, bounds = segment["texts"][own], self._scanner.rows(position, self._vector, _SLACK, [], [])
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
        scores[self._excluded] = -np.inf
        return scores

    def _cosines(self, slack: float) -> Floats:
        cosines = np.empty(len(self._contents), np.float32)
        self._scanner.cosines(self._vector, slack, cosines)
        cosines[self._excluded] = -np.inf
        return cosines

    def _weighted_vector(self) -> Floats:
        words = self._query.words
        vectors = self._reader.own.table.encode([self._query.text, *(word.text for word in words)])
        # A word that no text holds may be rare, or only a typo or in another language.
        rarities = [max(self._rarity[t] / (1 if self._holders[t] else 2) for t in word.terms) for word in words]
        total = np.array(rarities, np.float32) @ vectors[1:]
        total *= _RARITY_SHARE / (1 - _RARITY_SHARE) / (math.sqrt(total @ total) or 1)
        total += vectors[0]
        total /= math.sqrt(total @ total) or 1
        return total  # type: ignore[no-any-return, unused-ignore]

    def _feedback(self, positions: list[int], scores: list[float]) -> list[float]:
        """Gives each text's likeness to the best few (after Rocchio 1971), without what they all share."""
        vectors = np.empty((len(positions), self._contents.dimensions), np.float32)
        self._scanner.vectors(positions, vectors)
        vectors -= np.add.reduce(vectors) * np.float32(1 / len(positions))
        norms = np.sqrt(np.vecdot(vectors, vectors)) + np.float32(1e-6)
        shares = [math.exp(_SHARPNESS * (score / scores[0] - 1)) for score in scores[:_EXAMPLES]]
        example = np.array(shares, np.float32) / norms[:_EXAMPLES] @ vectors[:_EXAMPLES] / sum(shares)
        likeness = np.vecdot(vectors, example) / norms
        return (likeness - likeness.min()).clip(max=1).tolist()  # type: ignore[no-any-return]

    def _row(self, position: int) -> int:
        """Gives the passage with the most of the query's meaning and terms, or 0 if the text has no passages."""
        total = sum(self._weights)
        scores = self._scanner.rows(position, self._vector, 0, self._terms, [each / total for each in self._weights])
        return scores.index(max(scores[1:]), 1) if len(scores) > 1 else 0

    def _exact_first(self, ranked: Ranked, count: int, scores_of: Callable[[Array], Array], step: float) -> Ranked:
        """A text's score rises by `step`, which no other score exceeds, for each phrase that it holds exactly."""
        phrases = [Phrase(self._contents, self._reader.analyser, words) for words in self._exact_phrases()]
        if not (phrases and ranked):
            return ranked[:count]
        may_hold = [phrase.may_hold(self._excluded) for phrase in phrases]
        if not any(map(len, may_hold)):
            return ranked[:count]
        candidates, chances = np.unique(np.concatenate(may_hold), return_counts=True)
        scores = scores_of(candidates).clip(min=1e-6 * step)
        known = {position: max(score, 1e-6 * step) for score, position in ranked}
        for position in known.keys() & candidates.tolist():
            scores[candidates.searchsorted(position)] = known[position]
        hopes, found = scores + step * chances, list[tuple[float, int]]()
        for i in np.argsort(-hopes, kind="stable"):
            if len(found) == count and found[0][0] >= hopes[i]:
                break
            position = int(candidates[i])
            rows = [row for phrase in phrases if (row := phrase.row_in(position)) is not None]
            if rows:
                self._rows[position] = self._row(position) if self._row(position) in rows else rows[0]
                score = known.get(position, float(scores[i])) + step * len(rows)
                (heapq.heappush if len(found) < count else heapq.heappushpop)(found, (score, -position))
        first = sorted(((score, -negated) for score, negated in found), key=_order)
        chosen = {position for _, position in first}
        return first + list(islice((each for each in ranked if each[1] not in chosen), count - len(first)))

    def _exact_phrases(self) -> Iterator[list[Word]]:
        """In a long question, a name or a common code is only one word among many, unless it has much of the weight."""
        query, least = self._query, _EXACT_SHARE * sum(self._weights)
        phrases = [*query.quoted]
        for words in query.named:
            is_rare = (
                min(self._holders.get(term, 0) for term in words[0].terms) <= _RARE_SHARE * len(self._contents) + 2
            )
            weight = sum(self._rarity.get(term, 0) for word in words for term in word.terms)
            if weight >= least or (words[0].is_code and is_rare):
                phrases.append(words)
        if not query.quoted and 0 < len(query.whole) <= _LONGEST_PHRASE and self._reader.own is self._reader.analyser:
            phrases.append(query.whole)
        for words in {tuple(word.text for word in words): words for words in phrases}.values():
            if all(self._holders.get(term, 1) for word in words for term in word.required):
                yield words


def _order(ranked: tuple[float, int]) -> tuple[float, int]:
    return -ranked[0], ranked[1]
