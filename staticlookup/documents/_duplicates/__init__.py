"""Duplicates, in three passes: identical texts, retyped copies, and below the usual threshold texts in other words.

Each text in turn joins an earlier one that was kept, or is kept itself. It is compared with only a few, and no list of
pairs is made, so many texts that are all alike cost no more than as many different ones.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import filterfalse, islice
from typing import Any
from zlib import crc32

import numpy as np

from staticlookup._files.progress import progress_bar
from staticlookup._maths.linalg import Floats, blocks, unit
from staticlookup._search.approximate import faiss_can_load, faiss_threads, one_faiss_thread
from staticlookup._search.exact import Neighbours, nearest_rows
from staticlookup._search.kmeans import KMeans
from staticlookup._search.threads import spread
from staticlookup._table import Table
from staticlookup.documents._duplicates.compare import LONG_WORDS, REWORDING_SCORE, Comparer, Text, copy_score
from staticlookup.documents._duplicates.wording import Words, is_fact
from staticlookup.documents._results import Duplicate, DuplicateGroup

# The position of the text that one joins, or else its own, and its score with that.
Joined = tuple[int, float]

_MOST_TO_A_KEY = 4
_MOST_READINGS = 12
_MULTIPLIERS = np.random.default_rng(0).integers(2**63, size=(5, 3), dtype=np.uint64) * 2 + 1

_MOST_COMPARED_IN_FULL = 30_000
_STEP = 1024
_CANDIDATES = 4
_PROBED_LISTS = 4
_LISTS_TO_A_ROOT = 2
_ROWS_TO_A_CENTRE = 25
_KMEANS_ROUNDS = 10


def find_duplicates(
    table: Table, written: Sequence[str], threshold: float, exact: bool, progress: bool
) -> list[DuplicateGroup]:
    positions = {text: position for position, text in enumerate(dict.fromkeys(written))}
    comparer = Comparer(table, positions)
    copies = _join_copies(comparer, threshold, exact)
    joined: list[Joined] = []
    with progress_bar("comparing", len(positions), " texts", is_shown=progress) as bar:
        while step := list(islice(copies, _STEP)):
            joined += step
            bar.update(len(step))
    if threshold <= REWORDING_SCORE:
        kept = [position for position, (first, _) in enumerate(joined) if first == position]
        moved = dict(_reworded(table, comparer, kept, threshold, exact, progress))
        joined = [moved.get(first, (first, score)) for first, score in joined]
    firsts = [joined[positions[text]][0] for text in written]
    groups: dict[int, list[Duplicate]] = {first: [] for first, count in Counter(firsts).items() if count > 1}
    for index, (text, first) in enumerate(zip(written, firsts, strict=True)):
        if first in groups:
            groups[first].append(Duplicate(index, joined[positions[text]][1], positions[text] == first))
    return list(map(DuplicateGroup, groups.values()))


def _reworded(
    table: Table, comparer: Comparer, kept: list[int], threshold: float, exact: bool, progress: bool
) -> Iterator[tuple[int, Joined]]:
    """Each kept text that joins another, with that one and its score. Short texts meet only if their facts agree."""
    by_facts: dict[tuple[str, ...] | None, list[int]] = {}
    for position in kept:
        words = comparer.texts[position].words
        by_facts.setdefault(tuple(filter(is_fact, words)) if len(words) < LONG_WORDS else None, []).append(position)
    sets = [positions for positions in by_facts.values() if len(positions) > 1]
    with progress_bar("comparing meanings", sum(map(len, sets)), " texts", is_shown=progress) as bar:
        for positions in sets:
            own = [comparer.texts[position] for position in positions]

            def score(first: int, second: int, cosine: float, own: list[Text] = own) -> float:
                return comparer.rewording_score(own[first], own[second], cosine, threshold)

            vectors = table.encode([text.written for text in own])
            for row, (first, value) in enumerate(join_rewordings(vectors, score, threshold, exact)):
                bar.update()
                if first != row:
                    yield positions[row], (positions[first], value)


def _join_copies(comparer: Comparer, threshold: float, exact: bool) -> Iterator[Joined]:
    """Joins retyped copies. A text is aligned only with the groups that share one of its keys."""
    texts, typos = comparer.texts, comparer.typos
    keys_of, newest = _key_maker(comparer), slice(0 if exact else -_MOST_TO_A_KEY, None)
    groups: dict[int, tuple[int, ...]] = {}
    # A group is compared by its best spelt text, or `crad` would bring `card` and `crab` together.
    best_spelt: dict[int, Text] = {}
    for position, text in enumerate(texts):
        keys = list(map(hash, keys_of(text.words)))
        first, score = position, 1.0
        if groups.keys().isdisjoint(keys):  # most share no key
            groups.update(dict.fromkeys(keys, (first,)))
            yield first, score
            continue
        for group in dict.fromkeys(group for key in keys for group in groups.get(key, ())):
            best = best_spelt.get(group, texts[group])
            if comparer.is_copy(best, text) and (own := copy_score(texts[group], text)) >= threshold:
                first, score = group, own
                if text.words != best.words and typos.count_in(text.words) < typos.count_in(best.words):
                    best_spelt[group] = text
                break
        for key in keys:
            if first not in (sharing := groups.get(key, ())):
                groups[key] = (*sharing, first)[newest]
        yield first, score


def _key_maker(comparer: Comparer) -> Callable[[Words], Iterator[object]]:
    is_weightless, meant = comparer.wording.weightless.__contains__, comparer.typos.meant
    likeliest = {typo: words[0] for typo, words in meant.items()}

    def keys(words: Words) -> Iterator[object]:
        """A text's letters: all of them, those of the words that have weight, and those with its typos corrected."""
        if words:
            yield "".join(words)
        if not (weighty := "".join(filterfalse(is_weightless, words))):
            return
        yield weighty
        corrected = words
        if misspelt := list(filter(meant.__contains__, words)):
            corrected = tuple(map(likeliest.get, words, words))
            yield "".join(filterfalse(is_weightless, corrected))
            others = ((words.index(word), other) for word in misspelt for other in meant[word][1:])
            for i, other in islice(others, _MOST_READINGS):
                yield "".join(filterfalse(is_weightless, (*corrected[:i], other, *corrected[i + 1 :])))
        if len(words) >= LONG_WORDS:
            yield from _min_hashes(list(filterfalse(is_weightless, corrected)))

    return keys


def _min_hashes(words: list[str]) -> Iterator[object]:
    """Keys that texts with nearly the same pairs of words are likely to share (Broder 1997). Each holds the text's
    numbers too, so that letters written on one form do not all meet."""
    facts = "".join(sorted(character for word in filter(is_fact, words) for character in word if character.isdigit()))
    hashes = np.array([0, *(crc32(word.encode(errors="replace")) for word in words)], np.uint64)
    pairs = hashes[:-1] << np.uint64(32) | hashes[1:]
    for band in _MULTIPLIERS:
        yield facts, *(band[:, None] * pairs).min(axis=1, initial=2**64 - 1).tolist()


def join_rewordings(
    vectors: Floats, score: Callable[[int, int, float], float], threshold: float, exact: bool
) -> Iterator[Joined]:
    """Joins each text to the nearest kept one that it does not disagree with. `score` takes two and their cosine."""
    is_exact = exact or len(vectors) <= _MOST_COMPARED_IN_FULL or not faiss_can_load()
    kept = _KeptInFull(vectors) if is_exact else _KeptInLists(vectors)
    kept_rows: list[int] = []
    for step in blocks(len(vectors), _STEP):
        batch = vectors[step]
        near: list[list[tuple[float, int]]] = [[] for _ in batch]
        if kept_rows:
            positions, cosines = kept.nearest(batch)
            for i, rank in np.argwhere(cosines >= threshold).tolist():
                near[i].append((float(cosines[i, rank]), kept_rows[positions[i, rank]]))
        among, is_kept = batch @ batch.T, np.zeros(len(batch), bool)
        for i, row in enumerate(range(step.start, step.stop)):
            close = np.flatnonzero(is_kept & (among[i] >= threshold))
            near[i] += [
                (float(among[i, j]), step.start + int(j)) for j in close[np.argsort(-among[i, close])][:_CANDIDATES]
            ]
            scored = ((other, score(other, row, cosine)) for cosine, other in sorted(near[i])[::-1][:_CANDIDATES])
            joined = next((each for each in scored if each[1] >= threshold), (row, 1.0))
            is_kept[i] = joined[0] == row
            yield joined
        kept.add(batch[is_kept])
        kept_rows += (step.start + np.flatnonzero(is_kept)).tolist()


class _KeptInFull:
    """Compares a text with every one that was kept."""

    def __init__(self, vectors: Floats) -> None:
        self._vectors = np.empty_like(vectors)
        self._count = 0

    def add(self, vectors: Floats) -> None:
        self._vectors[self._count : self._count + len(vectors)] = vectors
        self._count += len(vectors)

    def nearest(self, queries: Floats) -> Neighbours:
        return nearest_rows(queries, self._vectors[: self._count], _CANDIDATES, cosine=False)


class _KeptInLists:
    """Sorts the kept texts into lists by k-means, and compares a text with those in its nearest few lists."""

    def __init__(self, vectors: Floats) -> None:
        import faiss

        lists = _LISTS_TO_A_ROOT * math.isqrt(len(vectors))
        sample = vectors[np.random.default_rng(0).permutation(len(vectors))[: lists * _ROWS_TO_A_CENTRE]]
        centres = faiss.IndexFlatIP(sample.shape[1])
        centres.add(unit(KMeans.from_centres(sample, sample[:lists], _KMEANS_ROUNDS).centres))
        self._index: Any = faiss.IndexIVFFlat(centres, sample.shape[1], lists, faiss.METRIC_INNER_PRODUCT)
        self._index.nprobe = _PROBED_LISTS
        # Texts with one vector would fill one list.
        self._index.max_codes = 4 * _PROBED_LISTS * len(vectors) // lists

    def add(self, vectors: Floats) -> None:
        with one_faiss_thread():
            self._index.add(vectors)

    def nearest(self, queries: Floats) -> Neighbours:
        def search(share: Floats) -> Any:
            with one_faiss_thread():
                return self._index.search(share, _CANDIDATES)

        found = spread(search, np.array_split(queries, min(faiss_threads(), len(queries))), faiss_threads())
        cosines, positions = map(np.concatenate, zip(*found, strict=True))
        return positions, cosines
