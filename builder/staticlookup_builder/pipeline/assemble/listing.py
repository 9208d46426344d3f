"""The order of a table's keys, and the minor words: those with a row that are not offered as neighbours."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from staticlookup._arrays import Array, Floats, unit
from staticlookup._format import fold
from staticlookup_builder.corpus.sampling import Sample
from staticlookup_builder.lexicon.build_keys import BuildKeys
from staticlookup_builder.lexicon.inflect import FUNCTION_WORDS
from staticlookup_builder.lexicon.wordnet import Sense

# A phrase repeats its words' meaning, so it must be commoner to be worth a place among their neighbours.
_PHRASE_FACTOR = 4
_TAG_WORTH = 3
SAME_MEANING = 0.6  # the cosine of two spellings


def commonness(words: Sequence[str], sample: Sample, word_counts: Mapping[str, float]) -> Array:
    """Each word's occurrences in the corpus or, if more, as many as its share of `word_counts` would give it there."""
    frequency = sample.frequency[: len(words)]
    if not word_counts:
        return frequency
    total = sum(word_counts.values())
    scale = (int(sample.corpus_words[0]) or total) / total
    return np.asarray(np.maximum(frequency, scale * np.array([word_counts.get(word, 0) for word in words])))


def minor_words(build_keys: BuildKeys, frequency: Array, vectors: Floats, fewest: int) -> Array:
    """Rare words, and those that only repeat another in other case, spaces or hyphens."""
    minor = np.array(
        [
            _is_rare(*entry, fewest)
            for entry in zip(build_keys.words, build_keys.readings, frequency.tolist(), strict=True)
        ]
    )

    spellings: dict[bytes, list[int]] = defaultdict(list)
    for row in sorted(
        np.flatnonzero(~minor).tolist(), key=lambda i: (not build_keys.words[i].islower(), -frequency[i])
    ):
        earlier = spellings[fold(build_keys.words[row].encode(), by_lemma=False)]
        if earlier and (unit(vectors[earlier]) @ unit(vectors[row])).max() > SAME_MEANING:
            minor[row] = True
        else:
            earlier.append(row)
    return minor


def _is_rare(word: str, senses: list[Sense], frequency: float, fewest: int) -> bool:
    first, *others = word.lower().replace("-", " ").split() or [word]
    if others:
        # Most occurrences of 'run for' or 'good and' are no phrase at all.
        return frequency < _PHRASE_FACTOR * fewest or not FUNCTION_WORDS.isdisjoint([first, others[-1]])
    # An encyclopaedia has few giggles or sneezes; WordNet's tagged text shows such words to be everyday ones.
    tags = sum(sense.tag_count for sense in senses if sense.lemma == word)
    return frequency * (1 + _TAG_WORTH * tags) < fewest


def key_orders(build_keys: BuildKeys, frequency: Array, minor: Array) -> dict[str, Array]:
    """By level. Senses go lemma by lemma in the order of the words that read as them, and synsets by their senses."""
    words = np.lexsort((-frequency, minor))
    lemmas = dict.fromkeys(sense.lemma.lower() for word in words.tolist() for sense in build_keys.readings[word])
    rank = {lemma: place for place, lemma in enumerate(lemmas)}
    senses = np.argsort([rank.get(sense.lemma.lower(), len(rank)) for sense in build_keys.senses], kind="stable")
    synsets = np.argsort(np.unique(build_keys.synset_of_senses[senses], return_index=True)[1])
    return {"word": words, "sense": senses, "concept": synsets, "synset": synsets}
