"""A word's senses, and choosing among them by context."""

import numpy as np

from staticlookup._arrays import Array, Floats, unit
from staticlookup._format.read import StoredPart, StoredTable
from staticlookup._lookup.columns import lemmas_of, number_at, optional_part, pos_letter, pos_of_sense, text_at
from staticlookup._lookup.matching import other_spellings, roots, spaced, twins
from staticlookup._lookup.results import ScoredSense, Sense
from staticlookup._text.words import split

_CONTEXT_WEIGHT = 10.0  # against the log of the tag count; chosen on SemEval-2007


def sense_positions(senses: StoredPart, word: str, pos: str | None) -> list[int]:
    """The senses of `word` itself in rank order, then those of each lemma that it is an inflection of."""
    wanted = None if pos is None else pos_letter(pos)
    for spelling in (word, *other_spellings(word)):
        readings = [
            (wanted, spelling),
            *(each for each in lemmas_of(senses.table, spelling) if wanted in (None, each[0])),
        ]
        positions = [position for letter, lemma in readings for position in _of_lemma(senses, lemma, letter)]
        if positions:
            return list(dict.fromkeys(positions))
    return []


def describe_senses(senses: StoredPart, positions: list[int]) -> list[Sense]:
    synsets = optional_part(senses.table, "synsets")
    described = []
    for position, vector in zip(positions, senses.take(positions), strict=True):
        key, name = senses.keys[position], text_at(senses, "synset", position)
        gloss = text_at(senses, "gloss", position)
        if not gloss and synsets is not None and (synset := synsets.keys.find(name)) is not None:
            gloss = text_at(synsets, "gloss", synset)
        described.append(
            Sense(key, name or None, pos_of_sense(key), gloss, number_at(senses, "count", position), vector)
        )
    return described


def context_weights(table: StoredTable, word: str, context: list[str]) -> Array:
    """How much each word of a context tells of `word`: less with distance, and nothing if it is `word` itself,
    whose vector would favour the commonest sense a second time."""
    own = {root for part in split(word) for root in roots(table, part)}
    is_own = {token: not own.isdisjoint(roots(table, token)) for token in set(context)}
    places = np.flatnonzero([is_own[token] for token in context])
    if not len(places):
        return np.ones(len(context))
    everywhere = np.arange(len(context))
    after = places.searchsorted(everywhere).clip(max=len(places) - 1)
    distances = np.minimum(abs(places[after] - everywhere), abs(places[(after - 1).clip(0)] - everywhere))
    return np.asarray((distances > 0) / np.sqrt(distances.clip(1)))


def rank_senses(senses: StoredPart, positions: list[int], context: Floats) -> list[ScoredSense]:
    """Best first, by the cosine with `context` and by how common each sense is. A tie goes to the earlier sense."""
    if not positions:
        return []
    evidence = _CONTEXT_WEIGHT * (unit(senses.take(positions)) @ unit(context))
    if (prior := senses.numbers("prior")) is not None:
        evidence = evidence + np.log1p(prior[positions].astype(np.float64).clip(0))
    shares = np.exp(evidence - evidence.max())
    shares /= shares.sum()
    described = describe_senses(senses, positions)
    return [ScoredSense(**vars(described[i]), score=float(shares[i])) for i in np.argsort(-shares, kind="stable")]


def _of_lemma(senses: StoredPart, lemma: str, pos: str | None) -> list[int]:
    if "%" in lemma:
        return []
    keys = {position: senses.keys[position] for position in twins(senses, lemma)}
    keys = {position: key for position, key in keys.items() if pos is None or pos_of_sense(key) in (pos, None)}
    # The index takes `re-cover` for `recover`; other spellings count only where the lemma has no senses of its own.
    lemmas = {position: key.rpartition("%")[0].casefold() for position, key in keys.items()}
    same = [position for position, own in lemmas.items() if own == lemma.casefold().replace(" ", "_")]
    return same or [position for position, own in lemmas.items() if spaced(own) == spaced(lemma)] or list(keys)
