"""Turning what is found into HTML and CSV. The templates escape all that they are given, except a map."""

import base64
import hashlib
import io
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from staticlookup._explorer.maps import MEANING_COLOURS, map_of
from staticlookup._explorer.texts import LONGEST_TEXT
from staticlookup._explorer.words import Word, sheet_of
from staticlookup._files.decoding import writing
from staticlookup._files.sheets import write_csv

OWN_PAGE = rb'(?s).{0,200}<meta name="generator" content="staticlookup explore">'
_STYLE, _SCRIPT = ((files(__package__) / "templates" / name).read_text("utf-8") for name in ("page.css", "text.js"))
_SCRIPT_HASH = base64.b64encode(hashlib.sha256(_SCRIPT.encode()).digest()).decode()
POLICY = (
    f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{_SCRIPT_HASH}'; "
    "base-uri 'none'; form-action 'self'"
)
_PARTS_OF_SPEECH = {"n": "noun", "v": "verb", "a": "adjective", "s": "adjective", "r": "adverb"}


def address(view: str, **fields: str) -> str:
    query = urlencode({name: value for name, value in fields.items() if value}, errors="replace")
    return f"/{view}?{query}" if query else f"/{view}"


def render(template: str, **values: Any) -> bytes:
    return _templates().get_template(f"{template}.html").render(values).encode(errors="replace")


def as_csv(rows: Iterable[Sequence[object]]) -> bytes:
    write_csv(file := io.StringIO(newline=""), rows)
    return file.getvalue().encode("utf-8-sig", errors="replace")  # Excel needs the mark to take it for UTF-8


def as_svg(word: Word) -> bytes:
    return map_of(word, legend=True).encode(errors="replace")


def save_page(path: Path, words: Sequence[Word]) -> None:
    """Writes one word's view, or a comparison, with its downloads inside it and no links."""
    page = render("saved", words=words, is_saved=True)
    with writing(path) as stream:
        stream.write(page)


def _links(view: str, field: str, **fields: str) -> Callable[[str], str]:
    return lambda key: address(view, **{field: key}, **fields)


def _data_address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _percent(share: float) -> str:
    return "<1%" if share < 0.01 else f"{share:.0%}"


@cache
def _templates() -> Environment:
    loader = PackageLoader(str(__package__))
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, auto_reload=False)
    templates.trim_blocks = templates.lstrip_blocks = True
    templates.filters |= {"percent": _percent, "pos_name": lambda pos: _PARTS_OF_SPEECH.get(pos, "")}
    templates.globals |= {
        "address": address,
        "links": _links,
        "map_of": lambda word, link: Markup(map_of(word, link)),
        "svg_inside": lambda word: _data_address("image/svg+xml", as_svg(word)),
        "csv_inside": lambda words: _data_address("text/csv", as_csv(sheet_of(*words))),
        "colours": MEANING_COLOURS,
        "style": Markup(_STYLE),
        "script": Markup(_SCRIPT),
        "policy": POLICY,
        "longest_text": LONGEST_TEXT,
        "is_saved": False,
    }
    return templates
