"""Which words of some texts may be misspellings of which others. Two real words never are: form and from."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import filterfalse

from rapidfuzz.distance import OSA, Prefix

from staticlookup._lookup.lexicon import LONGEST_WORD, WordLexicon
from staticlookup._text.languages import NEGATIONS
from staticlookup._text.normalise import unaccented
from staticlookup.documents._duplicates.wording import MARKERS, is_fact

# Any short code is an edit away from some word, so a short word must be common. By length, its share of running text.
_LEAST_SHARE = {1: 1.0, 2: 3e-4, 3: 3e-4, 4: 1e-5}
_FULL_VOCABULARY = 20_000  # a smaller table lacks too many real words for that to be a sign
_LONG_WORD = 6
_HABIT = 3
_FAR_COMMONER = 5
_REPEATED = re.compile(r"(.)(?=\1)")


class Typos:
    def __init__(self, lexicon: WordLexicon, counts: Counter[str]) -> None:
        self._lexicon, self._words = lexicon, lexicon.part
        self.is_real, self.is_name = cache(self._is_real), cache(self._is_name)
        self._frequencies, self._counts = cache(self._frequencies_by_case), counts
        self._running_words = lexicon.weights.corpus_size or 1
        self.meant = self._likeliest(counts)

    def is_typo(self, first: str, second: str) -> bool:
        """Whether one is a typo for the other, or its other spelling."""
        return second in self.meant.get(first, ()) or first in self.meant.get(second, ())

    def is_typo_in_a_name(self, first: str, second: str) -> bool:
        return self._stands_for(first, second, has_capital=True) or self._stands_for(second, first, has_capital=True)

    def is_unaccented(self, plain: str, word: str) -> bool:
        """Whether `plain` is what is typed for `word` on a keyboard without accents."""
        if word.isascii() or plain == word:
            return False
        usual = self._lexicon.pipeline.without_accents(word)
        return plain == usual or (plain == _without_accents(word) and not self.is_real(plain))

    def count_in(self, words: Iterable[str]) -> int:
        return sum(word in self.meant and not self.is_real(word) for word in words)

    def _likeliest(self, counts: Counter[str]) -> dict[str, list[str]]:
        """To a word, those among the texts that it may stand for, commonest first. Words that are an edit apart are
        the same once each has lost a letter, so no word is compared with every other."""
        spelt = [word for word in counts if 1 < len(word) <= LONGEST_WORD and not is_fact(word)]
        near: dict[str, tuple[str, ...]] = {}
        for word in filter(self.is_real, spelt):
            for key in _shortened(word):
                near[key] = (*near.get(key, ()), word)
        meant: dict[str, list[str]] = {}
        for word in spelt:
            # Of two spellings that lead to each other, only one stands for the other.
            others = {
                other for other in self._lexicon.regional_spellings(word) if other in counts and other not in meant
            }
            if not self.is_real(word):
                others.update(other for key in _shortened(word) for other in near.get(key, ()))
                others.update(other for other in counts.keys() & _swapped(word) if other < word)
            if others and (found := [other for other in others if self._stands_for(word, other)]):
                meant[word] = sorted(found, key=lambda other: (-counts[other], other))
        for word in filterfalse(str.isascii, spelt):
            for plain in (self._lexicon.pipeline.without_accents(word), _without_accents(word)):
                if plain in counts and self.is_unaccented(plain, word):
                    meant[plain] = list(dict.fromkeys([word, *meant.get(plain, ())]))
        return meant

    def _stands_for(self, typo: str, word: str, *, has_capital: bool = False) -> bool:
        if is_fact(typo) or is_fact(word) or max(len(typo), len(word)) > LONGEST_WORD:
            return False
        if not has_capital and word in self._lexicon.regional_spellings(typo) and self._are_one_word(typo, word):
            return True
        if self.is_real(typo):
            return False
        is_swap = word in _swapped(typo)
        if not self.is_real(word):
            return is_swap and len(word) > _LONG_WORD
        is_doubling = len(word) > 3 and _undoubled(typo) == _undoubled(word)
        if OSA.distance(typo, word) > 1 + is_doubling:
            return False
        if least := _LEAST_SHARE.get(len(word)):
            if has_capital or len(typo) < 3 or self._frequency(word) < least * self._running_words:
                return False
            if len(word) < 4:
                return True
        place, is_dropped = Prefix.similarity(typo, word), len(typo) < len(word)
        is_inside = 0 < place < max(len(typo), len(word)) - 1
        if self.is_name(word) or (has_capital and self._frequencies(word)[1] is not None):
            # Nichelle is no typo for Michelle, nor Kristyn for Kristin.
            return is_swap or (len(word) >= _LONG_WORD and (is_doubling or (is_inside and is_dropped)))
        if is_swap or is_doubling:
            return True
        # A wrong letter that many texts have is meant: the table lacks that word.
        is_habit = self._counts[typo] >= max(_HABIT, self._counts[word] / 2)
        if len(self._words) < _FULL_VOCABULARY or (is_habit and not is_dropped):
            return False
        if is_inside or not self._lexicon.lists_forms:  # in many languages a letter at either end is an inflection
            return is_inside
        if place or is_dropped:
            return not typo.startswith(word)  # telnetd is not telnet
        return len(word) > _LONG_WORD and typo != f"a{word}"  # nor is figma sigma, or asocial social

    def _are_one_word(self, first: str, second: str) -> bool:
        """Timbre and timber are not."""
        rows = [self._words.keys.find(word) for word in (first, second)]
        if rows[0] is None or rows[1] is None:
            return False
        ours, theirs = self._words.take([rows[0], rows[1]])
        return bool(ours @ theirs > 0.8 * ((ours @ ours) * (theirs @ theirs)) ** 0.5)

    def _is_real(self, word: str) -> bool:
        return word in NEGATIONS or word in MARKERS or self._lexicon.is_word(word) or self.is_name(word)

    def _is_name(self, word: str) -> bool:
        lower, capitalised = self._frequencies(word)
        is_noun = self._lexicon.pipeline.capitalises_nouns
        return capitalised is not None and not is_noun and (lower is None or capitalised > _FAR_COMMONER * lower)

    def _frequency(self, word: str) -> int:
        return max(each or 0 for each in self._frequencies(word))

    def _frequencies_by_case(self, word: str) -> tuple[int | None, int | None]:
        """In lower case, and with a capital. None where the table has no such key."""
        found: dict[bool, int] = {}
        for row in self._lexicon.spellings(word):
            is_lower = (key := self._words.keys[row]) == key.lower()
            found[is_lower] = max(found.get(is_lower, 0), self._words.number_at("frequency", row) or 0)
        return found.get(True), found.get(False)


def _shortened(word: str) -> set[str]:
    return {word, _undoubled(word), *[word[:i] + word[i + 1 :] for i in range(len(word))]}


def _undoubled(word: str) -> str:
    return _REPEATED.sub("", word)


def _swapped(word: str) -> list[str]:
    return [word[:i] + word[i + 1] + word[i] + word[i + 2 :] for i in range(len(word) - 1)]


def _without_accents(word: str) -> str:
    return unaccented(word).replace("ł", "l").replace("ı", "i")
