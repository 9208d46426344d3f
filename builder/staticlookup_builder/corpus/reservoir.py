"""Keeping, for each target, the contexts of lowest priority among those seen so far."""

from typing import NamedTuple

import numpy as np

from staticlookup._arrays import Array
from staticlookup_builder.runtime.ragged import joined, ranks

_OPEN = np.uint64(2**64 - 1)
_MIN_PENDING = 200_000


class Picks(NamedTuple):
    """An entry to an occurrence. A context is known by its priority."""

    target: Array
    priority: Array
    start: Array
    end: Array

    @staticmethod
    def of(target: Array, priority: Array, start: Array, end: Array) -> "Picks":
        """In narrow types, since picks are copied often. No context is too long for them."""
        return Picks(target.astype(np.int32), priority, start.astype(np.int16), end.astype(np.int16))

    def select(self, chosen: Array) -> "Picks":
        return Picks(*(column[chosen] for column in self))


class Texts(NamedTuple):
    priority: Array
    text: Array  # of strings

    def of(self, picks: Picks) -> "Texts":
        """Those that the picks are in, once each and in order of priority."""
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
        self._frequency, self._words = np.zeros(len(quotas), np.int64), 0
        self._pending = self._pending_texts = 0

    def include(self, found: Findings) -> None:
        """Another reservoir's, whose limits may have been out of date."""
        self.count(found.frequency, found.words)
        wanted = np.flatnonzero(found.picks.priority < self.limits[found.picks.target])
        self.add(found.picks.select(wanted), found.texts)

    def count(self, frequency: Array, words: int) -> None:
        self._frequency += frequency
        self._words += words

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
        """All that is held, which may be more than the quotas: enough for another reservoir."""
        return Findings(joined(self._picks), joined(self._texts), self._frequency, self._words)

    def best(self) -> Findings:
        """The picks are in order of target, then of priority, and the texts in order of priority."""
        self._prune()
        return Findings(self._picks[0], joined(self._texts).of(self._picks[0]), self._frequency, self._words)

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
    """`np.lexsort` by all four columns, several times faster: a target and a priority's top bits settle nearly all."""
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
