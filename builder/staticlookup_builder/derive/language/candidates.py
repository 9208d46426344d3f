"""Words whose rows may stand in for another's: its neighbours by the teacher, and words that are spelt like it."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from staticlookup._arrays import Array, Floats

NONE = -1
_EACH_SIDE = 2
_QUERIES_AT_ONCE = 128
_GROUP = 32
# Over these leading axes the teacher's neighbours are nearly the same, and found three times as fast.
_SEARCHED_AXES = 128


class Pool(NamedTuple):
    """Words with their folded spellings and their unit vectors from the teacher, zero where it was not asked."""

    spellings: list[str]
    taught: Floats


def nearest_by_teacher(queries: Floats, pool: Floats, count: int) -> Array:
    found = np.full((len(queries), count), NONE, np.int32)
    if not len(pool) or not len(queries):
        return found
    axes = np.linalg.eigh(pool.T @ pool)[1][:, -_SEARCHED_AXES:]
    reduced, wanted = torch.from_numpy(pool @ axes), min(3 * count, len(pool))
    for start in range(0, len(queries), _QUERIES_AT_ONCE):
        block = queries[start : start + _QUERIES_AT_ONCE]
        near = _highest(torch.from_numpy(block @ axes) @ reduced.T, wanted).numpy()
        order = np.argsort(-np.einsum("qd,qkd->qk", block, pool[near]), axis=1, kind="stable")[:, :count]
        found[start : start + len(block), : order.shape[1]] = np.take_along_axis(near, order, 1)
    return found


def _highest(scores: torch.Tensor, count: int) -> torch.Tensor:
    """The columns of each row's `count` highest. They lie in the groups with the highest maxima, which are far quicker
    to find."""
    groups = scores.shape[1] // _GROUP
    if groups <= count:
        return scores.topk(count).indices
    maxima = scores[:, : groups * _GROUP].unflatten(1, (_GROUP, groups)).amax(dim=1)
    members = (maxima.topk(count).indices[:, :, None] + groups * torch.arange(_GROUP)).flatten(1)
    columns = torch.cat([members, torch.arange(groups * _GROUP, scores.shape[1]).expand(len(scores), -1)], dim=1)
    return columns.gather(1, scores.gather(1, columns).topk(count).indices)


def starting_alike(queries: Sequence[str], pool: Sequence[str]) -> Array:
    """Each query's neighbours in alphabetical order, and the longest word that it starts with."""
    order = sorted(range(len(pool)), key=pool.__getitem__)
    listed = [pool[place] for place in order]
    places = {spelling: place for place, spelling in reversed(list(enumerate(pool)))}
    found = np.full((len(queries), 2 * _EACH_SIDE + 2), NONE, np.int32)
    for row, query in zip(found, queries, strict=True):
        middle = bisect_left(listed, query)
        around = [
            each for each in order[max(0, middle - _EACH_SIDE) : middle + _EACH_SIDE + 1] if pool[each][:1] == query[:1]
        ]
        row[: len(around)] = around
        row[-1] = next((places[query[:end]] for end in range(len(query) - 1, 0, -1) if query[:end] in places), NONE)
    return found


def ending_alike(queries: Sequence[str], pool: Sequence[str]) -> Array:
    """The longest word that each ends with, which is the head of a compound, and its nearest rhymes."""
    return starting_alike([query[::-1] for query in queries], [spelling[::-1] for spelling in pool])[:, [1, 2, 3, -1]]


def without_repeats(candidates: Array) -> Array:
    """Each row in order, with `NONE` for a second mention."""
    ordered = np.sort(candidates, axis=1)
    ordered[:, 1:][ordered[:, 1:] == ordered[:, :-1]] = NONE
    return ordered
