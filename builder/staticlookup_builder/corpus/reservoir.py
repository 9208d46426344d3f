"""Keeping, for each target, the contexts of lowest priority among those seen so far."""

from typing import NamedTuple

import numpy as np

from staticlookup._arrays import Array
from staticlookup_builder.runtime.ragged import ranges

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


class Findings(NamedTuple):
    """What some of a corpus holds."""

    picks: Picks
    texts: dict[int, str]  # by priority
    frequency: Array | int = 0  # of each target
    words: int = 0


class Reservoir:
    """Its size follows the quotas, not the corpus. A pick must be below its target's limit, and those only fall."""

    def __init__(self, quotas: Array, limits: Array | None = None) -> None:
        self.limits = np.where(quotas > 0, _OPEN, np.uint64(0)) if limits is None else limits.copy()
        self._quotas = quotas
        self._picks = [Picks.of(*[np.empty(0, np.uint64)] * 4)]
        self._pending = 0
        self._texts: dict[int, str] = {}
        self._most_texts = _MIN_PENDING
        self._frequency = np.zeros(len(quotas), np.int64)
        self._words = 0

    def add(self, found: Findings) -> bool:
        """Returns whether the limits may have fallen."""
        self._frequency += found.frequency
        self._words += found.words
        self._texts.update(found.texts)
        self._picks.append(found.picks.select(np.flatnonzero(found.picks.priority < self.limits[found.picks.target])))
        self._pending += len(self._picks[-1].target)
        if self._pending < max(_MIN_PENDING, len(self._picks[0].target) // 2) and len(self._texts) < self._most_texts:
            return False
        self._prune()
        return True

    def findings(self) -> Findings:
        """The picks are in order of target, then of priority."""
        self._most_texts = 0
        self._prune()
        return Findings(self._picks[0], self._texts, self._frequency, self._words)

    def _prune(self) -> None:
        picks = Picks(*map(np.concatenate, zip(*self._picks, strict=True)))
        order = _in_order(picks, len(self._quotas))
        target, priority = picks.target[order], picks.priority[order]
        # A context counts once for a target, by its first match.
        firsts = np.flatnonzero((np.diff(target, prepend=-1) != 0) | (priority != np.roll(priority, 1)))
        target = target[firsts]
        room = self._quotas[target] - ranks(target)
        last = np.flatnonzero(room == 1)
        self.limits[target[last]] = priority[firsts[last]]
        kept = picks.select(order[firsts[room > 0]])
        self._picks, self._pending = [kept], 0
        if len(self._texts) >= self._most_texts:
            priorities = np.sort(kept.priority)
            needed = priorities[np.flatnonzero(priorities[1:] != priorities[:-1])].tolist() + priorities[-1:].tolist()
            self._texts = {key: self._texts[key] for key in needed}
            self._most_texts = max(_MIN_PENDING, 2 * len(needed))


def ranks(sorted_groups: Array) -> Array:
    """Each entry's place in its group."""
    sizes = np.bincount(sorted_groups)
    return ranges(np.zeros_like(sizes), sizes)


def _in_order(picks: Picks, targets: int) -> Array:
    """`np.lexsort` by all four columns, several times faster: a target and a priority's top bits settle nearly all."""
    bits = max(targets.bit_length(), 1)
    keys = picks.target.astype(np.uint64) << np.uint64(64 - bits) | picks.priority >> np.uint64(bits)
    order = np.argsort(keys)
    keys = keys[order]
    as_before = np.zeros(len(keys) + 1, bool)
    as_before[1:-1] = keys[1:] == keys[:-1]
    tied = np.flatnonzero(as_before[1:] | as_before[:-1])
    order[tied] = order[tied][np.lexsort(picks.select(order[tied])[::-1])]
    return order
