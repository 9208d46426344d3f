"""Grids and plots, and the HTML page that holds them."""

from staticlookup._report.blocks import (
    Block,
    Grid,
    Heatmap,
    Histogram,
    LinePlot,
    ScatterPlot,
    Section,
    Series,
    cell_text,
    terminal_lines,
)
from staticlookup._report.page import page_html
from staticlookup._report.style import require_matplotlib

__all__ = [
    "Block",
    "Grid",
    "Heatmap",
    "Histogram",
    "LinePlot",
    "ScatterPlot",
    "Section",
    "Series",
    "cell_text",
    "page_html",
    "require_matplotlib",
    "terminal_lines",
]
