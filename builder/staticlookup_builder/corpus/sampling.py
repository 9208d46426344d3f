"""Choosing each target's contexts: those with the lowest seeded hash of their text.

That choice is the same however the corpus is split or ordered, drops duplicates, makes targets share contexts, and
nests: a target's first 10 of 50 are its sample of 10.
"""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from staticlookup._maths.linalg import Array
from staticlookup_builder.corpus.stream import Corpus, CorpusPart, Splitter, window_around
from staticlookup_builder.corpus.tokens import CASES, Matcher, Matches, Tokens
from staticlookup_builder.runtime.processes import Scanners, read_ahead
from staticlookup_builder.runtime.ragged import Ragged, joined, pack_lines, ranks, unpack_lines

_OPEN = np.uint64(2**64 - 1)
_MIN_PENDING = 200_000

_BATCH_TEXTS = 2048


class Picks(NamedTuple):
    """An entry to an occurrence. A context is known by its priority."""

    target: Array
    priority: Array
    start: Array
    end: Array

    @staticmethod
    def of(target: Array, priority: Array, start: Array, end: Array) -> "Picks":
        """Uses narrow types, since picks are copied often. No context is too long for them."""
        return Picks(target.astype(np.int32), priority, start.astype(np.int16), end.astype(np.int16))

    def select(self, chosen: Array) -> "Picks":
        return Picks(*(column[chosen] for column in self))


class Texts(NamedTuple):
    priority: Array
    text: Array  # of strings

    def of(self, picks: Picks) -> "Texts":
        """Gives those that the picks are in, once each and in order of priority."""
        priorities = np.sort(picks.priority)
        priorities = priorities[np.diff(priorities, prepend=_OPEN) != 0]
        order = np.argsort(self.priority)
        return Texts(priorities, self.text[order[np.searchsorted(self.priority[order], priorities)]])


class Findings(NamedTuple):
    """What some of a corpus holds."""

    picks: Picks
    texts: Texts
    frequency: Array  # of each target
    words: int


class Reservoir:
    """Its size follows the quotas, not the corpus. A pick must be below its target's limit, and those only fall."""

    def __init__(self, quotas: Array, limits: Array | None = None) -> None:
        self.limits = np.where(quotas > 0, _OPEN, np.uint64(0)) if limits is None else limits.copy()
        self._quotas = quotas
        self._picks = [Picks.of(*[np.empty(0, np.uint64)] * 4)]
        self._texts = [Texts(np.empty(0, np.uint64), np.empty(0, object))]
        self.frequency, self.words = np.zeros(len(quotas), np.int64), 0
        self._pending = self._pending_texts = 0

    def include(self, found: Findings) -> None:
        """Takes another reservoir's, whose limits may have been out of date."""
        self.frequency += found.frequency
        self.words += found.words
        wanted = np.flatnonzero(found.picks.priority < self.limits[found.picks.target])
        self.add(found.picks.select(wanted), found.texts)

    def add(self, picks: Picks, texts: Texts) -> bool:
        """Returns whether the limits may have fallen."""
        self._picks.append(picks)
        self._texts.append(texts)
        self._pending += len(picks.target)
        self._pending_texts += len(texts.text)
        if self._pending_texts > max(_MIN_PENDING, 2 * len(self._texts[0].text)):
            self._texts, self._pending_texts = [joined(self._texts).of(joined(self._picks))], 0
        if self._pending < max(_MIN_PENDING, len(self._picks[0].target) // 2):
            return False
        self._prune()
        return True

    def findings(self) -> Findings:
        """Gives all that is held, which may be more than the quotas: enough for another reservoir."""
        return Findings(joined(self._picks), joined(self._texts), self.frequency, self.words)

    def best(self) -> Findings:
        """The picks are in order of target, then of priority, and the texts in order of priority."""
        self._prune()
        return Findings(self._picks[0], joined(self._texts).of(self._picks[0]), self.frequency, self.words)

    def _prune(self) -> None:
        picks = joined(self._picks)
        order = _in_order(picks, len(self._quotas))
        target, priority = picks.target[order], picks.priority[order]
        # A context counts once for a target, by its first match.
        firsts = np.flatnonzero((np.diff(target, prepend=-1) != 0) | (priority != np.roll(priority, 1)))
        target = target[firsts]
        room = self._quotas[target] - ranks(target)
        last = np.flatnonzero(room == 1)
        self.limits[target[last]] = priority[firsts[last]]
        self._picks, self._pending = [picks.select(order[firsts[room > 0]])], 0


def _in_order(picks: Picks, targets: int) -> Array:
    """Sorts by all four columns, faster than `np.lexsort`: a target and a priority's top bits settle nearly all."""
    target_bits, place_bits = max(targets.bit_length(), 1), np.uint64(len(picks.target).bit_length())
    keys = picks.target.astype(np.uint64) << np.uint64(64 - target_bits) | picks.priority >> np.uint64(target_bits)
    # With their places in the low bits, since sorting is much faster than argsort.
    keys = np.sort(keys >> place_bits << place_bits | np.arange(len(keys), dtype=np.uint64))
    order: Array = (keys & (np.uint64(1) << place_bits) - np.uint64(1)).view(np.int64)
    keys >>= place_bits
    as_before = np.zeros(len(keys) + 1, bool)
    as_before[1:-1] = keys[1:] == keys[:-1]
    tied = np.flatnonzero(as_before[1:] | as_before[:-1])
    order[tied] = order[tied][np.lexsort(picks.select(order[tied])[::-1])]
    return order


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

    @staticmethod
    def of(found: Findings) -> "Sample":
        picks = found.picks
        text = np.unique(picks.priority, return_inverse=True)[1]
        target, start, end = (column.astype(np.int64) for column in (picks.target, picks.start, picks.end))
        return Sample(found.texts.text.tolist(), target, text, start, end, found.frequency, np.array([found.words]))

    @property
    def rank(self) -> Array:
        return ranks(self.target)

    def select(self, chosen: Array) -> "Sample":
        """Keeps some of the occurrences, with only the texts that they need."""
        used, text = np.unique(self.text[chosen], return_inverse=True)
        texts, target = [self.texts[i] for i in used.tolist()], self.target[chosen]
        return replace(self, texts=texts, target=target, text=text, start=self.start[chosen], end=self.end[chosen])

    def to_tensors(self) -> dict[str, Array]:
        return {field.name: getattr(self, field.name) for field in fields(self)} | {"texts": pack_lines(self.texts)}

    @staticmethod
    def from_tensors(tensors: dict[str, Array]) -> "Sample":
        return Sample(unpack_lines(tensors["texts"]), *(tensors[field.name] for field in fields(Sample)[1:]))

    def in_windows(self, words: int) -> "Sample":
        """Gives each occurrence no more than `words` words on either side."""
        windows: dict[str, int] = {}
        text, shift = np.empty_like(self.text), np.empty_like(self.start)
        for i, (source, start, end) in enumerate(
            zip(self.text.tolist(), self.start.tolist(), self.end.tolist(), strict=True)
        ):
            left, right = window_around(self.texts[source], start, end, words)
            text[i], shift[i] = windows.setdefault(self.texts[source][left:right], len(windows)), left
        return replace(self, texts=list(windows), text=text, start=self.start - shift, end=self.end - shift)


def is_preferred(spaces: Array, preferred_length: tuple[int, int]) -> Array:
    """Tells which contexts are, given how many spaces each has."""
    return np.asarray((spaces + 1 >= preferred_length[0]) & (spaces + 1 <= preferred_length[1]))


class Sampler:
    """Contexts with more or fewer words than `preferred_length` are taken only when the others run out."""

    def __init__(self, targets: Sequence[Target], seed: int, preferred_length: tuple[int, int]) -> None:
        self._matcher = Matcher([spelling for target in targets for spelling in target.spellings])
        self._targets_of = _targets_by_pattern(targets, self._matcher)
        self._takes_case = np.zeros((len(targets), len(CASES)), bool)
        self._takes_case[Ragged.of([target.cases for target in targets]).expand(np.arange(len(targets)))] = True
        self.quotas = np.array([target.quota for target in targets], np.int64)
        self._seed = seed
        self._preferred_length = preferred_length

    def search(self, batches: Iterable[list[str]], limits: Array | None = None) -> Reservoir:
        """`limits` are those of a reservoir that holds other parts of the corpus; what it would refuse is left out."""
        reservoir, fallen = Reservoir(self.quotas, limits), True
        pattern_counts = np.zeros((self._matcher.pattern_count, len(CASES)), np.int64)
        patterns, linked = self._targets_of.expand(np.arange(len(pattern_counts)))
        for contexts in batches:
            if fallen:
                pattern_limits = np.zeros(len(pattern_counts), np.uint64)
                np.maximum.at(pattern_limits, patterns, reservoir.limits[linked])
            tokens = Tokens(contexts)
            reservoir.words += int(np.count_nonzero(tokens.starts_with_letter))
            singles, phrases = self._matcher.find_by_length(tokens)
            for matches in (singles, phrases):
                np.add.at(pattern_counts.reshape(-1), matches.patterns * len(CASES) + matches.cases, 1)
            priorities = self._priorities(contexts, tokens)
            # Most matches are of words whose quota has long been filled with lower hashes.
            at_tokens = np.repeat(priorities, np.diff(tokens.first_tokens))
            singles = singles.select(at_tokens < pattern_limits.take(singles.patterns))
            phrases = phrases.select(at_tokens[phrases.first] < pattern_limits[phrases.patterns])
            hopeful = joined([singles, phrases])
            fallen = reservoir.add(*self._candidates(contexts, priorities, tokens, hopeful, reservoir.limits))
        counts = np.einsum("ij,ij->i", pattern_counts.take(patterns, axis=0), self._takes_case.take(linked, axis=0))
        reservoir.frequency = np.bincount(linked, counts, len(self.quotas)).astype(np.int64)
        return reservoir

    def count(self, contexts: list[str]) -> Array:
        """Counts how many of `contexts` hold each target."""
        tokens, size = Tokens(contexts), len(self.quotas)
        matches = self._matcher.find(tokens)
        match, target = self._targets(matches)
        context = tokens.context_of_tokens()[matches.first[match]]
        return np.bincount(np.unique(context * size + target) % size, minlength=size)

    def _priorities(self, contexts: list[str], tokens: Tokens) -> Array:
        unwanted = (~is_preferred(tokens.spaces_in_contexts(), self._preferred_length)).astype(np.uint64)
        return np.asarray(_hashes(contexts, self._seed) >> np.uint64(1) | unwanted << np.uint64(63))

    def _targets(self, matches: Matches) -> tuple[Array, Array]:
        """Gives each match's place, and its target, as often as it has targets."""
        match, target = self._targets_of.expand(matches.patterns)
        taken = np.flatnonzero(self._takes_case.reshape(-1)[target * len(CASES) + matches.cases[match]])
        return match[taken], target[taken]

    def _candidates(
        self, contexts: list[str], priorities: Array, tokens: Tokens, matches: Matches, limits: Array
    ) -> tuple[Picks, Texts]:
        match, target = self._targets(matches)
        context = tokens.context_of_tokens()[matches.first][match]
        wanted = np.flatnonzero(priorities[context] < limits[target])
        match, target, context = match[wanted], target[wanted], context[wanted]
        origin = tokens.context_starts[context]
        start, end = tokens.starts[matches.first[match]] - origin, tokens.ends[matches.last[match]] - origin
        used = np.flatnonzero(np.bincount(context))
        texts = Texts(priorities[used], np.fromiter(map(contexts.__getitem__, used.tolist()), object, len(used)))
        return Picks.of(target, priorities[context], start, end), texts


def sample_corpus(corpus: Corpus, sampler: Sampler, scanners: Scanners | None) -> Sample:
    """Each part goes out with the limits that the earlier ones have set, so that little of it has to come back."""
    purpose = "sampling contexts"
    if not scanners:
        return Sample.of(sampler.search(corpus.batches(purpose)).best())
    with corpus.scan(purpose) as (splitter, advance):
        search = partial(_search_part, sampler=sampler, sentences=splitter.sentences)
        reservoir = Reservoir(sampler.quotas)
        parts = read_ahead(corpus.whole.divided(scanners.processes, advance), 1)
        tasks = ((part, reservoir.limits.copy()) for part in parts)
        for findings, theirs, file_bytes in scanners.as_finished(search, tasks):
            reservoir.include(findings)
            splitter.include(theirs)
            advance(file_bytes)
        return Sample.of(reservoir.best())


def _search_part(task: tuple[CorpusPart, Array], sampler: Sampler, sentences: bool) -> tuple[Findings, Splitter, int]:
    (part, limits), splitter = task, Splitter(sentences)
    findings = sampler.search(splitter.batches(part.passages()), limits).findings()
    return findings, splitter, sum(file.size for file in part.files)


def sample_texts(texts: list[str], targets: Sequence[Target], seed: int, preferred_length: tuple[int, int]) -> Sample:
    batches = (texts[start : start + _BATCH_TEXTS] for start in range(0, len(texts), _BATCH_TEXTS))
    return Sample.of(Sampler(targets, seed, preferred_length).search(batches).best())


def _targets_by_pattern(targets: Sequence[Target], matcher: Matcher) -> Ragged:
    owners = np.repeat(np.arange(len(targets)), [len(target.spellings) for target in targets])
    links = np.unique(owners * matcher.pattern_count + matcher.pattern_of)
    owners, patterns = np.divmod(links, matcher.pattern_count)
    return Ragged.grouped(patterns, owners, matcher.pattern_count)


def _hashes(contexts: list[str], seed: int) -> Array:
    seeded = hashlib.blake2s(digest_size=8, salt=seed.to_bytes(8, "little")).copy  # cheaper than setting one up
    digests = []
    for text in map(str.encode, contexts):
        state = seeded()
        state.update(text)
        digests.append(state.digest())
    return np.frombuffer(b"".join(digests), "<u8")
