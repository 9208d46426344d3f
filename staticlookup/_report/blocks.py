"""What a report is made of. These hold data only, so making them needs no plotting library."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from staticlookup._maths.linalg import Array
from staticlookup._text.normalise import printable

Numbers = Sequence[float] | Array


@dataclass(frozen=True)
class Grid:
    """A table. Floats are shown to three places, and None as a dash."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]


def cell_text(cell: object) -> str:
    if cell is None or cell != cell:
        return "-"
    if isinstance(cell, float | np.floating):
        return f"{cell:z.3f}"
    return f"{cell:,}" if isinstance(cell, int | np.integer) else str(cell)


@dataclass(frozen=True)
class Series:
    """Values, with the ends of their intervals if they have any. NaN leaves a gap."""

    values: Numbers
    low: Numbers | None = None
    high: Numbers | None = None


@dataclass(frozen=True)
class LinePlot:
    """`x` may hold names, which are then spaced evenly."""

    title: str
    x_label: str
    y_label: str
    x: Numbers | Sequence[str]
    series: Mapping[str, Series]
    log_x: bool = False


@dataclass(frozen=True)
class DotPlot:
    """One row to a label, with a dot and its interval for each series."""

    title: str
    x_label: str
    labels: Sequence[str]
    series: Mapping[str, Series]


@dataclass(frozen=True)
class ScatterPlot:
    """Many points are drawn as their density."""

    title: str
    x_label: str
    y_label: str
    x: Numbers
    y: Numbers


@dataclass(frozen=True)
class Histogram:
    title: str
    x_label: str
    y_label: str
    samples: Mapping[str, Numbers]
    log_y: bool = False


@dataclass(frozen=True)
class Heatmap:
    title: str
    x_label: str
    y_label: str
    values: Array
    columns: Sequence[str]
    rows: Sequence[str]


Plot = LinePlot | DotPlot | ScatterPlot | Histogram | Heatmap
Block = str | Grid | Plot  # a string is a paragraph


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


def terminal_lines(grid: Grid) -> Iterator[str]:
    rows = [[printable(cell_text(cell)) for cell in row] for row in (grid.header, *grid.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
