"""Which English words are inflections or other spellings of each other, for a list that wants one answer to a lemma."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from rapidfuzz.distance import OSA
from rapidfuzz.process import extractOne

from staticlookup._store.neighbour_lists import read_roots
from staticlookup._text.english import rarer_spellings
from staticlookup._text.patterns import lazy_pattern
from staticlookup._text.pipeline import ENGLISH

if TYPE_CHECKING:
    from staticlookup._lookup.english import English

Roots = tuple[Iterable[str], Iterable[str]]  # a word's own, and those of its other spellings in WordNet

_FEWEST_LETTERS, _LETTERS_FOR_TWO_EDITS = 4, 6
_REMEMBERED = 100_000
_PLURALS, _PARTICIPLES = (
    [(lazy_pattern(ending), stem) for ending, stem in rules.items()]
    for rules in (
        {
            "(.+[^s])s": r"\1",
            "(..+(?:[sxzo]|[cs]h))es": r"\1",
            "(..+)ies": r"\1y",
            "(...+)ves": r"\1f",
            "(...+)men": r"\1man",
        },
        {
            "(?![^aeiou]*[aeiou][^aeiouwxy](?:ed|ing)$)(...+)(?:ed|ing)": r"\1",  # `hoped` is not of `hop`
            "(..+[^e])(?:ed|ing)": r"\1e",
            r"(..+(.))\2(?:ed|ing)": r"\1",
            "(..+)ied": r"\1y",
        },
    )
)


class Variants:
    """Variants share a root. Working a word's roots out is slow, so a table with lists of neighbours stores them."""

    def __init__(self, words: "English") -> None:
        self._words = words
        self._stored = read_roots(words.part)
        self._roots = lru_cache(_REMEMBERED)(self._find_roots)
        self._respelt = lru_cache(_REMEMBERED)(self._find_respelt)

    def test(self, words: set[str]) -> Callable[[str], bool]:
        seen = {root for word in words for roots in self._as_stored(word) or self._anew(word) for root in roots}

        def is_variant(word: str) -> bool:
            roots, respelt = self._as_stored(word) or (self._roots(word), None)
            if not seen.isdisjoint(roots):
                return True
            # Asking WordNet is slower than comparing spellings, and reading what is stored is quicker.
            may_be_respelt = respelt is None or not seen.isdisjoint(respelt)
            if may_be_respelt and _is_near(word, seen) and not seen.isdisjoint(respelt or self._respelt(word)):
                return True
            seen.update(roots)
            return False

        return is_variant

    def lines(self) -> Iterator[str]:
        """Gives what is stored of each key."""
        for word in self._words.keys:
            roots, respelt = (sorted(set(each) - {self._words.root(word)}) for each in self._anew(word))
            yield f"{' '.join(roots)}\t{' '.join(respelt)}".rstrip("\t")

    def _as_stored(self, word: str) -> Roots | None:
        if self._stored is None or (row := self._words.keys.find(word)) is None:
            return None
        roots, _, respelt = self._stored[row].partition("\t")
        return [self._words.root(word), *roots.split()], respelt.split()

    def _anew(self, word: str) -> Roots:
        return self._roots(word), self._respelt(word)

    def _find_roots(self, word: str) -> frozenset[str]:
        """Its rules need no list of forms, and may take too much: only a word's near neighbours are tested by them."""
        words, rules = self._words, _PLURALS
        roots = {root for spelling in (word, *rarer_spellings(word.lower())) for root in words.roots(spelling)}
        if word.endswith(("ed", "ing")) and not words.lemmas(word) and not self._has_senses(word):
            rules = _PARTICIPLES
        stems = (found.expand(stem) for root in roots for rule, stem in rules if (found := rule.fullmatch(root)))
        return frozenset([*roots, *stems])

    def _has_senses(self, word: str) -> bool:
        return (row := self._words.keys.find(word)) is not None and bool(self._words.part.number_at("pos", row))

    def _find_respelt(self, word: str) -> frozenset[str]:
        """Gives the roots of the other spellings that WordNet has for the word or its lemmas."""
        if not all(map(self._words.table.is_at_hand, ("senses", "synsets"))):
            return frozenset()
        forms = {word, *(lemma for _, lemma in self._words.lemmas(word))}
        return frozenset(root for form in forms if len(form) >= _FEWEST_LETTERS for root in self._in_wordnet(form))

    def _in_wordnet(self, word: str) -> Iterator[str]:
        """Those are spelt nearly like `word` and share most of its synsets: `yoghurt` for `yogurt`."""
        senses, synsets = self._words.level("senses"), self._words.table.part("synsets")

        def synsets_of(lemma: str) -> set[str]:
            return {senses.part.text_at("synset", row) for row in senses.variants(lemma)}

        own, root, edits = synsets_of(word), ENGLISH.root(word), _edits(word)
        rows = (row for row in map(synsets.keys.find, own) if row is not None)
        for other in {lemma for row in rows for lemma in synsets.text_at("lemmas", row).split("\t")}:
            if other and OSA.distance(root, other_root := ENGLISH.root(other)) <= edits:
                theirs = synsets_of(other)
                if 2 * len(own & theirs) > min(len(own), len(theirs)):
                    yield other_root


def _is_near(word: str, roots: set[str]) -> bool:
    return extractOne(ENGLISH.root(word), roots, scorer=OSA.distance, score_cutoff=_edits(word)) is not None


def _edits(word: str) -> int:
    """How many edits another spelling of it may take."""
    return 1 + (len(word) >= _LETTERS_FOR_TWO_EDITS)
