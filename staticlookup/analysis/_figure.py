"""Figures of how the table arranges a set of stimuli: a heat map, a tree or a map, laid out to suit their number."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import compress, cycle, product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from staticlookup._errors import InputError
from staticlookup._files.decoding import writing
from staticlookup._files.outputs import check_outputs
from staticlookup._maths.linalg import Array, cosine_matrix
from staticlookup._report import COLOURS, ScatterPlot, label_text, new_figure, require_matplotlib
from staticlookup._table import TableOrSource
from staticlookup.analysis._colours import Colouring
from staticlookup.analysis._columns import column_values
from staticlookup.analysis._finding import Finder
from staticlookup.analysis._inputs import PathLike, Stimuli, described, stimuli_of
from staticlookup.analysis._predict import require_scikit_learn
from staticlookup.analysis._result import Result, one_line, record

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_KINDS = ("heatmap", "dendrogram", "mds", "tsne")
_FEWEST_STIMULI = 3
_MOST_STIMULI = 3000
_BEST_ORDER_UP_TO = 1000  # finding it takes cubic time

_POINT_SIZE = 0.06  # inches, as are all lengths here
_SIDES = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])

FIGURE_SUFFIXES = (".svg", ".png", ".pdf")

_MOST_ROWS = 80  # that are labelled one by one on a page
_MOST_SPOKES = 600
_NAMED_CLUSTERS = 30
_LONGEST_LABEL = 32
_DOTS_PER_INCH = 200
_TREND_BINS = 10
_HEIGHT = "distance (Ward's method)"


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
    table: TableOrSource = None,
    colour: str | None = None,
    power: float | None = None,
    seed: int = 0,
    level: str | None = None,
    compose: bool = False,
    overwrite: bool = False,
) -> Drawing:
    """Draw a `heatmap`, a `dendrogram`, or an `mds` or `tsne` map of the stimuli as .svg, .png or .pdf, and return what
    it shows. `colour` is one of the study's columns, and `power` is as in `similarity_matrix`. Raises `InputError` for
    another kind, ending or column, under 3 or over 3,000 stimuli or, without `overwrite`, an existing file from another
    program; and `StaticLookupError` without the extra `eval`."""
    if kind not in _KINDS:
        raise InputError(f"unknown kind of figure {kind!r}; the kinds are {', '.join(_KINDS)}")
    if not 0 <= seed < 2**32:
        raise InputError(f"the seed should be from 0 to {2**32 - 1:,}, found {seed}")
    check_figure(path := Path(path).expanduser())
    check_outputs([(path, is_own_figure)], (), overwrite)
    finder = Finder(table, level, compose)
    items, notes, cells, _ = stimuli_of(stimuli, finder.table)
    if len(items) > _MOST_STIMULI:
        raise InputError(f"there are {len(items):,} stimuli; a figure holds at most {_MOST_STIMULI:,}")
    rows = finder.find(items, cells, together=True)
    finder.require(rows.found, _FEWEST_STIMULI, "a figure")
    labels = [each.label for each in rows.found if each.how != "missing"]
    colouring = (
        None
        if colour is None
        else Colouring(*column_values(colour, list(compress(cells, rows.present)), "to colour by"))
    )
    cosines = cosine_matrix(rows.vectors[rows.present], power)
    notes += finder.notes(rows.found, "left out")
    if path.suffix.lower() != ".svg" and (lacking := ", ".join(_undrawable(labels))):
        notes.append(f"the font lacks letters of {lacking:.200}; an .svg file leaves them to the viewer's fonts")

    points = None
    if kind in ("mds", "tsne"):
        require_scikit_learn("a map")
        points = np.full((len(items), 2), np.nan)
        points[rows.present] = mds_map(cosines) if kind == "mds" else tsne_map(cosines, seed)
    [order] = leaf_clusters(cluster_tree(cosines), 1)
    made = record(finder, kind=kind, stimuli=described(stimuli), colour=colour, power=power, seed=int(seed))
    drawing = Drawing(**made, stimuli=rows.found, notes=notes, order=[labels[i] for i in order], points=points)
    if points is not None:
        save_map(path, points[rows.present], cosines, labels, one_line(drawing), colouring)
    else:
        (save_heat_map if kind == "heatmap" else save_dendrogram)(path, cosines, labels, one_line(drawing), colouring)
    return drawing


def cluster_tree(cosines: Array) -> Array:
    """SciPy's linkage matrix, by Ward's (1963) method, with similar leaves side by side."""
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import squareform

    distances = squareform(_distances(cosines), checks=False)
    return np.asarray(linkage(distances, "ward", optimal_ordering=len(cosines) <= _BEST_ORDER_UP_TO))


def leaf_clusters(tree: Array, most: int) -> list[Array]:
    """The members of at most so many clusters, all in the order of the tree's leaves."""
    from scipy.cluster.hierarchy import fcluster, leaves_list

    order = leaves_list(tree)
    return np.split(order, np.flatnonzero(np.diff(fcluster(tree, most, "maxclust")[order])) + 1)


def _by_centrality(cosines: Array, members: Array) -> Array:
    """The members, from the one most like the others to the one least so."""
    return members[np.argsort(-cosines[np.ix_(members, members)].sum(axis=1), kind="stable")]


def classical_scaling(cosines: Array) -> Array:
    """Torgerson's (1952) multidimensional scaling, which needs no random start."""
    from scipy.linalg import eigh

    centred = cosines - cosines.mean(axis=0) - cosines.mean(axis=1, keepdims=True) + cosines.mean()
    variances, axes = eigh(centred.astype(np.float64), subset_by_index=[len(cosines) - 2, len(cosines) - 1])
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), [0, 1]])  # so that no machine mirrors the map
    return np.asarray(axes * np.sqrt(variances.clip(0)))[:, ::-1]


def mds_map(cosines: Array) -> Array:
    """Metric multidimensional scaling of cosine distances by SMACOF, from the classical solution."""
    from sklearn.manifold import smacof

    distances = _distances(cosines) ** 2 / 2
    return np.asarray(smacof(distances, init=classical_scaling(cosines), n_init=1, eps=1e-5)[0])


def tsne_map(cosines: Array, seed: int) -> Array:
    """t-SNE (van der Maaten and Hinton 2008), from the classical solution."""
    from sklearn.manifold import TSNE

    start = classical_scaling(cosines)
    perplexity = min(30, (len(cosines) - 1) / 3)
    model = TSNE(perplexity=perplexity, metric="precomputed", init=1e-4 * start / start.std(), random_state=seed)
    return np.asarray(model.fit_transform(_distances(cosines)))


def _distances(cosines: Array) -> Array:
    """Euclidean, between vectors of length 1."""
    distances = np.sqrt((2 - (cosines + cosines.T).astype(np.float64)).clip(0))
    np.fill_diagonal(distances, 0)
    return np.asarray(distances)


def place_labels(points: Array, extents: Array, order: Array) -> Array:
    """The centre of each label, taken in `order`; NaN where every side of its point is taken."""
    centres = np.full(points.shape, np.nan)
    for i in order:
        reach = (extents[i] + _POINT_SIZE) / 2
        choices = points[i] + 1.02 * _SIDES * reach
        on_points = (np.abs(choices[:, None] - points) < reach).all(axis=2).any(axis=1)
        apart = (extents[i] + extents) / 2 + [0.02, 0]
        on_labels = (np.abs(choices[:, None] - centres) < apart).all(axis=2).any(axis=1)
        if len(free := np.flatnonzero(~on_points & ~on_labels)):
            centres[i] = choices[free[0]]
    return centres


def check_figure(path: Path) -> None:
    """To refuse before the work, not after it."""
    if path.suffix.lower() not in FIGURE_SUFFIXES:
        raise InputError(f"cannot write {path}: a figure's name ends in one of {', '.join(FIGURE_SUFFIXES)}")
    require_matplotlib()


def _undrawable(labels: Sequence[str]) -> list[str]:
    """Returns the labels that matplotlib's font would show with boxes for letters."""
    from matplotlib.font_manager import findfont, get_font

    letters = get_font(findfont("DejaVu Sans")).get_charmap()
    return [each for each in labels if not letters.keys() >= set(map(ord, each))]


def save_heat_map(
    path: Path, cosines: Array, labels: Sequence[str], record: str = "", colouring: Colouring | None = None
) -> None:
    """Ordered by clusters, without the stimuli whose rows are NaN. Where there are too many to label, each cluster is
    outlined and named by its most typical members. `record` goes into the file's metadata."""
    present = np.flatnonzero(~np.isnan(cosines.diagonal()))
    if len(present) < 2:
        raise InputError(f"a heat map needs at least 2 stimuli that have a vector, found {len(present)}")
    cosines, labels = cosines[np.ix_(present, present)], [labels[i] for i in present.tolist()]
    clusters = leaf_clusters(cluster_tree(cosines), _NAMED_CLUSTERS)
    order = np.concatenate(clusters)
    side = float(np.clip(0.13 * len(order), 3.6, 8.5))
    with _saving(path, side, side, record) as figure:
        axes = figure.add_axes((0, 0, 1, 1))
        # The diagonal and a few synonyms would otherwise take most of the scale.
        low, high = np.percentile(cosines[~np.tri(len(order), dtype=bool)], [0.5, 99.5])
        image = axes.imshow(cosines[np.ix_(order, order)], vmin=low, vmax=high, interpolation="none")
        figure.colorbar(image, figure.add_axes((1.03, 0.25, 0.16 / side, 0.5)), label="cosine", extend="both")
        if colouring:
            above = np.stack([np.arange(len(order)), np.full(len(order), -0.5 - 0.1 * len(order) / side)], axis=1)
            axes.set(xlim=axes.get_xlim(), ylim=(len(order) - 0.5, 2 * above[0, 1] + 0.5))
            colouring.mark(axes, above, order, size=float(np.clip(60 * side / len(order), 2, 6)))
            colouring.explain(axes, 1.03 + 1 / side)
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0, labelsize=8 if len(order) <= 50 else 7)
        if len(order) <= _MOST_ROWS:
            names = [_short(labels[i]) for i in order]
            axes.set_yticks(range(len(order)), names)
            axes.set_xticks(range(len(order)), names, rotation=90)
        else:
            _outline_clusters(axes, clusters, [_cluster_name(cosines, labels, members, 3) for members in clusters])


def save_dendrogram(
    path: Path, cosines: Array, labels: Sequence[str], record: str = "", colouring: Colouring | None = None
) -> None:
    """A column of stimuli, or a ring of many. Beyond what a ring holds, its leaves are small clusters."""
    from scipy.cluster.hierarchy import dendrogram, to_tree

    tree = cluster_tree(cosines)
    drawn = dendrogram(tree, p=_MOST_SPOKES, truncate_mode="lastp", no_plot=True)
    nodes = to_tree(tree, rd=True)[1]
    members = [np.array(nodes[leaf].pre_order()) for leaf in drawn["leaves"]]
    names = [_cluster_name(cosines, labels, each, 1) for each in members]
    # Where colours are used again, it is for clusters far apart in the tree.
    clusters = leaf_clusters(tree, _colour_count(len(labels)))
    colour_of = {member: colour for cluster, colour in zip(clusters, cycle(COLOURS)) for member in cluster}
    colours = [colour_of[each[0]] for each in members]
    # SciPy sets its leaves at 5, 15, 25 and so on.
    places, heights = (np.array(drawn["icoord"]) - 5) / 10, np.array(drawn["dcoord"])
    is_within = heights[:, 1] <= tree[-_colour_count(len(labels)), 2]
    link_colours = [colours[round(at)] if flag else "#777777" for at, flag in zip(places[:, 0], is_within, strict=True)]
    if colouring:
        link_colours = ["#777777"] * len(places)
    is_column, side = len(names) <= _MOST_ROWS, max(5, 0.034 * len(names))
    width, height = (4, max(1.5, 0.16 * len(names))) if is_column else (side, side)
    with _saving(path, width, height, record) as figure:
        tips = (_column if is_column else _ring)(figure, places, heights, link_colours, names)
        if colouring:
            typical = np.array([_by_centrality(cosines, each)[0] for each in members])
            colouring.mark(figure.axes[0], tips, typical, size=5 if is_column else 4)
            colouring.explain(figure.axes[0], 1.03 if is_column else 1 + 1.2 / side)


def save_map(
    path: Path,
    points: Array,
    cosines: Array,
    labels: Sequence[str],
    record: str = "",
    colouring: Colouring | None = None,
) -> None:
    """Points coloured by cluster, or by the study's column.

    Labels never overlap: in a crowd, the most typical stimuli get theirs."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    tree = cluster_tree(cosines)
    longer = float(np.clip(0.7 * math.sqrt(len(points)), 5, 18))
    inches = (points - points.min(axis=0)) * longer / (np.ptp(points, axis=0).max() or 1)
    width, height = np.maximum(inches.max(axis=0), 1)
    with _saving(path, width, height, record) as figure:
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(0, height))
        axes.set_axis_off()
        if colouring:
            colouring.mark(axes, inches, np.arange(len(points)), size=4.5)
            colouring.explain(axes, 1 + 0.9 / width)
        clusters = [] if colouring else leaf_clusters(tree, _colour_count(len(points)))
        for members, (marker, colour) in zip(clusters, product("o^", COLOURS), strict=False):
            axes.plot(*inches[members].T, marker, color=colour, markersize=4, markeredgewidth=0, clip_on=False)
        ranks = np.empty(len(points))
        for members in leaf_clusters(tree, _NAMED_CLUSTERS):
            ranks[_by_centrality(cosines, members)] = np.arange(len(members))
        size = 9 if len(points) <= _MOST_ROWS else 7
        texts = [axes.text(0, 0, _short(label), size=size, ha="center", va="center") for label in labels]
        renderer = FigureCanvasAgg(figure).get_renderer()  # type: ignore[no-untyped-call]
        extents = np.array([text.get_window_extent(renderer).size for text in texts]) / figure.dpi
        for text, centre in zip(texts, place_labels(inches, extents, np.argsort(ranks, kind="stable")), strict=True):
            if np.isnan(centre).any():
                text.remove()
            else:
                text.set_position(centre)


def save_scatter(path: Path, plot: ScatterPlot, record: str = "", colouring: Colouring | None = None) -> None:
    """With a line through the mean of `y` in bins of `x` that hold equal numbers of points."""
    x, y = np.asarray(plot.x), np.asarray(plot.y)
    with _saving(path, 5.2, 4, record) as figure:
        axes = (replace(plot, x=[], y=[]) if colouring else plot).add_to(figure)
        if colouring:
            colouring.mark(axes, np.stack([x, y], axis=1), np.arange(len(x)), size=3, alpha=0.7)
            colouring.explain(axes, 1.03)
        bins = np.array_split(np.argsort(x), np.clip(len(x) // 30, 2, _TREND_BINS))
        axes.plot(
            [x[each].mean() for each in bins],
            [y[each].mean() for each in bins],
            color="#444444" if colouring else COLOURS[1],
        )


def is_own_figure(path: Path) -> bool:
    """Whether it has the record that `_saving` puts in a figure's metadata."""
    names = (b"<dc:description>", b"Description\0", b"/Subject (")
    content = path.read_bytes() if path.suffix.lower() in FIGURE_SUFFIXES else b""
    return any(name + b"staticlookup " in content for name in names)


@contextmanager
def _saving(path: Path, width: float, height: float, record: str) -> Iterator["Figure"]:
    """The size is that of the drawing, and the file grows to hold its labels. The same figure gives the same bytes."""
    check_figure(path)
    form = path.suffix.lower()[1:]
    metadata: dict[str, dict[str, Any]] = {
        "svg": {"Date": None, "Creator": None, "Description": record or None},
        "png": {"Software": None, "Description": record or None},
        "pdf": {"CreationDate": None, "Subject": record or None},
    }
    with new_figure(width, height, layout=None) as figure:
        yield figure
        with writing(path) as stream:
            figure.savefig(stream, format=form, dpi=_DOTS_PER_INCH, bbox_inches="tight", metadata=metadata[form])


def _short(label: str) -> str:
    return label_text(label if len(label) <= _LONGEST_LABEL else f"{label[: _LONGEST_LABEL - 1]}…")


def _cluster_name(cosines: Array, labels: Sequence[str], members: Array, shown: int) -> str:
    name = ", ".join(_short(labels[i]) for i in _by_centrality(cosines, members)[:shown])
    return f"{name} +{len(members) - shown:,}" if len(members) > shown else name


def _outline_clusters(axes: "Axes", clusters: list[Array], names: list[str]) -> None:
    """The names are evenly spaced, with a line to their rows, so that those of small clusters do not collide."""
    from matplotlib.patches import Rectangle

    count, start = sum(map(len, clusters)), -0.5
    for place, (members, name) in enumerate(zip(clusters, names, strict=True)):
        axes.add_patch(Rectangle((start, start), len(members), len(members), fill=False, color="white", linewidth=0.7))
        level = count * (place + 0.5) / len(clusters)
        axes.text(-0.075 * count, level, name, size=9, ha="right", va="center")
        line_x = count * np.array([-0.07, -0.06, -0.015, -0.008])
        middle = start + len(members) / 2
        look: dict[str, Any] = {"color": COLOURS[place % 2], "clip_on": False, "scalex": False, "scaley": False}
        axes.plot(line_x, [level, level, middle, middle], linewidth=0.6, **look)
        axes.plot(line_x[[3, 3]], [start, start + len(members)], linewidth=3, solid_capstyle="butt", **look)
        start += len(members)
    axes.set(xticks=[], yticks=[], xlabel=f"{count:,} stimuli, in the order of the rows")


def _colour_count(stimuli: int) -> int:
    return int(np.clip(round(math.sqrt(stimuli)), 1, 2 * len(COLOURS)))


def _column(figure: "Figure", places: Array, heights: Array, colours: list[str], names: list[str]) -> Array:
    """Returns where the leaves end, as `_ring` does."""
    from matplotlib.collections import LineCollection

    axes = figure.add_axes((0, 0, 1, 1), xlabel=_HEIGHT)
    axes.add_collection(LineCollection(list(np.stack([heights, places], axis=2)), colors=colours, linewidths=1.2))
    axes.set(xlim=(0, 1.02 * heights.max() or 1), ylim=(len(names) - 0.3, -0.7))
    axes.set_yticks(range(len(names)), names)
    axes.tick_params("y", length=0, pad=5)
    axes.spines["left"].set_visible(False)
    return np.stack([np.zeros(len(names)), np.arange(len(names))], axis=1)


def _ring(figure: "Figure", places: Array, heights: Array, colours: list[str], names: list[str]) -> Array:
    from matplotlib.collections import LineCollection

    axes = figure.add_axes((0, 0, 1, 1), xlim=(-1, 1), ylim=(-1, 1))
    axes.set_axis_off()
    step, top = 2 * np.pi / len(names), 1.05 * heights.max() or 1
    lines = []
    for (first, _, _, last), (start, height, _, end) in zip(places * step, heights, strict=True):
        angles = np.r_[first, np.linspace(first, last, 2 + int(40 * (last - first))), last]
        radii = 1 - np.r_[start, np.full(len(angles) - 2, height), end] / top
        lines.append(np.stack([radii * np.cos(angles), radii * np.sin(angles)], axis=1))
    axes.add_collection(LineCollection(lines, colors=colours, linewidths=0.9, clip_on=False), autolim=False)
    for place, name in enumerate(names):
        x, y = 1.008 * math.cos(place * step), 1.008 * math.sin(place * step)
        turn, side = math.degrees(place * step) + (180 if x < 0 else 0), "right" if x < 0 else "left"
        axes.text(x, y, name, size=7, rotation=turn, rotation_mode="anchor", ha=side, va="center")
    turns = step * np.arange(len(names))
    return np.stack([0.99 * np.cos(turns), 0.99 * np.sin(turns)], axis=1)
