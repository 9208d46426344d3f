"""The keys of a build: a corpus's commonest words and phrases, a glossary's, and how WordNet relates them."""

import heapq
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import accumulate
from typing import Literal

import numpy as np

from staticlookup._maths.linalg import Array
from staticlookup._text.normalise import as_phrase
from staticlookup_builder.lexicon.inflect import FUNCTION_WORDS, inflections, plural
from staticlookup_builder.lexicon.wordnet import Sense, Synset, WordNet

# A word earns a key in a second case from this many occurrences and this share of them. Few words are written in
# capitals throughout unless they mean something else, as 'IT' and 'WHO' do.
_FEWEST_IN_A_CASE = 40
_SHARE_OF_A_CASE = {"lower": 0.05, "capitalised": 0.1, "upper": 0.002}
_FEWEST_OF_A_PHRASE = 5
_LEAST_ASSOCIATION = 0.5  # normalised pointwise mutual information (Bouma 2009)
# Shares of the corpus above which a word is taken for a function word, if WordNet has it and if not.
_FUNCTION_WORD_SHARES = 5e-4, 5e-5
_PLACEHOLDER = re.compile(r"(formula|codice)_\d+")  # what WikiExtractor leaves of maths and code


Case = Literal["lower", "capitalised", "upper"]


def letters(text: str) -> str:
    """Writes it in lower case, with no spaces, hyphens or underscores."""
    return text.lower().replace(" ", "").replace("-", "").replace("_", "")


def look_alike(first: str, second: str, start: int = 4) -> bool:
    """Whether one holds the other, or they share their first `start` letters or their last four."""
    first, second = first.lower(), second.lower()
    return first[:start] == second[:start] or first[-4:] == second[-4:] or first in second or second in first


def as_scanned(text: str) -> str:
    """Writes it as the corpus scan does: in lower case, with spaces for hyphens. An underscore is a letter there."""
    return " ".join(text.lower().replace("-", " ").replace("’", "'").split())


def case_of(text: str, *, every_letter: bool = False) -> Case:
    """Goes by the two ends, which makes `PhD` upper and `MP3` capitalised; `every_letter` turns that round."""
    is_upper = text.isupper() if every_letter else text[0].isupper() and text[-1].isupper()
    if is_upper:
        return "upper"
    return "capitalised" if text[0].isupper() else "lower"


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
        variants = [lemma for lemma in self._lemmas_by_letters.get(letters(word), ()) if lemma != word.lower()]
        if not variants:
            return [letters(word)]
        own = {sense.synset for sense in self.readings(word)}
        return [each for each in variants if own & {sense.synset for sense in self.wordnet.senses_by_lemma[each]}]

    def strict_synonyms(self, synset: Synset) -> list[Sense]:
        """The first lemma, and each other whose own commonest synset is this one (Hansen 2022)."""
        first, *others = (self.wordnet.senses[key] for key in synset.senses)
        return [first, *(sense for sense in others if self._commonest(sense.lemma) == sense)]

    def _commonest(self, lemma: str) -> Sense:
        return max(self.wordnet.senses_by_lemma[lemma.lower()], key=lambda sense: sense.tag_count)


@cache
def morphology_of(wordnet: WordNet) -> Morphology:
    """It is kept, like WordNet itself, for the next build in this process: it takes over a second to make."""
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
    forms = defaultdict(list)
    for form, analyses in morphology.lemmas_of_form.items():
        for pos, lemma in analyses:
            if lemma in lemmas:
                forms[form].append((pos, lemma))
    concepts = [morphology.strict_synonyms(synset) for synset in synsets]
    return BuildKeys(list(words), spelled, _own_readings(words, readings), senses, synsets, concepts, dict(forms))


def _own_readings(words: Sequence[str], readings: Sequence[list[Sense]]) -> list[list[Sense]]:
    """Case variants share the senses out by case: 'Turkey' is the country, and 'turkey' the bird."""
    variants = Counter(word.lower() for word in words)

    def own(word: str, senses: list[Sense]) -> list[Sense]:
        if word in FUNCTION_WORDS or word == "I":
            return []
        if variants[word.lower()] == 1:
            return senses
        case = case_of(word, every_letter=True)
        same = [sense for sense in senses if case_of(sense.lemma, every_letter=True) == case]
        return same or (senses if word.islower() else [])

    return list(map(own, words, readings))


def commonest(counts: Mapping[str, int], limit: int, min_frequency: int) -> list[str]:
    """Up to `limit` words in lower case, commonest first."""
    totals = _in_any_case(counts)
    frequent = (word for word, count in totals.items() if count >= min_frequency and not _PLACEHOLDER.fullmatch(word))
    return heapq.nsmallest(limit, frequent, key=lambda word: (-totals[word], word))


def as_written(words: Iterable[str], counts: Mapping[str, int], morphology: Morphology | None) -> list[str]:
    """Lower-case words in the cases that the corpus, or else WordNet, writes them in: 'Paris'; 'apple' and 'Apple'."""
    spellings: dict[str, dict[str, int]] = defaultdict(dict)
    for spelling, count in counts.items():
        spellings[spelling.lower()][spelling] = count
    keys = []
    for word in words:
        listed = [sense.lemma for sense in morphology.wordnet.senses_by_lemma.get(word, ())] if morphology else []
        # 'kings' is a word wherever 'king' is one, however often the corpus has it in a name.
        is_ordinary = morphology is not None and any(sense.lemma.islower() for sense in morphology.readings(word))
        cases = _attested(spellings.get(word, {})) or {case_of(lemma): lemma for lemma in listed[:1]}
        if not cases or (is_ordinary and (word in listed or not listed)):
            cases = {case: key for case, key in cases.items() if counts.get(key, 0) >= _FEWEST_IN_A_CASE}
            cases["lower"] = word
        keys += sorted(set(cases.values()), reverse=True)
    return keys


def commonest_phrases(
    phrases: Mapping[str, int], words: Mapping[str, int], limit: int, morphology: Morphology | None
) -> list[str]:
    """Names of several words, and pairs that keep together. With WordNet, a pair must be able to be a noun phrase."""
    totals, corpus_words = _in_any_case(words), sum(words.values())

    def is_content(word: str, parts_of_speech: str) -> bool:
        senses = morphology.readings(word) if morphology else []
        if totals[word] > max(_FUNCTION_WORD_SHARES[morphology is not None and not senses] * corpus_words, 1000):
            return False
        inside = sum(sense.tag_count + 1 for sense in senses if sense.pos in parts_of_speech)
        return 2 * inside >= sum(sense.tag_count + 1 for sense in senses) and not _PLACEHOLDER.fullmatch(word)

    def is_unit(phrase: str) -> bool:
        if not phrase.islower():
            # 'The Day' would be taken for every 'the day'.
            return phrase.partition(" ")[0].lower() not in FUNCTION_WORDS
        first, second = phrase.split(" ")
        together = phrases[phrase] / corpus_words
        apart = max(totals[first], phrases[phrase]) * max(totals[second], phrases[phrase]) / corpus_words**2
        associated = math.log(together / apart) >= -_LEAST_ASSOCIATION * math.log(together)
        return associated and is_content(first, "na") and is_content(second, "n")

    chosen: dict[str, str] = {}
    frequent = (phrase for phrase, count in phrases.items() if count >= _FEWEST_OF_A_PHRASE)
    for phrase in sorted(frequent, key=lambda phrase: (-phrases[phrase], phrase)):
        if len(chosen) == limit:
            break
        if not (morphology and morphology.readings(phrase)) and is_unit(phrase):
            chosen.setdefault(as_scanned(phrase), phrase)
    return list(chosen.values())


def _in_any_case(counts: Mapping[str, int]) -> Counter[str]:
    totals: Counter[str] = Counter()
    for spelling, count in counts.items():
        totals[spelling.lower()] += count
    return totals


def _attested(spellings: Mapping[str, int]) -> dict[Case, str]:
    """The commonest spelling in the commonest case, and in each other case that is common enough."""
    cases: dict[Case, str] = {}
    total = sum(spellings.values())
    for spelling in sorted(spellings, key=lambda spelling: (-spellings[spelling], spelling)):
        case, count = case_of(spelling), spellings[spelling]
        if not cases or (len(spelling) > 1 and count >= max(_FEWEST_IN_A_CASE, _SHARE_OF_A_CASE[case] * total)):
            cases.setdefault(case, spelling)
    return cases


class Glossary:
    """Definitions are numbered in the order of `entries`."""

    def __init__(self, definitions: Mapping[str, Sequence[str]]) -> None:
        self.entries = [(word, definition) for word, own in definitions.items() for definition in own]
        starts = accumulate(map(len, definitions.values()), initial=0)
        spans = zip(definitions.items(), starts, strict=False)
        self._numbers = {word: range(start, start + len(own)) for (word, own), start in spans}
        self._singulars = {plural(word): word for word in definitions if len(word) > 2 and word[-1].isalpha()}

    def numbers_for(self, build_keys: BuildKeys) -> Iterator[range]:
        """For each word its own definitions, or else those of the word that it is an inflection of."""
        for word, senses in zip(build_keys.words, build_keys.readings, strict=True):
            lemmas = [sense.lemma for sense in senses] or [self._singulars.get(word, "")]
            # 'building' is a word in itself, whatever 'build' may mean.
            inherited = [] if word in lemmas else lemmas
            yield next((self._numbers[each] for each in (word, *inherited) if each in self._numbers), range(0))

    def plurals(self, build_keys: BuildKeys) -> dict[str, list[tuple[str, str]]]:
        """The words that are no more than the plural of one of these, as entries for `BuildKeys.forms`."""
        unknown = (word for word, senses in zip(build_keys.words, build_keys.readings, strict=True) if not senses)
        found = (word for word in unknown if word in self._singulars and word not in self._numbers)
        return {word.lower(): [("n", self._singulars[word].lower())] for word in found}
