"""The text that a reader sees on a web page."""

import re
from html.parser import HTMLParser
from pathlib import Path

from staticlookup._errors import InputError
from staticlookup._userfiles.decoding import decoded

_UNSEEN = ("script", "style", "template", "svg")
_INLINE = ("a", "abbr", "b", "code", "em", "i", "mark", "s", "small", "span", "strong", "sub", "sup", "u", "wbr")


class _Paragraphs(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._unseen = 0

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._unseen += tag in _UNSEEN
        self.parts.append("" if tag in _INLINE else "\n")

    def handle_endtag(self, tag: str) -> None:
        self._unseen -= tag in _UNSEEN and self._unseen > 0
        self.parts.append("" if tag in _INLINE else "\n")

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self.parts.append(data.replace("\n", " "))


def decode_page(path: Path, raw: bytes, encoding: str | None) -> str:
    # `decoded` refuses what starts as a page does, since elsewhere that is a download gone wrong.
    markup = decoded(path, re.sub(rb"(?i)^\s*<(!doctype html|html)", b"<body", raw), encoding)
    page = _Paragraphs()
    try:
        page.feed(markup)
        page.close()
    except AssertionError as error:  # the parser's way of refusing a declaration
        raise InputError(f"{path} cannot be read as a web page ({error!s:.80})") from None
    paragraphs = (" ".join(line.split()) for line in "".join(page.parts).split("\n"))
    return "\n\n".join(filter(None, paragraphs))
