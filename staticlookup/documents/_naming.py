"""Naming clusters by the words and phrases that many of their texts hold, and few of the others."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby

import numpy as np

from staticlookup._lookup.lexicon import WordLexicon
from staticlookup._maths.linalg import Floats
from staticlookup._table import Table, lexicon_of
from staticlookup._text.english import CLOSED_CLASSES, VERB_PARTICLES, contractions
from staticlookup._text.pipeline import English
from staticlookup._text.tokens import HYPHENS, Token

Phrase = tuple[str, ...]  # its words, in lower case

_TEXTS_READ = 200
_CHARACTERS_READ = 50_000  # of a cluster
_MANY_TEXTS = 20
_CANDIDATES = 200
_NAMES_SHOWN = 5
_LONGEST_PHRASE = 3
_LONGEST_WORD = 30
_BOUND = 0.25  # a word gives way to a phrase that holds this share of its uses for each further word
_WEAKEST = 0.01  # of the best name's score
_PART = re.compile(f"[^{HYPHENS}]+")
# A language with no list of function words has them among its commonest words, which weigh least in a sum.
_FUNCTION_WEIGHT = 0.2
_SENSELESS_WEIGHT = 0.8


def name_clusters(
    table: Table, texts: Sequence[str], members: list[list[int]], directions: Floats
) -> Iterator[list[str]]:
    """A name's score is the product of how many of the cluster's texts hold it, what share of all that hold it those
    are, its weight as a word, and its cosine with the cluster's direction."""
    finder = _PhraseFinder(lexicon_of(table))
    holders, everywhere = [], Counter[Phrase]()
    for indices in members:
        read = indices[:: -(-len(indices) // _TEXTS_READ)]
        found = Counter(each for i in read for each in finder.phrases(texts[i][: _CHARACTERS_READ // len(read)]))
        chance = 1 if len(read) < _MANY_TEXTS else 2  # so many texts may have words side by side that are no phrase
        kept = {phrase: count for phrase, count in found.items() if count > chance or len(phrase) == 1}
        holders.append({phrase: count * len(indices) / len(read) for phrase, count in kept.items()})
        everywhere.update(holders[-1])
    for own, direction in zip(holders, directions, strict=True):
        merits = {phrase: count**2 / everywhere[phrase] * finder.weight(phrase) for phrase, count in own.items()}
        best = sorted(own, key=lambda phrase: (-merits[phrase], phrase))[:_CANDIDATES]
        scores = table.encode([finder.written(phrase) for phrase in best]) @ direction * [merits[each] for each in best]
        ranked = [best[i] for i in np.argsort(-scores, kind="stable") if scores[i] > _WEAKEST * scores.max()]
        yield [finder.written(phrase) for phrase in _distinct(ranked, own, finder)]


def _distinct(ranked: list[Phrase], holders: dict[Phrase, float], finder: "_PhraseFinder") -> list[Phrase]:
    """Takes each of the best names that repeats no earlier word, as the phrase that it is often part of."""
    chosen: list[Phrase] = []
    seen: set[str] = set()
    for name in ranked:
        if len(chosen) < _NAMES_SHOWN and seen.isdisjoint(finder.roots(name)):
            shares = {each: holders[each] / holders[name] for each in ranked if _is_within(name, each)}
            wholes = [each for each, share in shares.items() if share >= _BOUND * (len(each) - len(name))]
            chosen.append(max(wholes, key=lambda each: (len(each), holders[each])))
            seen |= finder.roots(chosen[-1])
    return chosen


def _is_within(part: Phrase, whole: Phrase) -> bool:
    return part[0] in whole and any(whole[start : start + len(part)] == part for start in range(len(whole)))


class _PhraseFinder:
    """Finds runs of words that start and end with a content word, and verbs with their particles."""

    def __init__(self, lexicon: WordLexicon) -> None:
        self._lexicon, self._pipeline = lexicon, lexicon.pipeline
        self._is_english = isinstance(self._pipeline, English)
        self._spellings: dict[Phrase, Counter[str]] = {}
        self._weight, self._roots = cache(self._weight_of), cache(lexicon.roots)

    def phrases(self, text: str) -> set[Phrase]:
        text, found = self._lexicon.mend(text).text, set()
        for run in self._runs(text):
            words = tuple(self._pipeline.lower(token.text).replace("’", "'") for token in run)
            # The capitals of a heading or of a sentence's first word show no name.
            is_heading = len(run) > 2 and text[run[0].start : run[-1].end].isupper()
            is_opening = run[0].text.istitle() and not self._pipeline.capitalises_nouns
            for start in (i for i, word in enumerate(words) if self._weight(word)):
                for end in range(start + 1, min(start + _LONGEST_PHRASE, len(words)) + 1):
                    if self._is_phrase(phrase := words[start:end]) and phrase not in found:
                        found.add(phrase)
                        written = text[run[start].start : run[end - 1].end]
                        if is_heading or (start == 0 and is_opening):
                            written = self._pipeline.lower(written)
                        self._spellings.setdefault(phrase, Counter())[written] += 1
        return found

    def written(self, phrase: Phrase) -> str:
        return " ".join(self._spellings[phrase].most_common(1)[0][0].split())

    def weight(self, phrase: Phrase) -> float:
        return max(map(self._weight, phrase))

    def roots(self, phrase: Phrase) -> set[str]:
        return {root for word in phrase if self._weight(word) for root in self._roots(word)}

    def _runs(self, text: str) -> Iterator[list[Token]]:
        """Punctuation, numbers, links and the end of a paragraph part them."""
        tokens = self._pipeline.tokens(re.sub("\n(?=\\s*\n)|\f", ".", text))
        for is_word, run in groupby(tokens, lambda token: token.text[0].isalpha() and "/" not in token.text):
            if is_word:
                parts = ((token.start, part) for token in run for part in _PART.finditer(token.text))
                yield [Token(part[0], start + part.start(), start + part.end()) for start, part in parts]

    def _is_phrase(self, words: Phrase) -> bool:
        if len(set(words)) < len(words):
            return False
        if not self._weight(words[-1]):
            return self._is_english and len(words) == 2 and words[1] in VERB_PARTICLES and self._is_key(words)
        if len(words) < _LONGEST_PHRASE or self._weight(words[1]):
            return True
        return not self._is_english or words[1] in ("of", *VERB_PARTICLES) or self._is_key(words)

    def _is_key(self, words: Phrase) -> bool:
        return self._lexicon.find(" ".join(words)) is not None

    def _weight_of(self, word: str) -> float:
        """It is 0 for a function word, and low for a common word or a form of one."""
        if len(word) > _LONGEST_WORD or "@" in word or (len(word) == 1 and not self._pipeline.is_run(word)):
            return 0
        if "'" in word or (self._is_english and (word in CLOSED_CLASSES or word in contractions())):
            return 0
        lexicon = self._lexicon
        rows = [row for each in (word, *self._roots(word)) if (row := lexicon.find(each, "key")) is not None]
        weight = float(lexicon.weights.of(rows).min()) if rows else 1
        if self._is_english or weight > _SENSELESS_WEIGHT:
            return weight
        has_senses = "senses" in lexicon.table.manifest.parts and lexicon.senses(word)
        return weight if has_senses and weight > _FUNCTION_WEIGHT else 0
