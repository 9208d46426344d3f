"""The keys of a build, and how WordNet relates them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np

from staticlookup._arrays import Array
from staticlookup._text import as_phrase, as_scanned, case_of, letters
from staticlookup_builder.lexicon.inflect import FUNCTION_WORDS, inflections
from staticlookup_builder.lexicon.wordnet import Sense, Synset, WordNet


@dataclass(frozen=True)
class BuildKeys:
    """The words asked for, with every sense and synset of their lemmas."""

    words: list[str]
    spellings: list[tuple[str, ...]]  # of each word
    readings: list[list[Sense]]  # the senses that each word can have, as a lemma or as an inflection
    senses: list[Sense] = field(default_factory=list)
    synsets: list[Synset] = field(default_factory=list)
    concepts: list[list[Sense]] = field(default_factory=list)  # each synset's first lemma and strict synonyms
    forms: dict[str, list[tuple[str, str]]] = field(default_factory=dict)  # form -> part of speech and lemma

    @cached_property
    def synset_rows(self) -> dict[str, int]:
        return {synset.name: row for row, synset in enumerate(self.synsets)}

    @cached_property
    def lemma_rows(self) -> dict[str, int]:
        """By sense key, the place of every lemma of the synsets, synset by synset. Some are not among `senses`."""
        return {key: row for row, key in enumerate(key for synset in self.synsets for key in synset.senses)}

    @cached_property
    def synset_of_senses(self) -> Array:
        return np.array([self.synset_rows[sense.synset] for sense in self.senses], np.int64)

    @cached_property
    def lemma_of_senses(self) -> Array:
        return np.array([self.lemma_rows[sense.key] for sense in self.senses], np.int64)


class Morphology:
    """Which senses a written form can have."""

    def __init__(self, wordnet: WordNet) -> None:
        self.wordnet = wordnet
        self.lemmas_of_form: dict[str, list[tuple[str, str]]] = defaultdict(list)
        self._lemmas_by_letters: dict[str, list[str]] = defaultdict(list)
        for lemma, senses in wordnet.senses_by_lemma.items():
            self._lemmas_by_letters[letters(lemma)].append(lemma)
            # A full name has no plural.
            for pos in dict.fromkeys(sense.pos for sense in senses if sense.lemma[0].islower() or " " not in lemma):
                for form in inflections(lemma, pos, wordnet):
                    self.lemmas_of_form[form].append((pos, lemma))
        self.lemmas_of_form = dict(self.lemmas_of_form)

    def readings(self, word: str) -> list[Sense]:
        text = as_phrase(word)
        by_lemma = self.wordnet.senses_by_lemma
        senses = list(by_lemma.get(text, ()))
        for pos, lemma in self.lemmas_of_form.get(text, ()):
            senses += [sense for sense in by_lemma[lemma] if sense.pos == pos]
        return senses or [
            sense for lemma in self._lemmas_by_letters.get(letters(text), ()) for sense in by_lemma[lemma]
        ]

    def spellings(self, word: str) -> list[str]:
        """Other ways to write `word`: 'ice skate' for 'iceskate', but not 'black bird' for 'blackbird'."""
        twins = [lemma for lemma in self._lemmas_by_letters.get(letters(word), ()) if lemma != word.lower()]
        if not twins:
            return [letters(word)]
        own = {sense.synset for sense in self.readings(word)}
        return [twin for twin in twins if own & {sense.synset for sense in self.wordnet.senses_by_lemma[twin]}]

    def strict_synonyms(self, synset: Synset) -> list[Sense]:
        """The first lemma, and each other whose own commonest synset is this one (Hansen 2022)."""
        first, *others = (self.wordnet.senses[key] for key in synset.senses)
        return [first, *(sense for sense in others if self._commonest(sense.lemma) == sense)]

    def _commonest(self, lemma: str) -> Sense:
        return max(self.wordnet.senses_by_lemma[lemma.lower()], key=lambda sense: sense.tag_count)


@cache
def morphology_of(wordnet: WordNet) -> Morphology:
    """Kept, like WordNet itself, for the next build in this process: it takes over a second to make."""
    return Morphology(wordnet)


def make_build_keys(words: Sequence[str], morphology: Morphology | None) -> BuildKeys:
    taken = {as_scanned(word) for word in words}

    def spellings(word: str) -> tuple[str, ...]:
        others = [word.replace("_", " "), *(morphology.spellings(word) if morphology else [letters(word)])]
        return (word, *(other for other in dict.fromkeys(others) if other and as_scanned(other) not in taken))

    spelled = [spellings(word) for word in words]
    if morphology is None:
        return BuildKeys(list(words), spelled, [[] for _ in words])

    wordnet = morphology.wordnet
    readings = [morphology.readings(word) for word in words]
    # In an order of their own, so that other words with the same lemmas reuse the encoded glosses and examples.
    lemmas = dict.fromkeys(sorted({sense.lemma.lower() for senses in readings for sense in senses}))
    senses = [sense for lemma in lemmas for sense in wordnet.senses_by_lemma[lemma]]
    synsets = [wordnet.synsets[name] for name in dict.fromkeys(sense.synset for sense in senses)]
    forms = {form: _known(found, lemmas) for form, found in morphology.lemmas_of_form.items()}
    return BuildKeys(
        list(words),
        spelled,
        _own_readings(words, readings),
        senses,
        synsets,
        [morphology.strict_synonyms(synset) for synset in synsets],
        {form: found for form, found in forms.items() if found},
    )


def _own_readings(words: Sequence[str], readings: Sequence[list[Sense]]) -> list[list[Sense]]:
    """Twins share the senses out by case: 'Turkey' is the country, and 'turkey' the bird."""
    twins = Counter(word.lower() for word in words)

    def own(word: str, senses: list[Sense]) -> list[Sense]:
        if word in FUNCTION_WORDS or word == "I":
            return []
        if twins[word.lower()] == 1:
            return senses
        case = case_of(word, every_letter=True)
        same = [sense for sense in senses if case_of(sense.lemma, every_letter=True) == case]
        return same or (senses if word.islower() else [])

    return list(map(own, words, readings))


def _known(analyses: Iterable[tuple[str, str]], lemmas: dict[str, None]) -> list[tuple[str, str]]:
    return [(pos, lemma) for pos, lemma in analyses if lemma in lemmas]
