"""Definitions of words that WordNet lacks, or knows only in another sense."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate

from staticlookup_builder.lexicon.build_keys import BuildKeys
from staticlookup_builder.lexicon.inflect import plural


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
