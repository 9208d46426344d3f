"""Spreading a change of some word rows to their inflections, and to the rows that had no constraint."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from staticlookup import InputError
from staticlookup._lookup.lexicon import Lexicon
from staticlookup._maths.linalg import Affine, Array, Floats, blocks, row_norms, spread_sample, unit
from staticlookup._store.data import TableData
from staticlookup_builder.train.optimise import pair_array

Post = Literal["none", "linear", "network"]

_TRAINING_ROWS = 30_000
_FEWEST_FOR_A_MAP = 10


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
        from staticlookup_builder.train.networks import fit_shifts  # imports torch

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


def analyses_by_form(data: TableData) -> Callable[[str], list[tuple[str, str]]]:
    """Gives the part of speech and the lemma of each reading of an inflection in lower case."""
    forms = data.parts.get("forms")
    entries = dict(zip(forms.keys, forms.texts.get("lemmas", ()), strict=False)) if forms else {}
    return lambda form: [entry.partition(":")[::2] for entry in entries.get(form, "").split("\t") if entry]


def lemmas_by_form(data: TableData) -> Callable[[str], list[str]]:
    """Gives the words that an inflection in lower case belongs to."""
    analyses = analyses_by_form(data)
    return lambda form: [lemma for _, lemma in analyses(form)]
