"""The text that a reader sees on a web page."""

import re
from collections.abc import Iterable, Iterator
from html.parser import HTMLParser
from itertools import chain
from pathlib import Path

from staticlookup._errors import InputError
from staticlookup._text.languages import UNSPACED

_UNSEEN = {"script", "style", "template", "svg"}
_INLINE = {
    "a", "abbr", "b", "bdi", "big", "cite", "code", "del", "dfn", "em", "font", "i", "img", "ins", "kbd", "mark",
    "q", "s", "samp", "small", "span", "strong", "sub", "sup", "time", "tt", "u", "var", "wbr",
    "acronym", "bdo", "data", "nobr", "strike", "ruby", "rb", "rbc", "rp", "rt", "rtc",
}  # fmt: skip
_READINGS = ("rt", "rp", "rtc")  # what ruby puts above its base text, and the brackets for browsers that cannot
_WIDE = f"[{UNSPACED['zh']}{UNSPACED['ja']}\u3001-\u303f\uff01-\uff60]"
_BREAK_IN_A_RUN = rf"(?<={_WIDE})[^\S\n]*+\n\s*+(?={_WIDE})"  # which a browser shows as nothing
_HEAD_BYTES = 1 << 16
_DECLARATION = (
    rb"(?is)<!--.*?(?:-->|$)"
    rb"|<meta\s(?:(?=[^<>]*content-type)[^<>]*?|(?:[^<>\"']|\"[^<>\"]*\"|'[^<>']*')*?)\bcharset\s*=[\s\"']*([\w:.-]+)"
    rb"|<\?xml\s[^<>]*?\bencoding\s*=[\s\"']*([\w:.-]+)"
)


def declared_charset(raw: bytes) -> str | None:
    """Gives the label in either form of `<meta>`, or else in an XML declaration."""
    found = re.findall(_DECLARATION, raw[:_HEAD_BYTES])
    return next((label.decode() for labels in zip(*found, strict=True) for label in labels if label), None)


def page_text(path: Path, markup: str) -> str:
    return "\n\n".join(chain.from_iterable(page_paragraphs(path, [markup], is_prose=False)))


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
        self._is_in_ruby = False
        self._reading: str | None = None  # the element that began it

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._depth += tag in self._unseen
        if tag in ("ruby", "rb"):
            self._is_in_ruby, self._reading = True, None
        elif tag in _READINGS and self._reading != "rtc":
            self._reading = tag
        self._part_at(tag)

    def handle_endtag(self, tag: str) -> None:
        self._depth -= tag in self._unseen and self._depth > 0
        if tag in ("ruby", self._reading):  # a reading's own end tag may be left out
            self._is_in_ruby, self._reading = tag != "ruby", None
        self._part_at(tag)

    def handle_data(self, data: str) -> None:
        if not (self._depth or self._reading):
            self._parts.append(data.replace(" ", "\n") if self._is_in_ruby else data)

    def end_paragraph(self) -> None:
        text = "".join(self._parts)
        if words := (text if text.isascii() else re.sub(_BREAK_IN_A_RUN, "", text)).split():
            self.paragraphs.append(" ".join(words))
        self._parts, self._is_in_ruby, self._reading = [], False, None

    def _part_at(self, tag: str) -> None:
        if tag == "br" and self._is_prose:
            self._parts.append(" ")
        elif tag not in _INLINE:
            self.end_paragraph()
