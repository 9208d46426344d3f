"""From what the commands name to an index: a saved one, or files that are read and indexed."""

import sys
import warnings
from collections.abc import Callable
from itertools import compress
from pathlib import Path

from staticlookup._errors import InputError
from staticlookup._files.disk import is_same_place
from staticlookup._table import Table
from staticlookup.documents._index import Index, save_with_inputs
from staticlookup.documents._origins import check_nothing_is_dropped, input_of, inputs_of
from staticlookup.documents._readers import Choices, Documents, read_documents
from staticlookup.documents._storage import FILE_NAME, check_exists, check_folder, is_index, is_lone_file, taking_turns

Note = Callable[[str], None]

_CHARACTERS_FOR_A_BAR = 1_000_000


def open_source(source: Path, table: Table | str | None, choices: Choices, note: Note) -> Index:
    if source.name == FILE_NAME and is_index(source.parent):
        source = source.parent
    if is_index(source) or is_lone_file(source):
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
    check_folder(folder)
    is_copy = not add and is_index(source)
    if not is_copy and is_same_place(source, folder):
        raise InputError(f"{folder} cannot hold both the files and their index; choose another folder")
    if add:
        check_exists(folder)
    documents = None if is_copy else _read(source, choices, note)
    with taking_turns(folder):
        if documents is None:
            built, inputs = _opened(source, table, choices, note, reencode=True), inputs_of(source, folder)
        elif add:
            built, inputs = _opened(folder, table, Choices(), note), inputs_of(folder, folder)
        else:
            built, inputs = Index((), table), []
        if documents and inputs is not None and (read := input_of(source, choices.worksheet, folder)) not in inputs:
            inputs.append(read)
        if not (add or overwrite):
            texts = documents.texts if documents else map(built.text, range(len(built)))
            check_nothing_is_dropped(folder, source, inputs, texts)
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
    documents = read_documents(source, choices)
    for each in documents.notes:
        note(each)
    return documents


def _add(built: Index, documents: Documents) -> int:
    """Returns how many were new: a text that the index already has from the same source is not added again."""
    texts, sources = documents.texts, documents.sources
    if held := {(built.source(i), built.text(i)) for i in range(len(built))}:
        is_new = [entry not in held for entry in zip(sources, texts, strict=True)]
        texts, sources = list(compress(texts, is_new)), list(compress(sources, is_new))
    built.add(texts, sources=sources, progress=sum(map(len, texts)) >= _CHARACTERS_FOR_A_BAR)
    return len(texts)
