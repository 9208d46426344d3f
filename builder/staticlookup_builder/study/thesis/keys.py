"""What the thesis gives a vector: each rated word, and each THINGS object under all its names."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from staticlookup._arrays import Array
from staticlookup.evaluate._tasks import Things
from staticlookup_builder.lexicon.wordnet import WordNet

Names = tuple[str, ...]


@dataclass(frozen=True)
class Keys:
    """A key is the names whose occurrences are averaged. An object with no synonyms shares its word's key."""

    names: list[Names]
    concepts: Array  # of each object, the key of its word and synonyms
    words: Array  # of each object, the key of its word alone

    @cached_property
    def _places(self) -> dict[Names, int]:
        return {names: place for place, names in enumerate(self.names)}

    def of_words(self, words: Sequence[str]) -> Array:
        return np.array([self._places[word.lower(),] for word in words], np.int64)


def make_keys(words: Sequence[str], things: Things | None, wordnet: WordNet | None) -> Keys:
    places: dict[Names, int] = {}

    def keys_of(all_names: Sequence[Names]) -> Array:
        return np.array([places.setdefault(names, len(places)) for names in all_names], np.int64)

    keys_of([(word.lower(),) for word in words])
    objects = list(zip(things.words, things.listed_synsets, strict=True)) if things else []
    concepts = keys_of([object_names(word, synset, wordnet) for word, synset in objects])
    alone = keys_of([(word.lower(),) for word, _ in objects])
    return Keys(list(places), concepts, alone)


def object_names(word: str, synset: str, wordnet: WordNet | None) -> Names:
    """The word, its spelling with no spaces, and each synonym whose own first synset is the object's (section 5.2.1).

    The thesis takes `synset` as THINGS names it, so a misnamed object gets no synonyms, or another sense's.
    """
    word = word.lower()
    names = [word, word.replace(" ", "").replace("-", "")]
    # The thesis looks a word up with its spaces, which WordNet's index lacks, so phrases get no synonyms.
    if wordnet and synset in wordnet.synsets and word.isalpha():
        lemmas = [lemma.lower() for lemma in wordnet.lemmas_of(synset)]
        strict = [lemma for lemma in lemmas if wordnet.senses_by_lemma[lemma][0].synset == synset]
        names += [lemma for lemma in strict if word not in lemma.split()]
    return tuple(dict.fromkeys(names))


def compared_objects(things: Things) -> Array:
    """The thesis compares the objects that word2vec, GloVe and DeConf all have: single words with a sense key. That
    rule gives 1,539. It had 1,522, and does not list the 17 that those files lack."""
    return np.array([word.isalpha() and bool(key) for word, key in zip(things.words, things.sense_keys, strict=True)])
