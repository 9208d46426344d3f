"""From what the commands name to an index: a saved one, or files that are read and indexed."""

import sys
import warnings
from pathlib import Path

import numpy as np

from staticlookup._errors import InputError
from staticlookup._files.disk import is_same_place
from staticlookup._table import Table
from staticlookup._text.english import counted
from staticlookup.documents import _storage as storage
from staticlookup.documents import _version_1 as version_1
from staticlookup.documents._contents import Contents
from staticlookup.documents._filters import Range, Where, conditions_of, typed_conditions
from staticlookup.documents._index import Index
from staticlookup.documents._readers import Choices
from staticlookup.documents._readers.entries import Note
from staticlookup.documents._records import Record
from staticlookup.documents._source import Source, rebased
from staticlookup.documents._storage import is_index
from staticlookup.documents._updating import Changes, update


def open_source(source: Path, table: Table | str | None, choices: Choices, note: Note) -> Index:
    if source.name in (storage.FILE_NAME, version_1.FILE_NAME) and is_index(source.parent):
        source = source.parent
    if storage.may_be_index(source):
        return _opened(source, table, choices, note)
    built = Index((), table)
    update(built, Source(source, choices, None), note)
    return built


def conditions_for(index: Index, typed: list[str], note: Note) -> Where:
    """A field that no text has is a slip."""
    where = typed_conditions(typed)
    for field in where:
        if index._contents.matching({field: None}).all() and field not in (fields := index._contents.fields()):
            known = f"they have {', '.join(fields):.300}" if fields else "index them with --metadata COLUMN"
            raise InputError(f"--where: no text has the field {field!r:.80}; {known}")
        if any(isinstance(each, dict) for each in where[field]):
            _check_comparable(index._contents, field, conditions_of(where)[field], note)
    return where


def _check_comparable(contents: Contents, field: str, ranges: list[Range], note: Note) -> None:
    """What `1,250` or `01/02/2024` means depends on the country, so no range holds it."""
    comparable = contents.matching({field: [each._replace(bounds={}) for each in ranges]})
    if len(others := np.flatnonzero(~(comparable | contents.matching({field: None})))):
        example = (contents.record(int(others[0])).metadata or {})[field]
        cause = (
            f"--where cannot compare the {field} of {counted(len(others), 'text')}, such as {example!r:.80}, with that "
            "bound; write numbers like 1250.5 and dates like 2024-06-30"
        )
        if not comparable.any():
            raise InputError(cause)
        note(cause)


def save_index(
    source: Path, folder: Path, table: Table | str | None, choices: Choices, note: Note, *, add: bool, overwrite: bool
) -> tuple[Index, Changes]:
    if add and overwrite:
        raise InputError("--add keeps the index's texts and --overwrite drops them; give one of the two")
    storage.check_folder(folder)
    if (is_copy := is_index(source)) and add:
        raise InputError(f"{source} is a saved index; add the files that it was made from")
    if not is_copy and is_same_place(source, folder):
        raise InputError(f"{folder} cannot hold both the files and their index; choose another folder")
    if add:
        storage.check_exists(folder)
    with storage.taking_turns(folder):
        files = Source(source, choices, folder)
        if is_copy:
            built = _opened(source, table, choices, note, reencode=True)
            built._files, changes = rebased(built._files, source, folder), Changes(len(built), 0, 0)
        else:
            built = _opened(folder, table, Choices(), lambda _: None) if add else Index((), table)
            built._files = files.after_moving(built._files, note)
            if choices.columns or choices.worksheet:
                built._files = files.after_renaming(built._files)
            each = [update(built, way, note) for way in files.as_before(built._files)]
            changes = Changes(*map(sum, zip(*each, strict=True)))
        if not (add or overwrite) and is_index(folder):
            _check_nothing_is_dropped(folder, files, built)
        built._save(folder, overwrite)
    return built, changes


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


def _check_nothing_is_dropped(folder: Path, source: Source, built: Index) -> None:
    """Of the index in `folder`, only texts from `source` itself may go."""
    try:
        if isinstance(saved := storage.read_index(folder), storage.Saved):
            contents = Contents(saved.origin.dimensions, saved.segments)
            held, files = list(zip(contents.texts(), contents.records(), strict=True)), saved.files
            files = source.after_moving(files, lambda _: None)
        else:
            held, files = list(zip(saved.texts, map(Record, saved.sources), strict=True)), b"[]"
    except InputError as error:
        raise InputError(f"{error}; to replace it, give --overwrite") from None
    kept, own = set(built._contents.texts()), {file.number for file, _ in source.among(files) if source.owns(file)}
    missing = (record for text, record in held if text not in kept)
    if dropped := sum(each.file not in own and source.labelled_file(each) is None for each in missing):
        raise InputError(
            f"{folder} holds {counted(dropped, 'text')} that {source.path} lacks, and was not made from it alone; "
            "give --add to keep them, or --overwrite to drop them"
        )
