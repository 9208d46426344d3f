"""Where the table and the texts of a saved index came from: how that is recorded, found again and checked."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from staticlookup._errors import InputError, TableError
from staticlookup._files.disk import is_same_place, lies_within
from staticlookup._sources.opening import pickled
from staticlookup._table import Table, load, stored_of
from staticlookup._text.english import counted
from staticlookup.documents import _storage as storage
from staticlookup.documents._storage import Input, Origin


def origin_of(table: Table, folder: Path) -> Origin:
    place, _, *languages = pickled(stored_of(table))
    language = [name for each in languages for name in ([each] if isinstance(each, str) else _places_of(each, folder))]
    return Origin(table.digest, table.vector_size, [] if place is None else _places_of(place, folder), tuple(language))


def is_installed(origin: Origin) -> bool:
    """Whether it came with the packages, so that a later release may have changed it."""
    return not origin.places and not any(Path(place).is_absolute() for place in origin.language)


def _places_of(place: Path, folder: Path) -> list[str]:
    """The second still holds when the table and the index in `folder` are moved together."""
    places = [str(place.resolve())]
    with suppress(ValueError):  # on another of Windows' drives
        places.append(Path(os.path.relpath(place.resolve(), folder.resolve())).as_posix())
    return places


def find_table(origin: Origin, folder: Path) -> Table:
    """The recorded table; failing that, whichever table now stands in its place."""
    table = _find_folder(origin, folder) if origin.places else load()
    if not origin.language:
        return table
    places = [folder / place for place in origin.language if Path(origin.language[0]).is_absolute()]
    return table.language(next(filter(Path.is_dir, places), origin.language[0]))


def _find_folder(origin: Origin, folder: Path) -> Table:
    found = []
    for place in origin.places:
        # Not skipped if it is missing: `load` waits for a table that is being replaced.
        if not (folder / place).is_file():
            with suppress(TableError):
                found.append(load((folder / place).resolve()))
    if not found:
        raise TableError(
            f"{folder} was made with the table {origin.places[0]}, which is no longer there; name it where it is now, "
            "with `table` or --table"
        )
    return next((table for table in found if table.digest == origin.digest), found[0])


def input_of(source: Path, worksheet: str | None, folder: Path) -> Input:
    return Input(_places_of(source, folder), worksheet)


def inputs_of(saved: Path, folder: Path) -> list[Input] | None:
    """Those of the index in `saved`, as an index in `folder` records them. None if they are not all known."""
    with storage.opened_index(saved) as archive:
        inputs = storage.read_inputs(archive)
    if inputs is None:
        return None
    # The relative place holds if the files were moved along with the index.
    found = (next(filter(Path.exists, paths := [saved / p for p in each.places]), paths[0]) for each in inputs)
    return [input_of(path, each.worksheet, folder) for path, each in zip(found, inputs, strict=True)]


def check_nothing_is_dropped(folder: Path, source: Path, inputs: list[Input] | None, texts: Iterable[str]) -> None:
    """Of the index in `folder`, only texts from `source` itself may go."""
    if not storage.is_index(folder):
        return
    try:
        with storage.opened_index(folder) as archive:
            storage.read_origin(archive)  # refuses a later version
            held = storage.read_inputs(archive)
            if held is not None and all(any(_is_same(old, new, folder) for new in inputs or ()) for old in held):
                return
            saved = zip(*storage.read_texts(archive), strict=True)
    except InputError as error:
        raise InputError(f"{error}; to replace it, give --overwrite") from None
    kept = set(texts)
    dropped = [label or "" for text, label in saved if text not in kept]
    if held is None:  # then the labels, such as `notes.txt:3`, are all that tells where a text came from
        files = [re.sub(r":\d+$", "", label) for label in dropped]
        own = {file for file in set(files) if _is_of(file, source)}
        dropped = [label for label, file in zip(dropped, files, strict=True) if file not in own]
    if dropped:
        raise InputError(
            f"{folder} holds {counted(len(dropped), 'text')} that {source} lacks, and was not made from it alone; "
            "give --add to keep them, or --overwrite to drop them"
        )


def _is_same(old: Input, new: Input, folder: Path) -> bool:
    source = Path(new.places[0])
    return old.worksheet == new.worksheet and any(is_same_place(folder / place, source) for place in old.places)


def _is_of(file: str, source: Path) -> bool:
    try:
        # A bare id is no file of the working folder.
        return (Path(file).exists() or len(Path(file).parts) > 1) and bool(file) and lies_within(Path(file), source)
    except (OSError, ValueError):  # a label need not be a path
        return False
