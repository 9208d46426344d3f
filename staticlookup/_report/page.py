"""Sections of text, tables and plots as one HTML file, which loads nothing and runs nothing."""

import base64
from collections.abc import Sequence
from html import escape
from numbers import Real

from staticlookup._report.blocks import Block, Grid, Section, cell_text
from staticlookup._report.plots import plot_svg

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


def page_html(title: str, sections: Sequence[Section]) -> str:
    links = "".join(f'<a href="#s{i}">{escape(section.title)}</a>\n' for i, section in enumerate(sections))
    body = "".join(
        f'<section id="s{i}">\n<h2>{escape(section.title)}</h2>\n'
        f"<div>\n{''.join(map(_block_html, section.blocks))}</div>\n</section>\n"
        for i, section in enumerate(sections)
    )
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<link rel="icon" href="data:,">\n<title>{escape(title)}</title>\n<style>{_STYLE}</style>\n</head>\n'
        f"<body>\n<h1>{escape(title)}</h1>\n<nav>\n{links}</nav>\n{body}</body>\n</html>\n"
    )


def _block_html(block: Block) -> str:
    if isinstance(block, str):
        return f"<p>{escape(block)}</p>\n"
    if isinstance(block, Grid):
        return _grid_html(block)
    # As an image, a plot cannot share ids or styles with another.
    data = base64.b64encode(plot_svg(block).encode()).decode()
    return f'<img alt="{escape(block.title)}" src="data:image/svg+xml;base64,{data}">\n'


def _grid_html(grid: Grid) -> str:
    numeric = [any(isinstance(row[i], Real) for row in grid.rows) for i in range(len(grid.header))]

    def row_html(tag: str, cells: Sequence[object]) -> str:
        texts = [cell_text(cell) for cell in cells]
        kinds = ("number" if n else "long" if len(t) > _LONG_CELL else "" for n, t in zip(numeric, texts, strict=True))
        starts = (f'<{tag} class="{kind}">' if kind else f"<{tag}>" for kind in kinds)
        return f"<tr>{''.join(f'{s}{escape(text)}</{tag}>' for s, text in zip(starts, texts, strict=True))}</tr>\n"

    caption = f"<caption>{escape(grid.title)}</caption>\n" if grid.title else ""
    rows = "".join(row_html("td", row) for row in grid.rows)
    return f'<div class="scroll"><table>\n{caption}{row_html("th", grid.header)}{rows}</table></div>\n'
