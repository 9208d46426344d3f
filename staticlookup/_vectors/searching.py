"""The nearest rows to a query, under gensim's names and arguments."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, overload

import numpy as np

from staticlookup._arrays import Array, Floats, unit
from staticlookup._errors import InputError
from staticlookup._lookup.results import Neighbour
from staticlookup._lookup.terms import KEY_TYPES, Key, Term, Terms, as_list, direction, weighted_terms
from staticlookup._vectors.comparing import Comparing
from staticlookup._vectors.rows import KeyedRows


class Searching(Comparing):
    @overload
    def most_similar(
        self,
        positive: Terms = None,
        negative: Terms = None,
        topn: int = 10,
        clip_start: int = 0,
        clip_end: int | None = None,
        restrict_vocab: int | None = None,
        indexer: Any = None,
        *,
        among: Iterable[str] | None = None,
        pos: str | None = None,
        level: str | None = None,
        exclude_variants: bool = False,
        exact: bool = False,
    ) -> list[Neighbour]: ...
    @overload
    def most_similar(
        self,
        positive: Terms = None,
        negative: Terms = None,
        *,
        topn: None,
        clip_start: int = 0,
        clip_end: int | None = None,
        restrict_vocab: int | None = None,
        level: str | None = None,
    ) -> Floats: ...
    def most_similar(
        self,
        positive: Terms = None,
        negative: Terms = None,
        topn: int | None = 10,
        clip_start: int = 0,
        clip_end: int | None = None,
        restrict_vocab: int | None = None,
        indexer: Any = None,
        *,
        among: Iterable[str] | None = None,
        pos: str | None = None,
        level: str | None = None,
        exclude_variants: bool = False,
        exact: bool = False,
    ) -> list[Neighbour] | Floats:
        """The rows nearest by cosine to the `positive` keys or vectors less the `negative` ones, those keys aside.

        `topn=None` gives the cosine of every row instead. Answers come from the first `restrict_vocab` rows, the keys
        in `among` and the part of speech `pos`, at this level or at `level`. `exclude_variants` leaves out the
        query's inflections and other spellings. Large tables are searched approximately unless `exact` is set.
        Words that the table marks as minor answer only when `restrict_vocab` or `among` includes them.
        """
        if topn is not None and _whole(topn) < 1:
            return []
        towards, asked = self._query([*weighted_terms(positive, 1), *weighted_terms(negative, -1)])
        if indexer is not None and topn is not None:  # one of gensim's, such as Annoy's, which has its own rows
            return [Neighbour(*pair) for pair in indexer.most_similar(towards, topn)]
        target = self._neighbours if level is None else self._level(level)._neighbours
        window = _window(restrict_vocab, clip_start, clip_end)
        if topn is not None:
            candidates = target.candidates(window, among, pos)
            return target.nearest(towards[None], topn, candidates, exact, self._part, [asked], exclude_variants)[0]
        if among is not None or pos is not None or exclude_variants:
            raise InputError("topn=None scores every row, so it cannot go with among, pos or exclude_variants")
        return target.cosines(towards, window)

    def most_similar_batch(
        self,
        queries: Iterable[Terms],
        topn: int = 10,
        *,
        restrict_vocab: int | None = None,
        among: Iterable[str] | None = None,
        pos: str | None = None,
        level: str | None = None,
        exclude_variants: bool = False,
        exact: bool = False,
    ) -> list[list[Neighbour]]:
        """`most_similar` for many queries in one search. Each is what it takes as `positive`."""
        queries = as_list(queries, "queries")
        if _whole(topn) < 1 or not queries:
            return [[] for _ in queries]
        directions, asked = self._queries(queries)
        target = self._neighbours if level is None else self._level(level)._neighbours
        candidates = target.candidates(_window(restrict_vocab), among, pos)
        return target.nearest(directions, topn, candidates, exact, self._part, asked, exclude_variants)

    def most_similar_cosmul(
        self, positive: Terms = None, negative: Terms = None, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Any:
        """`most_similar` by the product of cosines, which suits analogies (Levy and Goldberg 2014). Always exact."""
        if topn is not None and _whole(topn) < 1:
            return []
        toward, away = weighted_terms(positive, 1), weighted_terms(negative, 1)
        if not toward or any(weight != 1 for _, weight in toward + away):
            raise InputError("most_similar_cosmul needs at least one positive key or vector, and takes no weights")
        positives, negatives = (self._rows([term for term, _ in side], norm=True) for side in (toward, away))
        scores = self._neighbours.cosmul(positives, negatives, window := _window(restrict_vocab))
        return scores if topn is None else self._neighbours.best(scores, topn, self._query(toward + away)[1], window)

    def similar_by_key(self, key: Key, topn: int = 10, restrict_vocab: int | None = None) -> list[Neighbour]:
        return self.most_similar([key], topn=topn, restrict_vocab=restrict_vocab)

    def similar_by_word(self, word: Key, topn: int = 10, restrict_vocab: int | None = None) -> list[Neighbour]:
        return self.similar_by_key(word, topn, restrict_vocab)

    def similar_by_vector(self, vector: Array, topn: int = 10, restrict_vocab: int | None = None) -> list[Neighbour]:
        term = vector if isinstance(vector, KEY_TYPES) else self._row(vector)
        return self.most_similar([term], topn=topn, restrict_vocab=restrict_vocab)

    def relative_cosine_similarity(self, wa: Key, wb: Key, topn: int = 10) -> float:
        """The cosine as a share of those of `wa` with its nearest neighbours (Leeuwenberg et al. 2016)."""
        if not (total := sum(score for _, score in self.most_similar(wa, topn=topn))):
            raise InputError(f"{wa!r} has no neighbours to compare with")
        return self.similarity(wa, wb) / total

    @abstractmethod
    def _level(self, level: str) -> KeyedRows: ...

    def _query(self, terms: list[tuple[Term, float]]) -> tuple[Floats, set[str]]:
        """The direction of a weighted sum, and the keys in it."""
        if not terms:
            raise InputError("a query needs at least one key or vector")
        if len(terms) == 1 and terms[0][1] == 1 and isinstance(term := terms[0][0], (str, np.ndarray)):
            return direction(self._row(term)), {self._own_key(term)} if isinstance(term, str) else set()
        total = np.array([weight for _, weight in terms]) @ self._rows([term for term, _ in terms], norm=True)
        keys = {self._part.keys[self.get_index(term)] for term, _ in terms if isinstance(term, KEY_TYPES)}
        return direction(total), keys

    def _queries(self, queries: list[Any]) -> tuple[Floats, Sequence[set[str]]]:
        if all(isinstance(query, str) for query in queries):
            return unit(self[queries]), [{self._own_key(key)} for key in queries]
        directions, asked = zip(*(self._query(weighted_terms(query, 1)) for query in queries), strict=True)
        return np.array(directions), asked


def _whole(topn: object) -> int:
    if not isinstance(topn, (int, np.integer)):
        raise InputError(f"topn should be a whole number, found {topn!r:.80}")
    return int(topn)


def _window(restrict_vocab: int | None, start: int = 0, end: int | None = None) -> slice | None:
    if restrict_vocab:
        return slice(0, restrict_vocab)
    return slice(start, end or None) if start or end else None
