"""One hinge objective on cosines. Counter-fitting (Mrkšić et al. 2016), ATTRACT-REPEL (Mrkšić et al. 2017) and
LEAR (Vulić and Mrkšić 2018) differ in which pairs they name and in what each cosine is held against."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from staticlookup._maths.linalg import Array, Floats, blocks
from staticlookup_builder.train.optimise import Descent

ATTRACT, REPEL = 1, -1
_BATCH_PAIRS = 50
_LENGTH_ROUNDS = 200
_LENGTH_PENALTY = 0.1


class Hinge(NamedTuple):
    """A pair costs max(0, sign * (bound - cosine)).

    With `contrast`, each of its two words instead costs max(0, bound + sign * (cosine with a rival - cosine)).
    """

    pairs: Array
    sign: int
    bound: float | Array
    contrast: bool = False


def specialise(
    vectors: Floats, hinges: Sequence[Hinge], *, anchor: float, epochs: int, rate: float, seed: int
) -> Floats:
    """Unit rows that lower the hinges, plus `anchor` times half the squared distance from where they began."""
    random = np.random.default_rng(seed)
    descent = Descent(vectors, rate, damping=1)
    rows = descent.rows
    bounds = [np.broadcast_to(np.float32(hinge.bound), len(hinge.pairs)) for hinge in hinges]
    for _ in range(epochs):
        orders = [random.permutation(len(hinge.pairs)) for hinge in hinges]
        batches = [(i, order[block]) for i, order in enumerate(orders) for block in blocks(len(order), _BATCH_PAIRS)]
        for position in random.permutation(len(batches)):
            i, chosen = batches[position]
            members, local = np.unique(hinges[i].pairs[chosen], return_inverse=True)
            batch = hinges[i]._replace(pairs=local.reshape(-1, 2), bound=bounds[i][chosen])
            present = rows[_padded(members, len(rows), random) if batch.contrast else members]
            rivals = choose_rivals(present, batch, random) if batch.contrast else None
            gradient = hinge_gradient(present, batch, rivals)[: len(members)]
            descent.step(members, gradient, anchor)
    return descent.rows


def _padded(members: Array, rows: int, random: np.random.Generator) -> Array:
    """A short batch borrows other rows as rivals; they do not move."""
    if len(members) >= _BATCH_PAIRS:
        return members
    others = np.setdiff1d(random.choice(rows, min(rows, 2 * _BATCH_PAIRS), replace=False), members)
    return np.concatenate([members, others])


def choose_rivals(rows: Floats, hinge: Hinge, random: np.random.Generator) -> Array:
    """For each word of each pair, a third row: half the time the hardest in the batch, otherwise any."""
    words, partners = hinge.pairs.ravel(), hinge.pairs[:, ::-1].ravel()
    hardness = random.random((len(words), len(rows)), np.float32)
    hard = random.random(len(words)) < 0.5
    hardness[hard] = hinge.sign * (rows[words[hard]] @ rows.T)
    each = np.arange(len(words))
    hardness[each, words] = hardness[each, partners] = -np.inf
    return np.asarray(hardness.argmax(axis=1)).reshape(-1, 2)


def hinge_gradient(rows: Floats, hinge: Hinge, rivals: Array | None) -> Floats:
    """The gradient of the summed cost with respect to `rows`, whose dot products are taken for cosines."""
    left, right = hinge.pairs.T
    cosines = np.einsum("ij,ij->i", rows[left], rows[right])
    # slopes[i, j] is the derivative of the cost by the dot product of rows i and j.
    slopes = np.zeros((len(rows), len(rows)), np.float32)
    if rivals is None:
        broken = hinge.sign * (hinge.bound - cosines) > 0
        np.add.at(slopes, (left[broken], right[broken]), -hinge.sign)
    else:
        for word, rival in zip(hinge.pairs.T, rivals.T, strict=True):
            broken = hinge.bound + hinge.sign * (np.einsum("ij,ij->i", rows[word], rows[rival]) - cosines) > 0
            np.add.at(slopes, (left[broken], right[broken]), -hinge.sign)
            np.add.at(slopes, (word[broken], rival[broken]), hinge.sign)
    return np.asarray((slopes + slopes.T) @ rows)


def entailment_lengths(pairs: Array, rows: int) -> Floats:
    """Log lengths that lower LEAR's (|x| - |y|) / (|x| + |y|) over (hyponym, hypernym) pairs.

    That term ignores direction and the hinges ignore length, so each is solved alone. The term is the tanh of half the
    difference of the log lengths; a penalty on their squares, once for each pair, gives it a minimum.
    """
    hyponyms, hypernyms = pairs.T
    degrees = np.maximum(np.bincount(pairs.ravel(), minlength=rows), 1)
    logs = np.zeros(rows)
    for _ in range(_LENGTH_ROUNDS):
        slopes = (1 - np.tanh((logs[hyponyms] - logs[hypernyms]) / 2) ** 2) / 2
        gradient = np.bincount(hyponyms, slopes, rows) - np.bincount(hypernyms, slopes, rows)
        logs -= gradient / degrees + 2 * _LENGTH_PENALTY * logs
    return logs.astype(np.float32)
