"""Counting a corpus's words, and the runs of words that may be phrases."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from staticlookup._maths.linalg import Array
from staticlookup_builder.corpus.stream import Corpus, Splitter
from staticlookup_builder.corpus.tokens import Tokens
from staticlookup_builder.runtime.processes import Scanners, read_ahead
from staticlookup_builder.runtime.ragged import joined, ranges

_MAX_WORD_CHARS = 64
_MIN_WORDS_TRACKED = 1_000_000
_MERGE_EVERY = 2_000_000
_LONGEST_NAME = 4  # words
_SHORTEST_COLLOCATE = 3  # letters


class Counts(NamedTuple):
    """They are by spelling. Memory is bounded by forgetting the rarest once far more are tracked than can be wanted."""

    words: dict[str, int]
    phrases: dict[str, int]


class _Found(NamedTuple):
    """An entry of `hashes`, `counts` and `lengths` to a spelling. `codes` holds them all, each with a line break."""

    hashes: Array
    counts: Array
    lengths: Array
    codes: Array

    def select(self, chosen: Array) -> "_Found":
        starts, lengths = (np.cumsum(self.lengths) - self.lengths)[chosen], self.lengths[chosen]
        return _Found(self.hashes[chosen], self.counts[chosen], lengths, self.codes[ranges(starts, lengths)])


_Batch = list[_Found]  # its words, and its phrases if they are counted


def count_corpus(corpus: Corpus, wanted: int, cased: bool, phrases: bool, scanners: Scanners | None) -> Counts:
    """Which rare words are forgotten depends on the batches and their order, so those stay with this process."""
    purpose = "counting words"
    if not scanners:
        return count_words(corpus.batches(purpose), wanted, cased=cased, phrases=phrases)
    with corpus.scan(purpose) as (splitter, advance):
        count = partial(_count_passage, sentences=splitter.sentences, cased=cased, phrases=phrases)

        def counted() -> Iterator[_Batch]:
            for batches, theirs in scanners.map(count, read_ahead(corpus.whole.passages(advance))):
                splitter.include(theirs)
                yield from batches

        return _add_up(counted(), wanted, cased)


def count_words(batches: Iterable[list[str]], wanted: int, *, cased: bool = False, phrases: bool = False) -> Counts:
    return _add_up((_count_batch(contexts, cased, phrases) for contexts in batches), wanted, cased)


def _count_passage(passage: list[str], sentences: bool, cased: bool, phrases: bool) -> tuple[list[_Batch], Splitter]:
    splitter = Splitter(sentences)
    return [_count_batch(contexts, cased, phrases) for contexts in splitter.batches([passage])], splitter


def _count_batch(contexts: list[str], cased: bool, phrases: bool) -> _Batch:
    """A word starts with a letter. It is counted in lower case or, if `cased`, as it is written within a sentence.

    A phrase is a whole run of capitalised words, or two words in lower case.
    """
    tokens = Tokens(contexts)
    is_word = tokens.starts_with_letter & ~tokens.is_clitic & (tokens.ends - tokens.starts <= _MAX_WORD_CHARS)
    counted = is_word & ~tokens.case_is_forced if cased else is_word
    runs = [(counted, counted), _phrases(tokens, is_word)] if phrases else [(counted, counted)]
    return [_distinct(tokens, tokens.starts[first], tokens.ends[last], cased) for first, last in runs]


def _add_up(batches: Iterable[_Batch], wanted: int, cased: bool) -> Counts:
    tallies = [_Tally(max(_MIN_WORDS_TRACKED, 10 * wanted), cased) for _ in Counts._fields]
    for batch in batches:
        for tally, found in zip(tallies, batch, strict=False):
            tally.add(found)
    return Counts(*(tally.totals() for tally in tallies))


def _distinct(tokens: Tokens, starts: Array, ends: Array, cased: bool) -> _Found:
    hashes = tokens.hashes(starts, ends, cased)
    # Sorting hashes with their positions in the low bits is several times faster than argsort.
    low_bits = np.uint64((1 << len(hashes).bit_length()) - 1)
    order = (np.sort(hashes & ~low_bits | np.arange(len(hashes), dtype=np.uint64)) & low_bits).astype(np.intp)
    firsts = np.flatnonzero(np.diff(hashes[order], prepend=np.uint64(0)))
    examples = order[firsts]
    lengths = ends[examples] - starts[examples] + 1
    codes = tokens.characters_at(ranges(starts[examples], lengths)).astype(np.uint32)
    codes[np.cumsum(lengths) - 1] = ord("\n")
    return _Found(hashes[examples], np.diff(firsts, append=len(order)), lengths, codes)


def _phrases(tokens: Tokens, is_word: Array) -> tuple[Array, Array]:
    """Gives the first and the last token of each."""
    lengths, capital = tokens.ends - tokens.starts, tokens.is_capitalised
    before, after = tokens.characters_at(tokens.starts - 1), tokens.characters_at(tokens.ends)
    adjoin = is_word[:-1] & is_word[1:] & (after[:-1] == ord(" ")) & (tokens.starts[1:] == tokens.ends[:-1] + 1)
    edges = np.diff((adjoin & capital[:-1] & capital[1:]).astype(np.int8), prepend=0, append=0)
    first, last = np.flatnonzero(edges == 1), np.flatnonzero(edges == -1)
    # Neither 'In Paris' at the start of a sentence, nor one half of 'Royal Society of New Zealand'.
    link = np.pad(np.pad(capital, 1)[:-2] & np.pad(capital, 1)[2:] & is_word & (lengths <= 2), 1)
    whole = ~np.isin(first, tokens.first_tokens) & ~link[first] & ~link[last + 2] & (after[last] != ord("'"))
    names = whole & (last - first < _LONGEST_NAME) & (lengths[last] > 1)
    plain = ~capital & (lengths >= _SHORTEST_COLLOCATE)
    pairs = np.flatnonzero(adjoin & plain[:-1] & plain[1:])
    first, last = np.concatenate([first[names], pairs]), np.concatenate([last[names], pairs + 1])
    unhyphenated = (before[first] != ord("-")) & (after[last] != ord("-"))
    return first[unhyphenated], last[unhyphenated]


class _Tally:
    """It has no Python loop over the words, since other processes cannot share this part of counting."""

    def __init__(self, capacity: int, cased: bool) -> None:
        self._known = _Found(*(np.empty(0, dtype) for dtype in (np.uint64, np.int64, np.int64, np.uint32)))
        self._capacity = capacity
        self._cased = cased
        self._new: list[_Found] = []
        self._added = 0  # since the last merge

    def add(self, found: _Found) -> None:
        known, places = self._known, np.searchsorted(self._known.hashes, found.hashes)
        seen = places < len(known.hashes)
        seen[seen] = known.hashes[places[seen]] == found.hashes[seen]
        np.add.at(known.counts, places[seen], found.counts[seen])
        self._new.append(found.select(~seen))
        self._added += len(found.hashes)
        if self._added > min(_MERGE_EVERY, 4 * len(known.hashes)):
            self._merge()

    def totals(self) -> dict[str, int]:
        self._merge()
        written = self._known.codes.tobytes().decode("utf-32-le").replace("’", "'")
        spellings = written if self._cased else written.replace("İ", "i").lower()
        return dict(zip(spellings.split("\n")[:-1], self._known.counts.tolist(), strict=True))

    def _merge(self) -> None:
        every = joined([self._known, *self._new])
        self._new, self._added = [], 0
        _, firsts, places = np.unique(every.hashes, return_index=True, return_inverse=True)
        counts = np.bincount(places, every.counts).astype(np.int64)
        if len(counts) > self._capacity:
            kept = np.sort(np.argsort(-counts, kind="stable")[: self._capacity // 2])
            firsts, counts = firsts[kept], counts[kept]
        self._known = every.select(firsts)._replace(counts=counts)
