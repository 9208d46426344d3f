"""Choosing each target's contexts: those with the lowest seeded hash of their text.

That choice is the same however the corpus is split or ordered, drops duplicates, makes targets share contexts, and
nests: a target's first 10 of 50 are its sample of 10.
"""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from itertools import repeat
from typing import NamedTuple

import numpy as np

from staticlookup._arrays import Array
from staticlookup_builder.corpus.matcher import Matcher, Matches
from staticlookup_builder.corpus.segment import MAX_CONTEXT_CHARS, window_around
from staticlookup_builder.corpus.tokens import CASES, Tokens
from staticlookup_builder.runtime.ragged import Ragged, pack_lines, ranges, unpack_lines
from staticlookup_builder.runtime.read_ahead import read_ahead

_OPEN = np.uint64(2**64 - 1)
_MIN_PENDING = 200_000


class Target(NamedTuple):
    """Something to sample contexts for, under any of its spellings."""

    spellings: tuple[str, ...]
    quota: int
    cases: tuple[int, ...] = tuple(CASES)


@dataclass(frozen=True)
class Sample:
    """One entry of `target`, `text`, `start` and `end` to an occurrence; in order of target, then of rank."""

    texts: list[str]
    target: Array
    text: Array
    start: Array
    end: Array
    frequency: Array  # of each target, in the whole corpus
    corpus_words: Array  # a single number

    @property
    def rank(self) -> Array:
        return _ranks(self.target)

    def to_tensors(self) -> dict[str, Array]:
        return {field.name: getattr(self, field.name) for field in fields(self)} | {"texts": pack_lines(self.texts)}

    @staticmethod
    def from_tensors(tensors: dict[str, Array]) -> "Sample":
        return Sample(unpack_lines(tensors["texts"]), *(tensors[field.name] for field in fields(Sample)[1:]))

    def in_windows(self, words: int) -> "Sample":
        """Each occurrence with no more than `words` words on either side."""
        windows: dict[str, int] = {}
        text, shift = np.empty_like(self.text), np.empty_like(self.start)
        for i, (source, start, end) in enumerate(
            zip(self.text.tolist(), self.start.tolist(), self.end.tolist(), strict=True)
        ):
            left, right = window_around(self.texts[source], start, end, words)
            text[i], shift[i] = windows.setdefault(self.texts[source][left:right], len(windows)), left
        return Sample(
            list(windows), self.target, text, self.start - shift, self.end - shift, self.frequency, self.corpus_words
        )


class _Picks(NamedTuple):
    target: Array
    priority: Array
    start: Array
    end: Array


class _Scanned(NamedTuple):
    """`origins` and `priorities` have an entry to a context; `pattern` (with its case) and `context`, to a match."""

    contexts: list[str]
    origins: Array
    priorities: Array
    words: int
    matches: Matches
    pattern: Array
    context: Array


def sample_contexts(
    batches: Iterable[list[str]], targets: Sequence[Target], seed: int, preferred_length: tuple[int, int]
) -> Sample:
    return Sampler(targets, seed, preferred_length).sample(batches)


class Sampler:
    """Contexts with more or fewer words than `preferred_length` are taken only when the others run out."""

    def __init__(self, targets: Sequence[Target], seed: int, preferred_length: tuple[int, int]) -> None:
        self._matcher = Matcher([spelling for target in targets for spelling in target.spellings])
        self._targets_of = _targets_by_cased_pattern(targets, self._matcher)
        self._quotas = np.array([target.quota for target in targets], np.int64)
        self._seed = seed
        self._preferred_length = preferred_length

    def sample(self, batches: Iterable[list[str]]) -> Sample:
        targets_of, reservoir = self._targets_of, _Reservoir(self._quotas)
        pattern_counts = np.zeros(len(targets_of.bounds) - 1, np.int64)
        patterns, linked = targets_of.expand(np.arange(len(pattern_counts)))
        pattern_limits = np.full(len(pattern_counts), _OPEN)

        corpus_words = 0
        for batch in read_ahead(
            _scan(contexts, self._matcher, self._seed, self._preferred_length) for contexts in batches
        ):
            corpus_words += batch.words
            np.add.at(pattern_counts, batch.pattern, 1)
            priority = batch.priorities[batch.context]
            # Most matches are of words whose quota has long been filled with lower hashes.
            hopeful = np.flatnonzero(priority < pattern_limits[batch.pattern])
            places, target = targets_of.expand(batch.pattern[hopeful])
            wanted = priority[hopeful[places]] < reservoir.limits[target]
            match, target = hopeful[places[wanted]], target[wanted]
            origin = batch.origins[batch.context[match]]
            picks = _Picks(
                target, priority[match], batch.matches.starts[match] - origin, batch.matches.ends[match] - origin
            )
            used = np.flatnonzero(np.bincount(batch.context[match]))
            texts = zip(batch.priorities[used].tolist(), map(batch.contexts.__getitem__, used.tolist()), strict=True)
            if reservoir.add(picks, texts):
                pattern_limits[:] = 0
                np.maximum.at(pattern_limits, patterns, reservoir.limits[linked])

        return reservoir.sample(
            np.bincount(linked, pattern_counts[patterns], len(self._quotas)).astype(np.int64), np.array([corpus_words])
        )

    def merge(self, samples: Iterable[Sample]) -> Sample:
        """The sample of a corpus, from those of its parts."""
        reservoir = _Reservoir(self._quotas)
        frequency, corpus_words = np.zeros(len(self._quotas), np.int64), np.zeros(1, np.int64)
        for part in samples:
            priorities = _priorities(part.texts, self._seed, self._preferred_length)
            picks = _Picks(part.target, priorities[part.text], part.start, part.end)
            wanted = picks.priority < reservoir.limits[picks.target]
            reservoir.add(
                _Picks(*(column[wanted] for column in picks)), zip(priorities.tolist(), part.texts, strict=True)
            )
            frequency += part.frequency
            corpus_words += part.corpus_words
        return reservoir.sample(frequency, corpus_words)

    def count(self, contexts: list[str]) -> Array:
        """How many of `contexts` hold each target."""
        scanned, size = _scan(contexts, self._matcher, self._seed, self._preferred_length), len(self._quotas)
        places, target = self._targets_of.expand(scanned.pattern)
        return np.bincount(np.unique(scanned.context[places] * size + target) % size, minlength=size)


def _scan(contexts: list[str], matcher: Matcher, seed: int, preferred_length: tuple[int, int]) -> _Scanned:
    tokens = Tokens(contexts)
    matches = matcher.find(tokens)
    return _Scanned(
        contexts,
        tokens.context_starts,
        _priorities(contexts, seed, preferred_length),
        int(np.count_nonzero(tokens.starts_with_letter)),
        matches,
        matches.patterns * len(CASES) + tokens.cases_in_context(matches.tokens, matches.ends),
        tokens.context_of_tokens()[matches.tokens],
    )


def _targets_by_cased_pattern(targets: Sequence[Target], matcher: Matcher) -> Ragged:
    owners = np.repeat(np.arange(len(targets)), [len(target.spellings) for target in targets])
    links = np.unique(owners * matcher.pattern_count + matcher.pattern_of)
    owners, patterns = np.divmod(links, matcher.pattern_count)
    places, cases = Ragged.of([target.cases for target in targets]).expand(owners)
    return Ragged.grouped(patterns[places] * len(CASES) + cases, owners[places], matcher.pattern_count * len(CASES))


def _priorities(contexts: list[str], seed: int, preferred_length: tuple[int, int]) -> Array:
    seeded = hashlib.blake2s(digest_size=8, salt=seed.to_bytes(8, "little"))
    digests = bytearray()
    for text in contexts:
        state = seeded.copy()  # cheaper than setting one up
        state.update(text.encode())
        digests += state.digest()
    words = np.fromiter(map(str.count, contexts, repeat(" ")), np.int64, len(contexts)) + 1
    unwanted = (words < preferred_length[0]) | (words > preferred_length[1])
    return np.asarray(np.frombuffer(digests, "<u8") >> np.uint64(1) | unwanted.astype(np.uint64) << np.uint64(63))


def _ranks(sorted_groups: Array) -> Array:
    sizes = np.bincount(sorted_groups)
    return ranges(np.zeros_like(sizes), sizes)


class _Reservoir:
    """The best picks so far. Its size follows the quotas, not the corpus."""

    def __init__(self, quotas: Array) -> None:
        self.limits = np.where(quotas > 0, _OPEN, np.uint64(0))  # a pick must be below its target's limit
        self._quotas = quotas
        self._picks = [_Picks(*(np.empty(0, dtype) for dtype in (np.int64, np.uint64, np.int64, np.int64)))]
        self._pending = 0
        self._texts: dict[int, str] = {}

    def add(self, picks: _Picks, texts: Iterable[tuple[int, str]]) -> bool:
        """Returns whether the limits moved."""
        self._picks.append(picks)
        self._texts.update(texts)
        self._pending += len(picks.target)
        if self._pending < max(_MIN_PENDING, len(self._picks[0].target) // 2):
            return False
        self._prune()
        return True

    def sample(self, frequency: Array, corpus_words: Array) -> Sample:
        picks = self._prune()
        priorities, text = np.unique(picks.priority, return_inverse=True)
        return Sample(
            [self._texts[key] for key in priorities.tolist()],
            picks.target,
            text,
            picks.start,
            picks.end,
            frequency,
            corpus_words,
        )

    def _prune(self) -> _Picks:
        picks = _Picks(*map(np.concatenate, zip(*self._picks, strict=True)))
        priorities, place = np.unique(picks.priority, return_inverse=True)
        # A context counts once for a target, by its first match. Ties keep the matcher's order, shortest first.
        order = np.argsort((picks.target * len(priorities) + place) * MAX_CONTEXT_CHARS + picks.start, kind="stable")
        target, priority = picks.target[order], picks.priority[order]
        distinct = (np.diff(target, prepend=-1) != 0) | (priority != np.roll(priority, 1))
        order, target, priority = order[distinct], target[distinct], priority[distinct]
        room = self._quotas[target] - _ranks(target)
        self.limits[target[room == 1]] = priority[room == 1]
        order = order[room > 0]
        kept = _Picks(*(column[order] for column in picks))
        self._picks, self._pending = [kept], 0
        needed = priorities[np.bincount(place[order], minlength=len(priorities)) > 0]
        if len(self._texts) > 2 * len(needed):
            self._texts = {key: self._texts[key] for key in needed.tolist()}
        return kept
