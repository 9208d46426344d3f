"""Whether two texts say the same, found by aligning their words."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate, chain, filterfalse
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from staticlookup._table import Table, lexicon_of
from staticlookup._text.languages import NEGATIONS
from staticlookup._text.tokens import links_in
from staticlookup.documents._duplicates.typos import Typos
from staticlookup.documents._duplicates.wording import (
    INTERCHANGEABLE,
    LABELS,
    MARKERS,
    Wording,
    Words,
    has_opposites,
    is_fact,
)

COPY_SCORE = 0.95  # the least that a copy scores
REWORDING_SCORE = 0.94  # the most that any other text does
LONG_WORDS = 80
_LEAST_COST = 10  # in words: one added word may matter as much as a sentence
_LEAST_ALIGNED = 0.75  # aligning long texts that differ more is slow
_PASSAGE_WORDS = 4
_MOST_PIECES = 6
# Milli and mega, or bits and bytes a second, differ only in case.
_CASED_UNIT = re.compile(r"\d\s?([mM](?:[WVAJNTΩ]|Wh|Hz|Pa|eV|Sv|Bq)\b|[kKMGT][bB](?=ps\b|/s\b))")
_DIGITS = re.compile(r"\d+")


class Text(NamedTuple):
    written: str
    words: Words


Gap = tuple[Words, Words]


class Comparer:
    """Compares any two of some distinct texts. It learns from them all which of their words are typos."""

    def __init__(self, table: Table, written: Iterable[str]) -> None:
        self._table = table
        self.wording = wording = Wording(lexicon_of(table).pipeline)
        mended = (each.text for each in map(lexicon_of(table).mend, written))
        self.texts = [Text(text, wording.words(text)) for text in mended]
        self.typos = Typos(lexicon_of(table), Counter(chain.from_iterable(text.words for text in self.texts)))
        # A long text is asked for these at each difference.
        self._names, self._identifiers = lru_cache(8)(wording.names), lru_cache(8)(wording.identifiers)
        self._labels = lru_cache(8)(wording.labels)

    def is_copy(self, first: Text, second: Text) -> bool:
        """They differ only in typos and words of no weight; if long, also in synonyms and additions without facts."""
        if _case_differs(first, second):
            return False
        if first.words == second.words:
            return True
        length = min(len(first.words), len(second.words))
        if length < LONG_WORDS:
            return self._differences(first, second, most=0) == []
        if not Levenshtein.normalized_similarity(first.words, second.words, score_cutoff=_LEAST_ALIGNED, score_hint=1):
            return False
        budget = (1 - COPY_SCORE) * length
        gaps = self._differences(first, second, int(budget / _LEAST_COST))
        if gaps is None or sum(max(*map(len, gap), _LEAST_COST) for gap in gaps) > budget:
            return False
        ours, theirs = _sides(gaps)
        is_replaced = any(all(gap) and not self._are_synonyms(*gap) for gap in gaps)
        is_moved = not set(self._weighty(ours)).isdisjoint(theirs)
        return not (gaps and (is_replaced or is_moved or self._disagree(first, second, ours, theirs)))

    def rewording_score(self, first: Text, second: Text, cosine: float, threshold: float) -> float:
        """Their cosine, or 0 if they disagree. Long texts on one topic have nearly the same vector, so they score no
        more than the share of their words that align."""
        score = min(cosine, REWORDING_SCORE)
        if is_long := min(len(first.words), len(second.words)) >= LONG_WORDS:
            score = min(score, Levenshtein.normalized_similarity(first.words, second.words, score_cutoff=threshold))
        if not score or _case_differs(first, second) or (gaps := self._differences(first, second)) is None:
            return 0
        if is_long:  # a passage that only one has contradicts nothing
            gaps = [gap for gap in gaps if all(gap) or len(gap[0] + gap[1]) < _PASSAGE_WORDS]
        elif len(gaps) == 1 and self._are_synonyms(*gaps[0]) is False:  # one word is changed on purpose
            return 0
        is_reversed = _has_exchange(self._weighty(first.words), self._weighty(second.words))
        return 0 if is_reversed or self._disagree(first, second, *_sides(gaps)) else score

    def _differences(self, first: Text, second: Text, most: int | None = None) -> list[Gap] | None:
        """The stretches that are more than retyped. None if there are over `most`, or if a role has moved."""
        gaps: list[Gap] = []
        retyped: list[Gap] = []
        for gap in _gaps(first.words, second.words):
            if (dropped := self._dropped(gap, first, second)) is not None:
                retyped.append(dropped)
            elif len(gaps) == most:
                return None
            else:
                gaps.append(gap)
        ours, theirs = _sides(retyped)
        is_moved = self.wording.fixed_in_place.intersection(ours).intersection(theirs)
        return None if is_moved and not gaps else gaps

    def _dropped(self, gap: Gap, first: Text, second: Text) -> Gap | None:
        """The words of no weight that only one side has. None if the sides differ in more than those and typos."""
        ours, theirs = gap
        dropped: tuple[list[str], list[str]] = [], []
        i = j = 0
        while i < len(ours) or j < len(theirs):
            if i < len(ours) and j < len(theirs):
                if self._is_same(ours[i], theirs[j], first, second):
                    i, j = i + 1, j + 1
                    continue
                pieces = ours[i : i + _MOST_PIECES], theirs[j : j + _MOST_PIECES]
                if taken := self._respaced(*pieces, first, second):
                    i, j = i + taken[0], j + taken[1]
                    continue
            if i < len(ours) and self._is_weightless(ours[i], first):
                dropped[0].append(ours[i])
                i += 1
            elif j < len(theirs) and self._is_weightless(theirs[j], second):
                dropped[1].append(theirs[j])
                j += 1
            else:
                return None
        lost, gained = map(set, dropped)
        if lost and gained and not (lost <= INTERCHANGEABLE or gained <= INTERCHANGEABLE):
            return None
        return tuple(dropped[0]), tuple(dropped[1])

    def _is_same(self, ours: str, theirs: str, first: Text, second: Text) -> bool:
        if ours == theirs:
            return True
        if self.typos.is_typo(ours, theirs):
            if ours in self._names(first.written) and theirs in self._names(second.written):
                return self.typos.is_typo_in_a_name(ours, theirs)
            return ours not in self._identifiers(first.written) or theirs not in self._identifiers(second.written)
        # Where both are words, as papa and papá are, a missing accent is a typo only in a text that has none.
        return any(
            self.typos.is_unaccented(plain, word) and ("".join(text.words).isascii() or not self.typos.is_real(plain))
            for plain, word, text in ((ours, theirs, first), (theirs, ours, second))
        )

    def _respaced(self, ours: Words, theirs: Words, first: Text, second: Text) -> tuple[int, int] | None:
        """How many words of each side have the same letters, as `log in` and `login` do."""
        counts = {letters: count for count, letters in enumerate(accumulate(theirs), 1)}
        for count, letters in enumerate(accumulate(ours), 1):
            if letters in counts:
                sides = ours[:count], theirs[: counts[letters]]
                if _DIGITS.findall(" ".join(sides[0])) != _DIGITS.findall(" ".join(sides[1])):
                    return None
                has_apostrophe = any(sign in text.written for text in (first, second) for sign in "'’")
                # `not able`, `a typical` and `shirt S` are not `notable`, `atypical` and `shirts`.
                is_other_word = self.typos.is_real(letters) and any(
                    len(side) > 1 and (side[0] in ("a", "no", "not", "now") or (side[-1] == "s" and not has_apostrophe))
                    for side in sides
                )
                return None if is_other_word else (count, counts[letters])
        return None

    def _is_weightless(self, word: str, text: Text) -> bool:
        if word not in self.wording.weightless:
            return len(word) > 4 and self.typos.meant.get(word, [word])[0] in self.wording.weightless
        return word not in LABELS or word not in self._labels(text.written)

    def _disagree(self, first: Text, second: Text, ours: Words, theirs: Words) -> bool:
        """In a number, code, link, name, size, negation or opposite, going by the words that do not align."""
        if sum(word in NEGATIONS for word in ours) != sum(word in NEGATIONS for word in theirs):
            return True
        lost, gained = set(Counter(ours) - Counter(theirs)), set(Counter(theirs) - Counter(ours))
        if lost & self._labels(first.written) or gained & self._labels(second.written):
            return True
        names = self._names(first.written) | self._names(second.written)
        shared = set(first.words).intersection(second.words)
        return has_opposites(lost, gained) or any(
            is_fact(word)
            or word in MARKERS
            or (word.isascii() and len(word) == 1)
            or (word not in shared and (word in names or self.typos.is_name(word)))
            for word in self._weighty(tuple(lost | gained))
        )

    def _are_synonyms(self, ours: Words, theirs: Words) -> bool | None:
        """Whether they share a sense. None unless each is one word, and the table has senses to tell by."""
        ours, theirs = self._weighty(ours), self._weighty(theirs)
        if len(ours) != 1 or len(theirs) != 1 or "sense" not in self._table.levels:
            return None
        first, second = ({sense.synset for sense in self._table.senses_of(words[0])} for words in (ours, theirs))
        return not first.isdisjoint(second)

    def _weighty(self, words: Words) -> Words:
        return tuple(filterfalse(self.wording.weightless.__contains__, words))


def copy_score(first: Text, second: Text) -> float:
    """The share of their letters that align, or of their words if they are long, but at least `COPY_SCORE`."""
    is_long = len(first.words) >= LONG_WORDS
    ours, theirs = (text.words if is_long else "".join(text.words) for text in (first, second))
    return max(COPY_SCORE, Levenshtein.normalized_similarity(ours, theirs, score_cutoff=COPY_SCORE, score_hint=0.999))


def _gaps(first: Words, second: Words) -> list[Gap]:
    """The stretches between the words that align."""
    gaps, i, j = [], 0, 0
    for block in Levenshtein.editops(first, second, score_hint=1).as_matching_blocks():
        if (block.a, block.b) != (i, j):
            gaps.append((first[i : block.a], second[j : block.b]))
        i, j = block.a + block.size, block.b + block.size
    return gaps


def _sides(gaps: list[Gap]) -> Gap:
    return tuple(word for gap in gaps for word in gap[0]), tuple(word for gap in gaps for word in gap[1])


def _case_differs(first: Text, second: Text) -> bool:
    """Whether case alone sets apart two units, or two links' paths unless a whole text has changed its case."""
    texts = first.written, second.written
    if (units := _CASED_UNIT.findall(texts[0])) and _are_recased(set(units), set(_CASED_UNIT.findall(texts[1]))):
        return True
    if "/" not in texts[0] or any(text.isupper() or text.islower() or text.istitle() for text in texts):
        return False
    return _are_recased(*({link.split("//")[-1].partition("/")[2] for link in links_in(text)} for text in texts))


def _are_recased(ours: set[str], theirs: set[str]) -> bool:
    return not set(map(str.lower, ours - theirs)).isdisjoint(map(str.lower, theirs - ours))


def _has_exchange(first: Words, second: Words) -> bool:
    """Whether three words come in reverse order, as where Alice and Bob change places around `paid`. Moving one clause
    past another reverses no three."""
    ours, theirs = Counter(first), Counter(second)
    places = {word: place for place, word in enumerate(second) if ours[word] == theirs[word] == 1}
    highest = highest_passed = -1
    for place in (places[word] for word in first if word in places):
        if place < highest_passed:
            return True
        if place < highest:
            highest_passed = place
        highest = max(highest, place)
    return False
