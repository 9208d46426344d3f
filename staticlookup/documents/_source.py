"""A file or folder that is indexed, and which of an index's recorded files are its own."""

import os
import re
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from staticlookup._errors import InputError
from staticlookup.documents import _storage as storage
from staticlookup.documents import _version_1 as version_1
from staticlookup.documents._readers import Choices, SourceReader, Way
from staticlookup.documents._readers.entries import Note
from staticlookup.documents._records import File, Record, files_in, line_of

_COARSEST_CLOCK = 2  # seconds, of FAT


class Source:
    """A file or folder, as it is read for the index in `folder`. Of the `choices`, the user has `given` some or all."""

    def __init__(self, path: Path, choices: Choices, folder: Path | None, given: Choices | None = None) -> None:
        self.path, self.choices, self._given = path, choices, given or choices
        self._is_whole = path.is_dir() and not choices.columns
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
        given, ways = self.choices, dict[tuple[Any, ...], Choices]()
        for file, place in self.among(files):
            is_meant = given.columns in ((), tuple(file.columns)) and given.worksheet in (None, file.worksheet)
            if is_meant and self.reaches(file, place):
                ways.setdefault((tuple(file.columns), file.worksheet), self._choices_for(file))
        return [Source(self.path, choices, self._home, given) for choices in ways.values()] or [self]

    def reaches(self, file: File, place: Path) -> bool:
        """Whether this source, or a folder that holds it, was named when the file was read."""
        return file.depth >= len(place.relative_to(self._root).parts)

    def way_for(self, earlier: File | None) -> Way:
        """A file is read as it was before, whether it is now named or found in a folder."""
        if not earlier:
            return Way(self.choices, self._is_whole)
        choices = replace(self._choices_for(earlier), columns=self.choices.columns, worksheet=self.choices.worksheet)
        was_whole = self._is_whole if earlier.is_whole is None else earlier.is_whole
        return Way(choices, was_whole and not choices.names_a_column)

    def after_renaming(self, files: bytes) -> bytes:
        """Gives the record with this column's name for any other that it had: a number, another case, or none."""
        if self._is_whole:
            return files
        ways = defaultdict[tuple[Any, ...], dict[Path, File]](dict)
        for file, place in self.among(files):
            if not file.is_whole:
                ways[tuple(file.columns), file.worksheet][place] = file
        own, renamed = ways.pop((self.choices.columns, self.choices.worksheet), {}), set[int]()
        for way in (way for way in ways.values() if way.keys().isdisjoint(own)):
            # If all its files are gone, those that took their place tell.
            places = list(filter(Path.is_file, way)) or SourceReader(self.path, self.choices, _unsaid).files()
            first = next(iter(way.values()))
            verdicts = (self._is_same_column(place, way.get(place, first)) for place in places)
            known = (verdict for verdict in verdicts if verdict is not None)
            if next(known, False) and all(known):
                renamed |= {file.number for file in way.values()}
                own |= way
        names: dict[str, Any] = {
            "columns": list(self.choices.columns),
            "worksheet": self.choices.worksheet,
            "stamp": None,
        }
        return line_of([file._replace(**names) if file.number in renamed else file for file in files_in(files)])

    def _is_same_column(self, path: Path, other: File) -> bool | None:
        """None if the file cannot tell."""

        def texts(columns: Sequence[str], worksheet: str | None) -> list[str] | None:
            with suppress(InputError):
                choices = Choices(tuple(columns), None, self._choices_for(other).encoding, worksheet)
                return [entry.text for entry in SourceReader(path, choices, _unsaid)]
            return None

        own, theirs = texts(self.choices.columns, self.choices.worksheet), texts(other.columns, other.worksheet)
        if own is None:
            return None if theirs is None else False
        # If the default column can no longer be told, the user has to name it.
        return theirs == own or (theirs is None and not other.columns and other.worksheet == self.choices.worksheet)

    def after_moving(self, files: bytes, note: Note) -> bytes:
        """Gives the record with this source in the place of one that is gone, if most of that one's files are here."""
        recorded, by_root = files_in(files), defaultdict[Path, list[tuple[int, Path]]](list)
        here = {file.number for file, _ in self.among(files)}
        for position, file in enumerate(recorded):
            places = _candidates(file, self._home)
            if file.number not in here and not any(map(os.path.lexists, places)):
                root = [places[0], *places[0].parents][: file.depth + 1][-1]
                by_root[root].append((position, self._root / places[0].relative_to(root)))
        for root, own in by_root.items():
            if os.path.lexists(root):
                continue
            if here or 2 * sum(_is_unchanged(place, recorded[position]) for position, place in own) < len(own):
                note(f"{root} is no longer there; its texts are kept")
                continue
            for position, place in own:
                recorded[position] = recorded[position]._replace(places=_places(place, self._home), stamp=None)
        return line_of(recorded)

    def labelled_file(self, record: Record) -> Path | None:
        """Where no file is recorded, a label such as `notes.txt:3` is all that tells where a text came from. A text
        with an id or metadata, but no file, is a program's."""
        if record.file is not None or record.id is not None or record.metadata or not record.source:
            return None
        if (name := re.sub(r":\d+$", "", record.source)) not in self._labelled:
            self._labelled[name] = None
            with suppress(OSError, ValueError):  # a label need not be a path
                # An id or an address is no file of the working folder.
                if (label := Path(name)).parts and Path(label.parts[0]).exists():
                    places = (label.absolute(), label.parent.resolve() / label.name, label.resolve())
                    self._labelled[name] = next(
                        (each for each in places if self._holds(each) and ".." not in each.parts), None
                    )
        return self._labelled[name]

    def recorded(self, number: int, place: Path, stamp: list[Any] | None, way: Way, earlier: File | None) -> File:
        chosen, depth = way.choices, max(len(place.relative_to(self._root).parts), earlier.depth if earlier else 0)
        if not (way.is_whole or chosen.columns):  # no folder is read so
            depth = 0
        options, places = (chosen.id_column, chosen.encoding, chosen.metadata_columns), _places(place, self._home)
        return File(number, places, chosen.worksheet, list(chosen.columns), stamp, depth, options, way.is_whole)

    def _choices_for(self, file: File) -> Choices:
        given, (id_column, encoding, metadata) = self._given, file.options
        options = given.id_column or id_column, given.encoding or encoding
        return Choices(tuple(file.columns), *options, file.worksheet, given.metadata_columns or tuple(metadata))

    def _holds(self, place: Path) -> bool:
        return place.is_relative_to(self._root)


def rebased(files: bytes, old: Path, new: Path) -> bytes:
    """Gives the record of an index in `old`, as a copy in `new` has it."""
    moved = []
    for file in files_in(files):
        places = _candidates(file, old.resolve())
        moved.append(file._replace(places=_places(next(filter(os.path.exists, places), places[0]), new.resolve())))
    return line_of(moved)


def _unsaid(_: str) -> None:
    """A note that nobody needs."""


def stamp_of(file: Path, way: Way) -> list[Any] | None:
    """None if the file could change again and keep its times."""
    try:
        status = file.stat()
    except OSError:
        return None
    is_coarse = status.st_mtime_ns % 10**9 == 0 and abs(time.time() - status.st_mtime) < _COARSEST_CLOCK
    if is_coarse or not file.is_file():
        return None
    reading = way.is_whole, way.choices.id_column, way.choices.encoding, way.choices.metadata_columns
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, repr(reading)]


def _is_unchanged(place: Path, file: File) -> bool:
    """Moving a file keeps its size and the time of its last writing."""
    stamp = stamp_of(place, Way(Choices(), is_whole=False))
    return bool(stamp and file.stamp and stamp[:2] == file.stamp[:2])


def _places(place: Path, home: Path | None) -> list[str]:
    with suppress(ValueError):  # on another of Windows' drives
        return [str(place), *([Path(os.path.relpath(place, home)).as_posix()] if home else [])]
    return [str(place)]


def _candidates(file: File, home: Path | None) -> list[Path]:
    return [Path(os.path.normpath((home or Path()) / place)) for place in file.places]
