"""The text that a reader sees on a web page."""

from collections.abc import Iterable, Iterator
from html.parser import HTMLParser
from pathlib import Path

from staticlookup._errors import InputError

_UNSEEN = {"script", "style", "template", "svg"}
_INLINE = {
    "a", "abbr", "b", "bdi", "big", "cite", "code", "del", "dfn", "em", "font", "i", "img", "ins", "kbd", "mark",
    "q", "s", "samp", "small", "span", "strong", "sub", "sup", "time", "tt", "u", "var", "wbr",
}  # fmt: skip


def page_paragraphs(path: Path, chunks: Iterable[str], *, is_prose: bool) -> Iterator[list[str]]:
    """Gives the paragraphs that each chunk of the page at `path` completes. Prose has no title, and runs on past a
    line break."""
    page = _Page(is_prose)
    try:
        for chunk in chunks:
            page.feed(chunk)
            yield page.paragraphs
            page.paragraphs = []
        page.close()
    except AssertionError as error:  # the parser's way of refusing a declaration
        raise InputError(f"{path} cannot be read as a web page ({error!s:.80})") from None
    page.end_paragraph()
    yield page.paragraphs


class _Page(HTMLParser):
    def __init__(self, is_prose: bool) -> None:
        super().__init__()
        self.paragraphs: list[str] = []
        self._parts: list[str] = []
        self._is_prose = is_prose
        self._unseen = _UNSEEN | {"title"} if is_prose else _UNSEEN
        self._depth = 0  # in unseen elements

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._depth += tag in self._unseen
        self._part_at(tag)

    def handle_endtag(self, tag: str) -> None:
        self._depth -= tag in self._unseen and self._depth > 0
        self._part_at(tag)

    def handle_data(self, data: str) -> None:
        if not self._depth:
            self._parts.append(data)

    def end_paragraph(self) -> None:
        if words := "".join(self._parts).split():
            self.paragraphs.append(" ".join(words))
        self._parts = []

    def _part_at(self, tag: str) -> None:
        if tag == "br" and self._is_prose:
            self._parts.append(" ")
        elif tag not in _INLINE:
            self.end_paragraph()
