"""How many lists a query needs scanned. Search follows this rule, and calibration plays it through."""

import math
from collections.abc import Iterator

from staticlookup._arrays import Array

# Effort is calibrated for this many neighbours: ten, and the three words of an analogy that are then dropped.
CALIBRATED_K = 13
WATCHED_PER_NEIGHBOUR = 4
_GROWTH = 2.2
_STRAYS = 0.015  # for ten neighbours, a single one of the leading rows


def stages(first: int, list_count: int) -> Iterator[tuple[int, int]]:
    """The probe ranks, from and to, of the lists that each stage scans. A query's nearest list has rank 0."""
    start, stop = 0, first
    while start < list_count:
        yield start, min(stop, list_count)
        start, stop = stop, math.ceil(stop * _GROWTH)


def still_finding(probe_ranks: Array, scanned: int) -> Array:
    """Whether the later half of the lists scanned gave enough of each query's leading rows to be worth going on."""
    going_on: Array = (probe_ranks >= scanned // 2).sum(axis=1) > _STRAYS * probe_ranks.shape[1]
    return going_on
