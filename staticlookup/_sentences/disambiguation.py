"""Choosing among a word's senses by its context."""

import numpy as np

from staticlookup._arrays import Array, Floats, unit
from staticlookup._format.read import StoredPart, StoredTable
from staticlookup._lookup.matching import roots
from staticlookup._lookup.results import ScoredSense
from staticlookup._lookup.senses import describe_senses
from staticlookup._text.words import split_words

_CONTEXT_WEIGHT = 10.0  # against the log of the tag count; chosen on SemEval-2007


def context_weights(table: StoredTable, word: str, context: list[str]) -> Array:
    """How much each word of a context tells of `word`: less with distance, and nothing if it is `word` itself,
    whose vector would favour the commonest sense a second time."""
    own = {root for part in split_words(word) for root in roots(table, part)}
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
