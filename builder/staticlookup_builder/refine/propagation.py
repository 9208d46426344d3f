"""Spreading a change among rows: along a graph, as in retrofitting, or to the rows that had no constraint."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from scipy.sparse import csr_array

from staticlookup import InputError
from staticlookup._lookup.lexicon import Lexicon
from staticlookup._maths.linalg import Affine, Array, Floats, blocks, map_rows, row_norms, spread_sample, unit
from staticlookup._store.data import TableData
from staticlookup_builder.train.pairs import pair_array

Post = Literal["none", "linear", "network"]

_ROUNDS = 10
_TRAINING_ROWS = 30_000
_FEWEST_FOR_A_MAP = 10


def link_matrix(
    pairs: Array, shape: tuple[int, int], weights: Array | None = None, kept: Array | slice = slice(None)
) -> csr_array:
    """Row i averages the rows that i is paired with. Pairs that are not `kept` count as rows of zeros."""
    weights = np.ones(len(pairs)) if weights is None else weights
    shares = weights / np.bincount(pairs[:, 0], weights, shape[0])[pairs[:, 0]]
    return csr_array((shares[kept].astype(np.float32), (pairs[kept, 0], pairs[kept, 1])), shape)


def linked_rows(links: csr_array) -> Array:
    return np.flatnonzero(np.diff(links.indptr))


def smooth(vectors: Floats, links: csr_array, weight: float) -> Floats:
    """Solve q = (unit row + weight * mean of the linked q) / (1 + weight) by sweeps (Faruqui et al. 2015)."""
    smoothed = map_rows(unit, vectors)
    rows = linked_rows(links)
    for _ in range(_ROUNDS):
        for block in blocks(len(rows)):
            chosen = rows[block]
            smoothed[chosen] = (unit(vectors[chosen]) + weight * (links[chosen] @ smoothed)) / (1 + weight)
    return smoothed


def pull(vectors: Floats, links: csr_array, towards: Floats, weight: float) -> Floats:
    """Add to each row's direction `weight` of the mean of its links among `towards`. Lengths are kept."""
    pulled = np.empty_like(vectors)
    for block in blocks(len(vectors)):
        pulled[block] = unit(vectors[block]) + weight * (links[block] @ towards)
    return restore_lengths(pulled, vectors, linked_rows(links))


def restore_lengths(directions: Floats, original: Floats, changed: Array) -> Floats:
    """In place: the `changed` rows get their original lengths, and the others are the originals, bit for bit."""
    is_changed = np.zeros((len(original), 1), bool)
    is_changed[changed] = True
    for block in blocks(len(original)):
        rescaled = unit(directions[block]) * row_norms(original[block])[:, None]
        directions[block] = np.where(is_changed[block], rescaled, original[block])
    return directions


def inflected_rows(data: TableData, changed: Array) -> Array:
    """Gives (form, lemma) rows for each unchanged word that is an inflection of a changed one."""
    forms = data.parts.get("forms")
    if forms is None or "lemmas" not in forms.texts:
        return np.empty((0, 2), np.int64)
    keys = data.parts["words"].keys
    find, lemmas_of, is_changed = Lexicon(keys).find, lemmas_by_form(data), set(changed.tolist())
    pairs = {}
    for form in forms.keys:
        if (row := find(form)) is not None and row not in is_changed and keys[row].replace("_", " ") == form:
            lemmas = map(find, lemmas_of(form))
            if (lemma := min((found for found in lemmas if found is not None), default=-1)) in is_changed:
                pairs[row] = lemma
    return pair_array(pairs.items())


def move_inflections(data: TableData, words: Floats, changed: Array) -> Array:
    """In place, move each inflection as its lemma moved, so that `cats` stays with `cat`. Gives the rows moved."""
    before, pairs = data.parts["words"].matrix, inflected_rows(data, changed)
    for block in blocks(len(pairs)):
        forms, lemmas = pairs[block].T
        directions = unit(before[forms]) + unit(words[lemmas]) - unit(before[lemmas])
        words[forms] = unit(directions) * row_norms(before[forms])[:, None]
    return pairs[:, 0]


def propagate_change(data: TableData, words: Floats, changed: Array, post: Post, seed: int) -> TableData:
    """The table with `words`, in which only the `changed` rows differ so far. Unless `post` is none, a map learned
    from those rows moves everything else (post-specialisation, Vulić et al. 2018)."""
    settled = np.concatenate([changed, move_inflections(data, words, changed)])
    if post == "none":
        return data.with_vectors(words=words)
    if len(changed) < _FEWEST_FOR_A_MAP:
        raise InputError(f"post={post} needs {_FEWEST_FOR_A_MAP} changed words to learn from, found {len(changed)}")
    before = data.parts["words"].matrix
    sample = changed[spread_sample(len(changed), _TRAINING_ROWS)]
    inputs = unit(before[sample])
    shifts = unit(words[sample]) - inputs
    # Learning the shift, not the new row, makes a map with little to go on fall back on no change.
    if post == "network":
        from staticlookup_builder.train.network import fit_shifts  # imports torch

        predict = fit_shifts(inputs, shifts, seed)
    else:
        predict = Affine.fit(inputs, shifts, penalty=0.1)

    def carry(rows: Floats) -> Floats:
        directions = unit(rows)
        return unit(directions + predict(directions)) * row_norms(rows)[:, None]

    rest = np.setdiff1d(np.arange(len(words)), settled)
    for block in blocks(len(rest)):
        words[rest[block]] = carry(before[rest[block]])
    return data.mapped(carry, words=words)


def lemmas_by_form(data: TableData) -> Callable[[str], list[str]]:
    """Gives the words that an inflection in lower case belongs to."""
    forms = data.parts.get("forms")
    entries = dict(zip(forms.keys, forms.texts.get("lemmas", ()), strict=False)) if forms else {}
    return lambda form: [entry.partition(":")[2] for entry in entries.get(form, "").split("\t") if entry]
