"""The running text of a web page or a sheet, a paragraph at a time."""

import csv
from collections.abc import Iterator
from html.parser import HTMLParser
from itertools import chain
from pathlib import Path

from staticlookup import InputError

_UNSEEN = {"script", "style", "template", "title"}
_INLINE = {
    "a", "abbr", "b", "bdi", "big", "br", "cite", "code", "del", "dfn", "em", "font", "i", "img", "ins", "kbd", "mark",
    "q", "s", "samp", "small", "span", "strong", "sub", "sup", "time", "tt", "u", "var", "wbr",
}  # fmt: skip


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.paragraphs: list[str] = []
        self._parts: list[str] = []
        self._unseen = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_endtag(tag)
        self._unseen |= tag in _UNSEEN

    def handle_endtag(self, tag: str) -> None:
        self._unseen &= tag not in _UNSEEN
        if tag == "br":
            self._parts.append(" ")
        elif tag not in _INLINE:
            self.paragraphs.append(" ".join("".join(self._parts).split()))
            self._parts = []

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self._parts.append(data)


def paragraphs_of_page(blocks: Iterator[tuple[int, list[str]]]) -> Iterator[list[str]]:
    page = _Page()
    for _, lines in blocks:
        page.feed("".join(f"{line}\n" for line in lines))
        yield page.paragraphs
        page.paragraphs = []
    page.close()
    page.handle_endtag("body")
    yield page.paragraphs


def paragraphs_of_sheet(
    path: Path, blocks: Iterator[tuple[int, list[str]]], text_field: str, *, tabs: bool, longest: int
) -> Iterator[list[str]]:
    """Of the column that `text_field` heads or numbers, or else of the only one."""
    lines = (f"{line}\n" for _, block in blocks for line in block)
    first = next((line for line in lines if line.strip()), "")
    delimiter = "\t" if tabs else max(",;\t", key=first.count)
    csv.field_size_limit(max(csv.field_size_limit(), longest))
    # Few programs quote the cells of a TSV, and its sentences may well open with a quotation mark.
    rows = csv.reader(
        chain([first], lines), delimiter=delimiter, quoting=csv.QUOTE_NONE if tabs else csv.QUOTE_MINIMAL, strict=True
    )
    try:
        header = next(rows)
        names = [name.strip(' "').casefold() for name in header]
        if text_field.casefold() in names:
            column = names.index(text_field.casefold())
        elif len(names) <= 1 or text_field in map(str, range(1, len(names) + 1)):
            column = int(text_field) - 1 if len(names) > 1 else 0
            yield header[column : column + 1]
        else:
            raise InputError(
                f"{path} has no column {text_field!r}; its first row is {header!r:.200}. Give the heading or the "
                "number of the column of text with --set text_field=NAME"
            )
        for row in rows:
            if len(names) > 1 and any(row[len(names) :]):
                raise csv.Error(f"expected {len(names)} cells, found {len(row)}")
            cells = row[column : column + 1] if len(names) > 1 else [delimiter.join(row)]
            yield [line for cell in cells for line in cell.splitlines()]
    except csv.Error as error:
        raise InputError(f"{path} line {rows.line_num}: {error}; check its separators and quotation marks") from None
