"""Carrying a change in some words to the rows that had no constraint."""

from typing import Literal

import numpy as np

from staticlookup import InputError
from staticlookup._arrays import Array, Floats, row_norms, unit
from staticlookup._editing import map_table, with_vectors
from staticlookup._format import TableData
from staticlookup._lookup import RowFinder, lemmas_by_form
from staticlookup._maths import RowMap, blocks, fit_affine, spread_sample

Post = Literal["none", "linear", "network"]

_TRAINING_ROWS = 30_000
_HIDDEN = 512
_BATCH = 256
_FEWEST_FOR_A_MAP = 10


def inflected_rows(data: TableData, changed: Array) -> Array:
    """(form, lemma) rows for each unchanged word that is an inflection of a changed one."""
    forms = data.parts.get("forms")
    if forms is None or "lemmas" not in forms.texts:
        return np.empty((0, 2), np.int64)
    keys = data.parts["words"].keys
    find, lemmas_of, is_changed = RowFinder(keys), lemmas_by_form(data), set(changed.tolist())
    pairs = {}
    for form in forms.keys:
        if (row := find(form)) is not None and row not in is_changed and keys[row].replace("_", " ") == form:
            lemmas = map(find, lemmas_of(form))
            if (lemma := min((found for found in lemmas if found is not None), default=None)) in is_changed:
                pairs[row] = lemma
    return np.array(list(pairs.items()), np.int64).reshape(-1, 2)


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
        return with_vectors(data, words=words)
    if len(changed) < _FEWEST_FOR_A_MAP:
        raise InputError(f"post={post} needs {_FEWEST_FOR_A_MAP} changed words to learn from, found {len(changed)}")
    before = data.parts["words"].matrix
    sample = changed[spread_sample(len(changed), _TRAINING_ROWS)]
    inputs = unit(before[sample])
    shifts = unit(words[sample]) - inputs
    # Learning the shift, not the new row, makes a map with little to go on fall back on no change.
    predict = fit_affine(inputs, shifts, penalty=0.1) if post == "linear" else _fit_network(inputs, shifts, seed)

    def carry(rows: Floats) -> Floats:
        directions = unit(rows)
        return unit(directions + predict(directions)) * row_norms(rows)[:, None]

    rest = np.setdiff1d(np.arange(len(words)), settled)
    for block in blocks(len(rest)):
        words[rest[block]] = carry(before[rest[block]])
    return map_table(data, carry, words=words)


def _fit_network(inputs: Floats, shifts: Floats, seed: int) -> RowMap:
    import torch

    from staticlookup_builder.refine.training.network import as_row_map, feed_forward, seeded, tensor, train

    # Entries of about unit size suit torch's initial weights.
    scale = np.float32(inputs.shape[1] ** 0.5)
    x, y = tensor(inputs * scale), tensor(shifts * scale)
    with seeded(seed):
        network = feed_forward([x.shape[1], _HIDDEN, x.shape[1]], dropout=0.1)
        for parameter in network[-1].parameters():
            torch.nn.init.zeros_(parameter)
        validation, training = torch.randperm(len(x)).tensor_split([max(1, len(x) // 10)])

        def error(rows: torch.Tensor) -> torch.Tensor:
            return torch.nn.functional.mse_loss(network(x[rows]), y[rows])

        train(
            network,
            lambda: map(error, training[torch.randperm(len(training))].split(_BATCH)),
            lambda: -float(error(validation)),
            rate=1e-3,
            decay=0,
            epochs=30,
            patience=2,
        )
    predict = as_row_map(network)
    return lambda directions: predict(directions * scale) / scale
