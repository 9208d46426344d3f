"""The shape of the space, from a sample of its unit rows. It needs no data, and none of it is better or worse alone."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from staticlookup._errors import UnavailableError
from staticlookup._maths.linalg import Array, Floats, principal_axes, row_norms
from staticlookup._maths.statistics import Statistic
from staticlookup._report import Block, Grid, Histogram, LinePlot
from staticlookup._search.exact import nearest_rows
from staticlookup._store.data import LEVELS
from staticlookup.evaluate._evaluated_table import EvaluatedTable
from staticlookup.evaluate._results import Measure

_SAMPLE = 10_000
_TOP_COMPONENTS = 10
_NEIGHBOURS = 10
_HUBS_SHOWN = 10


def anisotropy_statistic(rows: Floats) -> Statistic:
    """The mean cosine between distinct unit rows (Ethayarajh 2019)."""

    def statistic(weights: Array) -> Array:
        sums, own = weights.astype(np.float32) @ rows, (weights**2).sum(axis=1)
        return np.asarray(((sums.astype(np.float64) ** 2).sum(axis=1) - own) / (weights.sum(axis=1) ** 2 - own))

    return Statistic(statistic, len(rows))


def skewness_statistic(values: Array) -> Statistic:
    powers = (values - values.mean())[:, None] ** np.arange(1, 4)

    def statistic(weights: Array) -> Array:
        mean, square, cube = (weights @ powers).T / weights.sum(axis=1)
        return np.asarray((cube - 3 * mean * square + 2 * mean**3) / (square - mean**2) ** 1.5)

    return Statistic(statistic, len(values))


def neighbour_counts(rows: Floats, neighbours: int = _NEIGHBOURS) -> Array:
    """In how many other rows' nearest neighbours each row is. The skew of this is hubness (Radovanović et al. 2010)."""
    nearest, _ = nearest_rows(rows, rows, neighbours + 1)
    is_other = nearest != np.arange(len(rows))[:, None]
    return np.bincount(nearest[is_other & (is_other.cumsum(axis=1) <= neighbours)], minlength=len(rows))


def measure_geometry(_: None, evaluated: EvaluatedTable) -> Iterator[Measure]:
    level = evaluated.settings.level
    if level not in LEVELS:
        level = next((name for name, part in LEVELS.items() if evaluated.has(part)), "word")
    part = evaluated.part(LEVELS[level])
    sample = np.sort(np.random.default_rng(0).choice(len(part), min(_SAMPLE, len(part)), replace=False))
    rows = evaluated.take(part.name, sample.tolist()).vectors
    covered = row_norms(rows) > 0
    rows, sample = rows[covered], sample[covered]
    if len(rows) < 2:
        raise UnavailableError(f"the table has fewer than two {part.name} with a vector")
    notes = [f"on a seeded sample of the {len(part):,} {part.name}"] if len(part) > _SAMPLE else []

    def measure(suffix: str, metric: str, statistic: Statistic, beside: dict[str, float], *details: Block) -> Measure:
        unpaired = Measure(metric, lambda _: statistic, covered, covered, level=level, is_paired=False, notes=notes)
        return replace(unpaired, suffix=suffix, beside=beside, details=details)

    shuffled = np.random.default_rng(0).permutation(rows)
    histogram = Histogram("Random pairs", "cosine", "pairs", np.vecdot(shuffled[1:], shuffled[:-1]))
    yield measure("-anisotropy", "mean cosine", anisotropy_statistic(rows), {}, histogram)

    mean, axes, spread = principal_axes(rows)
    squares = ((rows - mean) @ axes) ** 2
    shares = np.cumsum(spread**2) / ((spread**2).sum() or np.nan)
    top_share = Statistic.mean(squares[:, :_TOP_COMPONENTS].sum(axis=1), squares.sum(axis=1))
    components = np.arange(1, len(shares) + 1)
    plot = LinePlot("Variance", "principal components", "share", components, {"": shares}, log_x=True)
    yield measure("-components", f"variance in top {_TOP_COMPONENTS}", top_share, {"in the first": shares[0]}, plot)

    # Timkey and van Schijndel (2021): a few dimensions can hold most of every vector's length, and so decide cosines.
    lengths = (rows**2).mean(axis=0)
    largest, ranked = Statistic.mean(rows[:, lengths.argmax()] ** 2), {"": np.sort(lengths)[::-1]}
    plot = LinePlot("Squared length", "dimension, largest first", "share", components, ranked, log_x=True)
    yield measure("-rogue", "largest dimension's share", largest, {"even share": 1 / len(lengths)}, plot)

    counts = neighbour_counts(rows)
    histogram = Histogram("Hubness", f"times among the {_NEIGHBOURS} nearest", "keys", counts, log_y=True)
    commonest = np.argsort(-counts, kind="stable")[:_HUBS_SHOWN]
    hubs = Grid(("Key", "Times"), [(part.keys[sample[i]], int(counts[i])) for i in commonest], "Hubs")
    yield measure("-hubness", "skew of neighbour counts", skewness_statistic(counts), {}, histogram, hubs)
