"""Reports: plots in one shared style, grids, and one HTML file of them that loads nothing and runs nothing.

Making a plot needs no matplotlib, but drawing it does.
"""

import base64
import importlib.util
import io
import math
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from html import escape
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from staticlookup._errors import UnavailableError
from staticlookup._files.sheets import write_csv
from staticlookup._maths.linalg import Array
from staticlookup._maths.statistics import Estimate
from staticlookup._text.normalise import printable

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

_CSS = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1b1b1b; background: #fff; max-width: 1280px; margin: 0 auto;
  padding: 1rem 1.5rem 4rem; overflow-wrap: anywhere }
h2 { margin: 2.5rem 0 0.75rem; padding-top: 1rem; border-top: 1px solid #ccc; font-size: 1.2rem }
nav { display: flex; flex-wrap: wrap; gap: 0 1rem; font-size: 0.9rem }
a { color: #005a8e }
section > div { display: flex; flex-wrap: wrap; gap: 0.75rem 2rem; align-items: flex-start }
p { flex-basis: 100%; margin: 0 }
img { max-width: 100% }
.scroll { max-width: 100%; overflow-x: auto }
table { border-collapse: collapse; font-size: 0.85rem; font-variant-numeric: tabular-nums; overflow-wrap: normal }
caption { text-align: left; font-weight: bold; padding: 0.1rem 0.6rem }
th, td { text-align: left; padding: 0.2rem 0.6rem; border-bottom: 1px solid #e4e4e4; unicode-bidi: isolate;
  white-space: nowrap }
th { border-bottom-color: #888 }
td.long { white-space: normal; min-width: 14rem; max-width: 30rem; overflow-wrap: anywhere }
.number { text-align: right }
"""
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_LONG_CELL = 40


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

    def html(self) -> str:
        """As an image, a plot cannot share ids or styles with another."""
        data = base64.b64encode(self.svg().encode()).decode()
        return f'<img alt="{escape(self.title)}" src="data:image/svg+xml;base64,{data}">\n'

    def add_to(self, figure: "Figure") -> "Axes":
        title, x_label, y_label = map(label_text, (self.title, self.x_label, self.y_label))
        self.draw(axes := figure.add_subplot(title=title, xlabel=x_label, ylabel=y_label))
        return axes

    def size(self) -> tuple[float, float]:
        return 5.2, 3.4

    def draw(self, axes: "Axes") -> None:
        raise NotImplementedError


@dataclass(frozen=True)
class LinePlot(Plot):
    """`x` may hold names, which are then spaced evenly. A line gets a band if all its values have intervals."""

    x: Numbers | Sequence[str]
    series: Series
    log_x: bool = False

    def size(self) -> tuple[float, float]:
        width, height = super().size()
        return width, height + 0.18 * len(self.series) * (len(self.series) > 1)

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
            alpha = 0.3 if is_dense else 0.7
            axes.scatter(self.x, self.y, 9, COLOURS[0], alpha=alpha, linewidths=0, rasterized=is_dense)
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


@dataclass(frozen=True)
class Grid:
    """A table. It shows floats to three places, None as a dash, and a pair of numbers as an interval."""

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    title: str = ""

    def lines(self) -> Iterator[str]:
        """Yields it in columns, for a terminal."""
        rows = [[printable(cell_text(cell)) for cell in row] for row in (self.header, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            yield "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()

    def save_csv(self, path: Path) -> None:
        """Writes the cells as they are, unrounded."""
        # Excel takes a file for UTF-8 only if it has a byte-order mark.
        with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
            write_csv(file, [self.header, *self.rows])

    def html(self) -> str:
        numeric = [any(isinstance(row[i], Real) for row in self.rows) for i in range(len(self.header))]

        def cells_html(tag: str, cells: Sequence[object]) -> Iterator[str]:
            for text, is_numeric in zip(map(cell_text, cells), numeric, strict=False):
                kind = ' class="number"' if is_numeric else ' class="long"' if len(text) > _LONG_CELL else ""
                yield f"<{tag}{kind}>{escape(text)}</{tag}>"

        caption = f"<caption>{escape(self.title)}</caption>\n" if self.title else ""
        rows = [cells_html("th", self.header), *(cells_html("td", row) for row in self.rows)]
        body = "".join(f"<tr>{''.join(cells)}</tr>\n" for cells in rows)
        return f'<div class="scroll"><table>\n{caption}{body}</table></div>\n'


def cell_text(cell: object) -> str:
    if isinstance(cell, Estimate):
        return f"{cell_text(cell.score)} ({cell_text(cell[1:])})"
    if isinstance(cell, tuple):
        low, high = map(cell_text, cell)
        return "-" if low == "-" else f"{low} to {high}"
    if cell is None or cell != cell:
        return "-"
    if isinstance(cell, float | np.floating):
        return f"{cell:z.3f}"
    return f"{cell:,}" if isinstance(cell, int | np.integer) else str(cell)


Block = str | Grid | Plot  # a string is a paragraph


class Report:
    """Make it before the work, since it raises if matplotlib is missing. A section that stays empty is left out."""

    def __init__(self) -> None:
        require_matplotlib()
        self._sections: dict[str, list[Block]] = {}

    def add(self, section: str, *blocks: Block) -> None:
        if blocks:
            self._sections.setdefault(section, []).extend(blocks)

    def save(self, path: Path, title: str) -> None:
        links = body = ""
        for i, (name, blocks) in enumerate(self._sections.items()):
            shown = "".join(f"<p>{escape(each)}</p>\n" if isinstance(each, str) else each.html() for each in blocks)
            links += f'<a href="#s{i}">{escape(name)}</a>\n'
            body += f'<section id="s{i}">\n<h2>{escape(name)}</h2>\n<div>\n{shown}</div>\n</section>\n'
        page = (
            '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
            '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
            f'<link rel="icon" href="data:,">\n<title>{escape(title)}</title>\n<style>{_CSS}</style>\n</head>\n'
            f"<body>\n<h1>{escape(title)}</h1>\n<nav>\n{links}</nav>\n{body}</body>\n</html>\n"
        )
        path.write_text(page, encoding="utf-8", errors="replace")
