"""A query for neighbours: it is parsed into terms, resolved to a direction, searched for, and the answers are named."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from heapq import nlargest
from itertools import chain, islice, repeat
from numbers import Real
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from staticlookup._errors import InputError, TableError
from staticlookup._forking import cached_property
from staticlookup._lookup.arguments import KEY_TYPES, RESULT_TYPES, Key, Term, Terms, as_list, described, whole
from staticlookup._lookup.results import Meaning, Neighbour, Sense, Synset
from staticlookup._lookup.searcher import Candidates, Searcher
from staticlookup._lookup.senses import is_reference, pos_letter, pos_of_sense, pos_of_synset
from staticlookup._maths.linalg import Array, Floats, direction, row_norms, unit
from staticlookup._search.exact import best
from staticlookup._store.data import POS_BITS
from staticlookup._store.neighbour_lists import damaged_lists, read_lists
from staticlookup._store.text import Keys

if TYPE_CHECKING:
    from staticlookup._lookup.lexicon import StoredLexicon

Weighted = list[tuple[Term, float]]
InContext = Callable[[str], Floats]

_TERM_TYPES = (*KEY_TYPES, *RESULT_TYPES, np.ndarray)
# Room for the inflections and spellings that lie near a word, so that one search nearly always suffices.
_SPARE_FOR_VARIANTS = 8
_COSMUL_EPSILON = 1e-6


class Conditions(NamedTuple):
    """They say which level's rows may answer a query, and which of them."""

    window: slice | None
    level: str | None = None
    among: Iterable[str] | None = None
    pos: str | None = None
    exclude_variants: bool = False
    exact: bool = False

    def are_usual(self) -> bool:
        """Tells whether the nearest searchable rows of the query's own level will do, however they are found."""
        return self.window is None and self.level is None and self.among is None and self.pos is None and not self.exact


class Neighbours:
    """It answers the queries that are made of one level's keys, and searches that level's rows."""

    def __init__(self, lexicon: "StoredLexicon") -> None:
        self._lexicon = lexicon
        self._part = lexicon.part
        self._searcher = Searcher(self._part.searched)
        self._by_pos: dict[str, Array] = {}

    def most_similar(
        self,
        positive: Terms,
        negative: Terms,
        topn: int | None,
        conditions: Conditions,
        indexer: Any,
        in_context: InContext | None = None,
    ) -> list[Neighbour] | Floats:
        """`in_context` gives the vectors of the query's words, in place of their rows."""
        terms = _parse(positive, 1) + _parse(negative, -1)
        is_usual = conditions.are_usual() and len(terms) == 1 and indexer is None and in_context is None
        if topn and is_usual and (listed := self._from_list(*terms[0], topn, conditions.exclude_variants)):
            return listed
        towards, asked = self._resolve(terms, in_context)
        if topn is None:
            if conditions.among is not None or conditions.pos is not None or conditions.exclude_variants:
                raise InputError("topn=None scores every row, so it cannot go with among, pos or exclude_variants")
            return self._at(conditions.level).cosines(towards, conditions.window)
        if indexer is not None:  # one of gensim's, such as Annoy's, which has its own rows
            return [Neighbour(*pair) for pair in indexer.most_similar(towards, topn)]
        return self._at(conditions.level)._nearest(towards[None], self._lexicon, [asked], topn, conditions)[0]

    def most_similar_batch(self, queries: list[Any], topn: int, conditions: Conditions) -> list[list[Neighbour]]:
        if topn < 1 or not queries:
            return [[] for _ in queries]
        if not conditions.are_usual() or self._lists is None:
            return self._searched_batch(queries, topn, conditions)
        listed = [self._from_list(each, 1, topn, conditions.exclude_variants) for each in queries]
        others = [query for query, answer in zip(queries, listed, strict=True) if not answer]
        searched = iter(self._searched_batch(others, topn, conditions) if others else ())
        return [answer or next(searched) for answer in listed]

    def _searched_batch(self, queries: list[Any], topn: int, conditions: Conditions) -> list[list[Neighbour]]:
        rows = [row for each in queries if isinstance(each, str) and (row := self._lexicon.key_row(each)) is not None]
        if len(rows) == len(queries):
            directions, asked = unit(self._part.take(rows)), list(map(self._own_keys, rows))
        else:
            resolved = [self._resolve(_parse(query, 1)) for query in queries]
            directions, asked = np.array([each for each, _ in resolved]), [keys for _, keys in resolved]
        return self._at(conditions.level)._nearest(directions, self._lexicon, asked, topn, conditions)

    def most_similar_cosmul(
        self, positive: Terms, negative: Terms, topn: int | None, window: slice | None
    ) -> list[Neighbour] | Floats:
        """It is 3CosMul (Levy and Goldberg 2014). As in gensim, a vector that is longer than 1 counts for more."""
        toward, away = _parse(positive, 1), _parse(negative, 1)
        if not toward or any(weight != 1 for _, weight in toward + away):
            raise InputError("most_similar_cosmul needs at least one positive key or vector, and takes no weights")
        vectors, asked = self._resolve_each(toward + away)
        shifted = (1 + self._searcher.cosines(unit(vectors), window) * row_norms(vectors)[:, None]) / 2
        scores: Floats = shifted[: len(toward)].prod(axis=0) / (shifted[len(toward) :].prod(axis=0) + _COSMUL_EPSILON)
        if topn is None:
            return scores
        rows = np.arange(len(scores))
        if window is None and self._searchable is not None:
            rows = rows[self._searchable]
        if (wanted := topn + len(asked)) < len(rows):
            rows = rows[scores[rows] >= np.partition(scores[rows], -wanted)[-wanted]]
        rows, scores = best(rows, scores[rows], wanted)
        found = map(Neighbour, map(self._part.keys.__getitem__, rows.tolist()), scores.tolist())
        return [neighbour for neighbour in found if neighbour.key not in asked][:topn]

    def closer_than(self, key: Key, other: Key, include_hidden: bool) -> Array:
        """Gives the rows that are closer to `key` than `other` is."""
        row = self._lexicon.require(key)
        cosines = self.cosines(self._lexicon.vector(row, norm=True))
        closer = np.flatnonzero(cosines > cosines[self._lexicon.require(other)])
        if include_hidden:
            return np.delete(closer, closer == row)
        if (hidden := self._part.numbers("minor")) is not None:
            closer = closer[hidden[closer] == 0]
        return np.setdiff1d(closer, list(map(self._lexicon.require, self._own_keys(row))))

    def cosines(self, towards: Floats, window: slice | None = None) -> Floats:
        cosines: Floats = self._searcher.cosines(towards[None], window)[0]
        return cosines

    def warm_up(self) -> None:
        self._usual_searcher.warm_up(self._searchable)
        if len(self._part):
            self.most_similar(0, None, 10, Conditions(None, exclude_variants=True), None)

    # Resolving

    def _resolve(self, terms: Weighted, in_context: InContext | None = None) -> tuple[Floats, set[str]]:
        """Gives the direction of a weighted sum, and the keys in it."""
        if not terms:
            raise InputError("a query needs at least one key or vector")
        if len(terms) == 1 and terms[0][1] == 1:
            vector, asked = self._resolve_one(terms[0][0], in_context)
            return direction(vector) if isinstance(terms[0][0], np.ndarray) else vector, asked
        vectors, asked = self._resolve_each(terms, in_context)
        return direction(np.array([weight for _, weight in terms]) @ vectors), asked

    def _resolve_each(self, terms: Weighted, in_context: InContext | None = None) -> tuple[Floats, set[str]]:
        lexicon = self._lexicon
        texts = [term for term, _ in terms if isinstance(term, str)]
        if len(texts) == len(terms) and not (in_context or lexicon.table.language):  # the usual analogy, sooner
            rows, own = zip(*(self._as_key(lexicon.keys, text) for text in texts), strict=True)
            if None not in rows and max(rows) < self._usual_searcher.rows.count:
                return self._usual_searcher.rows.directions(rows), set().union(*own)
        names = lexicon.words.names_meant(texts) if lexicon.has_names else {}
        meant = [names.get(term, term) if isinstance(term, str) else term for term, _ in terms]
        vectors, asked = zip(*(self._resolve_one(term, in_context) for term in meant), strict=True)
        return np.array(vectors), set().union(*asked)

    def _resolve_one(self, term: Term, in_context: InContext | None) -> tuple[Floats, set[str]]:
        """Gives its vector, of length 1 unless it is one given outright, and the keys that are no answers to it."""
        lexicon = self._lexicon
        if in_context and isinstance(term, str) and (row := lexicon.find(term)) is not None:
            return in_context(term), self._own_keys(row)
        if isinstance(term := lexicon.resolve(term), KEY_TYPES):
            return direction(self._part.vector(int(term))), self._own_keys(int(term))
        return lexicon.vector(term, norm=True), self._keys_of(term)

    def _as_key(self, keys: Keys, text: str) -> tuple[Any, set[str]]:
        """Gives the row of a key as it is written, or None, and its `_own_keys` by English's rules, in one look."""
        if self._lexicon.has_names:
            return keys.with_other_cases(text) or (None, set())
        return keys.find(text), {text}

    def _keys_of(self, term: Term) -> set[str]:
        """A sense stands for its word and its synset too, whereas a synset's words are answers to it."""
        if isinstance(term, Meaning):
            return set().union(*map(self._keys_of, term.senses))
        if not isinstance(term, Sense):
            return {term.name} if isinstance(term, Synset) else set()
        rows = self._lexicon.variants(_word_of("senses", term.key)) if self._part.name == "words" else []
        return {term.key, *filter(None, [term.synset]), *map(self._part.keys.__getitem__, rows)}

    def _own_keys(self, row: int) -> set[str]:
        """Gives the keys that are the query itself. In a table with names, so are its other cases and breaks."""
        keys = self._part.keys
        key = keys[row]
        return {key, *keys.take(self._lexicon.variants(key))} if self._lexicon.has_names else {key}

    # Searching

    def _at(self, level: str | None) -> "Neighbours":
        return self if level is None else self._lexicon.words.level(level).neighbours

    def _from_list(self, term: object, weight: float, topn: int, exclude_variants: bool) -> list[Neighbour] | None:
        """Answers for a key that has a stored list, if that holds enough answers. Their scores are computed again."""
        if (lists := self._lists) is None or weight != 1 or topn >= lists.shape[1]:
            return None
        keys, rows = self._listed_keys, self._usual_searcher.rows
        # A hidden spelling is in no list, but its variants may be.
        row, asked = self._as_key(keys, term) if type(term) is str and not exclude_variants else (None, set())
        if row is None and (row := self._lexicon.index(term)) is not None:
            asked = self._own_keys(row)
        if row is None or row >= len(lists):
            return None
        listed = lists[row, : None if exclude_variants else topn + len(asked)].tolist()
        if max(row, *listed) >= rows.count or len(set(listed)) < len(listed):
            raise damaged_lists(self._part)
        drop = self._variant_test(self._lexicon, asked) if exclude_variants else asked.__contains__
        answer = _kept(keys, *rows.ranked(row, listed), drop, topn)
        return answer if len(answer) == topn else None

    @cached_property
    def _lists(self) -> Array | None:
        return None if self._part.table.language else read_lists(self._part)

    @cached_property
    def _listed_keys(self) -> Keys:
        return self._part.leading_keys(self._usual_searcher.rows.count)

    def _nearest(
        self, directions: Floats, source: "StoredLexicon", asked: Sequence[set[str]], topn: int, conditions: Conditions
    ) -> list[list[Neighbour]]:
        """`asked` holds the keys of `source` that each query was made from."""
        window, _, among, pos, exclude_variants, exact = conditions
        listed, rowless = (None, []) if among is None else self._listed(among)
        candidates = self._candidates(window, listed, pos)
        is_searchable = (window is None and listed is None) or self._lie_among_searchable(candidates)
        searcher = self._usual_searcher if is_searchable else self._searcher
        search = partial(searcher.nearest, exact=exact, among=candidates)
        spare = max(map(len, asked))
        unwanted: list[Callable[[str], bool]]
        if exclude_variants:
            unwanted = [self._variant_test(source, keys) for keys in asked]
            spare = spare * _SPARE_FOR_VARIANTS + topn
        else:
            is_other_level = source.name != self._part.name and source.name != "words"
            unwanted = [(set() if is_other_level else keys).__contains__ for keys in asked]
        answers = self._named(search, directions, unwanted, topn, spare)
        if not rowless or window is not None or pos is not None:  # conditions that only a row can meet
            return answers
        vectors = unit(np.array([self._lexicon.lookup(text, correct=False).vector for text in rowless]))
        composed = (map(Neighbour, rowless, (vectors @ each).clip(-1, 1).tolist()) for each in directions)
        return [nlargest(topn, chain(*both), key=itemgetter(1)) for both in zip(answers, composed, strict=True)]

    def _listed(self, among: Iterable[str]) -> tuple[list[int], list[str]]:
        """Gives the rows of the texts that have one, and the other texts but for blank ones."""
        rows, rowless = [], []
        for text in dict.fromkeys(map(str, as_list(among, "among"))):
            if (row := self._lexicon.key_row(text)) is not None or (row := self._lexicon.find(text)) is not None:
                rows.append(row)
            elif text.strip():
                rowless.append(text)
        return rows, rowless

    def _candidates(self, window: slice | None, listed: list[int] | None, pos: str | None) -> Candidates:
        """Gives the rows that meet every condition. Hidden words answer only if `window` or `listed` asks for them."""
        usual = self._searchable if window is None and listed is None else window
        rows = None if pos is None else self._with_pos(pos_letter(pos))
        if listed is not None:
            chosen = np.unique(np.array(listed, np.int64))
            rows = chosen if rows is None else np.intersect1d(rows, chosen, assume_unique=True)
        if rows is None:
            return usual
        if isinstance(usual, np.ndarray):
            return np.intersect1d(rows, usual, assume_unique=True)
        start, stop, _ = (usual or slice(None)).indices(len(self._part))
        return rows[rows.searchsorted(start) : rows.searchsorted(stop)]

    def _lie_among_searchable(self, candidates: Candidates) -> bool:
        if not isinstance(searchable := self._searchable, slice) or candidates is None:
            return False
        if isinstance(candidates, slice):
            return bool(candidates.indices(len(self._part))[1] <= searchable.stop)
        return bool(candidates.max(initial=0) < searchable.stop)

    def _with_pos(self, letter: str) -> Array:
        part = self._part
        if letter in self._by_pos:
            return self._by_pos[letter]
        if part.name != "words":
            letters = map(pos_of_sense if part.name == "senses" else pos_of_synset, part.keys)
            positions = np.flatnonzero([own in (letter, None) for own in letters])
        elif (bits := part.numbers("pos")) is not None:
            positions = np.flatnonzero(bits.astype(np.int64) & POS_BITS[letter])
        else:
            raise TableError(f"{part.table.folder} does not record parts of speech; list the candidates instead")
        return self._by_pos.setdefault(letter, positions)

    @cached_property
    def _searchable(self) -> Candidates:
        if (minor := self._part.numbers("minor")) is None or not minor.any():
            return None
        positions = np.flatnonzero(minor == 0)
        return positions if minor[: len(positions)].any() else slice(0, len(positions))

    @cached_property
    def _usual_searcher(self) -> "Searcher":
        """With no stored index to serve all rows, it is quicker to search the searchable ones alone."""
        manifest = self._part.table.manifest
        has_no_index = manifest.compact or manifest.dtype == "int4"
        if has_no_index and self._searchable is not None:
            return Searcher(self._part, self._searchable)
        return self._searcher

    # Naming

    def _variant_test(self, source: "StoredLexicon", keys: set[str]) -> Callable[[str], bool]:
        """It remembers its verdicts, so that an answer that a wider search finds again is no variant of itself."""
        if source.name == "words":  # a meaning brings its senses' keys too, which are slow to test and match no word
            keys = {key for key in keys if not is_reference(key) or source.key_row(key) is not None}
        is_variant = source.words.variant_test({_word_of(source.name, key) for key in keys})
        return cache(lambda key: is_variant(_word_of(self._part.name, key)))

    def _named(
        self,
        search: Callable[[Floats, int], tuple[Array, Floats]],
        directions: Floats,
        unwanted: Sequence[Callable[[str], bool]],
        topn: int,
        spare: int,
    ) -> list[list[Neighbour]]:
        """Searches for `spare` more than `topn`, and again for a query that loses more than that."""
        positions, scores = search(directions, topn + spare)
        answers = []
        for i, (row, row_scores, drop) in enumerate(zip(positions.tolist(), scores.tolist(), unwanted, strict=True)):
            found = _kept(self._part.keys, row, row_scores, drop, topn)
            if len(found) < topn and len(row) == topn + spare:
                found = self._named(search, directions[i : i + 1], [drop], topn, 4 * len(row))[0]
            answers.append(found)
        return answers


def _kept(keys: Keys, rows: list[int], scores: list[float], drop: Callable[[str], bool], topn: int) -> list[Neighbour]:
    pairs = (pair for pair in zip(keys.take(rows), scores, strict=True) if not drop(pair[0]))
    return list(map(tuple.__new__, repeat(Neighbour), islice(pairs, topn)))  # quicker than calling the class


def _word_of(level: str, key: str) -> str:
    if level == "words":
        return key
    return key.rpartition("%")[0] if level == "senses" else key.rsplit(".", 2)[0]


# Parsing, of the shapes that gensim takes


def _parse(terms: Terms, weight: float) -> Weighted:
    """Gives each term with `weight`, unless it comes in a pair with its own."""
    if terms is None:
        return []
    if type(terms) is list and all(map(isinstance, terms, repeat(str))):  # the checks below cost more than a lookup
        return list(zip(terms, repeat(weight)))
    terms = _as_vector_if_floats(terms)
    if isinstance(terms, (*KEY_TYPES, *RESULT_TYPES)) or (
        isinstance(terms, np.ndarray) and terms.ndim == 1 and terms.dtype.kind in "fiu"
    ):
        return [(terms, weight)]
    if not isinstance(terms, Iterable):
        raise InputError(f"expected a key, a numpy vector or a list of them, found {terms!r:.80}")
    items = map(_as_vector_if_floats, terms if isinstance(terms, Mapping) else as_list(terms, "a query"))
    return [(item, weight) if isinstance(item, _TERM_TYPES) else _pair(item) for item in items]


def _as_vector_if_floats(item: Any) -> Any:
    """A pandas Series or a tensor of floats is a vector, and not a list of keys."""
    if isinstance(item, _TERM_TYPES) or getattr(item, "ndim", None) != 1:
        return item
    return array if (array := np.asarray(item)).dtype.kind == "f" else item


def _pair(item: Any) -> tuple[Term, float]:
    match item:
        case (term, Real() as weight) if isinstance(term, _TERM_TYPES) and math.isfinite(weight):
            return term, float(weight)
    raise InputError(f"expected a key, a numpy vector or a (key, weight) pair, found {described(item)}")


def row_window(restrict_vocab: int | None, start: int = 0, end: int | None = None) -> slice | None:
    if restrict_vocab:
        return slice(0, whole(restrict_vocab, "restrict_vocab"))
    return slice(whole(start or 0, "clip_start"), whole(end, "clip_end") if end else None) if start or end else None
