"""Retyped copies. A text is aligned only with the few that share a key with it, so the time is in proportion."""

from collections.abc import Iterator, Sequence
from itertools import filterfalse, islice
from zlib import crc32

import numpy as np

from staticlookup.documents._duplicates.compare import LONG_WORDS, Comparer, Text, copy_score
from staticlookup.documents._duplicates.typos import Typos
from staticlookup.documents._duplicates.wording import Wording, is_fact

_MOST_TO_A_KEY = 4
_MOST_READINGS = 12
_MULTIPLIERS = np.random.default_rng(0).integers(2**63, size=(5, 3), dtype=np.uint64) * 2 + 1


class Copies:
    """Each text in turn joins a group that it is a copy of, or starts one."""

    def __init__(
        self, texts: Sequence[Text], wording: Wording, typos: Typos, comparer: Comparer, threshold: float, exact: bool
    ) -> None:
        self._texts, self._typos, self._comparer, self._threshold = texts, typos, comparer, threshold
        self._is_weightless = wording.weightless.__contains__
        self._likeliest = {typo: words[0] for typo, words in typos.meant.items()}
        self._start = 0 if exact else -_MOST_TO_A_KEY
        self._groups: dict[int, tuple[int, ...]] = {}
        # A group is compared by its best spelt text, or `crad` would bring `card` and `crab` together.
        self._best_spelt: dict[int, int] = {}

    def join(self, position: int) -> tuple[int, float]:
        """The first text of its group, and its score with that."""
        text = self._texts[position]
        keys = list(map(hash, self._keys(text)))
        first, score = position, 1.0
        if self._groups.keys().isdisjoint(keys):
            self._groups.update(dict.fromkeys(keys, (first,)))
            return first, score
        for group in dict.fromkeys(group for key in keys for group in self._groups.get(key, ())):
            best = self._texts[self._best_spelt.get(group, group)]
            if self._comparer.is_copy(best, text) and (own := copy_score(self._texts[group], text)) >= self._threshold:
                first, score = group, own
                if text.words != best.words and self._slips(text) < self._slips(best):
                    self._best_spelt[group] = position
                break
        for key in keys:
            if first not in (groups := self._groups.get(key, ())):
                self._groups[key] = (*groups, first)[self._start :]
        return first, score

    def _slips(self, text: Text) -> int:
        return sum(word in self._typos.meant and not self._typos.is_real(word) for word in text.words)

    def _keys(self, text: Text) -> Iterator[object]:
        """Its letters: all of them, those of the words that have weight, and those with its typos mended."""
        words, meant = text.words, self._typos.meant
        if words:
            yield "".join(words)
        if not (weighty := "".join(filterfalse(self._is_weightless, words))):
            return
        yield weighty
        mended = words
        if doubtful := list(filter(meant.__contains__, words)):
            mended = tuple(map(self._likeliest.get, words, words))
            yield "".join(filterfalse(self._is_weightless, mended))
            others = ((words.index(word), other) for word in doubtful for other in meant[word][1:])
            for i, other in islice(others, _MOST_READINGS):
                yield "".join(filterfalse(self._is_weightless, (*mended[:i], other, *mended[i + 1 :])))
        if len(words) >= LONG_WORDS:
            yield from _min_hashes(list(filterfalse(self._is_weightless, mended)))


def _min_hashes(words: list[str]) -> Iterator[object]:
    """Keys that texts with nearly the same pairs of words are likely to share (Broder 1997). Each holds the text's
    numbers too, so that letters written on one form do not all meet."""
    facts = "".join(sorted(character for word in filter(is_fact, words) for character in word if character.isdigit()))
    hashes = np.array([0, *(crc32(word.encode(errors="replace")) for word in words)], np.uint64)
    pairs = hashes[:-1] << np.uint64(32) | hashes[1:]
    for band in _MULTIPLIERS:
        yield facts, *(band[:, None] * pairs).min(axis=1, initial=2**64 - 1).tolist()
