"""Building from Python. Each function checks its arguments, and only then imports torch."""

import os
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from numbers import Integral
from pathlib import Path
from typing import Any, get_args

from staticlookup import InputError, Table, load
from staticlookup._table import stored_of
from staticlookup_builder.recipe import Precision, Recipe, load_recipe
from staticlookup_builder.runtime.processes import collecting_rarely

__all__ = ["Recipe", "add_senses", "build", "compact", "extend", "language"]

Folder = str | os.PathLike[str]
_PRECISIONS = get_args(Precision)
_DEVICES = ("auto", "cpu", "cuda", "mps")


def build(
    out: Folder,
    recipe: Recipe | Folder | None = None,
    *,
    texts: Iterable[str] | None = None,
    device: str = "auto",
    work: Folder | None = None,
    ray: str | None = None,
    **settings: Any,
) -> Table:
    """Build a table in the folder `out`, replacing any table there, and return it. Call it again to resume.

    `recipe` is a `Recipe`, a named one or a TOML file, and `settings` are any of its keys: `corpus` takes paths, and
    `vocab` a file or a list of words. `texts` is a corpus held in memory. The other arguments are the options of
    `builder build`. Raises `InputError` for a setting, file or model that cannot be used.
    """
    chosen, listed, target = load_recipe(recipe, settings), _listed_texts(texts), _path(out)
    _check_device(device)
    from staticlookup_builder.pipeline import run
    from staticlookup_builder.runtime.pool import Machine
    from staticlookup_builder.runtime.ray import connect

    with collecting_rarely(), nullcontext(Machine()) if ray is None else connect(ray) as host:
        run.build(target, chosen, device, None if work is None else _path(work), host, listed)
    return load(target)


def extend(
    table: Table | Folder | None,
    out: Folder,
    words: Iterable[str] | Folder,
    *,
    texts: Iterable[str] | None = None,
    replace: bool = False,
    dry_run: bool = False,
    device: str = "auto",
    work: Folder | None = None,
    **settings: Any,
) -> Table:
    """Write `table` with more words to the folder `out`, and return that. A word that it has is skipped, unless
    `replace` is set, and so is one whose new row does not fit its contexts. A `dry_run` shows what would be done,
    writes no table, and returns `table`.

    `table` is a `Table` or anything that `load` takes, and `words` a list or a file. Their contexts come from `texts`
    or the setting `corpus`; other `settings` override the table's recipe. Raises `InputError` as `build` does, and if
    no row is left to write; `TableError` if the table cannot be opened.
    """
    stored, listed = stored_of(table), _listed_texts(texts)
    _check_device(device)
    from staticlookup_builder.derive.extend import extend_table

    with collecting_rarely():
        work_folder = None if work is None else _path(work)
        flags = settings | {"vocab": words}
        extend_table(stored, _path(out), flags, device, work_folder, listed, replacing=replace, dry_run=dry_run)
    return Table(stored) if dry_run else load(_path(out))


def add_senses(
    table: Table | Folder | None, out: Folder, senses: Folder, *, device: str = "auto", work: Folder | None = None
) -> Table:
    """Write `table` with the senses in a file of lemmas and definitions to the folder `out`, and return that.

    A definition that only rewords a sense of its lemma is left out. Raises `InputError` for a bad file, if no sense is
    new, or if `builder build` did not make the table; `TableError` if it cannot be opened.
    """
    stored = stored_of(table)
    _check_device(device)
    from staticlookup_builder.derive import senses as adding

    with collecting_rarely():
        adding.add_senses(stored, _path(senses), _path(out), device, None if work is None else _path(work))
    return load(_path(out))


def compact(table: Table | Folder | None, out: Folder, dimensions: int = 136, dtype: str = "int8") -> Table:
    """Write the compact form of `table` to the folder `out`, and return it: `int8` or `int4`, in at most `dimensions`.

    Raises `InputError` if the table has no words or `out` holds something else; `TableError` if it cannot be opened.
    """
    from staticlookup_builder.derive.compact import compact_table

    if not isinstance(dimensions, Integral) or dimensions < 1:
        raise InputError(f"dimensions should be a whole number of 1 or more, found {dimensions!r:.80}")
    if dtype not in ("int8", "int4"):
        raise InputError(f"dtype is {dtype!r:.80}; a compact table is int8 or int4")
    compact_table(stored_of(table), _path(out), int(dimensions), dtype)
    return load(_path(out))


def language(
    code: str,
    out: Folder,
    *,
    table: Table | Folder | None = None,
    wordnets: Iterable[Folder] | Folder = (),
    dictionary: Folder | None = None,
    corpus: Iterable[Folder] | Folder = (),
    model: str | None = None,
    precision: str = "auto",
    device: str = "auto",
    work: Folder | None = None,
) -> Table:
    """Write the language with this ISO 639 code to the folder `out`, in the space of the English `table`, and return
    it. `table.language(out)` opens it again.

    `wordnets` are lists in the Open Multilingual Wordnet's form, and the other arguments are the options of `builder
    language`. Raises `InputError` for a code, file or model that cannot be used, and `TableError` if the table cannot
    be opened or lacks the synsets that the lists refer to.
    """
    stored = stored_of(table)
    _check_device(device)
    if precision not in _PRECISIONS:
        raise InputError(f"precision is {precision!r:.80}; choose one of {', '.join(_PRECISIONS)}")
    from staticlookup_builder.languages.build import Sources, build_language

    files = _paths(wordnets), None if dictionary is None else _path(dictionary), list(map(str, _paths(corpus)))
    with collecting_rarely():
        sources = Sources(str(code).lower(), *files, Sources.model if model is None else str(model), precision)
        build_language(stored, _path(out), sources, device, None if work is None else _path(work))
    return Table(stored).language(_path(out))


def _paths(files: Iterable[Folder] | Folder) -> list[Path]:
    return [_path(files)] if isinstance(files, str | os.PathLike) else list(map(_path, files))


def _path(folder: Folder) -> Path:
    return Path(folder).expanduser()


def _check_device(device: str) -> None:
    if device not in _DEVICES:
        raise InputError(f"device is {device!r:.80}; choose one of {', '.join(_DEVICES)}")


def _listed_texts(texts: Iterable[str] | None) -> list[str] | None:
    if texts is None:
        return None
    # A string would pass for its letters, and a dict or a data frame for its headings.
    if isinstance(texts, str | bytes | Mapping) or hasattr(texts, "columns") or not isinstance(texts, Iterable):
        raise InputError(f"texts should be a list or one column of strings, found a {type(texts).__name__}")
    listed = list(texts)
    for position, text in enumerate(listed):
        if not isinstance(text, str):
            raise InputError(f"texts: expected a string at position {position}, found {text!r:.80}")
    return listed
