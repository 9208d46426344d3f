"""Plots in one shared style. Making one needs no matplotlib, but drawing it does."""

import importlib.util
import io
import math
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from staticlookup._errors import UnavailableError
from staticlookup._maths.linalg import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Numbers = Sequence[float] | Array
# By name: values, or rows of a value and the two ends of its interval. NaN leaves a gap.
Series = Mapping[str, Numbers | Sequence[Sequence[float]]]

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


@dataclass(frozen=True)
class Plot:
    title: str
    x_label: str
    y_label: str

    def svg(self) -> str:
        """Returns a whole SVG document, which is the same for the same plot."""
        with new_figure(*self.size()) as figure:
            self.add_to(figure)
            svg = io.StringIO()
            figure.savefig(svg, format="svg", dpi=150, metadata={"Date": None, "Creator": None})
        return svg.getvalue()

    def add_to(self, figure: "Figure") -> "Axes":
        title, x_label, y_label = map(label_text, (self.title, self.x_label, self.y_label))
        self.draw(axes := figure.add_subplot(title=title, xlabel=x_label, ylabel=y_label))
        return axes

    def size(self) -> tuple[float, float]:
        return _size_with_legend(0)

    def draw(self, axes: "Axes") -> None:
        raise NotImplementedError


@dataclass(frozen=True)
class LinePlot(Plot):
    """`x` may hold names, which are then spaced evenly. A line gets a band if all its values have intervals."""

    x: Numbers | Sequence[str]
    series: Series
    log_x: bool = False

    def size(self) -> tuple[float, float]:
        return _size_with_legend(len(self.series))

    def draw(self, axes: "Axes") -> None:
        is_named = any(isinstance(value, str) for value in self.x)
        x = np.arange(len(self.x)) if is_named else np.asarray(self.x)
        handles = []
        for number, series in enumerate(self.series.values()):
            look = _look(number)
            if len(x) > _MOST_MARKERS:
                look["marker"] = ""
            values, *ends = _columns(series)
            handles += axes.plot(x, values, linewidth=1.4, **look)
            if ends and np.isfinite(ends[0][np.isfinite(values)]).all():
                axes.fill_between(x, ends[0], ends[1], color=look["color"], alpha=0.15, linewidth=0)
        if is_named:
            axes.set_xticks(x, [label_text(str(name)) for name in self.x])
        elif self.log_x:
            axes.set_xscale("log")
            _plain_numbers(axes.xaxis)
        elif x.dtype.kind == "i":
            axes.locator_params("x", integer=True)
        axes.grid()
        _legend(axes, handles, list(self.series))


@dataclass(frozen=True)
class DotPlot(Plot):
    """Each label has a row, with a dot and its interval for each series."""

    labels: Sequence[str]
    series: Series

    def size(self) -> tuple[float, float]:
        row = 0.12 + 0.06 * len(self.series)
        return 4.4 + _width_of(self.labels), 1.0 + row * len(self.labels) + 0.2 * len(self.series)

    def draw(self, axes: "Axes") -> None:
        rows = np.arange(len(self.labels))
        handles = []
        for number, series in enumerate(self.series.values()):
            y = rows + 0.7 * ((number + 0.5) / len(self.series) - 0.5)
            values, *ends = _columns(series)
            handles += axes.plot(values, y, linestyle="", **_look(number))
            if ends:
                axes.hlines(y, ends[0], ends[1], color=_look(number)["color"], linewidth=1.2)
        axes.set_yticks(rows, [label_text(label) for label in self.labels])
        axes.set_ylim(len(rows) - 0.4, -0.6)
        axes.grid()
        _legend(axes, handles, list(self.series))


@dataclass(frozen=True)
class ScatterPlot(Plot):
    """Many points are drawn as their density."""

    x: Numbers
    y: Numbers

    def draw(self, axes: "Axes") -> None:
        if len(self.x) > _MOST_POINTS:
            counts, x, y = np.histogram2d(self.x, self.y, bins=120)
            extent = (x[0], x[-1], y[0], y[-1])
            shown = np.ma.masked_equal(counts.T, 0)
            image = axes.imshow(shown, norm="log", origin="lower", extent=extent, aspect="auto", interpolation="none")
            _plain_numbers(axes.figure.colorbar(image, label="count").ax.yaxis)
        else:
            is_dense = len(self.x) > 400
            axes.scatter(
                self.x, self.y, 9, COLOURS[0], alpha=0.3 if is_dense else 0.7, linewidths=0, rasterized=is_dense
            )
            axes.grid()


@dataclass(frozen=True)
class Histogram(Plot):
    values: Array
    log_y: bool = False

    def draw(self, axes: "Axes") -> None:
        values = self.values
        bins = np.histogram_bin_edges(values[np.isfinite(values)].astype(np.float64), 40)
        if values.dtype.kind in "iu" and len(values):
            # Bins that hold unequal numbers of integers would draw a comb.
            width = max(1, np.ceil(bins[1] - bins[0]))
            bins = np.arange(values.min() - 0.5, values.max() + width, width)
        axes.stairs(np.histogram(values, bins)[0], bins, fill=True, alpha=0.6, color=COLOURS[0])
        if self.log_y:
            axes.set_yscale("log")
            _plain_numbers(axes.yaxis)


@dataclass(frozen=True)
class Heatmap(Plot):
    """`labels` name the rows of a square matrix, and its columns."""

    values: Array
    labels: Sequence[str]

    def size(self) -> tuple[float, float]:
        side, margin = float(np.clip(0.09 * len(self.labels), 2.6, 5.4)), 0.7 * _width_of(self.labels)
        return 1.2 + side + margin, 0.7 + side + margin

    def draw(self, axes: "Axes") -> None:
        image = axes.imshow(self.values, aspect="auto", interpolation="none")
        axes.figure.colorbar(image, shrink=0.7)
        shown = range(0, len(self.labels), math.ceil(len(self.labels) / _MOST_TICKS))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_ticks(shown, [label_text(self.labels[i]) for i in shown], fontsize=6 if len(shown) > 20 else 8)
        axes.tick_params(length=0)
        axes.tick_params("x", labelrotation=90 if max(map(len, self.labels)) > 2 else 0)


def _columns(series: Any) -> Array:
    return np.atleast_2d(np.asarray(series, float).T)


def _size_with_legend(entries: int) -> tuple[float, float]:
    return 5.2, 3.4 + 0.18 * entries * (entries > 1)


def _width_of(labels: Sequence[str]) -> float:
    return 0.075 * max(map(len, map(label_text, labels)), default=0)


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
