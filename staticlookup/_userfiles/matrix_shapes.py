"""Making sense of an array of similarities or distances: square or condensed, one or one to a participant."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from staticlookup._arrays import Array
from staticlookup._errors import InputError

MAX_OBJECTS = 5_000
MAX_VALUES = 100_000_000
Kind = Literal["similarity", "distance"]

_FEWEST_FOR_A_SIGN, _MOST_FOR_A_SIGN = 8, 500
_CLEAR_SHARE = 0.9  # of the values on one side of the diagonal's


@dataclass(frozen=True)
class Stored:
    """Numbers as a file or a caller gave them."""

    name: str
    array: Array
    labels: list[str] | None = None
    kind: Kind | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Matrices:
    """`values` has a row to a matrix, condensed as by SciPy's `squareform`, with NaN for a pair that has no value."""

    name: str
    values: Array
    labels: list[str] | None
    kind: Kind | None
    notes: tuple[str, ...]


def check_objects(name: str, count: int, matrices: int = 1) -> None:
    if count > MAX_OBJECTS:
        raise InputError(f"{name} has {count:,} stimuli; the limit is {MAX_OBJECTS:,}")
    if (values := matrices * count * (count - 1) // 2) > MAX_VALUES:
        raise InputError(f"{name} has {values:,} values; the limit is {MAX_VALUES:,}, so average some participants")


def condense(stored: Stored, count: int) -> Matrices:
    """`count` is the number of stimuli, which tells the axis of the participants from the others."""
    name, array, pairs = stored.name, np.squeeze(stored.array), count * (count - 1) // 2
    check_objects(name, count)
    if array.shape == (count, count) or (array.ndim == 3 and array.shape.count(count) >= 2):
        squares = _participants_first(name, array, count)
        check_objects(name, count, len(squares))
        rows, notes = zip(*(_upper(square) for square in squares), strict=True)
        values, kind = np.array(rows), stored.kind or _kind_by_diagonal(squares, rows)
    elif array.ndim in (1, 2) and pairs in array.shape:
        values = np.atleast_2d(array if array.shape[-1] == pairs else array.T)
        check_objects(name, count, len(values))
        values, kind = values.astype(np.float64), stored.kind
        notes = ("read as condensed, in the order of `pdist` and R's `dist`: (1, 2), (1, 3), ..., (2, 3), ...",)
    else:
        raise InputError(
            f"{name} is {' by '.join(f'{size:,}' for size in array.shape) or 'one number'}, but {count:,} stimuli "
            f"need a matrix of {count:,} by {count:,}, or its {pairs:,} pairs in a row"
        )
    if np.isinf(values).any():
        raise InputError(f"{name} holds an infinite value; leave that pair empty, or make it NaN")
    return Matrices(name, values, stored.labels, kind, (*stored.notes, *filter(None, dict.fromkeys(notes))))


def of_objects(values: Array, count: int, chosen: Array) -> Array:
    """Condensed rows, for only these of the objects and in this order."""
    if np.array_equal(chosen, np.arange(count)):
        return values
    first, second = (chosen[end] for end in np.triu_indices(len(chosen), 1))
    return values[:, pair_places(first, second, count)]


def pair_places(first: Array, second: Array, count: int) -> Array:
    """Where each pair of objects stands in a condensed matrix."""
    low, high = np.minimum(first, second), np.maximum(first, second)
    return np.asarray(low * (2 * count - low - 3) // 2 + high - 1)


def _participants_first(name: str, array: Array, count: int) -> Array:
    """NumPy's users stack matrices along the first axis, and MATLAB's along the last."""
    if array.ndim == 2:
        return array[None]
    stacks = [np.moveaxis(array, axis, 0) for axis in (0, 2, 1)]
    stacks = [stack for stack in stacks if stack.shape[1:] == (count, count)]
    if len(stacks) > 1:
        stacks = [stack for stack in stacks if np.allclose(stack, stack.swapaxes(1, 2), equal_nan=True)]
    if not stacks:
        raise InputError(f"{name} has as many participants as stimuli, and is not symmetric; give a file to each")
    return stacks[0]


def _upper(square: Array) -> tuple[Array, str]:
    """The pairs, from whichever triangles hold them, and a note if those differ."""
    above = ~np.tri(len(square), dtype=bool)
    upper, lower = square[above].astype(np.float64), square.T[above].astype(np.float64)
    for kept, other, side in ((upper, lower, "upper"), (lower, upper, "lower")):
        if np.nan_to_num(kept).any() and not np.nan_to_num(other).any():
            return kept, f"only the {side} triangle is filled"
    upper, lower = np.where(np.isnan(upper), lower, upper), np.where(np.isnan(lower), upper, lower)
    is_symmetric = np.allclose(upper, lower, rtol=1e-4, atol=0, equal_nan=True)
    return (upper + lower) / 2, "" if is_symmetric else "not symmetric, so the two values of each pair were averaged"


def clustering_sign(values: Array, count: int) -> float:
    """A z score that is positive for similarities and negative for distances, whatever the diagonal: two things that
    are both like a third are like each other. `values` are condensed."""
    if count < _FEWEST_FOR_A_SIGN:
        return 0.0
    size = min(count, _MOST_FOR_A_SIGN)
    square = np.full((size, size), np.nan)
    square[np.triu_indices(size, 1)] = square.T[np.triu_indices(size, 1)] = of_objects(values, count, np.arange(size))
    known = np.isfinite(square)
    means = np.nansum(square, axis=0) / known.sum(axis=0).clip(1)
    centred = np.nan_to_num(square - means - means[:, None] + means.mean())
    squares = centred**2
    spread = np.sqrt(6 * (squares @ squares * squares).sum())
    return float((centred @ centred * centred).sum() / spread) if spread else 0.0


def _kind_by_diagonal(squares: Array, rows: tuple[Array, ...]) -> Kind | None:
    """Each thing is most like itself."""
    above = below = 0
    for square, row in zip(squares, rows, strict=True):
        if len(diagonal := square.diagonal()[~np.isnan(square.diagonal())]):
            middle = np.median(diagonal)
            above, below = above + (row > middle).sum(), below + (row < middle).sum()
    if max(above, below) <= _CLEAR_SHARE * (above + below):
        return None
    return "distance" if above > below else "similarity"
