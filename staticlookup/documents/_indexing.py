"""From what the commands name to an index: a saved one, or files that are read and indexed."""

import re
import sys
import warnings
from collections.abc import Callable, Iterable
from itertools import compress
from pathlib import Path

from staticlookup._errors import InputError
from staticlookup._files.disk import is_same_place, lies_within
from staticlookup._table import Table
from staticlookup._text.english import counted
from staticlookup.documents import _storage as storage
from staticlookup.documents._index import Index, save_with_inputs
from staticlookup.documents._readers import Choices, Documents, read_documents
from staticlookup.documents._storage import Input, is_index

Note = Callable[[str], None]

_CHARACTERS_FOR_A_BAR = 1_000_000


def open_source(source: Path, table: Table | str | None, choices: Choices, note: Note) -> Index:
    if source.name == storage.FILE_NAME and is_index(source.parent):
        source = source.parent
    if is_index(source) or storage.is_lone_file(source):
        return _opened(source, table, choices, note)
    built = Index((), table)
    _add(built, _read(source, choices, note))
    return built


def save_index(
    source: Path, folder: Path, table: Table | str | None, choices: Choices, note: Note, *, add: bool, overwrite: bool
) -> tuple[Index, int]:
    """Indexes `source` into `folder`. Returns the index, and how many of its texts are new."""
    if add and overwrite:
        raise InputError("--add keeps the index's texts and --overwrite drops them; give one of the two")
    storage.check_folder(folder)
    is_copy = not add and is_index(source)
    if not is_copy and is_same_place(source, folder):
        raise InputError(f"{folder} cannot hold both the files and their index; choose another folder")
    if add:
        storage.check_exists(folder)
    documents = None if is_copy else _read(source, choices, note)
    with storage.taking_turns(folder):
        if documents is None:
            built, inputs = _opened(source, table, choices, note, reencode=True), _inputs_of(source, folder)
        elif add:
            built, inputs = _opened(folder, table, Choices(), note), _inputs_of(folder, folder)
        else:
            built, inputs = Index((), table), []
        if documents and inputs is not None and (read := _input_of(source, choices.worksheet, folder)) not in inputs:
            inputs.append(read)
        if not (add or overwrite):
            texts = documents.texts if documents else map(built.text, range(len(built)))
            _check_nothing_is_dropped(folder, source, inputs, texts)
        added = _add(built, documents) if documents else len(built)
        save_with_inputs(built, folder, inputs, overwrite=overwrite)
    return built, added


def _opened(folder: Path, table: Table | str | None, choices: Choices, note: Note, *, reencode: bool = False) -> Index:
    if any(vars(choices).values()):
        raise InputError(f"{folder} is a saved index, so it has no columns, worksheets or encoding to choose")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        opened = Index.open(folder, table, reencode=reencode, progress=sys.stderr.isatty())
    for warning in caught:
        if warning.category is UserWarning:
            note(f"{warning.message}: `staticlookup index FOLDER FOLDER` does")
    return opened


def _read(source: Path, choices: Choices, note: Note) -> Documents:
    if is_index(source):
        raise InputError(f"{source} is a saved index; add the files that it was made from")
    return read_documents(source, choices, note)


def _add(built: Index, documents: Documents) -> int:
    """Returns how many were new: a text that the index already has from the same source is not added again."""
    texts, sources = documents.texts, documents.sources
    if held := {(built.source(i), built.text(i)) for i in range(len(built))}:
        is_new = [entry not in held for entry in zip(sources, texts, strict=True)]
        texts, sources = list(compress(texts, is_new)), list(compress(sources, is_new))
    built.add(texts, sources=sources, progress=sum(map(len, texts)) >= _CHARACTERS_FOR_A_BAR)
    return len(texts)


def _input_of(source: Path, worksheet: str | None, folder: Path) -> Input:
    return Input(storage.places_of(source, folder), worksheet)


def _inputs_of(saved: Path, folder: Path) -> list[Input] | None:
    """Those of the index in `saved`, as an index in `folder` records them. None if they are not all known."""
    with storage.opened_index(saved) as archive:
        inputs = storage.read_inputs(archive)
    if inputs is None:
        return None
    # The relative place holds if the files were moved along with the index.
    found = (next(filter(Path.exists, paths := [saved / p for p in each.places]), paths[0]) for each in inputs)
    return [_input_of(path, each.worksheet, folder) for path, each in zip(found, inputs, strict=True)]


def _check_nothing_is_dropped(folder: Path, source: Path, inputs: list[Input] | None, texts: Iterable[str]) -> None:
    """Of the index in `folder`, only texts from `source` itself may go."""
    if not is_index(folder):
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
