"""Figures of how the table arranges a set of stimuli."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from staticlookup._errors import InputError
from staticlookup._files.outputs import check_outputs
from staticlookup._maths.linalg import Array, cosine_matrix
from staticlookup._sources.names import Source
from staticlookup._table import Table
from staticlookup.analysis._drawing import (
    check_figure,
    cluster_tree,
    is_own_figure,
    leaf_clusters,
    mds_map,
    save_dendrogram,
    save_heat_map,
    save_map,
    tsne_map,
    undrawable,
)
from staticlookup.analysis._finding import Finder
from staticlookup.analysis._inputs import PathLike, Stimuli, described, opened, stimuli_of
from staticlookup.analysis._predict import require_scikit_learn
from staticlookup.analysis._result import Result, one_line, record

_KINDS = ("heatmap", "dendrogram", "mds", "tsne")
_FEWEST_STIMULI = 3
_MOST_STIMULI = 3000


@dataclass(frozen=True, kw_only=True, eq=False)
class Drawing(Result):
    """`order` has the labels as the heat map and the dendrogram order them. For a map, `points` has a row to each of
    `stimuli`, which is NaN for a missing one."""

    _analysis = "figure"

    order: list[str] = field(repr=False)
    points: Array | None = field(repr=False)


def figure(
    kind: str,
    stimuli: Stimuli,
    path: PathLike,
    *,
    table: Table | Source = None,
    power: float | None = None,
    seed: int = 0,
    level: str | None = None,
    compose: bool = False,
    overwrite: bool = False,
) -> Drawing:
    """Draw a `heatmap`, a `dendrogram`, or an `mds` or `tsne` map of the stimuli as .svg, .png or .pdf, and return what
    it shows. `power` is as in `similarity_matrix`. Raises `InputError` for another kind or ending, under 3 or over
    3,000 stimuli or, without `overwrite`, an existing file from another program; and `StaticLookupError` without the
    extra `eval`."""
    if kind not in _KINDS:
        raise InputError(f"unknown kind of figure {kind!r}; the kinds are {', '.join(_KINDS)}")
    if not 0 <= seed < 2**32:
        raise InputError(f"the seed should be from 0 to {2**32 - 1:,}, found {seed}")
    check_figure(path := Path(path).expanduser())
    check_outputs([(path, is_own_figure)], (), overwrite)
    finder = Finder(opened(table), level, compose)
    items, notes = stimuli_of(stimuli, finder.table)
    if len(items) > _MOST_STIMULI:
        raise InputError(f"there are {len(items):,} stimuli; a figure holds at most {_MOST_STIMULI:,}")
    rows = finder.find(items, together=True)
    finder.require(rows.found, _FEWEST_STIMULI, "a figure")
    labels = [each.label for each in rows.found if each.how != "missing"]
    cosines = cosine_matrix(rows.vectors[rows.present], power)
    notes += finder.notes(rows.found, "left out")
    if lacking := undrawable(path, labels):
        notes.append(
            f"the font lacks letters of {', '.join(lacking):.200}; an .svg file leaves them to the viewer's fonts"
        )

    points = None
    if kind in ("mds", "tsne"):
        require_scikit_learn("a map")
        points = np.full((len(items), 2), np.nan)
        points[rows.present] = mds_map(cosines) if kind == "mds" else tsne_map(cosines, seed)
    [order] = leaf_clusters(cluster_tree(cosines), 1)
    made = record(finder, kind=kind, stimuli=described(stimuli), power=power, seed=int(seed))
    drawing = Drawing(**made, stimuli=rows.found, notes=notes, order=[labels[i] for i in order], points=points)
    if points is not None:
        save_map(path, points[rows.present], cosines, labels, one_line(drawing))
    else:
        (save_heat_map if kind == "heatmap" else save_dendrogram)(path, cosines, labels, one_line(drawing))
    return drawing
