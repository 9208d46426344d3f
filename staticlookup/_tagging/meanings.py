"""Mixtures of a word's senses: the meanings that they fall into, and the word's vector in a context."""

from collections.abc import Callable

import numpy as np

from staticlookup._lookup.arguments import Term
from staticlookup._lookup.lexicon import WordLexicon
from staticlookup._lookup.results import Meaning, ScoredSense, Sense
from staticlookup._lookup.senses import category_of_sense, describe_senses
from staticlookup._maths.linalg import Array, Floats, direction, unit

# Chosen on MASC's map from a dictionary's senses to WordNet's, and on the dev set of benchmarks/meanings.py.
_LEANING, _LEAST_LIKENESS = 0.7, 0.24
_OTHER_CATEGORY, _NAME = 0.05, 0.25  # what two senses lose of their likeness

_AGAINST_OTHERS = 0.3

# Chosen on the dev set of benchmarks/meanings.py, Usim and SCWS.
_WORD_WEIGHT, _CONTEXT_WEIGHT = 0.2, 0.45
_NEAR = 8  # words on each side


def meanings_of(words: WordLexicon, word: str, positions: list[int], usage: Array) -> list[Meaning]:
    """Groups these rows of the senses, whose use is in proportion to `usage`."""
    order = np.argsort(-usage, kind="stable")
    shares, positions = usage[order] / usage.sum(), [positions[i] for i in order]
    senses = describe_senses(words.table.part("senses"), positions)
    vectors = unit(np.array([sense.vector for sense in senses]))
    row = words.find(word) if "words" in words.table.manifest.parts else None
    # Adapting moves a word, but not its senses, which lean to where it was.
    own = np.zeros_like(vectors[0])
    if row is not None and row < len(base := words.table.base.part("words")):
        own = direction(base.vector(row))
    likeness = _likeness(senses, vectors, own, np.array(list(map(words.is_capitalised, positions))))
    meanings = []
    for group in _average_linkage(likeness, _LEAST_LIKENESS):
        first, vector = senses[group[0]], direction(shares[group] @ vectors[group])
        members = tuple(senses[i] for i in group)
        meanings.append(Meaning(float(shares[group].sum()), first.pos, first.gloss, members, vector))
    return sorted(meanings, key=lambda meaning: -meaning.share)


def _likeness(senses: list[Sense], vectors: Floats, word: Floats, is_name: Array) -> Array:
    """A word's senses all lean towards its vector, which would hide how they differ."""
    rests = unit(vectors - _LEANING * np.outer(vectors @ word, word))
    pos, category = np.array([(sense.pos or "", category_of_sense(sense.key) or "") for sense in senses]).T
    likeness = (
        rests @ rests.T - _OTHER_CATEGORY * (category[:, None] != category) - _NAME * (is_name[:, None] | is_name)
    )
    return np.where(pos[:, None] == pos, likeness, -np.inf)


def _average_linkage(likeness: Array, least: float) -> list[list[int]]:
    """Joins the two groups whose members are most alike on average, until none reach `least` (Sokal and Michener
    1958). It overwrites `likeness`."""
    groups = [[i] for i in range(len(likeness))]
    np.fill_diagonal(likeness, -np.inf)
    while likeness.max() >= least:
        kept, gone = sorted(divmod(int(likeness.argmax()), len(likeness)))
        mean = np.average(likeness[[kept, gone]], 0, [len(groups[kept]), len(groups[gone])])
        likeness[kept] = likeness[:, kept] = mean
        likeness[gone] = likeness[:, gone] = -np.inf
        groups[kept], groups[gone] = sorted(groups[kept] + groups[gone]), []
    return list(filter(None, groups))


def contrasted(meanings: list[Meaning]) -> list[list[Term]]:
    """Gives a query for each. All lean towards the word's commonest, whose neighbours would turn up in every list."""
    total = sum(meaning.vector for meaning in meanings)
    return [[each, -_AGAINST_OTHERS * direction(total - each.vector)] for each in meanings]


def vector_in_context(
    words: WordLexicon, word: str, context: str, senses: list[ScoredSense], encode: Callable[[str], Floats]
) -> Floats:
    """Sums the word's `senses` by their scores, its own vector, and the encoded words around it."""
    own = direction(words.lookup(word, correct=False).vector)
    mixed = own
    if senses:
        mixed = direction(np.array([each.score for each in senses]) @ unit(np.array([each.vector for each in senses])))
    return direction(mixed + _WORD_WEIGHT * own + _CONTEXT_WEIGHT * encode(_surroundings(words, word, context)))


def _surroundings(words: WordLexicon, word: str, context: str) -> str:
    """Gives the words near any use of `word`, or all the words if it has none, without the word itself."""
    own = {root for part in words.pipeline.words(word) for root in words.roots(part)}
    around = words.pipeline.words(words.mend(context).text)
    forms = {each for each in set(around) if not own.isdisjoint(words.roots(each))}
    near = {i + step for i, each in enumerate(around) if each in forms for step in range(-_NEAR, _NEAR + 1)}
    return " ".join(each for i, each in enumerate(around) if each not in forms and (i in near or not near))
