"""`staticlookup explore`."""

import os
import threading
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from staticlookup._cli.options import OverwriteOption, TableChoice, note, show, table_places
from staticlookup._errors import InputError, UnavailableError
from staticlookup._sources.opening import installed_languages
from staticlookup._table import Table, load

if TYPE_CHECKING:
    from staticlookup._explorer.tables import Tables

_PORT = 8642


def explore(
    word: Annotated[str, typer.Argument(help="A word or phrase to start with.", show_default=False)] = "",
    *,
    chosen: TableChoice,
    compare: Annotated[
        str | None, typer.Option(metavar="T|CODE", help="A second table, or a language, to show beside the first.")
    ] = None,
    index: Annotated[Path | None, typer.Option(metavar="FOLDER", help="A saved index to search.")] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free port.")] = _PORT,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
    out: Annotated[
        Path | None, typer.Option(metavar="PAGE.html", help="Write the word's page as one file, and serve nothing.")
    ] = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Explore words, their meanings and your own texts in a browser."""
    if missing := [name for name in ("flask", "waitress", "matplotlib") if not find_spec(name)]:
        raise UnavailableError(
            f"the explorer needs {', '.join(missing)}: run `pip install 'staticlookup[explore]'`, or in a clone "
            "`pip install '.[explore]'`"
        )
    if out is None:
        _serve(word.strip(), chosen, compare, index, port, browser)
    elif index is not None:
        raise InputError("--out writes a word's page, which cannot search an index; leave out --index or --out")
    else:
        _save(word.strip(), chosen, compare, out, overwrite)


def _save(word: str, chosen: TableChoice, compare: str | None, out: Path, overwrite: bool) -> None:
    from staticlookup._explorer import pages, words
    from staticlookup._files.outputs import check_outputs

    if not word:
        raise InputError("--out writes one word's page, so name the word: `staticlookup explore bank --out page.html`")
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"cannot write {out}: a page's name ends in .html")
    check_outputs([(out, pages.OWN_PAGE)], table_places(*chosen, compare), overwrite)
    tables, first, second = _tables(chosen.load(), chosen.table or chosen.language, compare)
    shown = words.compare(tables[first], word, tables[second]) if compare else [words.look_up(tables[first], word)]
    if not any(each.match or each.meanings for each in shown):
        hint = f"; did you mean {', '.join(map(repr, shown[0].suggestions))}?" if shown[0].suggestions else ""
        raise InputError(f"the table can make nothing of {word!r}{hint}")
    pages.save_page(out, shown)
    show(f"wrote {out}")


def _serve(word: str, chosen: TableChoice, compare: str | None, folder: Path | None, port: int, browser: bool) -> None:
    import webbrowser

    from staticlookup._explorer.pages import address
    from staticlookup._explorer.server import HOST, explorer, listen, serve
    from staticlookup.documents import Index

    with listen(port) as listener:
        index = None if folder is None else Index.open(folder, chosen.source())
        table = chosen.load() if index is None else index.table
        tables, first, second = _tables(table, chosen.table or chosen.language or folder, compare)
        app = explorer(tables, first, second, index)
        for example in ("bank", "elephnat zorp"):  # so that no word waits for an import or a lazy index
            app.test_client().get(address("word", q=example))
        view = "compare" if compare else "word" if word or index is None else "search"
        start = address(view, q=word, table=first, other=second if compare else "")
        print(url := f"http://{HOST}:{listener.getsockname()[1]}{start}", flush=True)
        note("the explorer is at that address; Ctrl-C stops it")
        if browser:
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        serve(app, listener)


def _tables(table: Table, source: str | Path | None, compare: str | None) -> tuple["Tables", str, str]:
    """Returns all that are offered, with the names of the first and of the one to compare it with."""
    from staticlookup._explorer.tables import Tables

    tables = Tables(languages := installed_languages())
    first = tables.add(table, _title(source or "bundled"))
    if compare is None:
        return tables, first, "es" if first == "en" and "es" in languages else "en"
    if compare in ("en", *languages) and not os.path.exists(compare):  # noqa: PTH110 (takes any text)
        return tables, first, compare
    return tables, first, tables.add(load(compare), _title(compare))


def _title(source: str | Path) -> str:
    """Leaves out the folders above it, which a saved page should not give away."""
    return os.fsencode(Path(source).resolve().name).decode(errors="replace") or "table"
