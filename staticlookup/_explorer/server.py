"""The explorer's server, which answers only on loopback, and only to its own pages and the address bar."""

import logging
import os
import socket
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from flask import Flask, Response, abort, redirect, request
from waitress import create_server
from werkzeug.exceptions import HTTPException

from staticlookup import InputError, StaticLookupError
from staticlookup._explorer.hits import search
from staticlookup._explorer.pages import POLICY, address, as_csv, as_svg, render
from staticlookup._explorer.tables import Named, Tables
from staticlookup._explorer.texts import LONGEST_TEXT, check_length, tag_text
from staticlookup._explorer.words import compare, look_up, sheet_of
from staticlookup.documents import Index

HOST = "127.0.0.1"
_MOST_BYTES = 1 << 20
_HEADERS = {
    "Content-Security-Policy": f"{POLICY}; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}
_REFUSALS = {
    404: "there is no such page",
    413: f"the text is too long: the page takes {LONGEST_TEXT:,} characters; run `staticlookup tag FILE` on the whole",
}


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        raise InputError(
            f"cannot listen on port {port}: {os.strerror(error.errno or 0).lower()}; give another --port, or 0 for any "
            "that is free"
        ) from None


def serve(app: Flask, listener: socket.socket) -> None:
    """Answers until Ctrl-C. One thread does all the work, since matplotlib's style is the whole process's."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    create_server(app, sockets=[listener], threads=1, max_request_header_size=4 * _MOST_BYTES).run()


def explorer(tables: Tables, first: str, second: str, index: Index | None) -> Flask:
    """`first` and `second` name the tables to show and to compare with, where an address names none."""
    app, views = Flask(__name__, static_folder=None), _Views(tables, first, second, index)
    app.config.update(MAX_CONTENT_LENGTH=_MOST_BYTES, MAX_FORM_MEMORY_SIZE=_MOST_BYTES)
    app.before_request(_refuse_other_sites)
    app.after_request(_with_headers)
    app.add_url_rule("/", "home", views.word, defaults={"form": "html"})
    app.add_url_rule("/text", "pasted", views.pasted, methods=["POST"])
    routes: dict[str, tuple[Callable[[str], Response], str]] = {
        "word": (views.word, "csv, svg"),
        "text": (views.text, "csv"),
        "compare": (views.compare, "csv"),
        **({} if index is None else {"search": (views.search, "csv")}),
    }
    for name, (view, forms) in routes.items():
        app.add_url_rule(f"/{name}", name, view, defaults={"form": "html"})
        app.add_url_rule(f"/{name}.<any({forms}):form>", f"{name} as a file", view)
    app.register_error_handler(StaticLookupError, views.failed)
    app.register_error_handler(HTTPException, views.failed)
    return app


def _refuse_other_sites() -> Response | None:
    """A site could point its own name at loopback and read the answers, or time those to its links and images."""
    is_own_name = request.headers.get("Host", "").lower().partition(":")[0] in (HOST, "localhost")
    if is_own_name and request.headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin"):
        return None
    message = f"The explorer does not answer other sites. Type or paste its address, at {HOST}, into the address bar.\n"
    return Response(message, 403, mimetype="text/plain")


def _with_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response


class _Views:
    """Each view gives the page, or the file, that the fields of the address ask for."""

    def __init__(self, tables: Tables, first: str, second: str, index: Index | None) -> None:
        self._tables, self._index = tables, index
        self._defaults = {"q": "", "table": first, "other": second, "q2": "", "text": "", "n": ""}

    def word(self, form: str) -> Response:
        word = look_up(self._table(), text) if (text := self._typed("q")) else None
        if form == "html":
            return self._page("word", word=word)
        if word and form == "svg":
            return _download(as_svg(word) or abort(404), "map.svg", "image/svg+xml")
        return _sheet(sheet_of(word) if word else None, "meanings.csv")

    def compare(self, form: str) -> Response:
        text = self._typed("q")
        words = compare(self._table(), text, self._table("other"), self._typed("q2")) if text else ()
        return self._page("compare", words=words) if form == "html" else _sheet(sheet_of(*words), "comparison.csv")

    def pasted(self) -> Any:
        """A text is posted, so that one too long for an address gets a message, and then given its address."""
        check_length(text := self._fields()["text"])
        return redirect(address("text", table=self._fields()["table"], text=text), 303)

    def text(self, form: str) -> Response:
        tagged = tag_text(self._table().table, text) if (text := self._fields()["text"]).strip() else None
        if form == "html":
            return self._page("text", tagged=tagged)
        return _sheet(tagged.sheet() if tagged else None, "senses.csv")

    def search(self, form: str) -> Response:
        assert self._index is not None
        found = search(self._index, query, self._fields()["n"]) if (query := self._typed("q")) else None
        if form == "html":
            return self._page("search", found=found)
        return _sheet(found.sheet() if found else None, "hits.csv")

    def failed(self, error: Exception) -> Response:
        """Shows the view's form, with what was typed into it, and the cause."""
        status, message = 400, str(error)
        if isinstance(error, HTTPException):
            status = error.code or 500
            message = _REFUSALS.get(status, f"{error.name}; the terminal may say more")
        view = "word" if request.url_rule is None else request.path[1:].partition(".")[0] or "word"
        return self._page(view, status, error=message)

    def _fields(self) -> dict[str, str]:
        given = request.values
        return {name: given.get(name, "").replace("\r\n", "\n") or each for name, each in self._defaults.items()}

    def _typed(self, name: str) -> str:
        return self._fields()[name].strip()

    def _table(self, field: str = "table") -> Named:
        return self._tables[self._fields()[field]]

    def _page(self, view: str, status: int = 200, error: str = "", **found: Any) -> Response:
        fields = self._fields() if status <= 400 else self._defaults  # a refused form cannot be read
        texts = None if self._index is None else len(self._index)
        page = render(view, view=view, fields=fields, titles=self._tables.titles, texts=texts, error=error, **found)
        return Response(page, status, mimetype="text/html")


def _sheet(rows: Iterable[Sequence[object]] | None, name: str) -> Response:
    return _download(as_csv(rows or abort(404)), name, "text/csv")


def _download(content: bytes, name: str, kind: str) -> Response:
    return Response(content, mimetype=kind, headers={"Content-Disposition": f"attachment; filename={name}"})
