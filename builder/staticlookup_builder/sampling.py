"""Choosing each target's contexts: those with the lowest seeded hash of their text.

That choice is the same however the corpus is split or ordered, drops duplicates, makes targets share contexts, and
nests: a target's first 10 of 50 are its sample of 10.
"""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from staticlookup._arrays import Array
from staticlookup_builder.corpus.matcher import Matcher
from staticlookup_builder.corpus.segment import MAX_CONTEXT_CHARS, window_around
from staticlookup_builder.corpus.tokens import CASES, Tokens
from staticlookup_builder.ragged import Ragged, pack_lines, ranges, unpack_lines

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


def sample_contexts(
    batches: Iterable[list[str]], targets: Sequence[Target], seed: int, preferred_length: tuple[int, int]
) -> Sample:
    """Contexts with more or fewer words than `preferred_length` are taken only when the others run out."""
    matcher = Matcher([spelling for target in targets for spelling in target.spellings])
    targets_of = _targets_by_cased_pattern(targets, matcher)
    reservoir = _Reservoir(np.array([target.quota for target in targets], np.int64))
    pattern_counts = np.zeros(len(targets_of.bounds) - 1, np.int64)
    patterns, linked = targets_of.expand(np.arange(len(pattern_counts)))
    pattern_limits = np.full(len(pattern_counts), _OPEN)

    words = 0
    for contexts in batches:
        tokens = Tokens(contexts)
        words += int(tokens.starts_with_letter.sum())
        matches = matcher.find(tokens)
        cased = matches.patterns * len(CASES) + tokens.cases(matches.starts, matches.ends)
        np.add.at(pattern_counts, cased, 1)
        priorities = _priorities(contexts, seed, preferred_length)
        context = tokens.context_of_tokens()[matches.tokens]
        # Most matches are of words whose quota has long been filled with lower hashes.
        hopeful = np.flatnonzero(priorities[context] < pattern_limits[cased])
        places, target = targets_of.expand(cased[hopeful])
        wanted = priorities[context[hopeful[places]]] < reservoir.limits[target]
        match, target = hopeful[places[wanted]], target[wanted]
        origin = tokens.context_starts[context[match]]
        picks = _Picks(target, priorities[context[match]], matches.starts[match] - origin, matches.ends[match] - origin)
        if reservoir.add(
            picks, {int(priorities[i]): contexts[i] for i in np.flatnonzero(np.bincount(context[match])).tolist()}
        ):
            pattern_limits[:] = 0
            np.maximum.at(pattern_limits, patterns, reservoir.limits[linked])

    return reservoir.sample(
        np.bincount(linked, pattern_counts[patterns], len(targets)).astype(np.int64), np.array([words])
    )


def _targets_by_cased_pattern(targets: Sequence[Target], matcher: Matcher) -> Ragged:
    patterns = iter(matcher.pattern_of.tolist())
    links = [
        (pattern * len(CASES) + case, number)
        for number, target in enumerate(targets)
        for pattern in {next(patterns) for _ in target.spellings}
        for case in target.cases
    ]
    owners, values = np.array(links, np.int64).reshape(-1, 2).T
    return Ragged.grouped(owners, values, matcher.pattern_count * len(CASES))


def _priorities(contexts: list[str], seed: int, preferred_length: tuple[int, int]) -> Array:
    salt = seed.to_bytes(8, "little")
    digests = b"".join([hashlib.blake2s(text.encode(), digest_size=8, salt=salt).digest() for text in contexts])
    words = np.array([text.count(" ") + 1 for text in contexts])
    unwanted = (words < preferred_length[0]) | (words > preferred_length[1])
    return np.frombuffer(digests, "<u8") >> np.uint64(1) | unwanted.astype(np.uint64) << np.uint64(63)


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

    def add(self, picks: _Picks, texts: dict[int, str]) -> bool:
        """Returns whether the limits moved."""
        self._picks.append(picks)
        self._texts |= texts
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
        kept = _Picks(*(column[order[room > 0]] for column in picks))
        self._picks, self._pending = [kept], 0
        self._texts = {
            key: self._texts[key]
            for key in priorities[np.bincount(place[order[room > 0]], minlength=len(priorities)) > 0].tolist()
        }
        return kept
