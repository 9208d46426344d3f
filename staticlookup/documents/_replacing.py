"""Whether indexing a source in place of a saved index would drop texts that came from elsewhere."""

import re
from collections.abc import Iterable
from pathlib import Path

from staticlookup._errors import InputError
from staticlookup._files.disk import is_same_place, lies_within
from staticlookup._text.english import counted
from staticlookup.documents import _storage as storage
from staticlookup.documents._storage import Input, places_of


def input_of(source: Path, worksheet: str | None, folder: Path) -> Input:
    return Input(places_of(source, folder), worksheet)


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
