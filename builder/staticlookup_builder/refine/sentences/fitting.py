"""Training rows so that their sums point as the teacher's vectors do, turned into the table's space."""

import numpy as np
from scipy.sparse import csr_array

from staticlookup._arrays import Array, Floats, row_norms, unit
from staticlookup._format import MARK_ROWS
from staticlookup._maths import blocks, fit_affine, fit_rotation, fit_spectrum, map_rows
from staticlookup_builder.refine.sentences.distillation import cosine_gradient
from staticlookup_builder.refine.sentences.keys import full_length
from staticlookup_builder.runtime.progress import progress_bar

_FITTED_SENTENCES = 100_000
_POWER = 0.7  # of the teacher's singular values
_BATCH = 1024
_RATE, _GAIN_RATE = 0.5, 0.3
_DAMPING = 0.1
_PENALTY = 0.1
_LENGTH_POWER = 0.8


def starting_point(counts: csr_array, word_rows: Floats, teacher: Floats) -> tuple[Floats, Floats]:
    """The targets, and the rows to start from.

    The targets are the teacher's main components, rotated to agree with the sums of the word rows, which changes none
    of their cosines. One linear map then takes all rows towards them, those of words that no sentence holds too.
    """
    sums, sample = unit(counts[:_FITTED_SENTENCES] @ word_rows), unit(teacher[:_FITTED_SENTENCES])
    flatten = fit_spectrum(sample, dimensions=min(teacher.shape[1], sums.shape[1]), power=_POWER)
    rotation = fit_rotation(flatten(sample), sums, np.stack([np.arange(len(sample))] * 2, axis=1))
    targets = map_rows(lambda vectors: unit(flatten(unit(vectors))) @ rotation, teacher)
    rows = word_rows @ fit_affine(sums, targets[: len(sums)], _PENALTY).matrix
    return targets, rows / full_length(rows)


def train(rows: Floats, counts: csr_array, targets: Floats, orders: list[Array]) -> None:
    """In place, by Adagrad on 1 - cosine, for each row's direction and its length. `orders` has each epoch's texts."""
    squares, gain_squares = np.full((2, len(rows)), _DAMPING, np.float32)
    batches = [order[block] for order in orders for block in blocks(len(order), _BATCH)]
    with progress_bar("training", sum(map(len, orders)), "text") as bar:
        for chosen in batches:
            batch = counts[chosen]
            members, columns = np.unique(batch.indices, return_inverse=True)
            batch, own = csr_array((batch.data, columns, batch.indptr), (len(chosen), len(members))), rows[members]
            gradient = cosine_gradient(batch, np.zeros_like(rows[0]), own, targets[chosen])
            gradient[members < MARK_ROWS] = 0
            slopes = np.vecdot(gradient, own)
            squares[members] += np.vecdot(gradient, gradient)
            gain_squares[members] += slopes**2
            own *= np.exp(-_GAIN_RATE * slopes / np.sqrt(gain_squares[members]))[:, None]
            rows[members] = own - (_RATE / np.sqrt(squares[members]))[:, None] * gradient
            bar.update(len(chosen))


def evened(rows: Floats) -> Floats:
    """With lengths drawn together, since words that say little in the corpus say more in questions and commands."""
    return np.asarray(unit(rows) * row_norms(rows)[:, None] ** _LENGTH_POWER)
