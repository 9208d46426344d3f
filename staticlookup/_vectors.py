"""One level of a table: a mapping from keys to vectors, with the queries of gensim's KeyedVectors and some more."""

import math
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, overload

import numpy as np

from staticlookup._errors import InputError, UnknownKeyError
from staticlookup._forking import cached_property
from staticlookup._lookup import open_lexicon
from staticlookup._lookup.arguments import KEY_TYPES, Key, Term, Terms, as_list, as_text, as_texts, whole
from staticlookup._lookup.lexicon import StoredLexicon
from staticlookup._lookup.neighbours import Conditions, InContext, row_window
from staticlookup._lookup.results import Match, Matches, Neighbour
from staticlookup._maths.linalg import Array, Floats, cosine, cosine_matrix, direction, movers_distance, row_norms, unit
from staticlookup._sources.opening import pickled, reopen
from staticlookup._store.read import Fetch


class EmptyListError(InputError, ZeroDivisionError):
    """gensim's `n_similarity` raises ZeroDivisionError, which scripts catch."""


class Vectors(Mapping[str, Floats]):
    """A read-only mapping from keys to float32 vectors: one level of a table.

    As in gensim, a row's number may stand for its key, and `vectors[[key, ...]]` gives a matrix. Wherever a key is
    missing the error is `UnknownKeyError`; a vector of the wrong width is an `InputError`, and a damaged table a
    `TableError`.
    """

    def __init__(self, lexicon: StoredLexicon) -> None:
        self._lexicon = lexicon

    def __reduce__(self) -> tuple[Any, ...]:
        """Sent to another process, it opens the same files there instead of carrying their contents."""
        folder, fetch, *language = pickled(self._lexicon.table)
        return _reopened, (folder, fetch, self._lexicon.name, *language)

    def __repr__(self) -> str:
        return f"<Vectors: {len(self):,} {self._lexicon.name} in {self.vector_size} dimensions>"

    # A mapping would compare by contents, which arrays cannot do.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __len__(self) -> int:
        return len(self._lexicon.part)

    def __iter__(self) -> Iterator[str]:
        return iter(self._lexicon.keys)

    def __contains__(self, key: object) -> bool:
        return self._lexicon.index(key) is not None

    def __getitem__(self, key_or_keys: Key | Iterable[Key]) -> Floats:
        if isinstance(key_or_keys, KEY_TYPES) or not isinstance(key_or_keys, Iterable):
            return self.get_vector(key_or_keys)
        return self._lexicon.part.take(list(map(self._lexicon.require, as_list(key_or_keys, "keys"))))

    @property
    def vector_size(self) -> int:
        """The number of dimensions."""
        return self._lexicon.table.manifest.dimensions

    @cached_property
    def vectors(self) -> Floats:
        """Every row, read-only. A plain float32 table gives its mapped file; any other is expanded in memory."""
        vectors = self._lexicon.part.take(slice(None))
        vectors.flags.writeable = False
        return vectors

    @cached_property
    def norms(self) -> Floats:
        """Each row's length."""
        return row_norms(self.vectors)

    @cached_property
    def index_to_key(self) -> list[str]:
        """The keys in the order of their rows, as a list that is made on first use."""
        return list(self)

    @cached_property
    def key_to_index(self) -> dict[str, int]:
        """Each key's row number, as a dict that is made on first use."""
        return {key: position for position, key in enumerate(self)}

    def has_index_for(self, key: Key) -> bool:
        """Whether `key` has a row."""
        return key in self

    def get_index(self, key: Key, default: int | None = None) -> int:
        """The key's row number, or `default` if that is given. Otherwise raises `UnknownKeyError`."""
        if default is None:
            return self._lexicon.require(key)
        return default if (row := self._lexicon.index(key)) is None else row

    def get_vector(self, key: Key, norm: bool = False) -> Floats:
        """The key's vector, of length 1 with `norm`. Raises `UnknownKeyError`."""
        vector = self._lexicon.part.vector(self._lexicon.require(key))
        return direction(vector) if norm else vector

    def get_normed_vectors(self) -> Floats:
        """A copy of every row, each of length 1."""
        return unit(self._lexicon.part.take(slice(None)))

    def fill_norms(self, force: bool = False) -> None:
        """Does nothing, as `norms` fills itself and rows never change. Scripts written for gensim call it."""

    def get_vecattr(self, key: Key, attr: str) -> int | None:
        """gensim's one attribute, `count`: occurrences in the corpus, or None if unknown. Raises `UnknownKeyError`."""
        if attr != "count":
            raise UnknownKeyError(attr, ["count"])
        return self._lexicon.part.number_at("frequency", self.get_index(key))

    def get_mean_vector(
        self,
        keys: Iterable[Term],
        weights: Sequence[float] | Array | None = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> Floats:
        """The weighted mean of keys or vectors. Raises `InputError` if there are none or the weights do not match, and
        `UnknownKeyError` unless `ignore_missing` is set."""
        terms = list(keys) if isinstance(keys, str) else as_list(keys, "keys")
        if not terms:
            raise InputError("cannot compute a mean of no keys")
        shares = np.ones(len(terms)) if weights is None else np.asarray(weights, dtype=np.float64)
        if shares.shape != (len(terms),):
            raise InputError(f"found {len(terms)} keys but {shares.size} weights")
        used = [i for i, term in enumerate(terms) if not ignore_missing or self._lexicon.knows(term)]
        total = shares[used] @ self._lexicon.vectors([terms[i] for i in used], norm=pre_normalize)
        mean = np.asarray(total / (np.abs(shares[used]).sum() or 1), dtype=np.float32)
        return direction(mean) if post_normalize else mean

    def lookup(self, text: str, *, correct: bool = True) -> Match:
        """A `Match` for any text, by another case, spelling or lemma, or else composed from its parts. With
        `correct=False` no word is taken for a typo. Raises `UnknownKeyError` if it has no letter or digit, or if it has
        no row at a level other than words."""
        return self._lexicon.lookup(as_text(text, "the text to look up"), correct)

    def lookup_batch(self, texts: Iterable[str], *, correct: bool = True) -> Matches:
        """`lookup` for many texts. Where that would raise, the row is zeros and `how` is `missing`. Raises `InputError`
        for an item that is no string."""
        return self._lexicon.lookup_batch(as_texts(texts), correct)

    def warm_up(self) -> None:
        """Do now the reading and indexing that this level's first queries would do. Raises `TableError` for damage."""
        self._lexicon.warm_up()

    # Neighbours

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
        context: str | None = None,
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
        context: str | None = None,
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
        context: str | None = None,
        among: Iterable[str] | None = None,
        pos: str | None = None,
        level: str | None = None,
        exclude_variants: bool = False,
        exact: bool = False,
    ) -> list[Neighbour] | Floats:
        """The rows nearest by cosine to the `positive` keys or vectors less the `negative` ones, those keys aside.

        A `Sense`, `Synset`, `Meaning`, sense key or synset name may stand for a key. With `context`, each word is taken
        as it is used there, as by `Table.in_context`.

        `topn=None` gives the cosine of every row instead. Answers come from the first `restrict_vocab` rows, the texts
        in `among`, which are found or composed as by `lookup` but never corrected, and the part of speech `pos`, at
        this level or at `level`; words hidden from neighbours answer only if one of the first two includes them.
        `exclude_variants` leaves out the inflections and other spellings of the query and of each better answer, and
        `exact` reads every row of a large table. Raises `UnknownKeyError`, or `InputError` for an empty query.
        """
        if topn is not None and (topn := whole(topn)) < 1:
            return []
        conditions = Conditions(
            row_window(restrict_vocab, clip_start, clip_end), level, among, pos, exclude_variants, exact
        )
        in_context = None if context is None else self._in(as_text(context, "context"))
        return self._lexicon.neighbours.most_similar(positive, negative, topn, conditions, indexer, in_context)

    def _in(self, context: str) -> InContext:
        raise InputError(f"only words have a context, and these are {self._lexicon.name}; ask the table, with `level`")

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
        """A list of `most_similar`'s answers, from one search. Each query is a `positive`. Raises as that does."""
        conditions = Conditions(row_window(restrict_vocab), level, among, pos, exclude_variants, exact)
        return self._lexicon.neighbours.most_similar_batch(as_list(queries, "queries"), whole(topn), conditions)

    def most_similar_cosmul(
        self, positive: Terms = None, negative: Terms = None, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Any:
        """`most_similar` by the product of cosines, which suits analogies (Levy and Goldberg 2014). It is exact. Raises
        `UnknownKeyError`, or `InputError` for weights or no positive term."""
        if topn is not None and (topn := whole(topn)) < 1:
            return []
        return self._lexicon.neighbours.most_similar_cosmul(positive, negative, topn, row_window(restrict_vocab))

    def similar_by_key(self, key: Key, topn: int = 10, restrict_vocab: int | None = None) -> list[Neighbour]:
        """The nearest rows to one key. Raises `UnknownKeyError`."""
        return self.most_similar([key], topn=topn, restrict_vocab=restrict_vocab)

    def similar_by_word(self, word: Key, topn: int = 10, restrict_vocab: int | None = None) -> list[Neighbour]:
        """The same as `similar_by_key`. Raises `UnknownKeyError`."""
        return self.similar_by_key(word, topn, restrict_vocab)

    def similar_by_vector(self, vector: Array, topn: int = 10, restrict_vocab: int | None = None) -> list[Neighbour]:
        """The nearest rows to one vector. Raises `InputError` if it does not fit the table."""
        term = vector if isinstance(vector, KEY_TYPES) else self._lexicon.vector(vector)
        return self.most_similar([term], topn=topn, restrict_vocab=restrict_vocab)

    def relative_cosine_similarity(self, wa: Key, wb: Key, topn: int = 10) -> float:
        """The cosine as a share of those of `wa` with its nearest neighbours (Leeuwenberg et al. 2016). Raises
        `UnknownKeyError`, or `InputError` if it has none."""
        if not (total := sum(score for _, score in self.most_similar(wa, topn=topn))):
            raise InputError(f"{wa!r} has no neighbours to compare with")
        return self.similarity(wa, wb) / total

    # Comparing

    def similarity(self, w1: Term, w2: Term) -> float:
        """The cosine of two keys, vectors, senses, synsets or meanings; a sense key or a synset's name serves at any
        level. Raises `UnknownKeyError`."""
        return cosine(self._lexicon.vector(w1), self._lexicon.vector(w2))

    def distance(self, w1: Term, w2: Term) -> float:
        """1 less the cosine of two keys or vectors. Raises `UnknownKeyError`."""
        return 1 - self.similarity(w1, w2)

    def n_similarity(self, ws1: Sequence[Term], ws2: Sequence[Term]) -> float:
        """The cosine of two lists' means, passing over unknown keys. Raises `InputError` for an empty list."""
        if not (len(ws1) and len(ws2)):
            raise EmptyListError("cannot compare an empty list of keys")
        return cosine(*(self.get_mean_vector(keys, pre_normalize=False) for keys in (ws1, ws2)))

    def distances(self, word_or_vector: Term, other_words: Iterable[Key] = ()) -> Floats:
        """Cosine distances to `other_words`, or to every row. Raises `UnknownKeyError`."""
        towards = direction(self._lexicon.vector(word_or_vector))
        if others := list(other_words):
            return 1 - self.cosine_similarities(towards, self[others])
        return 1 - self._lexicon.neighbours.cosines(towards)

    @staticmethod
    def cosine_similarities(vector_1: Array, vectors_all: Array) -> Floats:
        """The cosine of one vector with each row of a matrix."""
        return np.asarray(np.clip(unit(np.asarray(vectors_all)) @ direction(np.asarray(vector_1)), -1, 1))

    def similarity_matrix(self, keys: Iterable[Term], *, power: float | None = None) -> Floats:
        """The cosine of each key or vector with each. Raises `UnknownKeyError`, or `InputError` for a bad `power`.

        With `power` they are first centred on their own mean, and their singular values raised to that power: 1 only
        centres, and 2 brings out broad categories.
        """
        return cosine_matrix(self._lexicon.vectors(as_list(keys, "keys")), power)

    def wmdistance(self, document1: Iterable[str], document2: Iterable[str], norm: bool = True) -> float:
        """Word mover's distance between two lists of words; infinite if either has none that the table knows."""
        bags = [Counter(filter(self.has_index_for, document)) for document in (document1, document2)]
        if not all(bags):
            return math.inf
        first, second = ((self._lexicon.vectors(list(bag), norm), np.array(list(bag.values()))) for bag in bags)
        return movers_distance(*first, *second)

    def rank_by_centrality(self, words: Iterable[str], use_norm: bool = True) -> list[tuple[float, str]]:
        """Each known word with its cosine to their mean, highest first. Raises `InputError` if none is known."""
        words = list(words)
        if unknown := [word for word in words if word not in self]:
            import logging

            logging.getLogger("staticlookup").warning("ignoring words that are not in the table: %s", unknown)
        if not (known := [word for word in words if word in self]):
            raise InputError(f"none of the words {words!r:.200} is in the table")
        rows = self._lexicon.vectors(known, use_norm)
        return sorted(zip((rows @ direction(rows.mean(axis=0))).tolist(), known, strict=True), reverse=True)

    def doesnt_match(self, words: Iterable[str]) -> str:
        """The known word furthest from the words' mean. Raises `InputError` if none is known."""
        return self.rank_by_centrality(words)[-1][1]

    def most_similar_to_given(self, key1: Key, keys_list: Sequence[Key]) -> Key:
        """The key of the list nearest to `key1`. Raises `UnknownKeyError`, or `InputError` for an empty list."""
        if not len(keys_list):
            raise InputError("cannot choose from an empty list of keys")
        return keys_list[int(self.distances(key1, keys_list).argmin())]

    def closer_than(self, key1: Key, key2: Key, *, include_minor: bool = True) -> list[str]:
        """The keys that are closer to `key1` than `key2` is, in the table's order; without `include_minor`, only those
        that `most_similar` may give. Raises `UnknownKeyError`."""
        rows = self._lexicon.neighbours.closer_than(key1, key2, include_minor)
        return [self._lexicon.keys[row] for row in rows.tolist()]

    def rank(self, key1: Key, key2: Key, *, include_minor: bool = True) -> int:
        """The place of `key2` among the neighbours of `key1`, from 1; without `include_minor`, its place in
        `most_similar`. Raises `UnknownKeyError`."""
        return len(self._lexicon.neighbours.closer_than(key1, key2, include_minor)) + 1

    # For scripts written for gensim

    @property
    def wv(self) -> "Vectors":
        """Itself, for scripts that loaded a whole gensim model."""
        return self

    def evaluate_word_pairs(
        self,
        pairs: str | os.PathLike[str],
        delimiter: str = "\t",
        encoding: str = "utf8",
        restrict_vocab: int | None = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
    ) -> tuple[Any, Any, float]:
        """Pearson's and Spearman's correlations with the file's ratings, and the percentage of unknown pairs. Raises
        `InputError` if the file cannot be read or under two pairs are known."""
        from staticlookup._gensim import Evaluation

        evaluation = Evaluation(self._lexicon, restrict_vocab, case_insensitive, dummy4unknown)
        return evaluation.of_pairs(Path(pairs), delimiter, encoding)

    def evaluate_word_analogies(
        self,
        analogies: str | os.PathLike[str],
        restrict_vocab: int | None = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
    ) -> tuple[float, list[dict[str, Any]]]:
        """The accuracy, and each section's `correct` and `incorrect` questions; the last section is the total. Raises
        `InputError` if the file cannot be read or has no sections."""
        from staticlookup._gensim import Evaluation

        return Evaluation(self._lexicon, restrict_vocab, case_insensitive, dummy4unknown).of_analogies(Path(analogies))

    def save_word2vec_format(
        self, fname: str | os.PathLike[str], *, binary: bool = False, write_header: bool = True
    ) -> None:
        """Write a word2vec file, with underscores for spaces in keys. Raises `InputError` or `OSError` if it cannot."""
        from staticlookup._gensim import save_word2vec

        save_word2vec(self._lexicon.part, Path(fname), binary, write_header)


def vectors_at(vectors: Vectors, level: str) -> Vectors:
    """Gives another level of the same table, and raises if it has none."""
    lexicon = vectors._lexicon.words.level(level)
    lexicon.table.part(lexicon.name)
    return vectors if lexicon is vectors._lexicon else Vectors(lexicon)


def _reopened(folder: Path | None, fetch: Fetch | None, name: str, language: str | Path | None = None) -> Vectors:
    """Stored pickles name this function and this module."""
    return Vectors(open_lexicon(reopen(folder, fetch, language)).level(name))
