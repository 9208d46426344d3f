"""Bringing an index up to date with a file or folder. It records each file's size and times, so as to read only those
that changed, and each text's file, so as to touch no other's."""

import os
import re
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from staticlookup._text.english import counted
from staticlookup.documents import _storage as storage
from staticlookup.documents import _version_1 as version_1
from staticlookup.documents._contents import Items
from staticlookup.documents._index import Index
from staticlookup.documents._readers import Choices, SourceReader
from staticlookup.documents._readers.entries import Note
from staticlookup.documents._records import File, Id, Record, files_in, line_of

_CHARACTERS_FOR_A_BAR = 1_000_000
_COARSEST_CLOCK = 2  # seconds, of FAT


class Changes(NamedTuple):
    added: int
    changed: int
    removed: int


class Source:
    """A file or folder, as it is read for the index in `folder`."""

    def __init__(self, path: Path, choices: Choices, folder: Path | None) -> None:
        self.path, self.choices = path, choices
        self._root, self._home = Path(os.path.realpath(path)), folder and Path(os.path.realpath(folder))
        self._labelled: dict[str, Path | None] = {}

    def place_of(self, file: Path) -> Path:
        """The same from any working folder."""
        return self._root / file.relative_to(self.path)

    def is_in_the_index(self, place: Path) -> bool:
        """An index may lie within the folder that it is made from."""
        return place.parent == self._home and place.name.startswith((storage.FILE_NAME, version_1.FILE_NAME))

    def among(self, files: bytes) -> Iterator[tuple[File, Path]]:
        """Gives the recorded files that lie here, with their places. They may have moved with their index."""
        for file in files_in(files):
            if place := next(filter(self._holds, _candidates(file, self._home)), None):
                yield file, place

    def owns(self, file: File) -> bool:
        """Another worksheet or column of a file is another source, but the default column may be any."""
        is_alike = tuple(file.columns) in ((), self.choices.columns) or not self.choices.columns
        return is_alike and file.worksheet == self.choices.worksheet

    def as_before(self, files: bytes) -> list["Source"]:
        """Gives it once for each way in which it was read before, with that way's options for any that are left out."""
        given, ways = self.choices, {}
        for file, place in self.among(files):
            was_named = file.depth >= len(place.relative_to(self._root).parts)  # it, or a folder that holds it
            is_meant = given.columns in ((), tuple(file.columns)) and given.worksheet in (None, file.worksheet)
            if was_named and is_meant:
                id_column, encoding, metadata = file.options
                ways[tuple(file.columns), file.worksheet] = Choices(
                    tuple(file.columns),
                    given.id_column or id_column,
                    given.encoding or encoding,
                    file.worksheet,
                    given.metadata_columns or tuple(metadata),
                )
        return [Source(self.path, choices, self._home) for choices in ways.values()] or [self]

    def labelled_file(self, record: Record) -> Path | None:
        """Where no file is recorded, a label such as `notes.txt:3` is all that tells where a text came from."""
        if record.file is not None or not record.source:
            return None
        if (name := re.sub(r":\d+$", "", record.source)) not in self._labelled:
            self._labelled[name] = None
            with suppress(OSError, ValueError):  # a label need not be a path
                # A bare id is no file of the working folder.
                if (label := Path(name)).exists() or len(label.parts) > 1:
                    places = (label.absolute(), label.parent.resolve() / label.name, label.resolve())
                    self._labelled[name] = next(
                        (each for each in places if self._holds(each) and ".." not in each.parts), None
                    )
        return self._labelled[name]

    def recorded(self, number: int, place: Path, stamp: list[Any] | None, earlier: File | None) -> File:
        chosen, depth = self.choices, max(len(place.relative_to(self._root).parts), earlier.depth if earlier else 0)
        options = chosen.id_column, chosen.encoding, chosen.metadata_columns
        return File(number, _places(place, self._home), chosen.worksheet, list(chosen.columns), stamp, depth, options)

    def stamp_of(self, file: Path) -> list[Any] | None:
        """None if the file could change again and keep its times."""
        try:
            status = file.stat()
        except OSError:
            return None
        is_coarse = status.st_mtime_ns % 10**9 == 0 and abs(time.time() - status.st_mtime) < _COARSEST_CLOCK
        if is_coarse or not file.is_file():
            return None
        is_whole = self.path.is_dir() and not self.choices.columns
        reading = is_whole, self.choices.id_column, self.choices.encoding, self.choices.metadata_columns
        return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, repr(reading)]

    def _holds(self, place: Path) -> bool:
        return place.is_relative_to(self._root)


def rebased(files: bytes, old: Path, new: Path) -> bytes:
    """Gives the record of an index in `old`, as a copy in `new` has it."""
    moved = []
    for file in files_in(files):
        places = _candidates(file, old.resolve())
        moved.append(file._replace(places=_places(next(filter(os.path.exists, places), places[0]), new.resolve())))
    return line_of(moved)


def update(index: Index, source: Source, note: Note) -> Changes:
    """The texts of a file that cannot be read stay as they were."""
    reader = SourceReader(source.path, source.choices, note)
    files = {file.number: file for file in files_in(index._files)}
    owned = [(file, place) for file, place in source.among(index._files) if source.owns(file)]
    known = {place: file for file, place in owned if tuple(file.columns) == source.choices.columns}
    by_default = {place: file for file, place in owned if not file.columns}
    texts_of = cache(
        lambda: set(zip((each.file for each in index._contents.records()), index._contents.texts(), strict=True))
    )
    is_new, last_number, stale = not known, max(files, default=0), dict[int, Path]()
    read: dict[Path, list[tuple[str, Record]]] = {}
    for path in reader.files():
        if source.is_in_the_index(place := source.place_of(path)):
            continue
        stamp, earlier = source.stamp_of(path), known.pop(place, None)
        if stamp and earlier and earlier.stamp == stamp:
            files[earlier.number] = source.recorded(earlier.number, place, stamp, earlier)
            continue
        entries = list(reader.entries(path))
        if path in reader.failures:
            continue
        if not earlier and (other := by_default.get(place)):  # the same texts show that it is the same column
            earlier = other if any((other.number, each.text) in texts_of() for each in entries) else None
        number = earlier.number if earlier else (last_number := last_number + 1)
        stale[number], files[number] = place, source.recorded(number, place, stamp, earlier)
        read[place] = [(each.text, Record(each.source, each.id, each.metadata, number)) for each in entries]
    reader.note_empty()
    unreadable = set(map(source.place_of, reader.failures))

    def is_gone(place: Path) -> bool:
        return unreadable.isdisjoint(place.parents) and not os.path.exists(place)  # noqa: PTH110

    stale |= {files.pop(file.number).number: place for place, file in known.items() if is_gone(place)}
    if is_new and not any(read.values()):
        raise reader.no_text()
    changes = _Plan(index, source, read, stale, is_gone).carry_out(note) if stale else Changes(0, 0, 0)
    index._files = line_of(list(files.values()))
    return changes


class _Plan:
    """Pairs what was read with the texts that the index holds: by id, and then by being the same text of one file."""

    def __init__(
        self,
        index: Index,
        source: Source,
        read: dict[Path, list[tuple[str, Record]]],
        stale: dict[int, Path],
        is_gone: Callable[[Path], bool],
    ) -> None:
        self._index, self._contents, self._read = index, index._contents, read
        self._held: dict[Path, list[tuple[int, Id | None]]] = defaultdict(list)
        self._loose_ids: dict[str, int] = {}  # of texts that a program added
        self._loose_labels: dict[str, list[int]] = defaultdict(list)
        self._other_ids: set[Id] = set()
        for position, record in enumerate(self._contents.records()):
            place = source.labelled_file(record) if record.file is None else stale.get(record.file)
            if place and (record.file is not None or place in read or is_gone(place)):
                self._held[place].append((position, record.id))
            elif record.file is not None and record.id is not None:
                self._other_ids.add(record.id)
            elif record.id is not None:
                self._loose_ids[str(record.id)] = position
            elif record.file is None and record.source:
                self._loose_labels[record.source].append(position)

    def carry_out(self, note: Note) -> Changes:
        texts, records, places, changed = list[str](), list[Record](), dict[int, int](), 0
        for place, entries in self._read.items():
            for (text, record), position in zip(entries, self._paired(place, entries), strict=True):
                if position is not None:
                    places[position] = len(texts)
                    changed += self._contents.text(position) != text
                texts.append(text)
                records.append(record)
        ids = [record.id for record in records if record.id is not None]
        if repeats := len(ids) - len(set(ids) - self._other_ids):
            note(f"{counted(repeats, 'text')} with an id that another row or file has too; all are kept")
        removed = [position for own in self._held.values() for position, _ in own if position not in places]
        is_long = sum(map(len, texts)) >= _CHARACTERS_FOR_A_BAR
        self._index._change(removed, Items.of(texts, records), places, progress=is_long)
        return Changes(len(texts) - len(places), changed, len(removed))

    def _paired(self, place: Path, entries: list[tuple[str, Record]]) -> list[int | None]:
        held = self._held.get(place, [])
        if len(held) == len(entries) == 1 and held[0][1] == entries[0][1].id:
            return [held[0][0]]
        by_id, by_text = defaultdict[Any, deque[int]](deque), defaultdict[str, deque[int]](deque)
        for position, name in held:
            (by_text[self._contents.text(position)] if name is None else by_id[name]).append(position)
        paired = []
        for text, record in entries:
            own = by_id.get(record.id) or by_text.get(text)
            paired.append(own.popleft() if own else self._loose(text, record))
        return paired

    def _loose(self, text: str, record: Record) -> int | None:
        if record.id is not None and str(record.id) in self._loose_ids:
            return self._loose_ids.pop(str(record.id))
        alike = self._loose_labels.get(record.source or "", [])
        if (position := next((each for each in alike if self._contents.text(each) == text), None)) is not None:
            alike.remove(position)
        return position


def _places(place: Path, home: Path | None) -> list[str]:
    with suppress(ValueError):  # on another of Windows' drives
        return [str(place), *([Path(os.path.relpath(place, home)).as_posix()] if home else [])]
    return [str(place)]


def _candidates(file: File, home: Path | None) -> list[Path]:
    return [Path(os.path.normpath((home or Path()) / place)) for place in file.places]
