"""Bringing an index up to date with a file or folder. It records each file's size and times, so as to read only those
that changed, and each text's file, so as to touch no other's."""

import os
import re
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from staticlookup._text.english import counted
from staticlookup.documents import _storage as storage
from staticlookup.documents import _version_1 as version_1
from staticlookup.documents._contents import Items
from staticlookup.documents._index import Index
from staticlookup.documents._readers import Choices, SourceReader
from staticlookup.documents._readers.entries import Note
from staticlookup.documents._records import Id, Record, line_of, value_of

_CHARACTERS_FOR_A_BAR = 1_000_000
_COARSEST_CLOCK = 2  # seconds, of FAT


class File(NamedTuple):
    """`places` are from the root and from the index's folder. `stamp` differs if the file or its reading does."""

    number: int
    places: list[str]
    worksheet: str | None
    columns: list[str]
    stamp: list[Any] | None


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
        """Gives the recorded files that are this source's, with their places. It may have moved with its index. Another
        worksheet or column of a file is another source."""
        columns = list(self.choices.columns)
        for file in map(File._make, value_of(files)):
            place = next(filter(self._holds, _candidates(file, self._home)), None)
            if place and file.worksheet == self.choices.worksheet and (file.columns in ([], columns) or not columns):
                yield file, place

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

    def recorded(self, number: int, place: Path, stamp: list[Any] | None) -> File:
        return File(number, _places(place, self._home), self.choices.worksheet, list(self.choices.columns), stamp)

    def stamp_of(self, file: Path) -> list[Any] | None:
        """None if the file could change again and keep its times."""
        try:
            status = file.stat()
        except OSError:
            return None
        is_coarse = status.st_mtime_ns % 10**9 == 0 and abs(time.time() - status.st_mtime) < _COARSEST_CLOCK
        if is_coarse or not file.is_file():
            return None
        reading = self.path.is_dir(), self.choices.columns, self.choices.id_column, self.choices.metadata_columns
        return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, repr((*reading, self.choices.encoding))]

    def _holds(self, place: Path) -> bool:
        return place.is_relative_to(self._root)


def rebased(files: bytes, old: Path, new: Path) -> bytes:
    """Gives the record of an index in `old`, as a copy in `new` has it."""
    moved = []
    for file in map(File._make, value_of(files)):
        places = _candidates(file, old.resolve())
        moved.append(file._replace(places=_places(next(filter(os.path.exists, places), places[0]), new.resolve())))
    return line_of(moved)


def update(index: Index, source: Source, note: Note) -> Changes:
    """The texts of a file that cannot be read stay as they were."""
    reader = SourceReader(source.path, source.choices, note)
    files = {file.number: file for file in map(File._make, value_of(index._files))}
    known: dict[Path, list[File]] = defaultdict(list)
    for file, place in source.among(index._files):
        known[place].append(file)
    is_new, last_number, stale = not known, max(files, default=0), dict[int, Path]()
    read: dict[Path, list[tuple[str, Record]]] = {}
    for path in reader.files():
        if source.is_in_the_index(place := source.place_of(path)):
            continue
        stamp, earlier = source.stamp_of(path), known.pop(place, [])
        number = earlier[0].number if earlier else (last_number := last_number + 1)
        if not (stamp and earlier and earlier[0].stamp == stamp):
            entries = [
                (each.text, Record(each.source, each.id, each.metadata, number)) for each in reader.entries(path)
            ]
            if path in reader.failures:
                continue
            read[place] = entries
            stale |= {files.pop(each.number).number: place for each in earlier}
        files[number] = source.recorded(number, place, stamp)
    reader.note_empty()
    unreadable = set(map(source.place_of, reader.failures))

    def is_gone(place: Path) -> bool:
        return unreadable.isdisjoint(place.parents) and not os.path.exists(place)  # noqa: PTH110

    stale |= {files.pop(each.number).number: place for place in filter(is_gone, known) for each in known[place]}
    if is_new and not any(read.values()):
        raise reader.no_text()
    changes = _Plan(index, source, read, stale, is_gone).carry_out(note) if read or stale else Changes(0, 0, 0)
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
