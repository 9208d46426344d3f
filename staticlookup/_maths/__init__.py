"""Functions from arrays to arrays. Nothing here knows of tables, files or words."""

from staticlookup._maths.alignment import fit_rotation, nearest_by_csls, nearest_rows
from staticlookup._maths.rows import (
    RowMap,
    blocks,
    entailment_distance,
    fit_affine,
    map_rows,
    pair_cosines,
    spread_sample,
)
from staticlookup._maths.similarity import rsa_statistic, upper_triangle
from staticlookup._maths.spectrum import Affine, fit_spectrum
from staticlookup._maths.statistics import (
    Estimate,
    Statistic,
    centred_ranks,
    estimate,
    mean_statistic,
    paired_test,
    pearson,
    spearman,
    spearman_statistic,
)

__all__ = [
    "Affine",
    "Estimate",
    "RowMap",
    "Statistic",
    "blocks",
    "centred_ranks",
    "entailment_distance",
    "estimate",
    "fit_affine",
    "fit_rotation",
    "fit_spectrum",
    "map_rows",
    "mean_statistic",
    "nearest_by_csls",
    "nearest_rows",
    "pair_cosines",
    "paired_test",
    "pearson",
    "rsa_statistic",
    "spearman",
    "spearman_statistic",
    "spread_sample",
    "upper_triangle",
]
