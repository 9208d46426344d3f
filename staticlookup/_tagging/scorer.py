"""A scorer weighs the senses that a word may have against the words around it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from staticlookup._maths.linalg import Array, Floats, unit
from staticlookup._store.read import StoredPart

# It is set against the log of the prior, and was chosen on the dev sets of benchmarks/tagging.py.
_CONTEXT_WEIGHT = 10.0
_MOST_LEAN = 30


class Context(NamedTuple):
    words: list[str]
    places: Array  # where the word in question stands among them, in order
    is_own: Array  # which of them are that word, in any form


class Scorer:
    """It goes by each sense's cosine with the `total` of the words, each times a weight."""

    def __init__(self, senses: StoredPart, total: Callable[[list[str], Array], Floats]) -> None:
        self._senses = senses
        self._total = total

    def shares(self, senses: list[int], prior: Array, context: Context) -> Array:
        """Gives the chance of each of these rows of the senses, whose weights were `prior`."""
        # The word itself counts for nothing, since its vector would favour the commonest sense a second time.
        weights = _nearness(context.places, len(context.words)) * ~context.is_own
        cosines = unit(self._senses.take(senses)) @ unit(self._total(context.words, weights))
        odds = prior * np.exp(_CONTEXT_WEIGHT * cosines)
        return np.asarray(odds / odds.sum())


def prior_weights(senses: StoredPart, positions: list[int]) -> Array:
    """Gives one more than each sense's tag count."""
    prior = senses.numbers("prior")
    return np.ones(len(positions)) if prior is None else 1 + prior[positions].astype(np.float64).clip(0)


def leaning(senses: StoredPart, positions: list[int] | Array) -> Array:
    """Gives how many times likelier each sense is in the table's own field than in general."""
    logs = senses.numbers("lean")
    return (
        np.ones(len(positions)) if logs is None else np.exp(logs[positions].clip(-_MOST_LEAN, _MOST_LEAN), dtype=float)
    )


def _nearness(places: Array, count: int) -> Array:
    """Gives each of `count` words one over the root of its distance from the nearest of `places`."""
    if not len(places):
        return np.ones(count)
    everywhere = np.arange(count)
    after = places.searchsorted(everywhere).clip(max=len(places) - 1)
    distances = np.minimum(abs(places[after] - everywhere), abs(places[(after - 1).clip(0)] - everywhere))
    return np.asarray(1 / np.sqrt(distances.clip(1)))
