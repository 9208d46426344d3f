"""A report of text, grids and plots, as one HTML file that loads nothing and runs nothing."""

import base64
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from itertools import repeat
from numbers import Real
from pathlib import Path

import numpy as np

from staticlookup._files.sheets import write_csv
from staticlookup._maths.statistics import Estimate
from staticlookup._report.plots import Plot, require_matplotlib
from staticlookup._text.normalise import printable

_STYLE = """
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

        def cell_html(tag: str, text: str, is_numeric: bool) -> str:
            kind = ' class="number"' if is_numeric else ' class="long"' if len(text) > _LONG_CELL else ""
            return f"<{tag}{kind}>{escape(text)}</{tag}>"

        def row_html(tag: str, cells: Sequence[object]) -> str:
            return f"<tr>{''.join(map(cell_html, repeat(tag), map(cell_text, cells), numeric))}</tr>\n"

        caption = f"<caption>{escape(self.title)}</caption>\n" if self.title else ""
        rows = "".join(row_html("td", row) for row in self.rows)
        return f'<div class="scroll"><table>\n{caption}{row_html("th", self.header)}{rows}</table></div>\n'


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
        links = "".join(f'<a href="#s{i}">{escape(name)}</a>\n' for i, name in enumerate(self._sections))
        body = "".join(
            f'<section id="s{i}">\n<h2>{escape(name)}</h2>\n'
            f"<div>\n{''.join(map(_block_html, blocks))}</div>\n</section>\n"
            for i, (name, blocks) in enumerate(self._sections.items())
        )
        page = (
            '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
            '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
            f'<link rel="icon" href="data:,">\n<title>{escape(title)}</title>\n<style>{_STYLE}</style>\n</head>\n'
            f"<body>\n<h1>{escape(title)}</h1>\n<nav>\n{links}</nav>\n{body}</body>\n</html>\n"
        )
        path.write_text(page, encoding="utf-8", errors="replace")


def _block_html(block: Block) -> str:
    if isinstance(block, str):
        return f"<p>{escape(block)}</p>\n"
    if isinstance(block, Grid):
        return block.html()
    # As an image, a plot cannot share ids or styles with another.
    data = base64.b64encode(block.svg().encode()).decode()
    return f'<img alt="{escape(block.title)}" src="data:image/svg+xml;base64,{data}">\n'
