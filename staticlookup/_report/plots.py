"""Drawing plots with matplotlib, in the look that all of them share."""

import importlib.util
import io
import math
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from staticlookup._errors import UnavailableError
from staticlookup._report.blocks import DotPlot, Heatmap, Histogram, LinePlot, Plot, ScatterPlot

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay apart under colour blindness.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "staticlookup",
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
    "text.parse_math": False,  # a user's key may hold dollar signs
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
}

_MARKERS = "osD^v<>"
_MOST_POINTS = 5000
_MOST_MARKERS = 30
_MOST_TICKS = 60


def require_matplotlib() -> None:
    if importlib.util.find_spec("matplotlib") is None:
        raise UnavailableError("plots need matplotlib: pip install 'staticlookup[eval]'")


@contextmanager
def new_figure(width: float, height: float, layout: Any = "constrained") -> Iterator["Figure"]:
    """Sizes are in inches. Save it within the block, where the style holds."""
    require_matplotlib()
    from matplotlib import style
    from matplotlib.figure import Figure

    with style.context(["default", _STYLE]), warnings.catch_warnings():
        # Text stays text in an SVG file, so the viewer's fonts draw what matplotlib's lack.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield Figure(figsize=(width, height), layout=layout)


def label_text(text: str, longest: int = 60) -> str:
    text = _NOT_IN_XML.sub(" ", text)
    return text if len(text) <= longest else f"…{text[1 - longest :]}"


def plot_svg(plot: Plot) -> str:
    """A whole SVG document, the same for the same plot."""
    with new_figure(*_size(plot)) as figure:
        axes = figure.add_subplot(title=label_text(plot.title), xlabel=label_text(plot.x_label))
        if isinstance(plot, DotPlot):
            _dots(axes, plot)
        else:
            axes.set_ylabel(label_text(plot.y_label))
            if isinstance(plot, LinePlot):
                _lines(axes, plot)
            elif isinstance(plot, ScatterPlot):
                draw_scatter(axes, plot)
            elif isinstance(plot, Histogram):
                _histogram(axes, plot)
            else:
                _heatmap(axes, plot)
        svg = io.StringIO()
        figure.savefig(svg, format="svg", dpi=150, metadata={"Date": None, "Creator": None})
    return svg.getvalue()


def _size(plot: Plot) -> tuple[float, float]:
    def room(labels: Sequence[str]) -> float:
        return 0.075 * max(map(len, map(label_text, labels)), default=0)

    if isinstance(plot, DotPlot):
        row = 0.12 + 0.06 * len(plot.series)
        return 4.4 + room(plot.labels), 1.0 + row * len(plot.labels) + 0.2 * len(plot.series)
    if isinstance(plot, Heatmap):
        width, height = (np.clip(0.09 * count, 2.6, 5.4) for count in (len(plot.columns), len(plot.rows)))
        return 1.2 + width + 0.7 * room(plot.rows), 0.7 + height + 0.7 * room(plot.columns)
    names = plot.series if isinstance(plot, LinePlot) else plot.samples if isinstance(plot, Histogram) else ()
    return 5.2, 3.4 + 0.18 * len(names) * (len(names) > 1)


def _look(number: int) -> dict[str, Any]:
    turn, place = divmod(number, len(COLOURS))
    return {"color": COLOURS[place], "marker": _MARKERS[(place + turn) % len(_MARKERS)], "markersize": 4}


def _legend(axes: "Axes", handles: Sequence[Any], names: Sequence[str]) -> None:
    if len(names) > 1:
        columns = 1 if max(map(len, names)) > 22 else min(len(names), 3)
        axes.figure.legend(handles, [label_text(name) for name in names], loc="outside lower center", ncols=columns)


def _plain_numbers(axis: Any) -> None:
    """Logarithmic axes would otherwise be labelled in mathtext, which is off."""
    axis.set_major_formatter("{x:,g}")
    axis.set_minor_formatter("")


def _lines(axes: "Axes", plot: LinePlot) -> None:
    is_named = any(isinstance(value, str) for value in plot.x)
    x = np.arange(len(plot.x)) if is_named else np.asarray(plot.x)
    handles = []
    for number, series in enumerate(plot.series.values()):
        look = _look(number)
        if len(x) > _MOST_MARKERS:
            look["marker"] = ""
        handles += axes.plot(x, series.values, linewidth=1.4, **look)
        if series.low is not None and series.high is not None:
            axes.fill_between(x, series.low, series.high, color=look["color"], alpha=0.15, linewidth=0)
    if is_named:
        axes.set_xticks(x, [label_text(str(name)) for name in plot.x])
    elif plot.log_x:
        axes.set_xscale("log")
        _plain_numbers(axes.xaxis)
    elif x.dtype.kind == "i":
        axes.locator_params("x", integer=True)
    axes.grid()
    _legend(axes, handles, list(plot.series))


def _dots(axes: "Axes", plot: DotPlot) -> None:
    rows = np.arange(len(plot.labels))
    handles = []
    for number, series in enumerate(plot.series.values()):
        y = rows + 0.7 * ((number + 0.5) / len(plot.series) - 0.5)
        handles += axes.plot(series.values, y, linestyle="", **_look(number))
        if series.low is not None and series.high is not None:
            axes.hlines(y, series.low, series.high, color=_look(number)["color"], linewidth=1.2)
    axes.set_yticks(rows, [label_text(label) for label in plot.labels])
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.grid()
    _legend(axes, handles, list(plot.series))


def draw_scatter(axes: "Axes", plot: ScatterPlot) -> None:
    if len(plot.x) > _MOST_POINTS:
        counts, x, y = np.histogram2d(plot.x, plot.y, bins=120)
        extent = (x[0], x[-1], y[0], y[-1])
        shown = np.ma.masked_equal(counts.T, 0)
        image = axes.imshow(shown, norm="log", origin="lower", extent=extent, aspect="auto", interpolation="none")
        _plain_numbers(axes.figure.colorbar(image, label="count").ax.yaxis)
    else:
        is_dense = len(plot.x) > 400
        axes.scatter(plot.x, plot.y, 9, COLOURS[0], alpha=0.3 if is_dense else 0.7, linewidths=0, rasterized=is_dense)
        axes.grid()


def _histogram(axes: "Axes", plot: Histogram) -> None:
    values = np.concatenate(list(plot.samples.values()))
    bins = np.histogram_bin_edges(values[np.isfinite(values)].astype(np.float64), 40)
    if values.dtype.kind in "iu" and len(values):
        # Bins that hold unequal numbers of integers would draw a comb.
        width = max(1, np.ceil(bins[1] - bins[0]))
        bins = np.arange(values.min() - 0.5, values.max() + width, width)
    handles = [
        axes.stairs(np.histogram(sample, bins)[0], bins, fill=True, alpha=0.6, color=_look(number)["color"])
        for number, sample in enumerate(plot.samples.values())
    ]
    if plot.log_y:
        axes.set_yscale("log")
        _plain_numbers(axes.yaxis)
    _legend(axes, handles, list(plot.samples))


def _heatmap(axes: "Axes", plot: Heatmap) -> None:
    image = axes.imshow(plot.values, aspect="auto", interpolation="none")
    axes.figure.colorbar(image, shrink=0.7)
    for axis, labels in ((axes.xaxis, plot.columns), (axes.yaxis, plot.rows)):
        shown = range(0, len(labels), math.ceil(len(labels) / _MOST_TICKS))
        axis.set_ticks(shown, [label_text(labels[i]) for i in shown], fontsize=6 if len(shown) > 20 else 8)
    axes.tick_params(length=0)
    axes.tick_params("x", labelrotation=90 if max(map(len, plot.columns)) > 2 else 0)
