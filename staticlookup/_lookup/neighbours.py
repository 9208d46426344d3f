"""Neighbours by name: which rows may answer, and which answers are left out."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from staticlookup._errors import TableError
from staticlookup._forking import cached_property
from staticlookup._lookup.columns import lemmas_of, pos_letter, pos_of_sense, pos_of_synset, text_at
from staticlookup._lookup.lexicon import roots, variant_rows
from staticlookup._lookup.results import Neighbour
from staticlookup._lookup.searcher import Searcher
from staticlookup._maths.linalg import Array, Floats, row_norms, unit
from staticlookup._store.data import POS_BITS
from staticlookup._store.read import StoredPart, StoredTable
from staticlookup._text.english import rarer_spellings
from staticlookup._text.normalise import as_root

_FEWEST_LETTERS = 4
_LETTERS_FOR_TWO_EDITS = 6

Candidates = Array | slice | None
Unwanted = Callable[[str], bool]

# Room for the inflections and spellings that crowd round a word, so that one search nearly always suffices.
_SPARE_FOR_VARIANTS = 8
_COSMUL_EPSILON = 1e-6


def _variant_test(source: StoredPart, keys: set[str], target: StoredPart) -> Callable[[str], bool]:
    """Tells whether a key of `target` is a variant of these keys of `source`."""
    table = source.table
    family = {root for key in keys for root in _family(table, _word_of(source, key))}
    lemmas = {each for key in keys for each in (_word_of(source, key), *_lemmas(table, _word_of(source, key)))}
    if not table.language:
        family |= {as_root(spelling) for lemma in lemmas for spelling in _spellings_in_wordnet(table, lemma)}
    return lambda key: not family.isdisjoint(_family(table, _word_of(target, key)))


def _word_of(part: StoredPart, key: str) -> str:
    if part.name == "words":
        return key
    return key.rpartition("%")[0] if part.name == "senses" else key.rsplit(".", 2)[0]


def _lemmas(table: StoredTable, word: str) -> list[str]:
    return [lemma for _, lemma in lemmas_of(table, word)]


def _family(table: StoredTable, word: str) -> set[str]:
    if table.language:
        return roots(table, word.replace("_", " "))
    return {root for spelling in (word, *rarer_spellings(word.lower())) for root in roots(table, spelling)}


def _spellings_in_wordnet(table: StoredTable, word: str) -> Iterator[str]:
    """Lemmas that are spelt nearly like `word` and have most of its synsets, as `yoghurt` has of `yogurt`'s."""
    if len(word) < _FEWEST_LETTERS or not (table.is_at_hand("senses") and table.is_at_hand("synsets")):
        return
    from rapidfuzz.distance import OSA

    senses, synsets = table.part("senses"), table.part("synsets")

    def synsets_of(lemma: str) -> set[str]:
        return {text_at(senses, "synset", position) for position in variant_rows(senses, lemma)}

    own, edits = synsets_of(word), 1 + (len(word) >= _LETTERS_FOR_TWO_EDITS)
    positions = (position for position in map(synsets.keys.find, own) if position is not None)
    for other in {lemma for position in positions for lemma in text_at(synsets, "lemmas", position).split("\t")}:
        if other and OSA.distance(as_root(word), as_root(other)) <= edits:
            theirs = synsets_of(other)
            if 2 * len(own & theirs) > min(len(own), len(theirs)):
                yield other


class Neighbours:
    def __init__(self, part: StoredPart) -> None:
        self._part = part
        self._searcher = Searcher(part.searched)
        self._by_pos: dict[str, Array] = {}

    def candidates(self, window: slice | None, among: list[int] | None, pos: str | None) -> Candidates:
        """The positions that meet every condition. Minor words answer only if `window` or `among` asks for them."""
        usual = self._not_minor if window is None and among is None else window
        if among is None and pos is None:
            return usual
        positions = self._with_pos(pos_letter(pos)) if pos is not None else None
        if isinstance(usual, np.ndarray):
            assert positions is not None
            return np.intersect1d(positions, usual, assume_unique=True)
        if among is not None:
            listed = np.unique(np.array(among, np.int64))
            positions = listed if positions is None else np.intersect1d(positions, listed, assume_unique=True)
        assert positions is not None
        start, stop, _ = (usual or slice(None)).indices(len(self._part))
        return positions[positions.searchsorted(start) : positions.searchsorted(stop)]

    def cosines(self, direction: Floats, candidates: Candidates = None) -> Floats:
        cosines: Floats = self._searcher.cosines(direction[None], candidates)[0]
        return cosines

    def nearest(
        self,
        directions: Floats,
        topn: int,
        candidates: Candidates,
        exact: bool,
        source: StoredPart,
        asked: Sequence[set[str]],
        exclude_variants: bool,
    ) -> list[list[Neighbour]]:
        """`asked` holds the keys of `source` that each query was made from."""
        searcher = self._usual_searcher if candidates is self._not_minor else self._searcher
        search = partial(searcher.nearest, exact=exact, among=candidates)
        spare = max(map(len, asked))
        if exclude_variants:
            unwanted = [_variant_test(source, keys, self._part) for keys in asked]
            return self._sifted(search, directions, unwanted, topn, spare * _SPARE_FOR_VARIANTS)
        unwanted = [(keys if source.name == self._part.name else set()).__contains__ for keys in asked]
        return self._sifted(search, directions, unwanted, topn, spare)

    def cosmul(self, positive: Floats, negative: Floats, window: slice | None) -> Floats:
        """3CosMul (Levy and Goldberg 2014). As in gensim, a vector that is longer than 1 counts for more."""
        terms = np.concatenate([positive, negative])
        shifted = (1 + self._searcher.cosines(unit(terms), window) * row_norms(terms)[:, None]) / 2
        scores: Floats = shifted[: len(positive)].prod(axis=0) / (
            shifted[len(positive) :].prod(axis=0) + _COSMUL_EPSILON
        )
        return scores

    def best(self, scores: Floats, topn: int, asked: set[str], window: slice | None) -> list[Neighbour]:
        """The highest of `scores`, which belong to the rows of `window`."""
        positions = np.arange(len(scores))
        if window is None and self._not_minor is not None:
            positions, scores = positions[self._not_minor], scores[self._not_minor]
        wanted = min(topn + len(asked), len(scores))
        top = np.flatnonzero(scores >= np.partition(scores, -wanted)[-wanted]) if wanted else np.arange(0)
        top = top[np.argsort(-scores[top], kind="stable")[:wanted]]
        found = (Neighbour(self._part.keys[int(positions[i])], float(scores[i])) for i in top.tolist())
        return [neighbour for neighbour in found if neighbour.key not in asked][:topn]

    @cached_property
    def _not_minor(self) -> Candidates:
        if (minor := self._part.numbers("minor")) is None or not minor.any():
            return None
        positions = np.flatnonzero(minor == 0)
        return positions if minor[: len(positions)].any() else slice(0, len(positions))

    @cached_property
    def _usual_searcher(self) -> Searcher:
        """With no stored index to serve all rows, it is quicker to search the offered ones alone."""
        manifest = self._part.table.manifest
        has_no_index = manifest.compact or manifest.dtype == "int4"
        if has_no_index and self._not_minor is not None:
            return Searcher(self._part, self._not_minor)
        return self._searcher

    def _sifted(
        self,
        search: Callable[[Floats, int], tuple[Array, Floats]],
        directions: Floats,
        unwanted: Sequence[Unwanted],
        topn: int,
        spare: int,
    ) -> list[list[Neighbour]]:
        """Search for `spare` more than `topn`, and search again for a query that loses more than that."""
        positions, scores = search(directions, topn + spare)
        key_at = self._part.keys.__getitem__
        answers = []
        for i, (row, row_scores, drop) in enumerate(zip(positions.tolist(), scores.tolist(), unwanted, strict=True)):
            pairs = zip(map(key_at, row), row_scores, strict=True)
            found = [Neighbour(key, score) for key, score in pairs if not drop(key)]
            if len(found) < topn and len(row) == topn + spare:
                found = self._sifted(search, directions[i : i + 1], [drop], topn, 4 * len(row))[0]
            answers.append(found[:topn])
        return answers

    def _with_pos(self, letter: str) -> Array:
        part = self._part
        if letter in self._by_pos:
            return self._by_pos[letter]
        if part.name != "words":
            pos_of = pos_of_sense if part.name == "senses" else pos_of_synset
            positions = np.flatnonzero([pos_of(key) in (letter, None) for key in part.keys])
        elif (bits := part.numbers("pos")) is not None:
            positions = np.flatnonzero(bits.astype(np.int64) & POS_BITS[letter])
        else:
            raise TableError(f"{part.table.folder} does not record parts of speech; list the candidates instead")
        return self._by_pos.setdefault(letter, positions)
