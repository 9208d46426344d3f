"""Ranking the senses of a list's words by how well they fit each other."""

import re
from collections.abc import Sequence

import numpy as np

from staticlookup._arrays import Array, Floats, unit
from staticlookup._format.read import StoredPart
from staticlookup._sentences.tagging.lexicon import prior_weights

# Chosen on fluency lists and on THINGS. The weight is set against the log of the tag count.
_CONTEXT_WEIGHT = 10.0
_ROUNDS = 3
_SMOOTHING = 0.5
_KIND = re.compile(r"%(\d)(?::(\d\d):)?")  # the part of speech and, in WordNet's keys, a class such as `noun.animal`
_KINDS = 110


def fitting_senses(senses: StoredPart, choices: Sequence[list[int]], vectors: Floats) -> list[list[int]]:
    """Each entry's `choices` of sense, best first. `vectors` are the entries' own, or zero.

    A sense gains by being common, near the other entries, and of their part of speech and class: among animals,
    `turtle` is not the verb, though hunting turtles is near them too. Each choice changes the others', so it repeats.
    """
    open_places = [place for place, positions in enumerate(choices) if positions]
    options = {place: _options(senses, choices[place]) for place in open_places}
    directions, shares = unit(vectors), np.zeros((len(choices), _KINDS))
    total, counts, ranked = directions.sum(axis=0), np.zeros(_KINDS), list(choices)
    for _ in range(_ROUNDS):
        for place, (rows, prior, kinds) in options.items():
            total, counts = total - directions[place], counts - shares[place]
            evidence = _CONTEXT_WEIGHT * rows @ unit(total) + prior + kinds @ np.log(counts + _SMOOTHING)
            chances = np.exp(evidence - np.logaddexp.reduce(evidence))
            directions[place], shares[place] = unit(chances @ rows), chances @ kinds
            total, counts = total + directions[place], counts + shares[place]
            ranked[place] = [choices[place][i] for i in np.argsort(-evidence, kind="stable")]
    return ranked


def _options(senses: StoredPart, positions: list[int]) -> tuple[Floats, Array, Array]:
    kinds = np.zeros((len(positions), _KINDS), np.int8)
    for row, position in zip(kinds, positions, strict=True):
        if match := _KIND.search(senses.keys[position]):
            row[[int(match[1]), *([10 + int(match[2])] if match[2] else [])]] = 1
    return unit(senses.take(positions)), np.log(prior_weights(senses, positions)), kinds
